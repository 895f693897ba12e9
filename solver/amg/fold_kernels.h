/* A block holds many vectors, row by row. */
#include "solver/backend/sparse.h"

typedef struct {
  double *block;
  int32_t width;
} p7_fold_identity_args;

P7_KERNEL(p7_fold_identity) {
  a->block[i] = i % (a->width + 1) == 0;
}

enum { P7_FOLD_VECTORS = 4 }; /* that share a thread's walk along a row */

/* y = alpha x + w (gamma b + delta m x) for blocks. A NULL x or b is zero, and a NULL w is 1. */
typedef struct {
  p7_sparse m;
  int32_t width;
  const double *x, *b;
  double *y; /* may be b */
  const void *weight;
  double alpha, gamma, delta;
} p7_fold_multiply_args;

P7_INLINE int32_t p7_fold_threads_per_row(int32_t width) {
  return (width + P7_FOLD_VECTORS - 1) / P7_FOLD_VECTORS;
}

P7_REAL_KERNEL(p7_fold_multiply) {
  const int32_t stride = p7_fold_threads_per_row(a->width);
  const int32_t r = (int32_t)i / stride, first = (int32_t)i % stride;
  const p7_row row = p7_row_open(&a->m, r);
  double product[P7_FOLD_VECTORS] = {0};
  for (int32_t k = 0; a->x && k < row.count; k++) {
    const p7_entry entry = p7_row_entry(&a->m, &row, k);
    for (int v = 0; v < P7_FOLD_VECTORS && entry.column >= 0; v++)
      product[v] +=
          entry.value * a->x[entry.column * a->width + P7_MIN(first + v * stride, a->width - 1)];
  }
  const double weight = a->weight ? ((const p7_real *)a->weight)[r] : 1;
  for (int v = 0; v < P7_FOLD_VECTORS && first + v * stride < a->width; v++) {
    const int32_t at = r * a->width + first + v * stride;
    a->y[at] = (a->x && a->alpha != 0 ? a->alpha * a->x[at] : 0) +
               weight * ((a->b ? a->gamma * a->b[at] : 0) + a->delta * product[v]);
  }
}
