#include "solver/backend/sparse.h"
#include "solver/linalg/compensated.h"

typedef struct {
  p7_sparse m;
  double *magnitude;
} p7_row_magnitude_args;

P7_KERNEL(p7_row_magnitude) {
  a->magnitude[i] = p7_row_measure(&a->m, (int32_t)i).magnitude;
}

typedef struct {
  p7_sparse m;
  const void *x, *ghost;
  const double *b;
  double *y;
  bool conserves;
} p7_accurate_product_args;

/* y = b - A x, or A x without b. With `conserves`, a row whose sum is only rounding sums to 0. */
P7_REAL_KERNEL(p7_accurate_product) {
  const p7_real *x = (const p7_real *)a->x;
  const p7_row row = p7_row_open(&a->m, (int32_t)i);
  p7_compensated product = {a->b ? -a->b[i] : 0, 0};
  p7_compensated sum = {0, 0};
  double magnitude = 0;
  for (int32_t k = 0; k < row.count; k++) {
    const p7_entry entry = p7_row_entry(&a->m, &row, k);
    if (entry.column < 0)
      continue;
    const int32_t ghost = entry.column - a->m.columns;
    const p7_real value = ghost < 0 ? x[entry.column] : ((const p7_real *)a->ghost)[ghost];
    p7_compensated_add_product(&product, entry.value, (double)value);
    p7_compensated_add(&sum, entry.value);
    magnitude += fabs(entry.value);
  }
  if (a->conserves && p7_sum_is_rounding(sum.sum, magnitude))
    p7_compensated_add_product(&product, -(sum.sum + sum.error), (double)x[i]);
  a->y[i] = (a->b ? -1 : 1) * (product.sum + product.error);
}
