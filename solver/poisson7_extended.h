/* poisson7 beyond the basics: everything else that the program itself uses. The rules of poisson7.h
 * hold here too, and docs/library.md has examples.
 *
 * Where ranks outnumber GPUs, only one rank for each GPU does the work. It is called a computing
 * rank, and rank 0 is always one. The arena is the memory budget from which a rank allocates. A
 * struct that the library returns by pointer belongs to the solver; later releases add members only
 * at its end. */
#ifndef POISSON7_EXTENDED_H
#define POISSON7_EXTENDED_H

#include "poisson7.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Common definitions ---------------------------------------------------------------------- */

/* Lets the compiler check the arguments of a function that formats like printf. */
#define P7_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
/* The smaller of two values. */
#define P7_MIN(a, b) ((a) < (b) ? (a) : (b))
/* The larger of two values. */
#define P7_MAX(a, b) ((a) > (b) ? (a) : (b))
/* The number of elements of an array. */
#define P7_COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* The most levels of a hierarchy, and the size in bytes of a buffer for a message. */
enum { P7_MAX_LEVELS = 48, P7_MESSAGE_SIZE = 1024 };

/* The precision of a preconditioner or a vector. */
typedef enum { P7_DOUBLE, P7_SINGLE } p7_precision;

/* The phases by which time and memory are counted. Each call of the solver sets the phase, which
 * then holds until it is set again. */
typedef enum {
  P7_PHASE_START,
  P7_PHASE_INPUT,
  P7_PHASE_SETUP,
  P7_PHASE_SOLVE,
  P7_PHASE_OUTPUT,
  P7_PHASES
} p7_phase;
/* The name of a phase, such as "setup". */
P7_API const char *p7_phase_name(p7_phase phase);

/* The purposes by which memory is counted. */
typedef enum {
  P7_USE_MATRIX,
  P7_USE_TRANSFER, /* interpolation and restriction */
  P7_USE_SMOOTHER,
  P7_USE_VECTORS,
  P7_USE_KRYLOV,
  P7_USE_HALO,
  P7_USE_IO,
  P7_USE_SCRATCH, /* temporary; p7_solver_conclude frees it after a failure */
  P7_USES
} p7_use;
/* The name of a purpose, such as "matrix". */
P7_API const char *p7_use_name(p7_use use);

/* ---- Reading settings back ------------------------------------------------------------------- */

/* The size in bytes of a buffer for the value of an option. */
enum { P7_OPTION_TEXT_SIZE = 4096 };

/* Where a value came from: the default, an AMGX config, or a call to p7_settings_set. */
typedef enum { P7_ORIGIN_DEFAULT, P7_ORIGIN_CONFIG, P7_ORIGIN_NAMED } p7_origin;

/* Local. Returns a copy of the settings, or NULL if there is no memory. */
P7_API p7_settings *p7_settings_copy(const p7_settings *settings);
/* Local. Writes an option's value, in the form that p7_settings_set reads, to a buffer of
 * P7_OPTION_TEXT_SIZE bytes. An unknown name gives P7_BAD_INPUT and an empty text. */
P7_API p7_status p7_settings_get(const p7_settings *settings, const char *name, char *text);
/* Local. Where an option's value came from. An option that you have set counts as your choice, even
 * if you gave it its default value. */
P7_API p7_origin p7_settings_origin(const p7_settings *settings, const char *name);

/* Local. The settings in effect, with the automatic choices of the last set-up and solve made. */
P7_API const p7_settings *p7_solver_settings(const p7_solver *solver);

/* Local. Logs a warning for each option in `settings` that was set but has no effect. A solver's
 * first set-up does this itself, so only a caller that sets nothing up needs it. If the caller
 * `predicts` memory, the options that change the prediction count as having an effect. */
P7_API void p7_solver_warn_unused(p7_solver *solver, const p7_settings *settings, bool predicts);

/* ---- AMGX configs --------------------------------------------------------------------------- */

/* The summaries that a config asks AMGX to print. */
typedef struct {
  bool grid_stats;  /* "AMG Grid:" down to "Total Memory Usage:" */
  bool solve_stats; /* the table of residuals down to "Maximum Memory Usage:" */
  bool timings;     /* "Total Time:", "setup:", "solve:", "solve(per iteration):" */
  bool config;      /* the effective config */
} p7_amgx_prints;

/* What poisson7 made of an AMGX config. Free it with p7_amgx_config_destroy. In `notes` and
 * `without_effect`, each line ends in a newline. */
typedef struct {
  char *effective; /* AMGX's JSON with every key that was used: it loads to the same settings */
  char *notes;     /* where poisson7 runs a close relative of what was named */
  char *without_effect; /* "scope:key=value (why)" */
  char scope[128];      /* the outer solver's, as in "SCOPE:max_iters=N" */
  p7_amgx_prints prints;
  bool rhs_from_matrix; /* rhs_from_a: without a stored right-hand side, b = A * ones */
} p7_amgx_config;

/* Collective over `comm`. Loads an AMGX config, as the program's -c and -amg do. Rank 0 reads the
 * file `path`, in JSON or the legacy syntax, and the string `text` is applied after it. Either may
 * be NULL, and so may `config`. Keys that both leave out have AMGX's defaults. Options that you set
 * with p7_settings_set win over the config.
 *
 * After a failure, p7_settings_message says why, the settings are unchanged and `*config` is
 * zeroed. */
P7_API p7_status p7_settings_load_amgx(p7_settings *settings, MPI_Comm comm, const char *path,
                                       const char *text, p7_amgx_config *config);
/* Local. Frees the texts and zeroes the config. */
P7_API void p7_amgx_config_destroy(p7_amgx_config *config);

