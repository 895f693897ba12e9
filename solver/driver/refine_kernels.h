#include "solver/backend/kernel.h"

typedef struct {
  double *m;
  double unit;
} p7_row_weight_args;

/* Turns a row's magnitude into its weight. An empty row has no say. */
P7_KERNEL(p7_row_weight) {
  a->m[i] = a->m[i] > 0 ? a->unit / a->m[i] : 0;
}

typedef struct {
  const void *x;
  const double *y;
} p7_energy_args;

P7_REAL_SUM_KERNEL(p7_energy, 1) {
  sum[0] += (double)((const p7_real *)a->x)[i] * a->y[i];
}

typedef struct {
  const double *b, *closed; /* the second is not 0 on the closed parts */
  int64_t first_row;
  double size;
  double *r;
} p7_add_rounding_args;

P7_KERNEL(p7_add_rounding) {
  if (a->closed[i] != 0)
    a->r[i] += a->size * a->b[i] * (2 * p7_hash_unit((uint64_t)(a->first_row + i)) - 1);
}
