/* What a run leaves on its way: the history of residuals, the best iterate, and checkpoints through
 * the hooks. */
#ifndef P7_KRYLOV_RECORD_H
#define P7_KRYLOV_RECORD_H

#include "solver/krylov/run.h"

/* Local. Allocates the history, unless an earlier run has left one. */
void p7_record_open(p7_krylov_run *run);
/* Local. Enters the present residual, and reports it unless its iteration has been reported. */
void p7_record_residual(p7_krylov_run *run);
/* Keeps a copy of x, whose true residual has just been taken, if it is the best so far and there is
 * room. */
void p7_record_best(p7_krylov_run *run);
/* Local. Hands the state of the run on to the next, or to the verdict. */
void p7_record_close(p7_krylov_run *run);

/* Hands the state to the save hook, with `iterate` as its x. */
void p7_record_save(p7_krylov_run *run, double *iterate);
/* Takes the state from the earlier run, or else asks the restore hook for one. Of a guess, only the
 * references of the stopping test count. */
p7_restored p7_record_restore(p7_krylov_run *run);

#endif
