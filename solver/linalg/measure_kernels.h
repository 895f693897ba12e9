#include "solver/backend/prefetch.h"
#include "solver/backend/row_kernel.h"

typedef struct {
  p7_sparse m;
  p7_row_sums *sums;
} p7_measure_rows_args;

P7_ROW_KERNEL(p7_measure_rows) {
  p7_prefetch_slices(&a->m, i);
  p7_row_sums sums = {0, 0, 0};
  if (team.threads == 1) {
    sums = p7_row_measure(&a->m, i);
  } else {
    const p7_row row = p7_row_open(&a->m, i);
    P7_FOR_POSITIONS(k, &row, team) {
      const p7_entry entry = p7_row_entry(&a->m, &row, k);
      p7_row_sums_add(&sums, entry.column >= 0 ? entry.value : 0, entry.column == i);
    }
    sums = p7_team_row_sums(team, sums);
  }
  if (team.thread == 0)
    a->sums[i] = sums;
}
