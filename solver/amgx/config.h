/* An AMGX configuration, JSON or legacy, and its translation to the solver's settings. */
#ifndef P7_AMGX_CONFIG_H
#define P7_AMGX_CONFIG_H

#include "solver/base/settings.h"
#include "solver/poisson7.h"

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

#endif
