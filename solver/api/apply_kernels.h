#include "solver/backend/kernel.h"

typedef struct {
  const double *v;
} p7_magnitude_args;

P7_SUM_KERNEL(p7_magnitude, 1) {
  sum[0] += fabs(a->v[i]);
}