/* The keys of a config that act only in AMGX's C interface. */
typedef struct {
  bool exception_handling, store_res_history, use_scalar_norm, column_major;
  bool reuse_structure; /* structure_reuse_levels is not 0 */
  bool rhs_from_matrix;
} p7_amgx_interface_keys;

/* The text of one config, and a name for it in messages. */
typedef struct {
  char *name, *text; /* the text may be empty */
} p7_amgx_text;

/* Local, and needs no MPI. Like p7_settings_load_amgx, for `count` texts that are applied in turn.
 * If `config` is NULL, each key is only checked, and the settings do not change. */
P7_API p7_status p7_settings_load_amgx_texts(p7_settings *settings, int count,
                                             const p7_amgx_text *texts,
                                             p7_amgx_interface_keys *keys, p7_amgx_config *config);
/* Local. Lists AMGX's keys: returns the name at `index`, or NULL beyond the last. If the program
 * uses the key, `*used` is true and `*about` is its default. Otherwise `*about` says why it does
 * not. */
P7_API const char *p7_amgx_key_name(int index, bool *used, const char **about);

/* ---- Option tables --------------------------------------------------------------------------- */

/* An option table describes the fields of a struct, so that they can be set from text and listed in
 * a help text. The solver's settings have one, and a program can make its own. All calls are
 * local. */

/* The value that a number option holds when it is "auto". */
enum { P7_AUTO = -1 };

/* The type of an option's field. */
typedef enum {
  P7_OPTION_FLAG,    /* bool */
  P7_OPTION_INTEGER, /* int or int64_t */
  P7_OPTION_REAL,    /* double */
  P7_OPTION_CHOICE,  /* an enumeration, in the order of the argument's words */
  P7_OPTION_SIZE,    /* bytes or a percentage: for the solver's options only */
  P7_OPTION_TEXT,    /* char[] */
  P7_OPTION_CUSTOM
} p7_option_type;

/* One row of an option table. */
typedef struct p7_option p7_option;

/* The functions that turn text into a field of a custom type, and back. */
typedef struct {
  /* Returns false, and leaves the field as it was, if the text is refused. */
  bool (*parse)(const p7_option *option, const char *text, void *field);
  /* Writes what parse reads back, or nothing if unset, into P7_OPTION_TEXT_SIZE bytes. */
  void (*format)(const p7_option *option, const void *field, char *text);
  const char *expects; /* ends the sentence "expected ..."; NULL: the option's argument */
} p7_option_kind;

/* Describes one option, and the field of a struct that holds its value. */
struct p7_option {
  const char *name;
  const char *argument; /* for the help; a choice's words, as "a|b|c"; NULL for a flag */
  p7_option_type type;
  size_t offset, size;          /* of the field in its struct */
  const p7_option_kind *custom; /* for P7_OPTION_CUSTOM */
  const char *help;
  const char *heading; /* of the group that this option opens; else NULL */
  const char *aliases; /* other spellings, as "-a|-b"; may be NULL */
  double least, most;  /* a number's range, if most > least */
  bool open;           /* the range excludes `least` itself */
  bool automatic;      /* "auto" is accepted and stored as P7_AUTO */
  uint64_t needs; /* the conditions under which it has an effect, as bits that each table defines */
};

/* Fills in `offset` and `size` in the initialiser of a p7_option. */
#define P7_FIELD(type, member) .offset = offsetof(type, member), .size = sizeof(((type *)0)->member)

/* Lists the solver's options: returns the one at `index`, or NULL beyond the last. */
P7_API const p7_option *p7_settings_option(int index);

/* Parses `text` into the option's field of your struct `record`. If the text is refused, it returns
 * false and writes the reason to `message`, which is NULL or has P7_MESSAGE_SIZE bytes. The reason
 * calls the option `spelling`. */
P7_API bool p7_option_set(const p7_option *option, const char *spelling, void *record,
                          const char *text, char *message);
/* Writes the value of the option's field as text, to a buffer of P7_OPTION_TEXT_SIZE bytes. */
P7_API void p7_option_get(const p7_option *option, const void *record, char *text);

/* A short text that is returned by value. */
typedef struct {
  char text[32];
} p7_word;
/* Reads a number. Returns false unless the whole text is one finite number. */
P7_API bool p7_parse_real(const char *text, double *value);
/* Formats a number with 15 digits, or with 17 if it would not read back exactly. */
P7_API p7_word p7_real_word(double value);
/* The word at `index` in a list such as "a|b|c". It is empty beyond the last. */
P7_API p7_word p7_choice_word(const char *words, int index);
/* The index in such a list of the first `length` characters of `word`, or -1. */
P7_API int p7_choice_index(const char *words, const char *word, size_t length);

/* The best match so far for a misspelt name. Start with {.wanted = name}; `best` stays NULL unless
 * a candidate is close. */
typedef struct {
  const char *wanted, *best;
  int distance;
} p7_nearest;
/* Makes `candidate` the best match if it is closer than those offered so far. */
P7_API void p7_nearest_offer(p7_nearest *nearest, const char *candidate);

/* ---- Describing and dropping a system -------------------------------------------------------- */

/* The cells of a grid that one rank holds. */
typedef struct {
  int64_t first[3], size[3];
} p7_box;

/* Local. The box of a rank. It is empty for a rank beyond the grid's parts. */
P7_API p7_box p7_grid_box(const p7_grid *grid, int rank);
/* The number of cells in a box. */
static inline int64_t p7_box_cells(const p7_box *box) {
  return box->size[0] * box->size[1] * box->size[2];
}

