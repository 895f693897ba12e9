/* The null space of a matrix whose closed parts each have one null vector. Calls are collective
 * unless marked; the projections allocate nothing and may serve in the solve phase. */
#ifndef P7_LINALG_NULL_SPACE_H
#define P7_LINALG_NULL_SPACE_H

#include "solver/linalg/parts.h"

typedef struct p7_null_space {
  p7_parts parts;
  int64_t dimension;  /* the number of closed parts */
  bool approximate;   /* some sums are zero only to the digits of the values ... */
  double least_sum;   /* ... and no smaller than this */
  double uncertainty; /* relative, of vectors that had to be solved for */
  /* Device. On each closed part, `right` holds its null vector v of A and `left` its null vector y
   * of the transpose. Both are 0 on the other rows. NULL stands for ones, and the two may be one
   * array. */
  double *left, *right;
  const double *along; /* the direction u of the projection: y, unless it is oblique */
  double *left_along, *right_sums, *sums; /* by part: y . u, the sum of v, and workspace */
} p7_null_space;

/* Completes a null space whose parts and vectors have been set. It owns those. */
void p7_null_space_prepare(p7_context *ctx, p7_null_space *null_space);
/* Local. Accepts a zeroed or half-built null space, and zeroes it. */
void p7_null_space_destroy(p7_context *ctx, p7_null_space *null_space);

/* A view of a null space that projects along `along` instead. The caller frees its left_along. */
p7_null_space p7_null_space_oblique(p7_context *ctx, const p7_null_space *null_space,
                                    const double *along);

/* Projects r onto the range of A: r -= u (y . r) / (y . u) on each closed part. */
void p7_null_space_project(p7_context *ctx, const p7_null_space *null_space, double *r);
/* Gives x a mean of zero on each closed part: x -= v (the sum of x) / (the sum of v). */
void p7_null_space_centre(p7_context *ctx, const p7_null_space *null_space, double *x);
/* Replaces the row magnitudes m by (y . b) / (y . m) on each closed part, and by 0 elsewhere: how
 * far b is from balance there, in the units of x. */
void p7_null_space_imbalance(p7_context *ctx, const p7_null_space *null_space, const double *b,
                             double *m);

#endif
