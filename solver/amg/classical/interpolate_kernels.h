/* Rows are signed so that a_ii > 0. Weights never get negative: positive entries are lumped into
 * the diagonal. Connections to isolated points are left out, since those have no error. */
#include "solver/amg/classical/table.h"

/* One pass makes a new row for some fine points from their neighbours' sets, and copies the rest.
 */
typedef struct {
  p7_sparse matrix, strong;
  const uint8_t *state;
  p7_interpolatory_sets sets;
  int32_t width;
  int64_t first; /* the global index of row 0 */

  bool extended, symmetric;
  const double *sign;     /* extended+i: has the sign of the diagonal */
  p7_sparse ghost_matrix; /* extended+i, unless symmetric: the ghosts' rows of the matrix */

  /* Row i has the slots from slot_start[i] on. Those of one chunk of rows exist at a time. */
  int64_t *slot_start;
  int64_t chunk_row, chunk_slot;
  int32_t *slot_column;
  double *slot_weight;

  p7_csr out;
} p7_interpolate_args;

typedef p7_interpolate_args p7_interpolate_size_args;
typedef p7_interpolate_args p7_interpolate_count_args;
typedef p7_interpolate_args p7_interpolate_extended_args;
typedef p7_interpolate_args p7_interpolate_multipass_args;

P7_INLINE bool p7_interpolate_keeps(const p7_interpolate_args *a, int64_t i) {
  const int64_t *start = a->sets.owned.start;
  return a->state[i] != P7_POINT_FINE || (!a->extended && start[i + 1] > start[i]);
}

/* Leaves each row's number of slots in slot_start. Sums the fine points that reach no coarse point
 * yet. */
P7_SUM_KERNEL(p7_interpolate_size, 1) {
  int64_t columns = 0;
  if (!p7_interpolate_keeps(a, i)) {
    const p7_row row = p7_row_open(&a->strong, (int32_t)i);
    for (int32_t k = 0; k < row.count; k++) {
      const int32_t j = p7_row_column(&a->strong, &row, k);
      columns += j >= 0 ? p7_interpolatory_set_of(&a->sets, j).count : 0;
    }
    sum[0] += columns == 0;
  }
  const int64_t all = (int64_t)a->sets.columns + a->sets.foreign;
  a->slot_start[i] = p7_row_table_slots_for(P7_MIN(columns, all));
}

/* Chunk i starts with the first row whose slots start at i * slots or later. */
typedef struct {
  int64_t row, slot;
} p7_chunk;

typedef struct {
  const int64_t *slot_start;
  int64_t rows, slots;
  p7_chunk *chunk;
} p7_interpolate_chunks_args;

P7_KERNEL(p7_interpolate_chunks) {
  a->chunk[i].row = p7_lower_bound(a->slot_start, a->rows, i * a->slots);
  a->chunk[i].slot = a->slot_start[a->chunk[i].row];
}

P7_INLINE p7_row_table p7_interpolate_table(const p7_interpolate_args *a, int32_t i,
                                            bool weighted) {
  const int64_t at = a->slot_start[i] - a->chunk_slot;
  const p7_row_table table = {a->slot_column + at, weighted ? a->slot_weight + at : NULL,
                              (uint32_t)(a->slot_start[i + 1] - a->slot_start[i])};
  return table;
}

/* Enters the coarse points from which i takes, up to `limit` of them, and returns their number. */
P7_INLINE int32_t p7_interpolate_collect(const p7_interpolate_args *a, int32_t i,
                                         const p7_row_table *table, int32_t limit) {
  const p7_row row = p7_row_open(&a->strong, i);
  int32_t count = 0;
  for (int32_t k = 0; k < row.count && count < limit; k++) {
    const int32_t j = p7_row_column(&a->strong, &row, k);
    if (j < 0)
      continue;
    const p7_interpolatory_set set = p7_interpolatory_set_of(&a->sets, j);
    for (int64_t d = 0; d < set.count && count < limit; d++)
      if (!a->extended || set.value[d] > 0)
        count += p7_row_table_add(table, set.column[d], 0);
  }
  return count;
}

/* Leaves the rows' lengths in out.start. */
P7_KERNEL(p7_interpolate_count) {
  const int32_t point = (int32_t)(a->chunk_row + i);
  const p7_row_table table = p7_interpolate_table(a, point, false);
  if (table.slots > 0)
    a->out.start[point] = p7_interpolate_collect(a, point, &table, a->width);
  else
    a->out.start[point] =
        p7_interpolate_keeps(a, point) ? p7_interpolatory_set_of(&a->sets, point).count : 0;
}

P7_INLINE void p7_interpolate_store(const p7_interpolate_args *a, int32_t i, const int32_t *column,
                                    const double *weight, double scale) {
  const int64_t start = a->out.start[i];
  const int64_t count = a->out.start[i + 1] - start;
  for (int64_t k = 0; k < count; k++) {
    a->out.column[start + k] = column[k];
    a->out.value.exact[start + k] = scale * weight[k];
  }
}

P7_INLINE void p7_interpolate_copy(const p7_interpolate_args *a, int32_t i) {
  const p7_interpolatory_set own = p7_interpolatory_set_of(&a->sets, i);
  p7_interpolate_store(a, i, own.column, own.value, 1);
}

/* Far from an M-matrix the lumped diagonal can vanish or change sign, so a row's sum is bounded. */
enum { P7_LARGEST_WEIGHT_SUM = 2 };