/* Declares that the matrices which follow, until the next p7_solver_drop, are this grid's 7-point
 * operator in CSR. They are then taken as symmetric without a test. A size that cannot fit is
 * refused at once, before anything is allocated. */
P7_API p7_status p7_solver_declare_grid(p7_solver *solver, const p7_grid *grid);
/* Local, but every rank must call it. Adds that the declared grid has cell widths, solid cells or a
 * shift. The solver then finds the null space from the matrix's entries. */
P7_API void p7_solver_declare_irregular(p7_solver *solver, bool has_widths);
/* Local, but every rank must call it. Frees the system, the preconditioner and the solver's
 * vectors, and forgets the last outcome. The solver can then take another system. */
P7_API void p7_solver_drop(p7_solver *solver);

/* Finds out whether the system is symmetric and singular, without building a preconditioner.
 * p7_solver_outcome then has the answers. A set-up does this itself if need be. */
P7_API p7_status p7_solver_check(p7_solver *solver);

/* Returns your own number, counted from 0, for one of the rows that this rank computes. */
typedef int64_t (*p7_row_numbers)(const void *user, int64_t row);
/* Local. If you have reordered your rows, this makes messages name a row by your number for it,
 * plus 1. NULL goes back to the order in which the rows were handed over. */
P7_API void p7_solver_set_row_numbers(p7_solver *solver, p7_row_numbers numbers, const void *user);

/* Gives the solver's own b and x, for the rows that this rank computes. It sets up first, so that
 * they can take the memory that the CSR arrays have left. They are not initialised, and stay valid
 * until the rows change or are dropped. Pass them as P7_MEMORY_DEVICE. A solve that has to copy
 * your own arrays overwrites them. */
P7_API p7_status p7_solver_vectors(p7_solver *solver, double **b, double **x);

/* ---- Calls for bindings to other languages --------------------------------------------------- */

/* Like p7_solver_create, for a communicator given as Fortran's integer handle. */
P7_API p7_status p7_solver_create_fortran(int64_t comm, const p7_settings *settings,
                                          p7_log_function log, void *log_user, p7_solver **solver);
/* Like p7_solver_set_csr, or with `reuse` like p7_solver_update_values, for other index types. Row
 * starts and columns have `index_bytes` bytes (4 or 8) and count from `base` (0 or 1). Both numbers
 * are the same on all ranks. */
P7_API p7_status p7_solver_set_indexed_csr(p7_solver *solver, p7_memory memory, int64_t rows,
                                           const void *row_start, const void *column,
                                           const double *value, int index_bytes, int base,
                                           bool reuse);

/* Hands over a grid in one call: p7_solver_begin_flow_grid, a copy of the two fields, and
 * p7_solver_end_grid. A field may lie on the host or where the solver computes. It must be NULL on
 * all ranks or on none, even those without cells. */
P7_API p7_status p7_solver_set_grid(p7_solver *solver, const p7_grid *grid,
                                    const double *const widths[3], const double *coefficient,
                                    const double *shift, bool reuse);

/* How often an array must hold `count` numbers: once, for each of this rank's rows, or for each of
 * its nodes, as p7_solver_set_coordinates counts them. */
typedef enum { P7_IN_ALL, P7_FOR_EACH_ROW, P7_FOR_EACH_NODE } p7_extent;
/* Local. Checks the `length` of an array that you are about to pass. If it is too short, the
 * solver's next call reads no array and returns P7_BAD_INPUT on every rank, with `name` in the
 * message. */
P7_API void p7_solver_check_length(p7_solver *solver, const char *name, int64_t length,
                                   int64_t count, p7_extent extent);

/* ---- Several unknowns per node --------------------------------------------------------------- */

/* These calls describe the matrix that the solver holds, so make them after p7_solver_set_csr or
 * p7_solver_end_csr. All ranks give the same sizes, and arrays are copied. The description survives
 * new values on the same pattern, but not a new matrix. If you change it, the next set-up builds
 * the hierarchy from scratch. */

/* The most unknowns per node, and the most vectors in a near-null space. */
enum { P7_MAX_MODES = 16 };

/* Says that each node has `block_size` consecutive rows, at most P7_MAX_MODES. With 1, the
 * multigrid coarsens row by row. With 0, the default, the solver recognises the size from the
 * matrix. Unless all ranks compute, each must hold whole nodes. */
P7_API p7_status p7_solver_set_block_size(p7_solver *solver, int block_size);
/* Gives the nodes' coordinates, from which the solver makes the rigid-body modes its near-null
 * space. Each rank holds whole nodes, and gives `dimension` (1 to 3) numbers for each in turn: x0
 * y0 z0 x1 ... A node's first `dimension` unknowns are its displacements. The block size becomes
 * `dimension` unless it has been set. */
P7_API p7_status p7_solver_set_coordinates(p7_solver *solver, p7_memory memory, int dimension,
                                           const double *coordinates);
/* Gives the near-null space itself: `count` vectors of this rank's rows, one after the other, at
 * most P7_MAX_MODES. They need not be orthogonal. They replace earlier vectors or coordinates. A
 * count of 0 goes back to the default, which is one constant vector for each unknown of a node. */
P7_API p7_status p7_solver_set_near_null(p7_solver *solver, p7_memory memory, int count,
                                         const double *vectors);

/* ---- The solver as a part of another method -------------------------------------------------- */

/* These calls set up if need be. Arrays hold this rank's rows, as for p7_solver_solve, and must not
 * overlap. The first call allocates work space, which is then kept: 8 bytes per row for a cycle in
 * single precision, and 16 more if the arrays must be copied. */

/* Computes y = A x. */
P7_API p7_status p7_solver_multiply(p7_solver *solver, p7_memory memory, const double *x,
                                    double *y);
