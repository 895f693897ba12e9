/* What the kernels of classical coarsening share: the kinds of point, and interpolatory sets. */
#ifndef P7_AMG_CLASSICAL_POINTS_H
#define P7_AMG_CLASSICAL_POINTS_H

#include "solver/backend/sparse.h"

/* Kept in one byte per point, ghosts included. */
enum {
  P7_POINT_OPEN,     /* not decided yet */
  P7_POINT_ISOLATED, /* depends on nothing: left to the smoother, and taken to have no error */
  P7_POINT_FINE,
  P7_POINT_COARSE,
  P7_POINT_HUB /* always coarse: its row is too long to be walked for each neighbour */
};

P7_INLINE bool p7_point_is_coarse(uint8_t state) {
  return state >= P7_POINT_COARSE;
}

/* For each point, ghosts included, the coarse points that it passes on to those who depend on it.
 * A coarse point passes on itself. Entries with a negative value only serve as weights. */
typedef struct {
  p7_csr owned, ghost;
  int64_t first;             /* columns [0, columns) are the coarse points from `first` on, */
  const int64_t *foreign_id; /* and column `columns + k` is foreign_id[k] */
  int32_t columns, foreign;
} p7_interpolatory_sets;

typedef struct {
  const int32_t *column;
  const double *value; /* NULL if the sets are a pattern */
  int64_t count;
} p7_interpolatory_set;

P7_INLINE p7_interpolatory_set p7_interpolatory_set_of(const p7_interpolatory_sets *sets,
                                                       int32_t point) {
  const bool owned = point < sets->owned.rows;
  const p7_csr *csr = owned ? &sets->owned : &sets->ghost;
  const int32_t row = owned ? point : point - sets->owned.rows;
  const int64_t start = csr->start[row];
  const p7_interpolatory_set set = {csr->column + start,
                                    csr->value.exact ? csr->value.exact + start : NULL,
                                    csr->start[row + 1] - start};
  return set;
}

/* The column at position k of a pattern's row, or -1. */
P7_INLINE int32_t p7_row_column(const p7_sparse *pattern, const p7_row *row, int32_t k) {
  return p7_row_entry(pattern, row, k).column;
}

/* The value in one column of a row; 0 if there is none. */
P7_INLINE double p7_row_find(const p7_sparse *m, const p7_row *row, int32_t column) {
  for (int32_t k = 0; k < row->count; k++) {
    const p7_entry entry = p7_row_entry(m, row, k);
    if (entry.column == column)
      return entry.value;
  }
  return 0;
}

/* Multiplied by this, a row has a positive diagonal. */
P7_INLINE double p7_row_sign(const p7_sparse *m, const p7_row *row) {
  return p7_row_find(m, row, row->index) < 0 ? -1 : 1;
}

#endif
