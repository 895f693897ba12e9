/* Krylov runs through as many plans as it takes. */
#ifndef P7_DRIVER_ITERATE_H
#define P7_DRIVER_ITERATE_H

#include "solver/driver/engine.h"

/* Collective, for a ready engine, which supplies the task's method and preconditioner. Each plan
 * takes over the x, the count and the history of the one before. */
void p7_engine_iterate(p7_engine *engine, p7_krylov_task *task, p7_krylov_record *record);

/* Local. Has the record's run stagnated only because x has too few digits? */
bool p7_is_at_rounding_floor(const p7_krylov_record *record);

#endif