/* Computes b, the orthogonal projection of v onto the range of A. This is the nearest right-hand
 * side for which a singular system has a solution. It is v itself if A has no null space. */
P7_API p7_status p7_solver_project(p7_solver *solver, p7_memory memory, const double *v, double *b);
/* Applies the preconditioner once: z = M r, where M approximates the inverse of A. With multigrid
 * that is one cycle from a zero guess. It tests no convergence, so it never returns
 * P7_NOT_CONVERGED. */
P7_API p7_status p7_solver_apply(p7_solver *solver, p7_memory memory, const double *r, double *z);
/* Says whether M is a fixed, linear and symmetric operator, up to the rounding of its precision, as
 * plain CG requires. If it is not, use a flexible method. */
P7_API p7_status p7_solver_apply_is_symmetric(p7_solver *solver, bool *symmetric);
/* Local; give the same numbers on all ranks. Tells the solver how your own method converged with M.
 * Only then can it notice that a hierarchy whose values were updated has become slow, and build it
 * again. */
P7_API void p7_solver_note_convergence(p7_solver *solver, int64_t iterations, double initial_norm,
                                       double final_norm);

/* ---- Monitoring, stopping, saving and restoring --------------------------------------------- */

/* The Krylov methods. */
typedef enum {
  P7_METHOD_AUTO,
  P7_METHOD_CG,
  P7_METHOD_FCG,
  P7_METHOD_BICGSTAB,
  P7_METHOD_GMRES,
  P7_METHOD_FGMRES,
  P7_METHOD_IDR,
  P7_METHOD_RICHARDSON, /* the preconditioner alone */
  P7_METHOD_MINRES
} p7_method;

/* The most scalars and vectors in a p7_krylov_state. */
enum { P7_STATE_SCALARS = 16, P7_STATE_VECTORS = 3 };

/* One vector of a p7_krylov_state. */
typedef struct {
  const char *name;
  p7_precision precision;
  void *data; /* in the solver's memory, the rows that this rank computes */
} p7_state_vector;

/* All that a solve needs to continue from the end of an iteration. vectors[0] is x. */
typedef struct {
  p7_method method;
  int64_t iteration;
  double scalars[P7_STATE_SCALARS]; /* the same on all ranks; store them as they are */
  int vector_count;
  p7_state_vector vectors[P7_STATE_VECTORS];
  double *history;      /* on the host: iteration + 1 relative residuals */
  int64_t history_room; /* its capacity; for more, restore replaces it with p7_free and p7_alloc */
} p7_krylov_state;

/* What a restore hook has filled in. To resume, give a new solver the same system and such a hook.
 * Restore all vectors only if the back end, each rank's rows and p7_solver_method_checksum are as
 * before. Copy them to and from the host with p7_download and p7_upload. */
typedef enum {
  P7_RESTORED_NOTHING, /* there is no saved state: an ordinary solve follows */
  P7_RESTORED_GUESS,   /* x, iteration, scalars and history: the method starts again from x */
  P7_RESTORED_ALL      /* every vector too: CG continues bit for bit */
} p7_restored;

/* What a poll hook asks for: a call of the save hook, a stop, or both. */
typedef struct {
  bool save, stop;
} p7_requests;

/* Functions of yours that a solve calls on the computing ranks. Any of them may be NULL. */
typedef struct {
  void *user; /* passed to each hook */
  /* Local, once per iteration. A request from one rank applies to all. After a stop the solve
   * returns P7_STOPPED, with its last iterate in x. */
  p7_requests (*poll)(void *user, int64_t iteration);
  /* Gets the residual of each iteration. */
  void (*progress)(void *user, int64_t iteration, double relative_residual);
  /* Collective. Called when poll asks for it, on a stop, and when a solve ends unconverged, so it
   * may see an iteration twice. Report a failure with p7_fail. */
  void (*save)(void *user, const p7_krylov_state *state);
  /* Collective. Called as a solve begins, to fill in the state. Report a failure likewise. */
  p7_restored (*restore)(void *user, p7_krylov_state *state);
} p7_krylov_hooks;

/* Local. Sets the hooks of all later solves, and copies the struct. NULL removes them. Pass `sizeof
 * *hooks` as `size`, so that later releases can add members. */
P7_API void p7_solver_set_hooks(p7_solver *solver, const p7_krylov_hooks *hooks, size_t size);
/* Local. Lets you stop a set-up, which has no iterations for a hook to poll. `interrupted` is
 * called whenever the ranks compare their statuses, which is many times in a set-up. Once it
 * returns true on any rank, the solver's call returns P7_STOPPED without saving anything. The
 * solver keeps the matrix and can be set up again. NULL removes the function. */
P7_API void p7_solver_set_interrupt(p7_solver *solver, bool (*interrupted)(void *user), void *user);

/* Local. A checksum of the settings in effect that determine the iteration. Store it with a saved
 * state, and restore with P7_RESTORED_ALL only if it is still the same. Tolerances and iteration
 * limits are not part of it. */
P7_API uint64_t p7_solver_method_checksum(const p7_solver *solver);

/* What the solver remembers in order to decide, when the matrix gets new values, between updating
 * the hierarchy and building it from scratch. */
typedef struct {
  double fresh_rate; /* digits gained per iteration when the hierarchy was new; 0 if unknown */
  bool met;          /* convergence has slowed down so much that the next set-up builds anew */
} p7_rebuild_criterion;

