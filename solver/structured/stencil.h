/* What the multigrid's levels share with the finest operator. */
#ifndef P7_STRUCTURED_STENCIL_H
#define P7_STRUCTURED_STENCIL_H

#include "solver/structured/stencil_type.h"

/* Local. This rank's box; fails if it is too wide for the kernels' indices. */
p7_brick p7_brick_claim(p7_context *ctx, const p7_layout *layout);

/* Local. Frees the arrays and forgets them. */
void p7_weights_destroy(p7_context *ctx, p7_weights *weights);

#endif
