/* Building, refreshing and applying an algebraic multigrid. */
#ifndef P7_AMG_HIERARCHY_H
#define P7_AMG_HIERARCHY_H

#include "solver/amg/level.h"

/* Collective. Coarsens if there are no levels yet, else recomputes their dropped values. */
void p7_hierarchy_build(p7_context *ctx, p7_hierarchy *hierarchy);
/* Local. Frees what a refresh does not keep. */
void p7_hierarchy_drop_values(p7_context *ctx, p7_preconditioner *self);
void p7_hierarchy_clear(p7_context *ctx, p7_hierarchy *hierarchy);

/* The preconditioner's application. */
void p7_hierarchy_apply(p7_context *ctx, p7_preconditioner *self, const void *r, void *z, bool dot);

#endif
