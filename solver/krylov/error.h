/* Estimates of the error in x, from what a run has at hand anyway. */
#ifndef P7_KRYLOV_ERROR_H
#define P7_KRYLOV_ERROR_H

#include "solver/krylov/run.h"

/* Local. Measures the last step, before the iterate is formed and the step's vector is reused. */
void p7_error_measure_step(p7_krylov_run *run);
/* Sets run->error for the present x, whose residual has that 2-norm. Returns the factor by which
 * the larger estimate misses the aim. */
double p7_error_update(p7_krylov_run *run, double l2, double target);
/* The 2-norm of the residual that rounding x can leave, eps | |A| |x| |. Overwrites r. */
double p7_error_rounding_floor(p7_krylov_run *run);

#endif
