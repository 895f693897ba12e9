/* Building the levels of the structured multigrid. Calls are collective. */
#ifndef P7_STRUCTURED_HIERARCHY_H
#define P7_STRUCTURED_HIERARCHY_H

#include "solver/structured/stage.h"

/* A multigrid with only the weights of its finest level. NULL on all ranks after a failure. */
p7_structured *p7_structured_begin(p7_context *ctx, const p7_settings *settings,
                                   const p7_stencil *stencil);
/* Makes the levels below the finest with linear interpolation. False if k is too rough for that. */
bool p7_structured_build_linear(p7_context *ctx, p7_structured *self);
/* The same with interpolation from the weights. Returns the first level that must be algebraic, or
 * -1. If that is 0, nothing usable is built. Without `minds_traps`, all levels are structured. */
int p7_structured_build_galerkin(p7_context *ctx, const p7_settings *settings, p7_structured *self,
                                 bool minds_traps);

#endif
