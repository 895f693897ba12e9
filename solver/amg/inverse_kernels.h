#include "solver/backend/sparse.h"

typedef struct {
  int64_t *start, *column;
  double *value;
  double *dense;
  int64_t width;
} p7_dense_scatter_args;

P7_KERNEL(p7_dense_scatter) {
  for (int64_t at = a->start[i]; at < a->start[i + 1]; at++)
    a->dense[i * a->width + a->column[at]] = a->value[at];
}

typedef struct {
  p7_csr csr;
  int64_t *id;
  int64_t width;
} p7_dense_index_args;

/* Over the entries of full rows. Every column is a candidate: see p7_matrix_assemble. */
P7_KERNEL(p7_dense_index) {
  a->csr.column[i] = a->csr.rows + (int32_t)(i % a->width);
  if (i < a->width)
    a->id[i] = i;
  if (i % a->width == 0)
    a->csr.start[i / a->width + 1] = i + a->width;
}
