/* A rank's square block, or its factors, as kernels see them. */
#ifndef P7_ILU_ROWS_H
#define P7_ILU_ROWS_H

#include "solver/backend/kernel.h"

/* CSR with ascending columns and every diagonal entry. As factors it holds L + D + U, which stand
 * for (D + L) D^-1 (D + U). */
typedef struct {
  int32_t rows;
  int64_t entries;
  int64_t *start, *middle; /* middle: where the diagonal entry is */
  int32_t *column;
  double *value;
} p7_ilu_rows;

typedef struct {
  p7_ilu_rows m;
  double *magnitude; /* the sum of |a_ij| over the whole row, ghosts included; 1 if that is 0 */
} p7_ilu_block;

/* One launch: index i takes the rows order[first + i * span ...], `span` of them, in turn. */
typedef struct {
  const int32_t *order;
  int32_t first, span;
} p7_ilu_stage;

/* About the entries read to eliminate one row: each of its own meets a row as long. */
P7_INLINE double p7_ilu_row_work(const p7_ilu_rows *m) {
  const double mean = (double)m->entries / P7_MAX(m->rows, 1);
  return mean * mean;
}

/* The first position in [low, high) whose column is not below `key`, or high. */
P7_INLINE int64_t p7_ilu_seek(const int32_t *column, int64_t low, int64_t high, int32_t key) {
  while (low < high) {
    const int64_t middle = low + (high - low) / 2;
    if (column[middle] < key)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

/* The position of entry (i, j), or -1. */
P7_INLINE int64_t p7_ilu_find(const p7_ilu_rows *m, int32_t i, int32_t j) {
  const int64_t at = p7_ilu_seek(m->column, m->start[i], m->start[i + 1], j);
  return at < m->start[i + 1] && m->column[at] == j ? at : -1;
}

/* The diagonal entry, or the row's magnitude in place of a zero. */
P7_INLINE double p7_ilu_diagonal(const p7_ilu_block *block, int32_t i) {
  const double diagonal = block->m.value[block->m.middle[i]];
  return diagonal != 0 ? diagonal : block->magnitude[i];
}

#endif
