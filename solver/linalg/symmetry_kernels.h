#include "solver/backend/prefetch.h"
#include "solver/backend/row_kernel.h"

typedef struct {
  p7_sparse m;
  int64_t first; /* the global index of row 0 */
  const int64_t *ghost_id;
  double *scale;
  bool coupled_only;
} p7_skew_args;

typedef p7_skew_args p7_skew_scale_args;
typedef p7_skew_args p7_skew_sum_args;

P7_KERNEL(p7_skew_scale) {
  const p7_row_sums sums = p7_row_measure(&a->m, (int32_t)i);
  const double diagonal = p7_row_pivot(sums);
  const bool left_out = a->coupled_only && p7_is_uncoupled(sums);
  a->scale[i] = left_out ? 0 : (diagonal < 0 ? -1 : 1) / sqrt(fabs(diagonal));
}

/* Sums the scaled entries times random weights g_ij = -g_ji, and the squares of these terms. The
 * weights have a mean of 0, so that partial sums stay small in any order of the rows. */
P7_INLINE void p7_skew_add_row(const p7_skew_args *a, const p7_row *row, p7_team_thread team,
                               double *sum) {
  const int32_t i = row->index;
  const int64_t own = a->first + i;
  P7_FOR_POSITIONS(k, row, team) {
    const p7_entry entry = p7_row_entry(&a->m, row, k);
    const int32_t j = entry.column;
    if (j < 0 || j == i)
      continue;
    const int64_t other = p7_column_id(j, a->m.rows, a->first, a->ghost_id);
    const double weight = p7_hash_unit(p7_entry_seed(P7_MIN(own, other), P7_MAX(own, other))) - 0.5;
    const double skew = p7_bits_double(p7_double_bits(weight) ^ ((other - own) & INT64_MIN));
    const double term = entry.value * a->scale[i] * a->scale[j] * skew;
    sum[0] += term;
    sum[1] += term * term;
  }
}

P7_ROW_SUM_KERNEL(p7_skew_sum, 2) {
  p7_prefetch_slices(&a->m, i);
  P7_WITH_ROW(&a->m, i, row, p7_skew_add_row(a, &row, team, sum));
}
