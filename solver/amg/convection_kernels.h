#include "solver/amg/coupling.h"

/* In both kernels the first pass has no columns to write, and counts. */
typedef struct {
  p7_sparse m;
  double threshold;
  p7_csr out;
} p7_strong_part_args;

/* The diagonal comes first, and takes in the weak entries. */
P7_INLINE void p7_strong_part_copy(const p7_strong_part_args *a, const p7_row *row,
                                   p7_team_thread team) {
  const p7_coupling coupling = p7_coupling_measure(&a->m, row, team, a->threshold);
  int32_t count = 0;
  P7_FOR_POSITIONS(k, row, team)
    count += p7_coupling_is_strong(&coupling, p7_row_entry(&a->m, row, k));
  const int32_t before = 1 + p7_team_before(team, count);
  if (!a->out.column) {
    if (team.thread == team.threads - 1)
      a->out.start[row->index] = before + count;
    return;
  }
  const int64_t start = a->out.start[row->index];
  int64_t to = start + before;
  double strong = 0;
  P7_FOR_STRONG(k, &coupling, &a->m, row, team) {
    const p7_entry entry = p7_row_entry(&a->m, row, k);
    a->out.column[to] = entry.column;
    a->out.value.exact[to++] = -fabs(entry.value);
    strong += fabs(entry.value);
  }
  strong = p7_team_sum(team, strong);
  if (team.thread == 0) {
    a->out.column[start] = row->index;
    a->out.value.exact[start] = strong + P7_MAX(coupling.sum, 0);
  }
}

P7_ROW_KERNEL(p7_strong_part) {
  p7_prefetch_slices(&a->m, i);
  P7_WITH_ROW(&a->m, i, row, p7_strong_part_copy(a, &row, team));
}

typedef struct {
  p7_sparse m; /* the transpose of `strong`, in CSR */
  p7_csr strong, out;
  int32_t strong_ghosts; /* they come before those of m among the candidates */
} p7_both_ways_args;

/* A row of `strong` and then that of its transpose, whose diagonal counts as 0. A row that depends
 * on no other keeps only its diagonal, since the smoother solves it. */
P7_ROW_KERNEL(p7_both_ways) {
  const p7_csr *back = &a->m.rest;
  const int64_t own = a->strong.start[i + 1] - a->strong.start[i];
  const int64_t others = own > 1 ? back->start[i + 1] - back->start[i] : 0;
  if (!a->out.column) {
    if (team.thread == 0)
      a->out.start[i] = own + others;
    return;
  }
  for (int64_t k = team.thread; k < own + others; k += team.threads) {
    const p7_csr *from = k < own ? &a->strong : back;
    const int64_t at = from->start[i] + (k < own ? k : k - own);
    const int32_t column = from->column[at];
    const bool shifts = k >= own && column >= a->m.columns;
    a->out.column[a->out.start[i] + k] = column + (shifts ? a->strong_ghosts : 0);
    a->out.value.exact[a->out.start[i] + k] = k >= own && column == i ? 0 : from->value.exact[at];
  }
}
