/* Keeps a smoothed prolongator sparse. */
#ifndef P7_AMG_NODES_TRUNCATE_H
#define P7_AMG_NODES_TRUNCATE_H

#include "solver/linalg/block_matrix.h"

/* Collective. Drops p's light blocks, and keeps its product with the coarse modes. own[] has the
 * slot of each node's aggregate in its row, or -1. */
void p7_modes_truncate(p7_context *ctx, p7_block_matrix *p, const int32_t *own,
                       const double *coarse_mode);

#endif
