/* What comes before the first iteration: the checks of b and of the first guess. */
#ifndef P7_KRYLOV_INITIAL_CHECKS_H
#define P7_KRYLOV_INITIAL_CHECKS_H

#include "solver/krylov/run.h"

/* Refuses a b that is not finite, chooses the gain, and leaves gain * b in r. */
void p7_initial_read_rhs(p7_krylov_run *run);
/* Refuses a first guess that is not finite, and computes the first residual. */
p7_norms p7_initial_read_guess(p7_krylov_run *run);
/* Sets the references of the stopping test from the first residual. */
void p7_initial_set_references(p7_krylov_run *run, p7_norms residual);
/* Refuses a singular system that no x solves to the tolerance. */
void p7_initial_check_solvable(p7_krylov_run *run);

#endif
