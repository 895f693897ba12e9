#include "solver/backend/sparse.h"

typedef struct {
  p7_sparse m;
  double *v;
  const double *image; /* A^T v; NULL sets v to 1 */
} p7_row_weights_step_args;

/* A step of Jacobi damped by 1/2, which at most halves a weight. Sums the relative changes, each
 * counted up to 1. */
P7_SUM_KERNEL(p7_row_weights_step, 1) {
  if (!a->image) {
    a->v[i] = 1;
    return;
  }
  const double pivot = p7_row_pivot(p7_row_measure(&a->m, (int32_t)i));
  const double change = P7_MAX(-a->image[i] / pivot, -a->v[i]) / 2;
  sum[0] += P7_MIN(fabs(change) / a->v[i], 1.0);
  a->v[i] += change;
}

typedef struct {
  p7_csr csr;
  const double *v;
} p7_rows_weigh_args;

P7_KERNEL(p7_rows_weigh) {
  for (int64_t at = a->csr.start[i]; at < a->csr.start[i + 1]; at++)
    a->csr.value.exact[at] *= a->v[i];
}
