/* The lines of AMGX's programs that people's scripts look for, printed from the report when the
 * config asks for them. Calls are local. */
#ifndef P7_APP_AMGX_LINES_H
#define P7_APP_AMGX_LINES_H

#include "app/run.h"

/* The report's key `amgx`. */
json_t *p7_amgx_lines_json(const p7_amgx_config *config);
/* Writes the effective config of the p7_amgx_config that `config` points to. */
bool p7_amgx_lines_print_config(FILE *file, const void *config);
/* What became of the config and the mode. */
void p7_amgx_lines_config(const p7_run *run);
/* The levels, residuals and times of a round that has ended with `status`. */
void p7_amgx_lines_round(const p7_run *run, p7_status status);
/* One solve as solveFromFiles prints it; the norms are of the error, or NaN. */
void p7_amgx_lines_solve(const p7_run *run, const p7_summary *summary, double norm, double largest);

#endif
