#include "solver/backend/sparse.h"

typedef struct {
  p7_sparse m;
  void *weight;
  double scale;
  bool l1;
  double least_l1; /* as a multiple of the diagonal */
} p7_smoother_weights_args;

P7_REAL_KERNEL(p7_smoother_weights) {
  const p7_row_sums row = p7_row_measure(&a->m, (int32_t)i);
  const double l1 = P7_MAX(row.magnitude, a->least_l1 * fabs(row.diagonal));
  const double divisor = a->scale * (a->l1 ? copysign(l1, row.diagonal) : row.diagonal);
  ((p7_real *)a->weight)[i] = (p7_real)(row.diagonal != 0 ? 1 / divisor : 0);
}
