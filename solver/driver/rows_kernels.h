#include "solver/backend/sparse.h"

#include <float.h>

typedef struct {
  p7_sparse m;
  const double *x;
} p7_rounding_sum_args;

P7_SUM_KERNEL(p7_rounding_sum, 1) {
  const double error = DBL_EPSILON * p7_row_measure(&a->m, (int32_t)i).magnitude * a->x[i];
  sum[0] += error * error;
}

typedef struct {
  p7_sparse m;
  const double *b, *x;
  double *r; /* A x on entry */
} p7_open_residual_args;

/* Sums of squares, but for the last two. "Scaled" is divided by the diagonal. */
enum {
  P7_OPEN_SCALED_R,
  P7_OPEN_SCALED_B,
  P7_OPEN_R,
  P7_OPEN_B,
  P7_OPEN_X,
  P7_OPEN_SUM_OF_R,
  P7_OPEN_TRACE,
  P7_OPEN_SUMS
};

/* r = b - A x, but 0 in rows that are solved to rounding. */
P7_SUM_KERNEL(p7_open_residual, P7_OPEN_SUMS) {
  const p7_row_sums row = p7_row_measure(&a->m, (int32_t)i);
  const double pivot = p7_row_pivot(row);
  const double residual = a->b[i] - a->r[i];
  const double open =
      fabs(residual) > 4 * DBL_EPSILON * row.magnitude * fabs(a->x[i]) ? residual : 0;
  a->r[i] = open;
  sum[P7_OPEN_SCALED_R] += (open / pivot) * (open / pivot);
  sum[P7_OPEN_SCALED_B] += (a->b[i] / pivot) * (a->b[i] / pivot);
  sum[P7_OPEN_R] += open * open;
  sum[P7_OPEN_B] += a->b[i] * a->b[i];
  sum[P7_OPEN_X] += a->x[i] * a->x[i];
  sum[P7_OPEN_SUM_OF_R] += open;
  sum[P7_OPEN_TRACE] += row.magnitude > 0 ? fabs(pivot) : 0;
}

typedef struct {
  p7_sparse m;
  double *r;
  double share;
} p7_take_by_weight_args;

P7_KERNEL(p7_take_by_weight) {
  const p7_row_sums row = p7_row_measure(&a->m, (int32_t)i);
  const double pivot = p7_row_pivot(row);
  a->r[i] -= row.magnitude > 0 ? a->share * fabs(pivot) : 0;
}

typedef struct {
  p7_sparse m;
  const double *b;
  double *last; /* the last empty row whose b is not 0, counted from 1 */
} p7_empty_rows_args;

/* Sums the squares of b over the empty rows, and over all. */
P7_SUM_KERNEL(p7_empty_rows, 2) {
  if (a->b[i] != 0 && p7_row_measure(&a->m, (int32_t)i).magnitude == 0) {
    p7_atomic_max_abs(a->last, (double)(i + 1));
    sum[0] += a->b[i] * a->b[i];
  }
  sum[1] += a->b[i] * a->b[i];
}

typedef struct {
  p7_sparse m;
  bool both_sides;
  double *left, *right;
} p7_balance_factors_args;

/* left_i a_ii right_i = 1 */
P7_KERNEL(p7_balance_factors) {
  const double diagonal = p7_row_pivot(p7_row_measure(&a->m, (int32_t)i));
  a->right[i] = a->both_sides ? 1 / sqrt(fabs(diagonal)) : 1;
  a->left[i] = 1 / (diagonal * a->right[i]);
}

typedef struct {
  p7_csr csr;
  const double *left, *right;
} p7_balance_row_args;

P7_KERNEL(p7_balance_row) {
  for (int64_t k = a->csr.start[i]; k < a->csr.start[i + 1]; k++)
    a->csr.value.exact[k] *= a->left[i] * a->right[a->csr.column[k]];
}
