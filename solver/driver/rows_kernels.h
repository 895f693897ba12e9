#include "solver/backend/sparse.h"

#include <float.h>

typedef struct {
  double diagonal; /* the row's size instead, if that is zero; 1 for an empty row */
  double size;     /* the sum of the entries' magnitudes */
} p7_row_weight;

P7_INLINE p7_row_weight p7_row_weigh(const p7_sparse *m, int64_t i) {
  p7_row_weight weight = {0, 0};
  const p7_row row = p7_row_open(m, (int32_t)i);
  for (int32_t k = 0; k < row.count; k++) {
    const p7_entry entry = p7_row_entry(m, &row, k);
    weight.size += entry.column >= 0 ? fabs(entry.value) : 0;
    if (entry.column == i)
      weight.diagonal = entry.value;
  }
  if (weight.diagonal == 0)
    weight.diagonal = weight.size > 0 ? weight.size : 1;
  return weight;
}

typedef struct {
  p7_sparse m;
  int64_t first;
  double *u, *v;
} p7_symmetry_fill_args;

/* Random vectors, scaled so that every row counts alike in u . A v. */
P7_KERNEL(p7_symmetry_fill) {
  const double scale = 1 / sqrt(fabs(p7_row_weigh(&a->m, i).diagonal));
  const uint64_t key = 2 * (uint64_t)(a->first + i);
  a->u[i] = scale * (p7_hash_unit(key) - 0.5);
  a->v[i] = scale * (p7_hash_unit(key + 1) - 0.5);
}

typedef struct {
  const double *x, *y;
  double sign;
} p7_symmetry_sum_args;

P7_SUM_KERNEL(p7_symmetry_sum, 2) {
  const double term = a->x[i] * a->y[i];
  sum[0] += a->sign * term;
  sum[1] += term * term;
}

typedef struct {
  p7_sparse m;
  const double *x;
} p7_rounding_sum_args;

P7_SUM_KERNEL(p7_rounding_sum, 1) {
  const double error = DBL_EPSILON * p7_row_weigh(&a->m, i).size * a->x[i];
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
  const p7_row_weight weight = p7_row_weigh(&a->m, i);
  const double residual = a->b[i] - a->r[i];
  const double open = fabs(residual) > 4 * DBL_EPSILON * weight.size * fabs(a->x[i]) ? residual : 0;
  a->r[i] = open;
  sum[P7_OPEN_SCALED_R] += (open / weight.diagonal) * (open / weight.diagonal);
  sum[P7_OPEN_SCALED_B] += (a->b[i] / weight.diagonal) * (a->b[i] / weight.diagonal);
  sum[P7_OPEN_R] += open * open;
  sum[P7_OPEN_B] += a->b[i] * a->b[i];
  sum[P7_OPEN_X] += a->x[i] * a->x[i];
  sum[P7_OPEN_SUM_OF_R] += open;
  sum[P7_OPEN_TRACE] += weight.size > 0 ? fabs(weight.diagonal) : 0;
}

typedef struct {
  p7_sparse m;
  double *r;
  double share;
} p7_take_by_weight_args;

P7_KERNEL(p7_take_by_weight) {
  const p7_row_weight weight = p7_row_weigh(&a->m, i);
  a->r[i] -= weight.size > 0 ? a->share * fabs(weight.diagonal) : 0;
}

typedef struct {
  p7_sparse m;
  const double *b;
  double *last; /* the last empty row whose b is not 0, counted from 1 */
} p7_empty_rows_args;

/* Sums the squares of b over the empty rows, and over all. */
P7_SUM_KERNEL(p7_empty_rows, 2) {
  if (a->b[i] != 0 && p7_row_weigh(&a->m, i).size == 0) {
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
  const double diagonal = p7_row_weigh(&a->m, i).diagonal;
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
