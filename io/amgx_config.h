/* An AMGX configuration, JSON or legacy, and its translation to the solver's settings. */
#ifndef P7_IO_AMGX_CONFIG_H
#define P7_IO_AMGX_CONFIG_H

#include "solver/base/settings.h"

#include <jansson.h>

typedef struct {
  bool grid_stats;  /* "AMG Grid:" down to "Total Memory Usage:" */
  bool solve_stats; /* the table of residuals down to "Maximum Memory Usage:" */
  bool timings;     /* "Total Time:", "setup:", "solve:", "solve(per iteration):" */
  bool config;      /* the effective configuration */
} p7_amgx_prints;

typedef struct {
  p7_amgx_prints prints;
  bool rhs_from_matrix; /* rhs_from_a: without a stored right-hand side, b = A * ones */
  json_t *effective;    /* AMGX's JSON form with every key that was used, defaults included */
  json_t *notes;        /* strings: where poisson7 runs a close relative of what was named */
  json_t *unused;       /* strings: "scope:key=value (why)" for each key without effect */
  char scope[128];      /* the outer solver's, for advice such as -amg "SCOPE:max_iters=N" */
} p7_amgx_config;

/* Collective; the context needs no back end. Rank 0 reads `path`, `overrides` (-amg) are applied
 * last, and either may be NULL. Changes the members of `settings` that AMGX has keys for, to
 * AMGX's defaults where the text is silent. Leaves `config` zeroed after a failure. */
void p7_amgx_config_read(p7_context *ctx, p7_amgx_config *config, const char *path,
                         const char *overrides, p7_settings *settings);
/* Collective. Writes `effective`, which -c loads to the same settings. */
void p7_amgx_config_save(p7_context *ctx, const p7_amgx_config *config, const char *path);
/* Local. Accepts a zeroed config, and zeroes it. */
void p7_amgx_config_destroy(p7_amgx_config *config);

#endif
