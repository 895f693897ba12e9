#include "solver/backend/sparse.h"

/* What a row's sum lacks of the sign of its diagonal: k^2 times its mass. */
P7_INLINE double p7_row_deficit(p7_row_sums row) {
  return row.diagonal != 0 && (row.sum < 0) != (row.diagonal < 0) ? -row.sum : 0;
}

typedef struct {
  p7_sparse m;
} p7_wave_sums_args;

P7_SUM_KERNEL(p7_wave_sums, 3) {
  const p7_row_sums row = p7_row_measure(&a->m, (int32_t)i);
  sum[0] += row.diagonal;
  sum[1] += row.sum;
  sum[2] += row.diagonal != 0 ? p7_row_deficit(row) / row.diagonal : 0;
}

typedef struct {
  p7_sparse m;
  p7_csr copy;
} p7_reverse_shift_args;

P7_KERNEL(p7_reverse_shift) {
  const double deficit = p7_row_deficit(p7_row_measure(&a->m, (int32_t)i));
  for (int64_t k = a->copy.start[i]; k < a->copy.start[i + 1]; k++)
    if (a->copy.column[k] == i)
      a->copy.value.exact[k] += 2 * deficit;
}

typedef struct {
  p7_sparse m;
  double *weight;
} p7_invert_diagonal_args;

P7_KERNEL(p7_invert_diagonal) {
  a->weight[i] = 1 / p7_row_pivot(p7_row_measure(&a->m, (int32_t)i));
}

typedef struct {
  const double *r, *weight;
  double coefficient;
  bool has_earlier;
  double *b;
} p7_clenshaw_args;

/* 32 bytes per row. */
P7_KERNEL(p7_clenshaw) {
  a->b[i] = a->coefficient * a->r[i] - (a->has_earlier ? a->b[i] / a->weight[i] : 0);
}
