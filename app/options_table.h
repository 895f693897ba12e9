/* The program's own options: their record and their table. */
#ifndef P7_APP_OPTIONS_TABLE_H
#define P7_APP_OPTIONS_TABLE_H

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
  int partition_kind; /* a p7_partition_kind */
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
  P7_RUN_UNPLACED,
  P7_RUN_CHECKPOINTS,
  P7_RUN_CONFIG,
  P7_RUN_MODE,
  P7_RUN_NEVER,
  P7_RUN_CONDITIONS
};

/* The program's own options alone; NULL beyond the last. */
const p7_option *p7_options_own(int index);

#endif
