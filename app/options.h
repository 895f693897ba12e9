/* Everything that the command line can say. Calls are local unless marked. */
#ifndef P7_APP_OPTIONS_H
#define P7_APP_OPTIONS_H

#include "app/values.h"

#define P7_MODE_WORDS "auto|dDDI|dDFI|dFFI|hDDI|hDFI|hFFI|AmgX_GPU|AmgX_CPU|PETSc"
#define P7_RHS_WORDS "ones|random|manufactured"

enum { P7_MOST_OPTIONS = 160 };

typedef struct {
  p7_settings *settings;
  p7_settings *listed; /* until the request is complete: what a saved file lists without naming */

  p7_grid_request grid;
  bool weak;
  double aniso[3];
  p7_coefficient_request coefficient;
  p7_boundary boundary[3];
  int64_t seed;
  p7_text matrix, partition, rhs, x0, exact;
  p7_text coordinates, near_null;
  int block_size, steps;
  bool single_matrix;

  int rounds, ranks;
  double duration, watchdog;
  bool dry_run, find_max, triad, diagnose;

  p7_text config, overrides, case_name;
  int mode, extra_solves;
  bool check_dominance, check_symmetry, ignored;

  p7_text json, output, write_matrix, write_system, save_options, save_config, checkpoint;
  p7_interval checkpoint_every;
  int checkpoint_keep;
  double time_limit;
  bool resume, quiet;

  p7_text options_file;
  bool help, version, man, bash_completion;

  bool config_on_line, config_overruled; /* -c or -amg: on the command line; and by a saved file */
  bool mode_overruled;
  bool given[P7_MOST_OPTIONS]; /* by index */
} p7_options;

/* Each part of the table includes the one before it. */
typedef enum {
  P7_SAVED_OPTIONS,    /* what is solved, and how */
  P7_REPORTED_OPTIONS, /* all that have a lasting effect */
  P7_ALL_OPTIONS
} p7_options_part;

/* The program's options and the solver's, in the order of the help. */
int p7_options_count(p7_options_part part);
const p7_option *p7_options_at(int index);
/* "--name", or an alias. NULL if there is none. */
const p7_option *p7_options_lookup(const char *spelling);

/* False if there is no memory. Destroy the options in either case. */
bool p7_options_init(p7_options *options);
void p7_options_destroy(p7_options *options);

/* A refusal is written to `message`, of P7_MESSAGE_SIZE bytes. `listed`: the value comes from the
 * list of all settings in a saved file, and the user need not have named it. */
bool p7_options_set(p7_options *options, const char *spelling, const char *value, bool listed,
                    char *message);
/* `text` is a p7_text. */
void p7_options_get(const p7_options *options, const p7_option *option, char *text);
/* These take the long name without its dashes. */
bool p7_options_has(const p7_options *options, const char *name, const char *value);
bool p7_options_is_given(const p7_options *options, const char *name);
bool p7_options_is_default(const p7_options *options, const char *name);
/* Is it named, and one whose naming matters even with the value that it has anyway? */
bool p7_options_binds(const p7_options *options, const char *name);

/* Rather than auto, or a percentage. */
bool p7_options_has_arena_in_bytes(const p7_options *options);

/* Is there more to do than --triad and --diagnose? */
static inline bool p7_options_has_problem(const p7_options *options) {
  return options->grid.cells[0] || *options->matrix || options->find_max;
}

/* The conditions under which the program's own options have an effect, the most general first. */
enum {
  P7_RUN_PROBLEM,
  P7_RUN_BUILT,
  P7_RUN_SOLVED,
  P7_RUN_COUNTED,
  P7_RUN_OWN_GRID,
  P7_RUN_SPLIT,
  P7_RUN_RANDOM,
  P7_RUN_ENTRIES,
  P7_RUN_AGGREGATED,
  P7_RUN_CHECKPOINTS,
  P7_RUN_CONFIG,
  P7_RUN_MODE,
  P7_RUN_NEVER,
  P7_RUN_CONDITIONS
};

/* The program's own options alone; NULL beyond the last. */
const p7_option *p7_options_own(int index);
/* Warns of each of them that has no effect on this kind of run. */
void p7_options_warn_unused(const p7_context *ctx, const p7_options *options);

#endif
