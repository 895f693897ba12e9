#include "solver/backend/sparse.h"

typedef struct {
  p7_sparse m;
  int64_t first;
  const int64_t *ghost_id;
  double *dense;
  int64_t width;
} p7_dense_scatter_args;

P7_KERNEL(p7_dense_scatter) {
  const p7_row row = p7_row_open(&a->m, (int32_t)i);
  for (int32_t k = 0; k < row.count; k++) {
    const p7_entry entry = p7_row_entry(&a->m, &row, k);
    if (entry.column >= 0)
      a->dense[i * a->width + p7_column_id(entry.column, a->m.columns, a->first, a->ghost_id)] =
          entry.value;
  }
}

typedef struct {
  p7_csr csr;
  int64_t *ghost_id;
  int64_t first, width;
} p7_dense_index_args;

/* Over the entries of full rows. Every column of another rank is a ghost. */
P7_KERNEL(p7_dense_index) {
  const int64_t column = i % a->width;
  const bool owned = column >= a->first && column < a->first + a->csr.rows;
  const int64_t ghost = column < a->first ? column : column - a->csr.rows;
  a->csr.column[i] = (int32_t)(owned ? column - a->first : a->csr.rows + ghost);
  if (i < a->width && !owned)
    a->ghost_id[ghost] = column;
  if (column == 0)
    a->csr.start[i / a->width + 1] = i + a->width;
}