/* Stores table / diagonal. */
P7_INLINE void p7_interpolate_finish(const p7_interpolate_args *a, int32_t i,
                                     const p7_row_table *table, double diagonal) {
  double total = 0;
  const int32_t count = p7_row_table_pack(table, &total);
  double scale = 1 / P7_MAX(diagonal, total / (double)P7_LARGEST_WEIGHT_SUM);
  if (count > a->width)
    scale *= total / p7_row_table_truncate(table, count, a->width, total, &a->sets, a->first + i);
  p7_interpolate_store(a, i, table->column, table->weight, scale);
}

/* For the entry a_ik: |a_ki| if its sign is opposite to that of a_kk, else 0. */
P7_INLINE double p7_interpolate_pull(const p7_interpolate_args *a, int32_t i, p7_entry entry) {
  const int32_t k = entry.column;
  double value = entry.value;
  if (!a->symmetric) {
    const bool owned = k < a->matrix.rows;
    const p7_sparse *m = owned ? &a->matrix : &a->ghost_matrix;
    const p7_row row = p7_row_open(m, owned ? k : k - a->matrix.rows);
    value = p7_row_find(m, &row, i);
  }
  const double pull = a->sign[k] < 0 ? value : -value;
  return P7_MAX(pull, 0);
}

/* Distributes |a_ik| among the table's points and i, in the proportions of row k. Returns the part
 * that falls to i. */
P7_INLINE double p7_interpolate_distribute(const p7_interpolate_args *a, int32_t i, p7_entry entry,
                                           const p7_row_table *table) {
  const p7_interpolatory_set set = p7_interpolatory_set_of(&a->sets, entry.column);
  const double amount = fabs(entry.value);
  if (set.count == 0)
    return amount;
  const double back = p7_interpolate_pull(a, i, entry);
  double total = back;
  for (int64_t d = 0; d < set.count; d++)
    if (set.value[d] > 0 || p7_row_table_find(table, set.column[d]))
      total += fabs(set.value[d]);
  if (total == 0)
    return amount;
  const double unit = amount / total;
  for (int64_t d = 0; d < set.count; d++) {
    double *weight = p7_row_table_find(table, set.column[d]);
    if (weight)
      *weight += unit * fabs(set.value[d]);
  }
  return unit * back;
}

/* With C the coarse points in reach, F the fine points on which i depends, and b the negative
 * entries of a:   w_ij = -(a_ij + sum over F of a_ik b_kj / s_k) / d,   s_k = b_ki + sum over C of
 * b_kl,   d = a_ii + the other entries of row i + sum over F of a_ik b_ki / s_k. */
P7_KERNEL(p7_interpolate_extended) {
  const int32_t point = (int32_t)(a->chunk_row + i);
  const p7_row_table table = p7_interpolate_table(a, point, true);
  if (table.slots == 0 || p7_interpolate_collect(a, point, &table, INT32_MAX) == 0) {
    p7_interpolate_copy(a, point);
    return;
  }
  const p7_row row = p7_row_open(&a->matrix, point);
  const p7_row strong = p7_row_open(&a->strong, point);
  const double sign = a->sign[point] < 0 ? -1 : 1;
  double diagonal = 0;
  for (int32_t k = 0; k < row.count; k++) {
    const p7_entry entry = p7_row_entry(&a->matrix, &row, k);
    const int32_t j = entry.column;
    if (j < 0 || a->state[j] == P7_POINT_ISOLATED)
      continue;
    const double value = sign * entry.value;
    double *weight = value < 0 && p7_point_is_coarse(a->state[j])
                         ? p7_row_table_find(&table, p7_interpolatory_set_of(&a->sets, j).column[0])
                         : NULL;
    if (weight)
      *weight -= value;
    else if (p7_row_column(&a->strong, &strong, k) >= 0)
      diagonal -= p7_interpolate_distribute(a, point, entry, &table);
    else
      diagonal += value;
  }
  p7_interpolate_finish(a, point, &table, diagonal);
}

/* With K the points on which i depends that have a row:   w_i = -sum over K of a_ik w_k / d,
 * d = (the positive entries of row i) (sum over K of a_ik) / (the negative entries of row i). */
P7_KERNEL(p7_interpolate_multipass) {
  const int32_t point = (int32_t)(a->chunk_row + i);
  const p7_row_table table = p7_interpolate_table(a, point, true);
  if (table.slots == 0) {
    p7_interpolate_copy(a, point);
    return;
  }
  const p7_row row = p7_row_open(&a->matrix, point);
  const p7_row strong = p7_row_open(&a->strong, point);
  const double sign = p7_row_sign(&a->matrix, &row);
  double positive = 0, negative = 0, used = 0;
  for (int32_t k = 0; k < row.count; k++) {
    const p7_entry entry = p7_row_entry(&a->matrix, &row, k);
    if (entry.column < 0 || a->state[entry.column] == P7_POINT_ISOLATED)
      continue;
    const double value = sign * entry.value;
    positive += P7_MAX(value, 0);
    negative += P7_MIN(value, 0);
    if (p7_row_column(&a->strong, &strong, k) < 0)
      continue;
    const p7_interpolatory_set set = p7_interpolatory_set_of(&a->sets, entry.column);
    used += set.count > 0 ? value : 0;
    for (int64_t d = 0; d < set.count; d++)
      p7_row_table_add(&table, set.column[d], -value * set.value[d]);
  }
  p7_interpolate_finish(a, point, &table, positive * (used / negative));
}
