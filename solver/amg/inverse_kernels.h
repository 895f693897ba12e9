#include "solver/backend/kernel.h"

typedef struct {
  int64_t *start, *column;
  double *value;
  double *dense;
  int64_t width;
} p7_dense_args;
typedef p7_dense_args p7_dense_scatter_args, p7_dense_index_args;

P7_KERNEL(p7_dense_scatter) {
  for (int64_t at = a->start[i]; at < a->start[i + 1]; at++)
    a->dense[i * a->width + a->column[at]] = a->value[at];
}

/* Over the entries of full rows. */
P7_KERNEL(p7_dense_index) {
  a->column[i] = i % a->width;
  if (i % a->width == 0)
    a->start[i / a->width + 1] = i + a->width;
}
