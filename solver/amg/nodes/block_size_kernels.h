#include "solver/backend/sparse.h"

typedef struct {
  p7_sparse m;
  const int64_t *ghost_id;
  int64_t first;
  int64_t first_node, nodes; /* the whole nodes of this rank */
  int block_size;
  int32_t longest_row;
  double least_mixing, most_imbalance, least_overlap;
} p7_block_sample_args;

P7_INLINE int64_t p7_block_column(const p7_block_sample_args *a, int32_t column) {
  return p7_column_id(column, a->m.columns, a->first, a->ghost_id);
}

/* Does the row couple different unknowns, and map a constant in each one to about zero? */
P7_INLINE bool p7_block_row_balances(const p7_block_sample_args *a, const p7_row *row) {
  const double diagonal = fabs(p7_row_measure(&a->m, row->index).diagonal);
  double mixing = 0;
  for (int unknown = 0; unknown < a->block_size; unknown++) {
    const bool own = (a->first + row->index) % a->block_size == unknown;
    double sum = 0;
    for (int32_t k = 0; k < row->count; k++) {
      const p7_entry entry = p7_row_entry(&a->m, row, k);
      if (entry.column >= 0 && p7_block_column(a, entry.column) % a->block_size == unknown) {
        sum += entry.value;
        mixing += own ? 0 : fabs(entry.value);
      }
    }
    if (fabs(sum) > a->most_imbalance * diagonal)
      return false;
  }
  return mixing > a->least_mixing * diagonal;
}

P7_INLINE bool p7_block_row_reaches(const p7_block_sample_args *a, const p7_row *row,
                                    int64_t node) {
  for (int32_t k = 0; k < row->count; k++) {
    const int32_t column = p7_row_entry(&a->m, row, k).column;
    if (column >= 0 &&
        (uint64_t)(p7_block_column(a, column) - node * a->block_size) < (uint64_t)a->block_size)
      return true;
  }
  return false;
}

/* Do most of the row's entries lie in nodes that the other row reaches too? */
P7_INLINE bool p7_block_rows_overlap(const p7_block_sample_args *a, const p7_row *row,
                                     const p7_row *other) {
  int entries = 0;
  int shared = 0;
  for (int32_t k = 0; k < row->count; k++) {
    const int32_t column = p7_row_entry(&a->m, row, k).column;
    entries += column >= 0;
    shared +=
        column >= 0 && p7_block_row_reaches(a, other, p7_block_column(a, column) / a->block_size);
  }
  return shared >= a->least_overlap * entries;
}

/* Counts the samples whose rows look like those of one node. */
P7_SUM_KERNEL(p7_block_sample, 1) {
  const int64_t node = a->first_node + (int64_t)(p7_hash((uint64_t)i) % (uint64_t)a->nodes);
  const int32_t begin = (int32_t)(node * a->block_size - a->first);
  for (int k = 0; k < a->block_size; k++) {
    const p7_row row = p7_row_open(&a->m, begin + k);
    if (row.count > a->longest_row || !p7_block_row_balances(a, &row))
      return;
  }
  for (int k = 0; k < a->block_size; k++) {
    const p7_row row = p7_row_open(&a->m, begin + k);
    const p7_row next = p7_row_open(&a->m, begin + (k + 1) % a->block_size);
    if (!p7_block_rows_overlap(a, &row, &next))
      return;
  }
  sum[0] += 1;
}
