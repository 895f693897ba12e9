/* The 7-point operator of a grid and its multigrid, in stencil storage. Calls are collective unless
 * marked. Vectors hold the rank's box, x fastest. */
#ifndef P7_STRUCTURED_STRUCTURED_H
#define P7_STRUCTURED_STRUCTURED_H

#include "solver/base/settings.h"
#include "solver/linalg/operator.h"

/* Takes over `coefficient`, even on failure: an arena block with the positive, finite k of each
 * cell of the box, or NULL for k = 1. Returns NULL on failure. */
p7_operator *p7_stencil_create(p7_context *ctx, const p7_grid *grid, double *coefficient);
/* Takes over a new coefficient for the same grid. */
void p7_stencil_update(p7_context *ctx, p7_operator *op, double *coefficient);
/* Local. About the smallest diagonal entry. */
double p7_stencil_least_diagonal(const p7_operator *op);
/* Local. Accepts NULL. */
void p7_stencil_destroy(p7_context *ctx, p7_operator *op);

/* Borrows `stencil`. */
p7_preconditioner *p7_structured_create(p7_context *ctx, const p7_settings *settings,
                                        p7_operator *stencil);

/* The most that the operator and the multigrid hold on the fullest rank: while they are built, the
 * coefficient included, and afterwards. */
typedef struct {
  double setup, held;
} p7_structured_bytes;

/* Local. Beside a GPU, the records on the host do not count. */
p7_structured_bytes p7_structured_predict(const p7_grid *grid, bool self_halos, bool variable,
                                          p7_precision precision, bool on_gpu);

#endif
