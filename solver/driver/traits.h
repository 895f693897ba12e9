/* What the automatic choices go by. */
#ifndef P7_DRIVER_TRAITS_H
#define P7_DRIVER_TRAITS_H

#include "solver/linalg/system.h"

typedef struct {
  bool symmetric;
  bool one_sign; /* of the diagonal: with symmetry, the matrix may be definite */
  bool uneven;   /* the diagonal spans so many decades that some rows drown the others */
} p7_traits;

/* Collective, for a prepared system. Symmetry is tested unless it is `known`. */
p7_traits p7_traits_find(p7_context *ctx, const p7_system *system, bool known);

/* Collective. The 2-norm of the error that rounding x to double precision can leave in b - A x. */
double p7_rounding_floor(p7_context *ctx, const p7_system *system, const double *x);

#endif
