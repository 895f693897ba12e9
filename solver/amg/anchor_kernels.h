#include "solver/backend/sparse.h"

typedef struct {
  p7_csr coarse;
  p7_sparse fine;
  void *diagonal; /* scale * the diagonal of the fine rows, or its restriction */
  double scale, least;
} p7_uncoupled_args;
typedef p7_uncoupled_args p7_uncoupled_count_args, p7_uncoupled_measure_args,
    p7_uncoupled_anchor_args;

/* The position of the row's diagonal if all its other entries are zero, else -1. */
P7_INLINE int64_t p7_uncoupled_diagonal(const p7_csr *m, int64_t row) {
  int64_t diagonal = -1;
  for (int64_t at = m->start[row]; at < m->start[row + 1]; at++) {
    if (m->column[at] == row)
      diagonal = at;
    else if (m->value.exact[at] != 0)
      return -1;
  }
  return diagonal;
}

P7_SUM_KERNEL(p7_uncoupled_count, 1) {
  sum[0] += p7_uncoupled_diagonal(&a->coarse, i) >= 0;
}

/* Over the fine rows. */
P7_REAL_KERNEL(p7_uncoupled_measure) {
  const double diagonal = p7_row_measure(&a->fine, (int32_t)i).diagonal;
  ((p7_real *)a->diagonal)[i] = (p7_real)(a->scale * diagonal);
}

P7_REAL_KERNEL(p7_uncoupled_anchor) {
  const int64_t at = p7_uncoupled_diagonal(&a->coarse, i);
  const double parts = (double)((const p7_real *)a->diagonal)[i] / a->scale;
  if (at >= 0 && fabs(a->coarse.value.exact[at]) < a->least * fabs(parts))
    a->coarse.value.exact[at] = parts;
}
