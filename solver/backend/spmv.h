/* The fused sparse matrix-vector product behind every residual, smoother and transfer:
 *
 *   y_i = alpha x_i + w_i (gamma b_i + delta (A x)_i)
 *
 * It is linear in A x, so the main part of a matrix and its rest, which holds the ghost columns,
 * are applied by separate launches, with the halo update in between. */
#ifndef P7_BACKEND_SPMV_H
#define P7_BACKEND_SPMV_H

#include "solver/backend/sparse.h"
#include "solver/backend/step_length.h"

P7_BEGIN_C

typedef enum {
  P7_SPMV_DOUBLE,
  P7_SPMV_SINGLE, /* narrow values, and every vector in single precision */
  P7_SPMV_MIXED   /* x in single precision, all else in double; dot_with is not b */
} p7_spmv_precision;

typedef struct {
  p7_spmv_precision precision;
  const void *x;
  void *y;            /* may be b, but not x; NULL keeps only the dot product */
  const void *b;      /* NULL: 0 */
  const void *weight; /* w; NULL: 1 */
  double alpha, gamma, delta;
  const void *dot_with; /* NULL, x or b: accumulator 0 += dot_with . y */
} p7_fused_spmv;

typedef struct {
  p7_sparse matrix;
  p7_fused_spmv fused;
  const void *ghost; /* x at the ghost columns; NULL if there are none */
  /* The advance of CG, with x = p, y = b = r, and -length->alpha in the place of delta. */
  double *solution;
  void *scaled;
  const p7_step_length *length;
} p7_spmv_args;

/* Over groups of P7_SLICE rows: the formula with the main part. */
extern const p7_kernel p7_spmv_dia_kernel, p7_spmv_sell_kernel;
/* The same over groups of P7_SLICE block rows. */
extern const p7_kernel p7_spmv_blocks_kernel;
/* Over the rows of the rest: y_i += w_i delta (rest x)_i. In P7_FORM_CSR, the whole formula. */
extern const p7_kernel p7_spmv_rest_kernel;
/* Over such groups of a coded DIA matrix: p7_advance with the main part. */
extern const p7_kernel p7_spmv_advance_kernel;

P7_END_C
#endif
