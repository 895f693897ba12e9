#include "solver/backend/sparse.h"

/* The three displacements and three rotations of a shell. */
enum { P7_LARGEST_RECOGNISED = 6 };

typedef struct {
  p7_sparse m;
  const int64_t *ghost_id;
  int64_t first, total;
  int64_t samples; /* of each size */
  int32_t longest_row;
  double least_mixing, most_imbalance, least_overlap;
} p7_block_sample_args;

/* Of position k of a row: the global column, or -1. */
P7_INLINE int64_t p7_sample_column(const p7_block_sample_args *a, const p7_row *row, int32_t k) {
  const int32_t column = p7_row_entry(&a->m, row, k).column;
  return column < 0 ? -1 : p7_column_id(column, a->m.columns, a->first, a->ghost_id);
}

/* Does the row couple different unknowns, and map a constant in each one to about zero? */
P7_INLINE bool p7_sample_balances(const p7_block_sample_args *a, const p7_row *row, int size,
                                  int own) {
  double sum[P7_LARGEST_RECOGNISED] = {0}, diagonal = 0, mixing = 0;
  for (int32_t k = 0; k < row->count; k++) {
    const p7_entry entry = p7_row_entry(&a->m, row, k);
    if (entry.column < 0)
      continue;
    const int unknown = (int)(p7_sample_column(a, row, k) % size);
    sum[unknown] += entry.value;
    mixing += unknown == own ? 0 : fabs(entry.value);
    diagonal = entry.column == row->index ? fabs(entry.value) : diagonal;
  }
  for (int unknown = 0; unknown < size; unknown++)
    if (fabs(sum[unknown]) > a->most_imbalance * diagonal)
      return false;
  return mixing > a->least_mixing * diagonal;
}

/* Do most of the row's entries lie in nodes that the other row reaches too? Each search goes on
 * from the last, since rows are mostly in one order. */
P7_INLINE bool p7_sample_overlaps(const p7_block_sample_args *a, const p7_row *row,
                                  const p7_row *other, int size) {
  int entries = 0, shared = 0;
  for (int32_t k = 0, at = 0; k < row->count; k++) {
    const int64_t column = p7_sample_column(a, row, k), begin = column - column % size;
    if (column < 0)
      continue;
    int32_t tried = 0;
    for (; tried < other->count &&
           (uint64_t)(p7_sample_column(a, other, at) - begin) >= (uint64_t)size;
         tried++)
      at = at + 1 < other->count ? at + 1 : 0;
    entries++;
    shared += tried < other->count;
  }
  return shared >= a->least_overlap * entries;
}

/* Over the sizes from 2 on and their samples. Counts those whose rows look like one node's. */
P7_SUM_KERNEL(p7_block_sample, P7_LARGEST_RECOGNISED + 1) {
  const int size = 2 + (int)(i / a->samples);
  const int64_t first_node = p7_divide_up(a->first, size);
  const int64_t nodes = (a->first + a->m.rows) / size - first_node; /* whole ones */
  if (a->total % size || nodes < 1)
    return;
  const int64_t node =
      first_node + (int64_t)(p7_hash((uint64_t)(i % a->samples)) % (uint64_t)nodes);
  const int32_t begin = (int32_t)(node * size - a->first);
  for (int k = 0; k < size; k++) {
    const p7_row row = p7_row_open(&a->m, begin + k);
    if (row.count > a->longest_row || !p7_sample_balances(a, &row, size, k))
      return;
  }
  for (int k = 0; k < size; k++) {
    const p7_row row = p7_row_open(&a->m, begin + k);
    const p7_row next = p7_row_open(&a->m, begin + (k + 1) % size);
    if (!p7_sample_overlaps(a, &row, &next, size))
      return;
  }
  sum[size] += 1;
}
