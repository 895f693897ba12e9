#include "solver/backend/entry_sort.h"
#include "solver/backend/sparse.h"

typedef enum { P7_FAULT_START, P7_FAULT_COLUMN, P7_FAULT_VALUE, P7_FAULTS } p7_fault;

/* One of the two column arrays is set. */
typedef struct {
  int64_t rows, entries, columns;
  const int64_t *start, *wide;
  const int32_t *narrow;
  const double *value;
  int64_t *fault; /* by kind: rows - the first row that has it, or 0 */
} p7_check_row_args;

P7_KERNEL(p7_check_row) {
  const int64_t begin = a->start[i];
  const int64_t end = a->start[i + 1];
  if (begin < 0 || end < begin || end > a->entries || (i == 0 && begin != 0) ||
      (i == a->rows - 1 && end != a->entries)) {
    p7_atomic_max(&a->fault[P7_FAULT_START], a->rows - i);
    return;
  }
  for (int64_t k = begin; k < end; k++) {
    const int64_t column = a->wide ? a->wide[k] : a->narrow[k];
    if (column < 0 || column >= a->columns)
      p7_atomic_max(&a->fault[P7_FAULT_COLUMN], a->rows - i);
    if (!isfinite(a->value[k]))
      p7_atomic_max(&a->fault[P7_FAULT_VALUE], a->rows - i);
  }
}

typedef struct {
  int64_t *start;
  int64_t by;
} p7_shift_starts_args;

P7_KERNEL(p7_shift_starts) {
  a->start[i] = (int64_t)((uint64_t)a->start[i] + (uint64_t)a->by);
}

typedef struct {
  int64_t *index;
  const int32_t *narrow; /* the source; if NULL, index is */
  int64_t base;
} p7_rebase_indices_args;

P7_KERNEL(p7_rebase_indices) {
  const int64_t given = a->narrow ? a->narrow[i] : a->index[i];
  a->index[i] = given < a->base ? -1 : given - a->base;
}

typedef struct {
  int64_t *column;
  const int64_t *old_first, *new_first;
  int ranks;
} p7_renumber_columns_args;

P7_KERNEL(p7_renumber_columns) {
  const int64_t owner = p7_lower_bound(a->old_first, a->ranks, a->column[i] + 1) - 1;
  a->column[i] += a->new_first[owner] - a->old_first[owner];
}

typedef struct {
  p7_csr csr;
} p7_merge_row_args;

/* Sums the entries of a repeated column into the first and leaves holes, which it counts. */
P7_SUM_KERNEL(p7_merge_row, 1) {
  int32_t *column = a->csr.column + a->csr.start[i];
  double *value = a->csr.value.exact + a->csr.start[i];
  const int64_t n = a->csr.start[i + 1] - a->csr.start[i];
  int64_t ascending = 1;
  while (ascending < n && column[ascending - 1] < column[ascending])
    ascending++;
  if (ascending >= n)
    return;
  p7_entries_sort(column, value, n);
  for (int64_t k = 1, kept = 0; k < n; k++) {
    if (column[k] == column[kept]) {
      value[kept] += value[k];
      column[k] = -1;
      sum[0] += 1;
    } else {
      kept = k;
    }
  }
}

typedef struct {
  const double *v;
  int64_t rows;
  bool no_negatives;
  int64_t *fault; /* rows - the first row at fault, or 0 */
} p7_check_value_args;

P7_KERNEL(p7_check_value) {
  if (!isfinite(a->v[i]) || (a->no_negatives && a->v[i] < 0))
    p7_atomic_max(a->fault, a->rows - i);
}
