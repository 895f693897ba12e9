/* Finds the null space of a matrix. */
#ifndef P7_DRIVER_NULL_VECTORS_H
#define P7_DRIVER_NULL_VECTORS_H

#include "solver/driver/engine.h"
#include "solver/linalg/row_sums.h"
#include "solver/linalg/system.h"

/* Collective, once the engine has the traits. Fills engine->null_space, or leaves it zeroed, and
 * sets system->op.singular. Returns the number of connected parts, or 0 if they were not counted.
 * Leaves scratch behind. */
int64_t p7_engine_find_null_space(p7_engine *engine, p7_system *system,
                                  const p7_couplings *couplings);

#endif
