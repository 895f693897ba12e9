#include "solver/backend/sparse.h"

/* Regular grids give entries exactly at the threshold, which rounding must not decide. */
#define P7_STRENGTH_TIE (1 - 1e-9)

typedef struct {
  p7_sparse matrix, strong;
  double threshold, max_row_sum;
} p7_strength_args;

P7_KERNEL(p7_strength) {
  const p7_row row = p7_row_open(&a->matrix, (int32_t)i);
  double diagonal = 0, sum = 0, lowest = 0, highest = 0;
  for (int32_t k = 0; k < row.count; k++) {
    const p7_entry entry = p7_row_entry(&a->matrix, &row, k);
    if (entry.column < 0)
      continue;
    sum += entry.value;
    if (entry.column == i) {
      diagonal = entry.value;
    } else {
      lowest = P7_MIN(lowest, entry.value);
      highest = P7_MAX(highest, entry.value);
    }
  }
  const bool dominant = a->max_row_sum < 1 && fabs(sum) > a->max_row_sum * fabs(diagonal);
  const double least = P7_STRENGTH_TIE * a->threshold * (diagonal < 0 ? highest : -lowest);
  for (int32_t k = 0; k < row.count; k++) {
    const p7_entry entry = p7_row_entry(&a->matrix, &row, k);
    const double pull = diagonal < 0 ? entry.value : -entry.value;
    p7_pattern_set(&a->strong, &row, k, entry.column,
                   !dominant && entry.column >= 0 && pull > 0 && pull >= least);
  }
}