/* Local. Returns the criterion. Store it when you save a series of systems. */
P7_API p7_rebuild_criterion p7_solver_rebuild_criterion(const p7_solver *solver);
/* Local. To resume such a series, set the same hierarchy up again, then put the criterion back. */
P7_API void p7_solver_set_rebuild_criterion(p7_solver *solver, p7_rebuild_criterion criterion);

/* ---- Outcome, timers and memory -------------------------------------------------------------- */

/* These calls are local. Make them on a computing rank, such as rank 0. */

/* How a solve ended. After the last three, x is the best iterate whose residual was recomputed,
 * unless the number of iterations was fixed. */
typedef enum {
  P7_ENDING_NONE, /* it did not begin, or failed for another reason */
  P7_ENDING_CONVERGED,
  P7_ENDING_LIMIT,
  P7_ENDING_STOPPED,
  P7_ENDING_STAGNATION,
  P7_ENDING_BREAKDOWN,
  P7_ENDING_DIVERGENCE /* if found at the iteration limit, x is the last iterate */
} p7_ending;

/* The result of the last solve. */
typedef struct {
  p7_ending ending;
  int64_t iterations, resumed_from; /* the latter is the iteration that was restored */
  double relative_residual;         /* |b - A x|_2 / |b|_2, recomputed */
  double error_estimate; /* of |x - solution|_2 / |x|_2; NaN unless the residual met its test */
  double initial_norm, final_norm; /* of the residual, in the norm of the stopping test */
  double *history; /* iterations + 1 residuals on the host; NULL if no solve began */
  double scalars[P7_STATE_SCALARS]; /* with x and the history, enough to resume */
  int restart;                      /* of GMRES; lower than asked for if memory was short */
  int64_t exchanges, host_waits; /* this rank's, within the iterations; reductions are exchanges */
} p7_krylov_result;

/* One level of the multigrid hierarchy. */
typedef struct {
  int64_t rows, nonzeros;
  int ranks;           /* how many hold rows of it */
  const char *storage; /* the name of its storage format */
} p7_level_facts;

/* The most fallbacks that an outcome lists, and the size in bytes of the text of each. */
enum { P7_MAX_FALLBACKS = 32, P7_FALLBACK_SIZE = 256 };

/* What the last set-up and solve did. Apart from `memory`, it is the same on all computing
 * ranks. */
typedef struct {
  p7_krylov_result krylov; /* of the last solve */
  p7_precision precision;  /* of the preconditioner */
  bool symmetric, singular;
  bool reused; /* the last set-up only updated the values of the hierarchy */
  int level_count;
  p7_level_facts levels[P7_MAX_LEVELS];
  int fallback_count;
  char fallbacks[P7_MAX_FALLBACKS][P7_FALLBACK_SIZE];
  int64_t memory[P7_MAX_LEVELS][P7_USES]; /* this rank's bytes in the last iteration */
  int block_size;                         /* as given or recognised */
  int modes; /* near-null vectors of a hierarchy that coarsens by node; else 0 */
} p7_outcome;

/* Returns the outcome, which the solver owns and keeps up to date. */
P7_API const p7_outcome *p7_solver_outcome(const p7_solver *solver);

/* The kinds of work by which time is counted: computing, halo exchanges and reductions. */
typedef enum { P7_WORK_COMPUTE, P7_WORK_HALO, P7_WORK_REDUCTION, P7_WORKS } p7_work;

/* Times and message counts of one phase and level. A GPU runs ahead of the host, so its compute
 * time is known only with the setting "profile". */
typedef struct {
  double seconds[P7_WORKS];
  int64_t messages, message_bytes, reductions;
  int64_t exchanges;  /* halo updates and gathers in which this rank took part */
  int64_t host_waits; /* times that the host waited for its GPU */
} p7_tally;

/* The calls and time of one kernel, in one phase and on one level. */
typedef struct {
  const char *name;
  p7_phase phase;
  int level;
  int64_t calls;
  double seconds, bytes; /* bytes: what the kernel must move at least; 0 if not counted */
} p7_kernel_tally;

/* This rank's sums since the timers were cleared, or NULL beyond the last phase or level. */
P7_API const p7_tally *p7_solver_tally(const p7_solver *solver, p7_phase phase, int level);
/* The same for the kernel at `index`, or NULL beyond the last. Kernels are listed only with the
 * setting "profile". */
P7_API const p7_kernel_tally *p7_solver_kernel_tally(const p7_solver *solver, int index);
/* Sets all times and counts back to zero. */
P7_API void p7_solver_clear_timers(p7_solver *solver);

/* The bytes of this rank's arena. */
typedef struct {
  int64_t cap, used, peak;
  int64_t phase_peak[P7_PHASES];
  int64_t host_peak; /* of host memory beside a GPU, which is outside the cap */
  int64_t room;      /* the cap, or less: what was held when the system last refused memory */
} p7_memory_usage;

/* Returns the arena's cap, what it holds now, and its peaks. */
P7_API p7_memory_usage p7_solver_memory(const p7_solver *solver);
/* Fills in the bytes that each level holds now. */
P7_API void p7_solver_level_bytes(const p7_solver *solver, int64_t bytes[P7_MAX_LEVELS]);
/* Sets the arena's peaks back to what it holds now. */
P7_API void p7_solver_clear_peaks(p7_solver *solver);

/* Converts a count of bytes to an integer. INT64_MAX stands for that many or more. */
static inline int64_t p7_saturate(double bytes) {
  return bytes < (double)INT64_MAX ? (int64_t)bytes : INT64_MAX;
}

/* The text that p7_bytes returns. */
typedef struct {
  char text[32];
} p7_bytes_text;
/* Formats a count of bytes, as in "1.50 GB". Write `p7_bytes(n).text` in an argument list. */
P7_API p7_bytes_text p7_bytes(int64_t bytes);

