#include "solver/backend/sparse.h"

typedef struct {
  p7_sparse m;
} p7_relative_norms_args;

/* The rows' l1 norms over their diagonals. No row counts for more than two ordinary ones. */
P7_SUM_KERNEL(p7_relative_norms, 1) {
  const p7_row_sums row = p7_row_measure(&a->m, (int32_t)i);
  sum[0] += fmin(row.magnitude / fabs(p7_row_pivot(row)), 4.0);
}
