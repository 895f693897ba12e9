#include "solver/backend/sparse.h"

/* Renumbering the columns of a matrix that is being assembled. */
typedef struct {
  int32_t *column;
  int64_t first, unused; /* the first owned column; an id above all others */
  int32_t owned, ghosts;
  const int64_t *candidate_id;
  int64_t *ghost_id;
} p7_ghosts_args;
typedef p7_ghosts_args p7_ghosts_clear_args, p7_ghosts_collect_args, p7_ghosts_renumber_args;

P7_KERNEL(p7_ghosts_clear) {
  a->ghost_id[i] = a->unused;
}

P7_KERNEL(p7_ghosts_collect) {
  const int32_t candidate = a->column[i] - a->owned;
  if (candidate < 0)
    return;
  const int64_t id = a->candidate_id[candidate];
  if (id < a->first || id >= a->first + a->owned)
    p7_atomic_swap_if(&a->ghost_id[candidate], a->unused, id);
}

P7_KERNEL(p7_ghosts_renumber) {
  const int32_t candidate = a->column[i] - a->owned;
  if (candidate < 0)
    return;
  const int64_t id = a->candidate_id[candidate];
  if (id >= a->first && id < a->first + a->owned)
    a->column[i] = (int32_t)(id - a->first);
  else
    a->column[i] = a->owned + (int32_t)p7_lower_bound(a->ghost_id, a->ghosts, id);
}

/* Copies rows without their holes. The first pass has no columns to write, and counts. */
typedef struct {
  p7_sparse m;
  const int32_t *row;
  int64_t first;
  const int64_t *ghost_id;
  int64_t *start;
  int32_t *local_column;
  int64_t *global_column;
  double *value;
} p7_rows_copy_args;

P7_KERNEL(p7_rows_copy) {
  const bool counting = !a->local_column && !a->global_column;
  const p7_row row = p7_row_open(&a->m, a->row ? a->row[i] : (int32_t)i);
  int64_t at = counting ? 0 : a->start[i];
  for (int32_t k = 0; k < row.count; k++) {
    const p7_entry entry = p7_row_entry(&a->m, &row, k);
    if (entry.column < 0)
      continue;
    if (a->local_column)
      a->local_column[at] = entry.column;
    if (a->global_column)
      a->global_column[at] = entry.column < a->m.columns ? a->first + entry.column
                                                         : a->ghost_id[entry.column - a->m.columns];
    if (a->value)
      a->value[at] = entry.value;
    at++;
  }
  if (counting)
    a->start[i] = at;
}
