/* poisson7 beyond the basics: all that the program itself uses. docs/library.md has examples.
 *
 * The rules of poisson7.h hold here too. Where ranks outnumber GPUs, only one rank for each GPU
 * computes; rank 0 always does. A struct that the library hands out by pointer belongs to the
 * solver, and gains members only at its end. */
#ifndef POISSON7_EXTENDED_H
#define POISSON7_EXTENDED_H

#include "poisson7.h"

#ifdef __cplusplus
extern "C" {
#endif

#define P7_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define P7_MIN(a, b) ((a) < (b) ? (a) : (b))
#define P7_MAX(a, b) ((a) > (b) ? (a) : (b))
#define P7_COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

enum { P7_MAX_LEVELS = 48, P7_MESSAGE_SIZE = 1024 };

typedef enum { P7_DOUBLE, P7_SINGLE } p7_precision;

/* Times and memory are counted by phase. Each call of the solver sets the phase and leaves it. */
typedef enum {
  P7_PHASE_START,
  P7_PHASE_INPUT,
  P7_PHASE_SETUP,
  P7_PHASE_SOLVE,
  P7_PHASE_OUTPUT,
  P7_PHASES
} p7_phase;
P7_API const char *p7_phase_name(p7_phase phase);

/* Memory is counted by purpose too. */
typedef enum {
  P7_USE_MATRIX,
  P7_USE_TRANSFER,
  P7_USE_SMOOTHER,
  P7_USE_VECTORS,
  P7_USE_KRYLOV,
  P7_USE_HALO,
  P7_USE_IO,
  P7_USE_SCRATCH, /* p7_solver_conclude frees it after a failure */
  P7_USES
} p7_use;
P7_API const char *p7_use_name(p7_use use);

/* ---- Settings ------------------------------------------------------------------------------- */

enum { P7_OPTION_TEXT_SIZE = 4096 };

typedef enum { P7_ORIGIN_DEFAULT, P7_ORIGIN_CONFIG, P7_ORIGIN_NAMED } p7_origin;

/* Local. NULL if there is no memory. */
P7_API p7_settings *p7_settings_copy(const p7_settings *settings);
/* Local. Writes the value as p7_settings_set reads it, into P7_OPTION_TEXT_SIZE bytes. An unknown
 * name gives P7_BAD_INPUT and an empty text. */
P7_API p7_status p7_settings_get(const p7_settings *settings, const char *name, char *text);
/* Local. An option that p7_settings_set has named is binding, even with its default value. */
P7_API p7_origin p7_settings_origin(const p7_settings *settings, const char *name);

/* Local. The settings in effect, with the automatic choices of the last set-up and solve made. */
P7_API const p7_settings *p7_solver_settings(const p7_solver *solver);

/* Local. A solver's first set-up logs a warning for each named option that has no effect. A caller
 * that will set nothing up can have the warnings for `settings` instead; if it `predicts` memory,
 * the options that shape the prediction count as having an effect. */
P7_API void p7_solver_warn_unused(p7_solver *solver, const p7_settings *settings, bool predicts);

/* ---- AMGX configs --------------------------------------------------------------------------- */

/* The summaries that a config asks AMGX to print. */
typedef struct {
  bool grid_stats;  /* "AMG Grid:" down to "Total Memory Usage:" */
  bool solve_stats; /* the table of residuals down to "Maximum Memory Usage:" */
  bool timings;     /* "Total Time:", "setup:", "solve:", "solve(per iteration):" */
  bool config;      /* the effective config */
} p7_amgx_prints;

/* What became of an AMGX config. In `notes` and `without_effect` each line ends in a newline. */
typedef struct {
  char *effective; /* AMGX's JSON with every key that was used: it loads to the same settings */
  char *notes;     /* where poisson7 runs a close relative of what was named */
  char *without_effect; /* "scope:key=value (why)" */
  char scope[128];      /* the outer solver's, as in "SCOPE:max_iters=N" */
  p7_amgx_prints prints;
  bool rhs_from_matrix; /* rhs_from_a: without a stored right-hand side, b = A * ones */
} p7_amgx_config;

/* Collective over `comm`. Rank 0 reads the file `path`, JSON or legacy; the string `text` is
 * applied after it, and either may be NULL. Keys that both leave out have AMGX's defaults. Options
 * that were named with p7_settings_set win over the config. After a failure p7_settings_message
 * says why, the options are as before and *config is zeroed. `config` may be NULL. */
P7_API p7_status p7_settings_load_amgx(p7_settings *settings, MPI_Comm comm, const char *path,
                                       const char *text, p7_amgx_config *config);
/* Local. Frees the texts and zeroes the config. */
P7_API void p7_amgx_config_destroy(p7_amgx_config *config);

/* The keys that act only in AMGX's C interface. */
typedef struct {
  bool exception_handling, store_res_history, use_scalar_norm, column_major;
  bool reuse_structure; /* structure_reuse_levels is not 0 */
  bool rhs_from_matrix;
} p7_amgx_interface_keys;

typedef struct {
  char *name, *text; /* the name is for messages; a text may be empty */
} p7_amgx_text;

/* Local, and without MPI. Like p7_settings_load_amgx, for texts that are applied in turn. If
 * `config` is NULL they are only checked key by key, and the options stay as they are. */
P7_API p7_status p7_settings_load_amgx_texts(p7_settings *settings, int count,
                                             const p7_amgx_text *texts,
                                             p7_amgx_interface_keys *keys, p7_amgx_config *config);
/* Local. The keys of AMGX from 0 on, and NULL beyond the last. *about is the key's default, or why
 * the program does not use it. */
P7_API const char *p7_amgx_key_name(int index, bool *used, const char **about);

/* ---- Option tables: for help texts, and for a program's own options. All calls are local ------
 */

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

typedef struct p7_option p7_option;

/* Turns text into a field and back. */
typedef struct {
  /* False leaves the field as it was. */
  bool (*parse)(const p7_option *option, const char *text, void *field);
  /* Writes what parse reads back, or nothing if unset, into P7_OPTION_TEXT_SIZE bytes. */
  void (*format)(const p7_option *option, const void *field, char *text);
  const char *expects; /* ends the sentence "expected ..."; NULL: the option's argument */
} p7_option_kind;

struct p7_option {
  const char *name;
  const char *argument; /* for the help; a choice's words, as "a|b|c"; NULL for a flag */
  p7_option_type type;
  size_t offset, size;          /* of the field in its record */
  const p7_option_kind *custom; /* for P7_OPTION_CUSTOM */
  const char *help;
  const char *heading; /* of the group that this option opens; else NULL */
  const char *aliases; /* other spellings, as "-a|-b"; may be NULL */
  double least, most;  /* a number's range, if most > least */
  bool open;           /* least itself is refused */
  bool automatic;      /* "auto" is accepted and stored as P7_AUTO */
  uint64_t needs;      /* it has an effect if all these conditions hold; each table has its own */
};

#define P7_FIELD(type, member) .offset = offsetof(type, member), .size = sizeof(((type *)0)->member)

/* The options of p7_settings, from 0 on; NULL beyond the last. */
P7_API const p7_option *p7_settings_option(int index);

/* These are for a record of the caller's. A refusal calls the option `spelling`, and is written to
 * `message`, which is NULL or has P7_MESSAGE_SIZE bytes. `text` has P7_OPTION_TEXT_SIZE. */
P7_API bool p7_option_set(const p7_option *option, const char *spelling, void *record,
                          const char *text, char *message);
P7_API void p7_option_get(const p7_option *option, const void *record, char *text);

typedef struct {
  char text[32];
} p7_word;
/* Reads the whole text, and only a finite number. */
P7_API bool p7_parse_real(const char *text, double *value);
/* Few digits where they read back exactly. */
P7_API p7_word p7_real_word(double value);
/* The word at `index` in "a|b|c"; empty beyond the last. */
P7_API p7_word p7_choice_word(const char *words, int index);
/* The position of the `length` characters of `word` in "a|b|c", or -1. */
P7_API int p7_choice_index(const char *words, const char *word, size_t length);

/* The best match so far for a misspelt name. Start with {.wanted = name}; `best` stays NULL unless
 * a candidate is close. */
typedef struct {
  const char *wanted, *best;
  int distance;
} p7_nearest;
P7_API void p7_nearest_offer(p7_nearest *nearest, const char *candidate);

/* ---- Systems -------------------------------------------------------------------------------- */

/* The cells of a grid that one rank holds. */
typedef struct {
  int64_t first[3], size[3];
} p7_box;

/* Local. Empty for a rank beyond the grid's parts. */
P7_API p7_box p7_grid_box(const p7_grid *grid, int rank);
static inline int64_t p7_box_cells(const p7_box *box) {
  return box->size[0] * box->size[1] * box->size[2];
}

/* Declares that the matrices to come, until the next p7_solver_drop, are this grid's 7-point
 * operator in CSR. They are then taken as symmetric without a test. Refuses a size that cannot fit,
 * before anything is allocated. */
P7_API p7_status p7_solver_declare_grid(p7_solver *solver, const p7_grid *grid);
/* Local, but all ranks do it. Adds that the declared grid has cell widths, solid cells or a shift,
 * so that its null space must be found from the entries. */
P7_API void p7_solver_declare_irregular(p7_solver *solver, bool has_widths);
/* Local, but all ranks do it. Frees the system, the preconditioner and the solver's vectors, and
 * forgets the outcome. */
P7_API void p7_solver_drop(p7_solver *solver);

/* Examines the system without building a preconditioner, after which p7_solver_outcome says whether
 * it is symmetric and singular. A set-up does this itself if need be. */
P7_API p7_status p7_solver_check(p7_solver *solver);

/* Gives the number, counted from 0, by which the user knows one of the rows that this rank
 * computes. */
typedef int64_t (*p7_row_numbers)(const void *user, int64_t row);
/* Local. For a caller that has reordered its rows: messages then name a row by that number, plus 1.
 * NULL goes back to the order in which the rows are handed over. */
P7_API void p7_solver_set_row_numbers(p7_solver *solver, p7_row_numbers numbers, const void *user);

/* The solver's own b and x, for the rows that this rank computes: uninitialised, and the same until
 * the rows change or are dropped. Sets up first, so that they take the room that the CSR has left.
 * Pass them as P7_MEMORY_DEVICE. A solve that must copy the caller's arrays overwrites them. */
P7_API p7_status p7_solver_vectors(p7_solver *solver, double **b, double **x);

/* ---- For callers in other languages, such as the Fortran module ------------------------------ */

/* p7_solver_create for the integer by which Fortran knows a communicator. */
P7_API p7_status p7_solver_create_fortran(int64_t comm, const p7_settings *settings,
                                          p7_log_function log, void *log_user, p7_solver **solver);
/* p7_solver_set_csr, or with `reuse` p7_solver_update_values, for row starts and columns that have
 * `index_bytes` bytes (4 or 8) and count from `base` (0 or 1), alike on all ranks. */
P7_API p7_status p7_solver_set_indexed_csr(p7_solver *solver, p7_memory memory, int64_t rows,
                                           const void *row_start, const void *column,
                                           const double *value, int index_bytes, int base,
                                           bool reuse);

/* p7_solver_begin_flow_grid, a copy of the two fields, and p7_solver_end_grid. A field lies on the
 * host or where the solver computes. It is NULL on all ranks or on none, even those without cells.
 */
P7_API p7_status p7_solver_set_grid(p7_solver *solver, const p7_grid *grid,
                                    const double *const widths[3], const double *coefficient,
                                    const double *shift, bool reuse);

/* What an array must hold `count` numbers for: once, for each of this rank's rows, or for each of
 * its nodes, as p7_solver_set_coordinates counts them. */
typedef enum { P7_IN_ALL, P7_FOR_EACH_ROW, P7_FOR_EACH_NODE } p7_extent;
/* Local. If the array of this name and length is too short, the solver's next call fails on every
 * rank with P7_BAD_INPUT, and reads no array. */
P7_API void p7_solver_check_length(p7_solver *solver, const char *name, int64_t length,
                                   int64_t count, p7_extent extent);

/* ---- Several unknowns per node -------------------------------------------------------------- */

/* These calls describe the matrix that the solver holds, so they follow p7_solver_set_csr or
 * p7_solver_end_csr. All ranks give the same sizes, and arrays are copied. New values on the same
 * pattern keep the description and a new matrix forgets it. A change of it makes the next set-up
 * build the hierarchy anew. */

enum { P7_MAX_MODES = 16 };

/* The unknowns of a node are `block_size` consecutive rows, at most P7_MAX_MODES. 1 coarsens row by
 * row; 0, the default, recognises the size from the matrix. Unless all ranks compute, each must
 * hold whole nodes. */
P7_API p7_status p7_solver_set_block_size(p7_solver *solver, int block_size);
/* Makes the rigid-body modes the near-null space. Each rank holds whole nodes, and gives
 * `dimension` (1 to 3) numbers for each in turn: x0 y0 z0 x1 ... A node's first `dimension`
 * unknowns are its displacements. The block size becomes `dimension` unless it has been set. */
P7_API p7_status p7_solver_set_coordinates(p7_solver *solver, p7_memory memory, int dimension,
                                           const double *coordinates);
/* The near-null space itself: `count` vectors of this rank's rows, one after the other, at most
 * P7_MAX_MODES. They need not be orthogonal. It replaces earlier vectors or coordinates; a count of
 * 0 goes back to the default, which is one constant for each unknown of a node. */
P7_API p7_status p7_solver_set_near_null(p7_solver *solver, p7_memory memory, int count,
                                         const double *vectors);

/* ---- The solver as a part of another method ------------------------------------------------- */

/* These calls set up if need be. Arrays hold this rank's rows, as for p7_solver_solve, and must not
 * overlap. Work space is allocated by the first call that needs it, and then kept. */

/* y = A x. */
P7_API p7_status p7_solver_multiply(p7_solver *solver, p7_memory memory, const double *x,
                                    double *y);
/* b = the orthogonal projection of v onto the range of A: the nearest right-hand side for which a
 * singular system has a solution. It is v itself if A has no null space. */
P7_API p7_status p7_solver_project(p7_solver *solver, p7_memory memory, const double *v, double *b);
/* z = M r, where M approximates the inverse of A: one use of the preconditioner, such as one
 * multigrid cycle from a zero guess. There is no test of convergence. */
P7_API p7_status p7_solver_apply(p7_solver *solver, p7_memory memory, const double *r, double *z);
/* Whether M is a fixed, linear and symmetric operator, up to the rounding of its precision, as
 * plain CG requires. If it is not, use a flexible method. */
P7_API p7_status p7_solver_apply_is_symmetric(p7_solver *solver, bool *symmetric);
/* Local, with the same numbers on all ranks. Tells how the caller's own method converged with M, so
 * that a refreshed hierarchy is rebuilt once it has become slow, as after the solver's solves. */
P7_API void p7_solver_note_convergence(p7_solver *solver, int64_t iterations, double initial_norm,
                                       double final_norm);

/* ---- Monitoring, stopping, saving and restoring --------------------------------------------- */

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

enum { P7_STATE_SCALARS = 16, P7_STATE_VECTORS = 3 };

typedef struct {
  const char *name;
  p7_precision precision;
  void *data; /* in the solver's memory, the rows that this rank computes */
} p7_state_vector;

/* All that a solve needs to go on from the end of an iteration. vectors[0] is x. */
typedef struct {
  p7_method method;
  int64_t iteration;
  double scalars[P7_STATE_SCALARS]; /* the same on all ranks; store them as they are */
  int vector_count;
  p7_state_vector vectors[P7_STATE_VECTORS];
  double *history;      /* on the host: iteration + 1 relative residuals */
  int64_t history_room; /* a restore that needs more replaces it, with p7_free and p7_alloc */
} p7_krylov_state;

typedef enum {
  P7_RESTORED_NOTHING,
  P7_RESTORED_GUESS, /* x, iteration, scalars and history: the recurrence starts again from x */
  P7_RESTORED_ALL    /* every vector too: the recurrence continues, bit for bit */
} p7_restored;

typedef struct {
  bool save, stop;
} p7_requests;

/* They run on the computing ranks. Any member may be NULL. */
typedef struct {
  void *user;
  /* Local, once per iteration. One rank's request binds all. A stop ends in P7_STOPPED. */
  p7_requests (*poll)(void *user, int64_t iteration);
  void (*progress)(void *user, int64_t iteration, double relative_residual);
  /* Collective; they fail through the context. save is also called on a stop and on an end without
   * convergence, possibly for an iteration that it has seen. restore is called as a solve begins,
   * and fills in the state that it is given. */
  void (*save)(void *user, const p7_krylov_state *state);
  p7_restored (*restore)(void *user, p7_krylov_state *state);
} p7_krylov_hooks;

/* Local. Copies the hooks of the solves to come; NULL removes them. `size` is sizeof *hooks, so
 * that later releases can add members. */
P7_API void p7_solver_set_hooks(p7_solver *solver, const p7_krylov_hooks *hooks, size_t size);
/* Local. `interrupted`, or NULL, is asked at every agreement between the ranks, many times in a
 * set-up. Once it is true on any rank, the call ends in P7_STOPPED, without saving anything. */
P7_API void p7_solver_set_interrupt(p7_solver *solver, bool (*interrupted)(void *user), void *user);

/* Local. Of the settings in effect that shape the recurrence: restore P7_RESTORED_ALL only while it
 * is the same. Tolerances and iteration limits may change. */
P7_API uint64_t p7_solver_method_checksum(const p7_solver *solver);

/* Decides when a hierarchy is rebuilt instead of refreshed with new values. */
typedef struct {
  double fresh_rate; /* digits per iteration before the first refresh; 0 if unknown */
  bool met;          /* convergence has slowed down so much that the next set-up builds anew */
} p7_rebuild_criterion;

/* Local. To resume a series of systems, set the same hierarchy up again, then put this back. */
P7_API p7_rebuild_criterion p7_solver_rebuild_criterion(const p7_solver *solver);
P7_API void p7_solver_set_rebuild_criterion(p7_solver *solver, p7_rebuild_criterion criterion);

/* ---- Outcome, timers and memory: local, and for the computing ranks -------------------------- */

/* How a solve ended. After the last three, x is the best iterate whose residual was recomputed,
 * unless the number of iterations was fixed. */
typedef enum {
  P7_ENDING_NONE, /* it did not begin, or failed for another reason */
  P7_ENDING_CONVERGED,
  P7_ENDING_LIMIT,
  P7_ENDING_STOPPED,
  P7_ENDING_STAGNATION,
  P7_ENDING_BREAKDOWN,
  P7_ENDING_DIVERGENCE /* also at the iteration limit, which keeps the last iterate */
} p7_ending;

typedef struct {
  p7_ending ending;
  int64_t iterations, resumed_from;
  double relative_residual; /* |b - A x|_2 / |b|_2, recomputed */
  double error_estimate;    /* of |x - solution|_2 / |x|_2; NaN unless the residual met its test */
  double initial_norm, final_norm;  /* of the residual, in the norm of the stopping test */
  double *history;                  /* on the host, iterations + 1 long; NULL if none began */
  double scalars[P7_STATE_SCALARS]; /* with x and the history, a state to go on from */
  int restart;                      /* GMRES: below the one asked for if the basis did not fit */
  int64_t exchanges, host_waits; /* this rank's, within the iterations; reductions are exchanges */
} p7_krylov_result;

typedef struct {
  int64_t rows, nonzeros;
  int ranks;           /* that hold rows */
  const char *storage; /* a word for the format */
} p7_level_facts;

enum { P7_MAX_FALLBACKS = 32, P7_FALLBACK_SIZE = 256 };

/* The same on all computing ranks, but for `memory`. */
typedef struct {
  p7_krylov_result krylov; /* of the last solve */
  p7_precision precision;  /* of the preconditioner */
  bool symmetric, singular;
  bool reused; /* the last set-up only refreshed the values of the hierarchy */
  int level_count;
  p7_level_facts levels[P7_MAX_LEVELS];
  int fallback_count;
  char fallbacks[P7_MAX_FALLBACKS][P7_FALLBACK_SIZE];
  int64_t memory[P7_MAX_LEVELS][P7_USES]; /* this rank's bytes in the last iteration */
  int block_size;                         /* as given or recognised */
  int modes; /* near-null vectors of a hierarchy that coarsens by node; else 0 */
} p7_outcome;

P7_API const p7_outcome *p7_solver_outcome(const p7_solver *solver);

typedef enum { P7_WORK_COMPUTE, P7_WORK_HALO, P7_WORK_REDUCTION, P7_WORKS } p7_work;

/* A GPU runs ahead of the host, so its compute time is known only with the setting `profile`. */
typedef struct {
  double seconds[P7_WORKS];
  int64_t messages, message_bytes, reductions;
  int64_t exchanges;  /* halo updates and gathers in which this rank took part */
  int64_t host_waits; /* times that the host waited for its GPU */
} p7_tally;

typedef struct {
  const char *name;
  p7_phase phase;
  int level;
  int64_t calls;
  double seconds, bytes; /* bytes: what the kernel must move at least; 0 if not counted */
} p7_kernel_tally;

/* This rank's sums since the timers were cleared. NULL beyond the last phase, level or kernel.
 * Kernels are listed only with the setting `profile`. */
P7_API const p7_tally *p7_solver_tally(const p7_solver *solver, p7_phase phase, int level);
P7_API const p7_kernel_tally *p7_solver_kernel_tally(const p7_solver *solver, int index);
P7_API void p7_solver_clear_timers(p7_solver *solver);

/* Bytes of this rank's arena. */
typedef struct {
  int64_t cap, used, peak;
  int64_t phase_peak[P7_PHASES];
  int64_t host_peak; /* of host memory beside a GPU, which is outside the cap */
  int64_t room;      /* the cap, or what was held when the system last refused memory below it */
} p7_memory_usage;

P7_API p7_memory_usage p7_solver_memory(const p7_solver *solver);
/* What each level holds now. */
P7_API void p7_solver_level_bytes(const p7_solver *solver, int64_t bytes[P7_MAX_LEVELS]);
/* Starts the peaks under the cap again from what is held now. */
P7_API void p7_solver_clear_peaks(p7_solver *solver);

/* A count of bytes; INT64_MAX stands for that many or more. */
static inline int64_t p7_saturate(double bytes) {
  return bytes < (double)INT64_MAX ? (int64_t)bytes : INT64_MAX;
}

typedef struct {
  char text[32];
} p7_bytes_text;
/* "1.50 GB". Write p7_bytes(n).text in an argument list. */
P7_API p7_bytes_text p7_bytes(int64_t bytes);

/* ---- Predicting a grid's memory: local, and without a GPU ------------------------------------ */

/* In the message of P7_OUT_OF_MEMORY, general remedies follow this. A caller that has asked the
 * model can put figures in their place. */
#define P7_REMEDIES ". What may fit:"

typedef struct {
  p7_grid grid;         /* its parts are the ranks */
  bool stencil;         /* it goes to the structured multigrid; else it is given as CSR */
  bool variable;        /* the stencil has a coefficient */
  double log_deviation; /* of log k, if k is drawn at random for each cell; else 0 */
  int steps;            /* systems that are solved in turn, at least 1 */
  bool first_guess;     /* the first of them starts from an x other than 0 */
  bool on_gpu;
  /* Gives `solver`, which is on the CPU and on one rank, the system of a step (counted from 0) for
   * `sample`: the grid with shorter axes. Its coefficient should vary as the grid's does. */
  p7_status (*fill)(void *user, p7_solver *solver, const p7_grid *sample, int step);
  void *user;
} p7_model_problem;

/* Bytes of the fullest rank, with b and x; INT64_MAX stands for that many or more. */
typedef struct {
  int64_t peak_bytes;
  /* An arena that is enough. It is below the peak where sparse products can make do with less, and
   * above it where a high contrast may call for iterative refinement or double precision. */
  int64_t needed_bytes;
  int64_t phase_bytes[P7_PHASES];
  bool indexable;   /* a matrix's rows and ghosts on one rank can be numbered in 32 bits */
  bool upper_bound; /* GMRES is taken to fill its basis */
} p7_prediction;

typedef struct p7_model p7_model;
struct p7_context;

/* Sets up a few small samples of the problem, which takes up to a second and 50 MB of host memory.
 * Returns NULL, and fails through `ctx`, if the solver refuses them. */
P7_API p7_model *p7_model_create(struct p7_context *ctx, const p7_settings *settings,
                                 const p7_model_problem *problem);
/* Accepts NULL. */
P7_API void p7_model_destroy(p7_model *model);
/* Immediate. `grid` is the problem's, or the same with other parts or with its long axes cut. */
P7_API p7_prediction p7_model_predict(const p7_model *model, const p7_grid *grid);

/* The grid in one part, with no axis longer than `side`. */
P7_API p7_grid p7_grid_cut(const p7_grid *grid, int64_t side);
/* No sample of the grid is longer than this one along any axis. */
P7_API p7_grid p7_model_largest_sample(const p7_grid *grid);

/* ---- Ranks and their devices ---------------------------------------------------------------- */

enum { P7_HOST_SIZE = 72, P7_UUID_SIZE = 48, P7_CARD_NAME_SIZE = 64, P7_CORES_SIZE = 64 };

typedef enum { P7_NEAR_UNKNOWN, P7_NEAR_YES, P7_NEAR_PARTLY, P7_NEAR_NO } p7_nearness;
/* "yes", "partly", "no" or "unknown". */
P7_API const char *p7_nearness_name(p7_nearness near);

/* One row of the binding table. */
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

typedef struct {
  int rank, ranks;           /* in the caller's communicator */
  p7_rank_binding *bindings; /* [ranks], the same on every rank */
  bool on_gpu;
  bool computes;      /* this rank is its own leader */
  MPI_Comm computing; /* the computing ranks in their old order; MPI_COMM_NULL on the others */
  int computing_ranks;
  char transport[8];                 /* "host", "direct" or "nccl" */
  bool direct_halos;                 /* MPI is handed device pointers */
  double connect_seconds;            /* spent on starting and testing transports */
  char halo_reason[P7_MESSAGE_SIZE]; /* such as "this MPI is not CUDA-aware" */
  const char *backend_reason;        /* why `auto` took the CPU; else NULL */
  int64_t reserve_bytes;             /* what this rank's device keeps free */
} p7_placement;

/* Local. */
P7_API const p7_placement *p7_solver_placement(const p7_solver *solver);
/* Local. The CUDA version of the build, as 1000 * major + 10 * minor; 0 if it has none. */
P7_API int p7_cuda_runtime_version(void);
/* Local, before MPI_Init. Makes the CUDA context that Open MPI's transport smcuda needs by then, if
 * the environment names that transport. */
P7_API void p7_transport_prepare(void);

/* The computing ranks run `job`, in which the solver's calls are collective over them alone. The
 * others sleep, polling `wants_stop` (which may be NULL). Returns rank 0's status of the job. */
P7_API p7_status p7_solver_run(p7_solver *solver, p7_status (*job)(p7_solver *solver, void *user),
                               bool (*wants_stop)(void *user), void *user);
/* Local, within a job, cheap: has `wants_stop` been true on a rank that sleeps beside this one? */
P7_API bool p7_solver_stop_wanted(p7_solver *solver);

/* ---- Services for code that builds a problem beside the solver ------------------------------- */

/* A group of ranks with their memory and their first failure. Failure is sticky: after p7_fail,
 * allocations return NULL, copies do nothing and downloads give zeros. A failed rank may return
 * early, past any collective calls of this section, as long as it reaches one in the end. Calls are
 * local unless marked. */
typedef struct p7_context p7_context;

/* The solver's context spans the computing ranks; use it in hooks and jobs. The solver's next call
 * that returns a status returns a failure left here, on all ranks, and clears it. */
P7_API p7_context *p7_solver_context(p7_solver *solver);
/* Collective. Such a call that does nothing else. */
P7_API p7_status p7_solver_conclude(p7_solver *solver);

/* A context on the host without a solver, or NULL if there is no memory. `comm` must outlive it,
 * and `log` may be NULL. With MPI_COMM_NULL it serves local calls only, and MPI need not run. */
P7_API p7_context *p7_context_create(MPI_Comm comm, p7_log_function log, void *log_user);
/* Frees what was allocated through it too. Accepts NULL. */
P7_API void p7_context_destroy(p7_context *ctx);

P7_API MPI_Comm p7_context_comm(const p7_context *ctx);
P7_API int p7_context_rank(const p7_context *ctx);
P7_API int p7_context_ranks(const p7_context *ctx);
P7_API p7_phase p7_context_phase(const p7_context *ctx);
P7_API void p7_context_set_phase(p7_context *ctx, p7_phase phase);
P7_API p7_status p7_context_status(const p7_context *ctx);
P7_API const char *p7_context_message(const p7_context *ctx);
static inline bool p7_ok(const p7_context *ctx) {
  return p7_context_status(ctx) == P7_OK;
}

/* Keeps the first failure and returns the status kept. */
P7_API p7_status p7_fail(p7_context *ctx, p7_status status, const char *format, ...) P7_PRINTF(3);
/* Collective. Gives every rank the failure of the lowest failed rank. True if there is none; only
 * then may the caller's own collective calls follow. */
P7_API bool p7_agree(p7_context *ctx);
/* Forgets a failure. All ranks call it together, after an agreement. */
P7_API void p7_recover(p7_context *ctx);
/* Collective, in place on the host. Agrees first, and gives zeros after a failure. */
P7_API void p7_all_reduce(p7_context *ctx, void *values, int count, MPI_Datatype type, MPI_Op op);
/* This rank's part of things that are numbered rank by rank, such as rows. */
typedef struct {
  int64_t first, total;
  int32_t count;
} p7_range;
/* Collective, like p7_all_reduce. */
P7_API p7_range p7_range_create(p7_context *ctx, int32_t count);
/* Passes one line to the callback on rank 0 and drops it elsewhere. */
P7_API void p7_log(const p7_context *ctx, p7_log_level level, const char *format, ...) P7_PRINTF(3);

/* On the CPU all four are host memory under one cap. */
typedef enum {
  P7_SPACE_DEVICE,  /* where the solver computes */
  P7_SPACE_EXPOSED, /* device memory that a CUDA-aware MPI can map */
  P7_SPACE_HOST,
  P7_SPACE_PINNED /* becomes pageable, with one warning, if pinning is refused */
} p7_space;

/* Uninitialised memory of the arena, aligned to 64 bytes or more and not NULL for a count of 0.
 * Returns NULL after a failure, its own included. */
P7_API void *p7_alloc(p7_context *ctx, p7_space space, p7_use use, int64_t count, size_t size);
/* Accepts NULL, and works after a failure. */
P7_API void p7_free(p7_context *ctx, const void *memory);
#define P7_NEW(ctx, use, count, type)                                                              \
  ((type *)p7_alloc(ctx, P7_SPACE_DEVICE, use, count, sizeof(type)))
#define P7_NEW_HOST(ctx, use, count, type)                                                         \
  ((type *)p7_alloc(ctx, P7_SPACE_HOST, use, count, sizeof(type)))

/* The copies return when the host array may be used again. p7_upload also reads arrays that lie on
 * the solver's device. */
P7_API void p7_upload(p7_context *ctx, void *device, const void *host, size_t bytes);
P7_API void p7_download(p7_context *ctx, void *host, const void *device, size_t bytes);
P7_API void p7_fill_bytes(p7_context *ctx, void *device, int byte, size_t bytes);
/* Device to device, in order with the kernels. */
P7_API void p7_copy(p7_context *ctx, void *to, const void *from, size_t bytes);

/* Round device arrays to the digits of single precision, as AMGX's single-precision modes store
 * them. With `keep_sums` the diagonal takes up what a row's other entries lose, so that a constant
 * null space stays one. */
P7_API void p7_round_values(p7_context *ctx, int64_t count, double *values);
P7_API void p7_round_rows(p7_context *ctx, int64_t rows, const p7_csr_arrays *csr, bool keep_sums);

/* Collective. The bytes per second of STREAM's triad on the slowest rank, all running at once. */
P7_API double p7_triad_bandwidth(p7_context *ctx, int64_t *array_bytes);

/* ---- A caller's arrays in other forms -------------------------------------------------------- */

/* Local. Why this process can use no GPU, or NULL if it can. */
P7_API const char *p7_gpu_absence(void);
/* Local. Like p7_context_create, on the GPU with this number. Ask p7_ok whether it opened. */
P7_API p7_context *p7_context_create_on_gpu(MPI_Comm comm, int device);
/* Local. Work on such a context, and its end, lie between these two, which leave the thread's
 * current GPU as they found it. */
P7_API void *p7_context_enter(p7_context *ctx);
P7_API void p7_context_leave(void *entered);
/* Local. Locks host memory for faster copies, if the thread has a current GPU. */
P7_API void p7_pin(void *memory, size_t bytes);
P7_API void p7_unpin(void *memory);

/* The calls below are local unless marked, and return when their work is done. Their arrays lie
 * where the context computes, unless they are said to lie anywhere: on the host or on a GPU. */

typedef enum { P7_REAL64, P7_REAL32, P7_INDEX64, P7_INDEX32 } p7_number;
static inline size_t p7_number_size(p7_number type) {
  return type == P7_REAL64 || type == P7_INDEX64 ? 8 : 4;
}

/* Both arrays may lie anywhere if their types are the same; else one of them may. */
P7_API void p7_import(p7_context *ctx, int64_t count, void *to, p7_number to_type,
                      const void *anywhere, p7_number from_type);
P7_API void p7_export(p7_context *ctx, int64_t count, void *anywhere, p7_number to_type,
                      const void *from, p7_number from_type);
P7_API void p7_set_all(p7_context *ctx, int64_t count, double *y, double value);
/* Uniform in (0, 1), and the same for the same seed. */
P7_API void p7_set_random(p7_context *ctx, int64_t count, double *y, uint64_t seed);
/* y = alpha x + beta y. */
P7_API void p7_combine(p7_context *ctx, int64_t count, double *y, double alpha, const double *x,
                       double beta);
/* Collective. The norm of v[0], v[stride], ... that the setting `norm` names; l1-scaled is l1. */
P7_API double p7_strided_norm(p7_context *ctx, const p7_settings *settings, int64_t count,
                              const double *v, int stride);

/* CSR of square blocks with 32-bit indices. Sizes, columns and ghosts count blocks, and columns are
 * numbered as for p7_solver_begin_csr. */
typedef struct {
  int32_t rows, entries, ghosts, block;
  int32_t *row_start, *column;
  int64_t *ghost_id;
  void *value;    /* NULL stands for ones */
  void *diagonal; /* NULL, or a block for each row, beside the entries */
  p7_number type;
  bool column_major; /* within a block */
} p7_block_csr;

/* Fails unless row_start rises from 0 to the number of entries. */
P7_API void p7_block_csr_check(p7_context *ctx, const p7_block_csr *csr);
/* Fills csr->column from global columns, which may lie anywhere, and allocates the ascending
 * csr->ghost_id. `renumbered` is NULL, or a host array with the new number of each global row. */
P7_API void p7_block_csr_localise(p7_context *ctx, p7_block_csr *csr, p7_range rows,
                                  const void *global, p7_number type, const int32_t *renumbered);
static inline int64_t p7_block_csr_scalars(const p7_block_csr *csr) {
  return ((int64_t)csr->entries + (csr->diagonal ? csr->rows : 0)) * csr->block * csr->block;
}
/* Whether no row's other entries outweigh its diagonal, in the sum of their magnitudes. */
P7_API bool p7_block_csr_is_dominant(p7_context *ctx, const p7_block_csr *csr);
/* Writes the same matrix with scalar entries. A column outside it stays outside. */
P7_API void p7_block_csr_expand(p7_context *ctx, const p7_block_csr *csr,
                                const p7_csr_arrays *arrays);

#ifdef __cplusplus
}
#endif
#endif
