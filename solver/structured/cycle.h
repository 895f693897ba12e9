/* The structured multigrid as a preconditioner. */
#ifndef P7_STRUCTURED_CYCLE_H
#define P7_STRUCTURED_CYCLE_H

#include "solver/structured/stage.h"

void p7_structured_apply(p7_context *ctx, p7_preconditioner *self, const void *r, void *z,
                         bool dot);

#endif
