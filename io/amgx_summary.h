/* The summaries that AMGX prints, in the form that people's scripts look for. Calls are local. */
#ifndef P7_IO_AMGX_SUMMARY_H
#define P7_IO_AMGX_SUMMARY_H

#include "solver/poisson7_extended.h"

typedef struct {
  p7_log_function say;
  void *user;
} p7_amgx_printer;

/* `bytes` has the memory of each level. */
void p7_amgx_print_grid(const p7_amgx_printer *printer, const p7_solver *solver,
                        const int64_t *bytes);
void p7_amgx_print_residuals(const p7_amgx_printer *printer, const p7_krylov_result *result,
                             int64_t peak_bytes);
void p7_amgx_print_timings(const p7_amgx_printer *printer, double setup, double solve,
                           int64_t iterations);

#endif
