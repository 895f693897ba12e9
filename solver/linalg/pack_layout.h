/* What the kernels that pack a matrix share: which entries belong to the main part. */
#ifndef P7_LINALG_PACK_LAYOUT_H
#define P7_LINALG_PACK_LAYOUT_H

#include "solver/backend/sparse.h"

/* Rows that are longer than this on average stay in CSR. */
enum { P7_LONGEST_PACKED_ROW = 64 };

/* The diagonal of entry (row, column), or -1. `hint` is tried first: rows are often sorted. */
P7_INLINE int p7_dia_diagonal(const p7_sparse *m, int64_t row, int32_t column, int hint) {
  const int32_t offset = column - (int32_t)row;
  if (column >= m->columns)
    return -1;
  if (hint < m->diagonals && m->offset[hint] == offset)
    return hint;
  for (int k = 0; k < m->diagonals; k++)
    if (m->offset[k] == offset)
      return k;
  return -1;
}

P7_INLINE int32_t p7_slice_width(const p7_sparse *m, int64_t row) {
  return (int32_t)((m->slice_start[row / P7_SLICE + 1] - m->slice_start[row / P7_SLICE]) /
                   P7_SLICE);
}

/* Does the rank own all of that column's node? */
P7_INLINE bool p7_blocks_reach(const p7_sparse *m, int32_t column) {
  const int width = m->block.width, lead = m->block.column_lead;
  return column >= (width - lead) % width && column < m->columns - (m->columns + lead) % width;
}

/* A block row has all the entries that blocks reach, or is empty. */
P7_INLINE bool p7_blocks_hold(const p7_sparse *m, int32_t row, int32_t column) {
  const int32_t node = (row + m->block.row_lead) / m->block.height;
  return p7_blocks_reach(m, column) && p7_block_count(&m->block, m->slice_start, node) > 0 &&
         m->column[p7_block_first(&m->block, m->slice_start, node)] >= 0;
}

P7_INLINE void p7_slice_put(const p7_sparse *m, int64_t at, int32_t column, double value) {
  m->column[at] = column;
  if (m->value.exact)
    m->value.exact[at] = value;
}

/* Fills a row of a slice with the first owned entries of [begin, end), and returns their number.
 * They are loaded several at a time so that a GPU thread does not wait for each. */
P7_INLINE int32_t p7_slice_take(const p7_sparse *m, const p7_row *row, const p7_csr *csr,
                                int64_t begin, int64_t end) {
  enum { BATCH = 4 };
  int32_t taken = 0;
  for (int64_t at = begin; at < end && taken < row->main_count; at += BATCH) {
    int32_t column[BATCH];
    double value[BATCH];
    for (int e = 0; e < BATCH; e++) {
      column[e] = at + e < end ? csr->column[at + e] : INT32_MAX;
      value[e] = at + e < end && csr->value.exact ? csr->value.exact[at + e] : 0;
    }
    for (int e = 0; e < BATCH; e++)
      if (column[e] < m->columns && taken < row->main_count)
        p7_slice_put(m, p7_slice_place(m, row, taken++), column[e], value[e]);
  }
  return taken;
}

/* Once for each row and cleared array. The words are added to in pairs. */
P7_INLINE void p7_rest_flag(const p7_sparse *m, int64_t row) {
  p7_atomic_add((int64_t *)m->rest_bits + row / 64, (int64_t)((uint64_t)1 << (row % 64)));
}

P7_INLINE size_t p7_rest_bits_size(const p7_sparse *m) {
  return (size_t)p7_divide_up(m->rows, 64) * sizeof(int64_t);
}

#endif