/* ---- Predicting a grid's memory -------------------------------------------------------------- */

/* This is the model behind --dry-run. Its calls are local and need no GPU. */

/* In the message of P7_OUT_OF_MEMORY, this text comes before the general advice. A caller that has
 * asked the model can cut the message there and give figures instead. */
#define P7_REMEDIES ". What may fit:"

/* The problem whose memory is to be predicted. */
typedef struct {
  p7_grid grid;         /* its parts are the ranks */
  bool stencil;         /* it goes to the structured multigrid; else it is given as CSR */
  bool variable;        /* the stencil has a coefficient */
  double log_deviation; /* of log k, if k is drawn at random for each cell; else 0 */
  int steps;            /* systems that are solved in turn, at least 1 */
  bool first_guess;     /* the first of them starts from an x other than 0 */
  bool on_gpu;
  /* Hands the system of a step (counted from 0) to `solver`, which runs on one CPU rank. `sample`
   * is the grid with shorter axes. Its coefficient should vary as the full grid's does. */
  p7_status (*fill)(void *user, p7_solver *solver, const p7_grid *sample, int step);
  void *user;
} p7_model_problem;

/* The predicted bytes of the fullest rank, with b and x. INT64_MAX stands for that many or more. */
typedef struct {
  int64_t peak_bytes;
  /* An arena that is enough. It is above the peak where a high contrast may call for iterative
   * refinement or double precision. */
  int64_t needed_bytes;
  int64_t phase_bytes[P7_PHASES];
  bool indexable;   /* a matrix's rows and ghosts on one rank can be numbered in 32 bits */
  bool upper_bound; /* GMRES is taken to fill its basis */
} p7_prediction;

/* A model of the memory that one problem needs. */
typedef struct p7_model p7_model;
struct p7_context;

/* Makes a model by setting up a few small samples of the problem, which takes up to a second and 50
 * MB of host memory. If the solver refuses them, it returns NULL and leaves the failure in
 * `ctx`. */
P7_API p7_model *p7_model_create(struct p7_context *ctx, const p7_settings *settings,
                                 const p7_model_problem *problem);
/* Frees the model. Accepts NULL. */
P7_API void p7_model_destroy(p7_model *model);
/* Predicts the memory, at once. `grid` is the problem's own, or the same with other parts or with
 * its long axes shortened. */
P7_API p7_prediction p7_model_predict(const p7_model *model, const p7_grid *grid);

/* Returns the grid on one rank, with every axis shortened to at most `side` cells. */
P7_API p7_grid p7_grid_cut(const p7_grid *grid, int64_t side);
/* Returns a grid that is at least as long, along every axis, as any sample of `grid`. */
P7_API p7_grid p7_model_largest_sample(const p7_grid *grid);

/* ---- Ranks and their devices ---------------------------------------------------------------- */

/* The sizes in bytes of the texts in a p7_rank_binding. */
enum { P7_HOST_SIZE = 72, P7_UUID_SIZE = 48, P7_CARD_NAME_SIZE = 64, P7_CORES_SIZE = 64 };

/* Whether a rank's cores are local to its GPU's PCI slot. */
typedef enum { P7_NEAR_UNKNOWN, P7_NEAR_YES, P7_NEAR_PARTLY, P7_NEAR_NO } p7_nearness;
/* Returns "yes", "partly", "no" or "unknown". */
P7_API const char *p7_nearness_name(p7_nearness near);

/* Where one rank runs: one row of the binding table. */
typedef struct {
  char host[P7_HOST_SIZE];
  int device;                   /* the GPU's number as this rank sees it; -1 on the CPU */
  char uuid[P7_UUID_SIZE];      /* "GPU-..."; empty on the CPU */
  char card[P7_CARD_NAME_SIZE]; /* the GPU's model; empty on the CPU */
  int64_t device_bytes;         /* the whole memory of the card, or of the host on the CPU */
  char cores[P7_CORES_SIZE];    /* the operating system's numbers, such as "0-7,16-23" */
  p7_nearness near;             /* of those cores to the GPU */
  int threads;
  int leader; /* the rank that computes this rank's part: itself, or a lower one on the same GPU */
} p7_rank_binding;

/* Where all ranks run, and how they exchange data. */
typedef struct {
  int rank, ranks;           /* in the caller's communicator */
  p7_rank_binding *bindings; /* [ranks], the same on every rank */
  bool on_gpu;
  bool computes;      /* this rank is a computing rank */
  MPI_Comm computing; /* the computing ranks in their old order; MPI_COMM_NULL on the others */
  int computing_ranks;
  char transport[8];                 /* "host", "direct" or "nccl" */
  bool direct_halos;                 /* MPI is handed device pointers */
  double connect_seconds;            /* spent on starting and testing transports */
  char halo_reason[P7_MESSAGE_SIZE]; /* such as "this MPI is not CUDA-aware" */
  const char *backend_reason;        /* why `auto` took the CPU; else NULL */
  int64_t reserve_bytes;             /* what this rank's device keeps free */
} p7_placement;

/* Local. Returns the placement. Any rank may ask. */
P7_API const p7_placement *p7_solver_placement(const p7_solver *solver);
/* Local. The CUDA version of the build, as 1000 * major + 10 * minor; 0 if it has none. */
P7_API int p7_cuda_runtime_version(void);
/* Local; call it before MPI_Init. If the environment names Open MPI's transport smcuda, this
 * creates the CUDA context that the transport needs by then. */
P7_API void p7_transport_prepare(void);

