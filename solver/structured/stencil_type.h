/* What p7_stencil_create makes. */
#ifndef P7_STRUCTURED_STENCIL_TYPE_H
#define P7_STRUCTURED_STENCIL_TYPE_H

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

#endif
