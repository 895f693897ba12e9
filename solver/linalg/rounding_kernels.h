#include "solver/backend/kernel.h"
#include "solver/poisson7_types.h"

P7_INLINE double p7_rounded(double value) {
  int exponent = 0;
  const float significand = (float)frexp(value, &exponent);
  return ldexp((double)significand, exponent);
}

typedef struct {
  double *values;
} p7_round_value_args;

P7_KERNEL(p7_round_value) {
  a->values[i] = p7_rounded(a->values[i]);
}

typedef struct {
  p7_csr_arrays csr;
  bool keep_sums;
} p7_round_row_args;

P7_KERNEL(p7_round_row) {
  double *diagonal = NULL, lost = 0;
  for (int64_t at = a->csr.row_start[i]; at < a->csr.row_start[i + 1]; at++) {
    double *value = a->csr.value + at;
    if (a->keep_sums && a->csr.column[at] == i) {
      diagonal = value;
    } else {
      lost += *value - p7_rounded(*value);
      *value = p7_rounded(*value);
    }
  }
  if (diagonal)
    *diagonal += lost;
}
