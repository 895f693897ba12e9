/* What a solve leaves on its way: the history of residuals, and checkpoints through the hooks. */
#ifndef P7_KRYLOV_RECORD_H
#define P7_KRYLOV_RECORD_H

#include "solver/krylov/run.h"

/* Local. Allocates the history. */
void p7_record_create(p7_krylov_run *run);
/* Local. Enters the present residual, and reports it unless its iteration has been reported. */
void p7_record_residual(p7_krylov_run *run);

/* Hands the state to the save hook, with `iterate` as its x. */
void p7_record_save(p7_krylov_run *run, double *iterate);
/* Asks the restore hook for a state. Of a guess, only the references of the stopping test count. */
p7_restored p7_record_restore(p7_krylov_run *run);

#endif
