/* Multigrid for a matrix that is derived from the system's. Calls are collective. */
#ifndef P7_INDEFINITE_BLOCK_H
#define P7_INDEFINITE_BLOCK_H

#include "solver/base/settings.h"
#include "solver/linalg/system.h"

typedef struct {
  p7_system system;
  p7_preconditioner *inverse;
} p7_block_solver;

/* Prepares block->system.matrix, which the caller has assembled. */
void p7_block_prepare(p7_context *ctx, p7_block_solver *block, bool symmetric);
/* Builds the multigrid that the settings give for a prepared block, in double precision. */
void p7_block_coarsen(p7_context *ctx, p7_block_solver *block, const p7_settings *settings);
/* Local. Accepts a zeroed or half-built block. */
void p7_block_destroy(p7_context *ctx, p7_block_solver *block);

/* z approximates the block's inverse times r. */
static inline void p7_block_solve(p7_context *ctx, p7_block_solver *block, const double *r,
                                  double *z) {
  block->inverse->apply(ctx, block->inverse, r, z, false);
}

#endif
