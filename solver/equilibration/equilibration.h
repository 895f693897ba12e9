/* Multigrid for a badly scaled matrix, or one whose diagonal has both signs. */
#ifndef P7_EQUILIBRATION_EQUILIBRATION_H
#define P7_EQUILIBRATION_EQUILIBRATION_H

#include "solver/base/settings.h"
#include "solver/linalg/system.h"

/* Collective. Builds the multigrid of `settings`, which are all-double, on a copy L A R with a unit
 * diagonal, and applies R M L. R is the identity unless the system is symmetric. */
p7_preconditioner *p7_equilibration_create(p7_context *ctx, const p7_settings *settings,
                                           p7_operator *op);

#endif