/* Runs `job` on the computing ranks. Within it, the solver's calls are collective over those ranks
 * alone, so the calls that begin a matrix or a grid always work. The other ranks sleep, and now and
 * then call `wants_stop`, which may be NULL. Returns the status of the job on rank 0. */
P7_API p7_status p7_solver_run(p7_solver *solver, p7_status (*job)(p7_solver *solver, void *user),
                               bool (*wants_stop)(void *user), void *user);
/* Local and cheap; for use within a job. True once `wants_stop` has returned true on a sleeping
 * rank that shares this rank's GPU. */
P7_API bool p7_solver_stop_wanted(p7_solver *solver);

/* ---- Contexts: failures, memory and copies --------------------------------------------------- */

/* These calls serve code that builds a problem within the solver's memory budget. They are local
 * unless they are marked collective. */

/* A group of ranks, with their memory and their first failure. After a failure, allocations return
 * NULL, copies do nothing and downloads give zeros, so you need not check each call. A rank that
 * has failed may return early and skip collective calls of this section, as long as it makes one of
 * them in the end. */
typedef struct p7_context p7_context;

/* Returns the solver's context, for use in hooks and jobs. It spans the computing ranks. If you
 * leave a failure in it, the solver's next call that has a status returns that failure on all
 * ranks, and clears it. */
P7_API p7_context *p7_solver_context(p7_solver *solver);
/* Collective. Returns and clears such a failure, and does nothing else. */
P7_API p7_status p7_solver_conclude(p7_solver *solver);

/* Creates a context on the host, without a solver. Returns NULL if there is no memory. `comm` must
 * outlive it, and `log` may be NULL. With MPI_COMM_NULL it serves local calls only, and MPI need
 * not be running. */
P7_API p7_context *p7_context_create(MPI_Comm comm, p7_log_function log, void *log_user);
/* Frees the context and all that was allocated through it. Accepts NULL. */
P7_API void p7_context_destroy(p7_context *ctx);

/* The context's communicator. */
P7_API MPI_Comm p7_context_comm(const p7_context *ctx);
/* This rank's number in that communicator. */
P7_API int p7_context_rank(const p7_context *ctx);
/* The number of ranks in it. */
P7_API int p7_context_ranks(const p7_context *ctx);
/* The phase under which time and memory are now counted. */
P7_API p7_phase p7_context_phase(const p7_context *ctx);
/* Counts time and memory under another phase from now on. */
P7_API void p7_context_set_phase(p7_context *ctx, p7_phase phase);
/* The status of the first failure that this rank knows of, or P7_OK. */
P7_API p7_status p7_context_status(const p7_context *ctx);
/* The message of that failure. */
P7_API const char *p7_context_message(const p7_context *ctx);
/* True if this rank knows of no failure. Check it before you touch newly allocated memory. */
static inline bool p7_ok(const p7_context *ctx) {
  return p7_context_status(ctx) == P7_OK;
}

/* Records a failure, unless there is one already. Returns the status of the first. */
P7_API p7_status p7_fail(p7_context *ctx, p7_status status, const char *format, ...) P7_PRINTF(3);
/* Collective. Gives every rank the failure of the lowest rank that has one. Returns true if there
 * is none; only then is it safe to make collective MPI calls of your own. */
P7_API bool p7_agree(p7_context *ctx);
/* Forgets a failure. All ranks call it together, after p7_agree. */
P7_API void p7_recover(p7_context *ctx);
/* Collective. Calls p7_agree, then reduces a host array in place. Gives zeros after a failure. */
P7_API void p7_all_reduce(p7_context *ctx, void *values, int count, MPI_Datatype type, MPI_Op op);

/* This rank's part of items that are numbered rank by rank, such as rows. */
typedef struct {
  int64_t first, total;
  int32_t count;
} p7_range;
/* Collective. Numbers `count` items of each rank in rank order. Gives zeros after a failure. */
P7_API p7_range p7_range_create(p7_context *ctx, int32_t count);
/* Passes one line to the log callback on rank 0. On other ranks it does nothing. */
P7_API void p7_log(const p7_context *ctx, p7_log_level level, const char *format, ...) P7_PRINTF(3);

/* The kinds of memory. On the CPU all four are host memory, under one cap. */
typedef enum {
  P7_SPACE_DEVICE,  /* where the solver computes */
  P7_SPACE_EXPOSED, /* device memory that a CUDA-aware MPI can map */
  P7_SPACE_HOST,
  P7_SPACE_PINNED /* page-locked; pageable, with one warning, if that is refused */
} p7_space;

/* Allocates `count` elements of `size` bytes from the arena. The memory is not initialised, and is
 * aligned to 64 bytes or more. Returns NULL if this or an earlier call has failed, but not for a
 * count of 0. */
P7_API void *p7_alloc(p7_context *ctx, p7_space space, p7_use use, int64_t count, size_t size);
/* Frees what p7_alloc gave. Accepts NULL, and works after a failure. */
P7_API void p7_free(p7_context *ctx, const void *memory);
/* Allocates `count` elements of a type where the solver computes. */
#define P7_NEW(ctx, use, count, type)                                                              \
  ((type *)p7_alloc(ctx, P7_SPACE_DEVICE, use, count, sizeof(type)))
/* Allocates `count` elements of a type on the host. */
#define P7_NEW_HOST(ctx, use, count, type)                                                         \
  ((type *)p7_alloc(ctx, P7_SPACE_HOST, use, count, sizeof(type)))

/* Copies to where the solver computes, and returns when the source may be used again. The source
 * may also lie on the solver's device. */
