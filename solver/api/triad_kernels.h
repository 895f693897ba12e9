#include "solver/backend/kernel.h"

typedef struct {
  double *sum;
  const double *first, *second;
  double scale;
} p7_triad_args;

P7_KERNEL(p7_triad) {
  a->sum[i] = a->first[i] + a->scale * a->second[i];
}
