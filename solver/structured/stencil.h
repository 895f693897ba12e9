/* What p7_stencil_create makes. */
#ifndef P7_STRUCTURED_STENCIL_H
#define P7_STRUCTURED_STENCIL_H

#include "solver/structured/route.h"
#include "solver/structured/structured.h"
#include "solver/structured/weights.h"

typedef struct {
  p7_operator op;
  p7_layout layout;
  p7_weights weights; /* in double precision */
  double largest_k, largest_width, least_diagonal;
  bool has_widths, has_solids;
  bool is_held;      /* by a face or a shift, anywhere */
  p7_route halos[2]; /* by precision */
} p7_stencil;

/* Local. This rank's box; fails if it is too wide for the kernels' indices. */
p7_brick p7_brick_claim(p7_context *ctx, const p7_layout *layout);

/* Local. Frees the arrays and forgets them. */
void p7_weights_destroy(p7_context *ctx, p7_weights *weights);

#endif
