/* A block holds many vectors, row by row. */
#include "solver/backend/sparse.h"

typedef struct {
  void *block;
  int32_t width;
} p7_fold_identity_args;

P7_REAL_KERNEL(p7_fold_identity) {
  ((p7_real *)a->block)[i] = (int32_t)i % (a->width + 1) == 0;
}

/* y = alpha x + w (gamma b + delta m x) for blocks. A NULL x or b is zero, and a NULL w is 1. */
typedef struct {
  p7_csr m;
  int32_t width;
  const void *x, *b;
  void *y; /* may be b */
  const void *weight;
  double alpha, gamma, delta;
} p7_fold_multiply_args;

/* The vectors that share a thread's walk along a row, and the entries that it loads together. */
enum { P7_FOLD_VECTORS = 4, P7_FOLD_ENTRIES = 8 };

P7_INLINE int32_t p7_fold_threads_per_row(int32_t width) {
  return (width + P7_FOLD_VECTORS - 1) / P7_FOLD_VECTORS;
}

P7_REAL_KERNEL(p7_fold_multiply) {
  const int32_t stride = p7_fold_threads_per_row(a->width);
  const int32_t r = (int32_t)i / stride, first = (int32_t)i % stride;
  const p7_real *x = (const p7_real *)a->x, *b = (const p7_real *)a->b;
  const void *stored =
      sizeof(p7_real) == sizeof(float) ? (const void *)a->m.value.narrow : a->m.value.exact;
  const int32_t end = x ? (int32_t)a->m.start[r + 1] : 0;
  p7_real product[P7_FOLD_VECTORS] = {0};
  for (int32_t at = (int32_t)a->m.start[r]; at < end; at += P7_FOLD_ENTRIES) {
    p7_real value[P7_FOLD_ENTRIES];
    int32_t column[P7_FOLD_ENTRIES];
    for (int e = 0; e < P7_FOLD_ENTRIES; e++) {
      column[e] = at + e < end ? a->m.column[at + e] : 0;
      value[e] = at + e >= end ? 0 : stored ? ((const p7_real *)stored)[at + e] : 1;
    }
    for (int e = 0; e < P7_FOLD_ENTRIES; e++)
      for (int v = 0; v < P7_FOLD_VECTORS; v++)
        product[v] += value[e] * x[column[e] * a->width + P7_MIN(first + v * stride, a->width - 1)];
  }
  const double weight = a->weight ? ((const p7_real *)a->weight)[r] : 1;
  for (int v = 0; v < P7_FOLD_VECTORS && first + v * stride < a->width; v++) {
    const int32_t at = r * a->width + first + v * stride;
    ((p7_real *)a->y)[at] =
        (p7_real)((x && a->alpha != 0 ? a->alpha * x[at] : 0) +
                  weight * ((b ? a->gamma * b[at] : 0) + a->delta * product[v]));
  }
}
