#include "solver/backend/sparse.h"

typedef struct {
  p7_sparse m;
  bool both_sides;
  double *left, *right;
} p7_equilibrate_factors_args;

/* left_i a_ii right_i = 1 */
P7_KERNEL(p7_equilibrate_factors) {
  const double diagonal = p7_row_pivot(p7_row_measure(&a->m, (int32_t)i));
  a->right[i] = a->both_sides ? 1 / sqrt(fabs(diagonal)) : 1;
  a->left[i] = 1 / (diagonal * a->right[i]);
}

typedef struct {
  p7_csr csr;
  const double *left, *right;
} p7_equilibrate_row_args;

P7_KERNEL(p7_equilibrate_row) {
  for (int64_t k = a->csr.start[i]; k < a->csr.start[i + 1]; k++)
    a->csr.value.exact[k] *= a->left[i] * a->right[a->csr.column[k]];
}