P7_API void p7_upload(p7_context *ctx, void *device, const void *host, size_t bytes);
/* Copies to the host, and returns when the data have arrived. */
P7_API void p7_download(p7_context *ctx, void *host, const void *device, size_t bytes);
/* Like memset, for memory where the solver computes. */
P7_API void p7_fill_bytes(p7_context *ctx, void *device, int byte, size_t bytes);
/* Copies within the memory where the solver computes, in order with its kernels. */
P7_API void p7_copy(p7_context *ctx, void *to, const void *from, size_t bytes);

/* Rounds a device array to the digits of single precision, as AMGX's single-precision modes store
 * it. */
P7_API void p7_round_values(p7_context *ctx, int64_t count, double *values);
/* Rounds a matrix's values likewise. With `keep_sums`, the diagonal takes up what the other entries
 * of its row lose, so that a constant null vector stays one. */
P7_API void p7_round_rows(p7_context *ctx, int64_t rows, const p7_csr_arrays *csr, bool keep_sums);

/* Collective. Runs STREAM's triad on all ranks at once, and returns the bytes per second of the
 * slowest. `*array_bytes` gets the size of each of its three arrays. */
P7_API double p7_triad_bandwidth(p7_context *ctx, int64_t *array_bytes);

/* ---- Arrays in other forms ------------------------------------------------------------------- */

/* These calls serve adapters, such as the one for AMGX's C interface. They are local unless they
 * are marked collective, and return when their work is done. Their arrays lie where the context
 * computes, unless they are said to lie anywhere, which means on the host or on a GPU. */

/* Why this process can use no GPU, or NULL if it can use one. */
P7_API const char *p7_gpu_absence(void);
/* Like p7_context_create, on the GPU with this number. p7_ok says whether the GPU could be
 * opened. */
P7_API p7_context *p7_context_create_on_gpu(MPI_Comm comm, int device);
/* Makes the context's GPU the thread's current one. Call it before you work with such a context or
 * destroy it, and pass the result to p7_context_leave afterwards. */
P7_API void *p7_context_enter(p7_context *ctx);
/* Restores the GPU that was current before p7_context_enter. */
P7_API void p7_context_leave(void *entered);
/* Page-locks host memory for faster copies, if the thread has a current GPU. */
P7_API void p7_pin(void *memory, size_t bytes);
/* Undoes p7_pin. */
P7_API void p7_unpin(void *memory);

/* The element types of arrays: reals and indices of 64 or 32 bits. */
typedef enum { P7_REAL64, P7_REAL32, P7_INDEX64, P7_INDEX32 } p7_number;
/* The size in bytes of such an element. */
static inline size_t p7_number_size(p7_number type) {
  return type == P7_REAL64 || type == P7_INDEX64 ? 8 : 4;
}

/* Copies `count` numbers from an array that lies anywhere, and converts them. If the two types are
 * the same, `to` may lie anywhere too. */
P7_API void p7_import(p7_context *ctx, int64_t count, void *to, p7_number to_type,
                      const void *anywhere, p7_number from_type);
/* Copies `count` numbers to an array that lies anywhere, and converts them. If the two types are
 * the same, `from` may lie anywhere too. */
P7_API void p7_export(p7_context *ctx, int64_t count, void *anywhere, p7_number to_type,
                      const void *from, p7_number from_type);
/* Sets every element of y to `value`. */
P7_API void p7_set_all(p7_context *ctx, int64_t count, double *y, double value);
/* Fills y with random numbers, uniform in (0, 1). The same seed gives the same numbers. */
P7_API void p7_set_random(p7_context *ctx, int64_t count, double *y, uint64_t seed);
/* Computes y = alpha x + beta y. */
P7_API void p7_combine(p7_context *ctx, int64_t count, double *y, double alpha, const double *x,
                       double beta);
/* Collective. The norm of v[0], v[stride] and so on, of the kind that the setting "norm" names.
 * "l1-scaled" counts as "l1". */
P7_API double p7_strided_norm(p7_context *ctx, const p7_settings *settings, int64_t count,
                              const double *v, int stride);

/* A CSR matrix of square blocks, with 32-bit indices. Sizes, columns and ghosts count blocks, and
 * columns are numbered as for p7_solver_begin_csr. */
typedef struct {
  int32_t rows, entries, ghosts, block;
  int32_t *row_start, *column;
  int64_t *ghost_id;
  void *value;    /* NULL stands for ones */
  void *diagonal; /* NULL, or a block for each row, beside the entries */
  p7_number type;
  bool column_major; /* within a block */
} p7_block_csr;

/* Records a failure unless `row_start` rises from 0 to the number of entries. */
P7_API void p7_block_csr_check(p7_context *ctx, const p7_block_csr *csr);
/* Turns global columns, which may lie anywhere, into local ones in `csr->column`. Allocates
 * `csr->ghost_id`, in ascending order. `renumbered` is NULL, or a host array with the new number of
 * each global row. */
P7_API void p7_block_csr_localise(p7_context *ctx, p7_block_csr *csr, p7_range rows,
                                  const void *global, p7_number type, const int32_t *renumbered);
/* The number of scalar entries in the matrix. */
static inline int64_t p7_block_csr_scalars(const p7_block_csr *csr) {
  return ((int64_t)csr->entries + (csr->diagonal ? csr->rows : 0)) * csr->block * csr->block;
}
/* True if in every row the magnitudes of the other entries sum to no more than that of the
 * diagonal. */
P7_API bool p7_block_csr_is_dominant(p7_context *ctx, const p7_block_csr *csr);
/* Writes the same matrix with scalar entries. A column outside the matrix stays outside. */
P7_API void p7_block_csr_expand(p7_context *ctx, const p7_block_csr *csr,
                                const p7_csr_arrays *arrays);

#ifdef __cplusplus
}
#endif
#endif
