/* One right-hand side, from the first iteration to the verdict. */
#ifndef P7_DRIVER_SOLVE_H
#define P7_DRIVER_SOLVE_H

#include "solver/driver/engine.h"

/* Collective, for a ready engine. Of the task it takes b, x, the hooks and the numbering of rows.
 * Fills engine->outcome.krylov, whose history the caller frees. */
void p7_engine_solve(p7_engine *engine, p7_krylov_task task);
/* Local. Updates the rebuild criterion from a result's iterations and its two norms. */
void p7_engine_note_convergence(p7_engine *engine, const p7_krylov_result *result);

#endif
