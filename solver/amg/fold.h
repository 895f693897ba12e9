/* The bottom of the cycle in one kernel. */
#ifndef P7_AMG_FOLD_H
#define P7_AMG_FOLD_H

#include "solver/amg/level.h"

/* The most rows of a level that is worth folding; 0 on the CPU. */
int64_t p7_fold_most_rows(const p7_context *ctx, const p7_hierarchy *h);

/* Local. Replaces the V-cycle from the first coarse level of at most so many rows downwards by its
 * dense matrix, and returns that level. NULL if there is none, or its cycle has no such matrix. */
const p7_level *p7_hierarchy_fold(p7_context *ctx, p7_hierarchy *h, int64_t most_rows);

#endif
