#include "solver/linalg/pack_layout.h"

typedef struct {
  p7_csr csr;
  p7_sparse m;
  bool has_ghosts;
} p7_jagged_args;
typedef p7_jagged_args p7_jagged_measure_args, p7_jagged_rank_args;

/* Over the rows, rounded up to whole slices. */
P7_KERNEL(p7_jagged_measure) {
  const int64_t begin = a->csr.start[P7_MIN(i, a->csr.rows)];
  const int64_t end = a->csr.start[P7_MIN(i + 1, a->csr.rows)];
  int64_t owned = a->has_ghosts ? 0 : end - begin;
  for (int64_t at = begin; a->has_ghosts && at < end && owned < a->m.jagged.width; at++)
    owned += a->csr.column[at] < a->m.columns;
  const int64_t length = P7_MIN(owned, a->m.jagged.width);
  a->m.jagged.length[i] = (uint8_t)length;
  if (length < end - begin)
    p7_rest_flag(&a->m, i);
}

/* The entries of a slice that lie before position k of their rows. */
P7_INLINE int p7_jagged_before(const uint8_t *length, int k) {
  int before = 0;
  for (int r = 0; r < P7_SLICE; r++)
    before += P7_MIN(length[r], k);
  return before;
}

/* Over the same rows. Leaves each slice's size in slice_start. */
P7_KERNEL(p7_jagged_rank) {
  const p7_jagged *jagged = &a->m.jagged;
  const int64_t slice = i / P7_SLICE;
  const int own = (int)(i % P7_SLICE);
  const uint8_t *length = jagged->length + slice * P7_SLICE;
  int rank = 0;
  for (int r = 0; r < P7_SLICE; r++)
    rank += length[r] + (r < own) > length[own];
  jagged->rank[i] = (uint8_t)rank;
  for (int k = own; k < jagged->width; k += P7_SLICE)
    jagged->before[slice * jagged->width + k] = (uint16_t)p7_jagged_before(length, k);
  if (own == 0)
    a->m.slice_start[slice] = p7_jagged_before(length, jagged->width);
}

typedef struct {
  p7_csr csr; /* its columns and values begin at entry `first_entry` */
  int64_t first_row, first_entry;
  p7_sparse m;
} p7_jagged_copy_args;

/* Over the rows from first_row on. */
P7_KERNEL(p7_jagged_copy) {
  p7_row row = p7_main_row_open(&a->m, (int32_t)(a->first_row + i));
  row.form = P7_FORM_JAGGED; /* resolves the cursor's branches */
  p7_slice_take(&a->m, &row, &a->csr, a->csr.start[row.index] - a->first_entry,
                a->csr.start[row.index + 1] - a->first_entry);
}
