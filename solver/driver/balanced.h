/* Multigrid for a badly scaled matrix, or one whose diagonal has both signs. */
#ifndef P7_DRIVER_BALANCED_H
#define P7_DRIVER_BALANCED_H

#include "solver/base/settings.h"
#include "solver/linalg/system.h"

/* Collective. Builds the multigrid of `settings`, which are all-double, on a copy L A R with a unit
 * diagonal, and applies R M L. R is the identity unless `both_sides`. */
p7_preconditioner *p7_balanced_create(p7_context *ctx, const p7_settings *settings,
                                      const p7_system *system, bool both_sides);

#endif
