/* Everything that the command line can say. Calls are local unless marked. */
#ifndef P7_APP_OPTIONS_H
#define P7_APP_OPTIONS_H

#include "app/values.h"

#define P7_MODE_WORDS "auto|dDDI|dDFI|dFFI|hDDI|hDFI|hFFI|AmgX_GPU|AmgX_CPU|PETSc"
#define P7_RHS_WORDS "ones|random|manufactured"

enum { P7_MOST_OPTIONS = 160, P7_GROUPS = P7_SETTINGS_GROUPS + 5 };

typedef struct {
  p7_settings settings; /* first, so that the solver's table addresses this record too */

  p7_grid_request grid;
  bool weak;
  double aniso[3];
  p7_coefficient_request coefficient;
  p7_boundary boundary[3];
  int64_t seed;
  p7_text matrix, partition, rhs, x0, exact;
  int steps;
  bool single_matrix;

  int rounds, ranks;
  bool dry_run, find_max, triad;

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

  const p7_option *given[P7_MOST_OPTIONS]; /* each once */
  int given_count;
  p7_settings listed; /* those that a file of --save-options lists without naming them */
  bool listing;       /* such a line is being read */
} p7_options;

/* The program's groups and the solver's, in the order of the help. The first P7_SAVED_GROUPS say
 * what is solved and how; the last is of no lasting effect. */
enum { P7_SAVED_GROUPS = P7_GROUPS - 2, P7_REPORTED_GROUPS = P7_GROUPS - 1 };
typedef struct {
  p7_option_group group[P7_GROUPS];
} p7_option_table;
p7_option_table p7_options_table(void);

void p7_options_init(p7_options *options);
/* "--name", or an alias. NULL if there is none. */
const p7_option *p7_options_lookup(const char *spelling);
bool p7_options_is_given(const p7_options *options, const char *name);
bool p7_options_is_default(const p7_options *options, const p7_option *option);

#endif
