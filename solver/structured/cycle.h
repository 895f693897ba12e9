/* The structured multigrid as a preconditioner. */
#ifndef P7_STRUCTURED_CYCLE_H
#define P7_STRUCTURED_CYCLE_H

#include "solver/structured/stage.h"

void p7_structured_apply(p7_context *ctx, p7_preconditioner *self, const void *r, void *z,
                         bool dot);

/* Solve phase. Restricts a vector of a level to f of the next level, with its overlap. */
void p7_structured_restrict(p7_context *ctx, p7_grid_stage *stage, const void *from);

#endif
