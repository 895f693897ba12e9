#include "solver/linalg/pack_layout.h"

typedef struct {
  p7_csr csr;
  p7_sparse m;
  int32_t widest;
  int64_t *count;
  double *maxima;
} p7_pack_args;
typedef p7_pack_args p7_slice_measure_args, p7_slice_fill_args, p7_rest_count_rows_args,
    p7_rest_list_rows_args, p7_rest_copy_args;

/* Over the slices: the elements that each takes, and the longest row. */
P7_MAX_KERNEL(p7_slice_measure, 1) {
  const int64_t end = P7_MIN((i + 1) * P7_SLICE, a->csr.rows);
  int64_t width = 0;
  for (int64_t row = i * P7_SLICE; row < end; row++)
    width = P7_MAX(width, a->csr.start[row + 1] - a->csr.start[row]);
  a->m.slice_start[i] = P7_MIN(width, a->widest) * P7_SLICE;
  p7_raise(&max[0], (double)width);
}

P7_INLINE void p7_slice_put(const p7_sparse *m, int64_t at, int32_t column, double value) {
  m->column[at] = column;
  if (m->value.exact)
    m->value.exact[at] = value;
}

/* Over the rows, rounded up to whole slices. The main part takes the first owned entries, which are
 * loaded several at a time so that a GPU thread does not wait for each. */
P7_KERNEL(p7_slice_fill) {
  enum { BATCH = 4 };
  const int64_t base = a->m.slice_start[i / P7_SLICE] + i % P7_SLICE;
  const int32_t width = p7_slice_width(&a->m, i);
  const int64_t begin = i < a->csr.rows ? a->csr.start[i] : 0;
  const int64_t end = i < a->csr.rows ? a->csr.start[i + 1] : 0;
  int64_t taken = 0;
  for (int64_t at = begin; at < end && taken < width; at += BATCH) {
    int32_t column[BATCH];
    double value[BATCH];
    for (int e = 0; e < BATCH; e++) {
      column[e] = at + e < end ? a->csr.column[at + e] : INT32_MAX;
      value[e] = at + e < end && a->csr.value.exact ? a->csr.value.exact[at + e] : 0;
    }
    for (int e = 0; e < BATCH; e++)
      if (column[e] < a->m.columns && taken < width)
        p7_slice_put(&a->m, base + P7_SLICE * taken++, column[e], value[e]);
  }
  if (taken < end - begin)
    p7_rest_flag(&a->m, i);
  for (; taken < width; taken++)
    p7_slice_put(&a->m, base + P7_SLICE * taken, -1, 0);
}

/* These two go over the words of rest_bits. */
P7_KERNEL(p7_rest_count_rows) {
  a->count[i] = p7_bit_count(a->m.rest_bits[i]);
}

P7_KERNEL(p7_rest_list_rows) {
  int64_t slot = a->count[i];
  a->m.rest_before[i] = (int32_t)slot;
  for (uint32_t bits = a->m.rest_bits[i], bit = 0; bits; bits >>= 1, bit++)
    if (bits & 1)
      a->m.rest_row[slot++] = (int32_t)(32 * i + bit);
}

/* Over the rows of the rest. The first pass has no columns to write, and counts. */
P7_KERNEL(p7_rest_copy) {
  const p7_csr *rest = &a->m.rest;
  const int32_t row = a->m.rest_row[i];
  const bool sell = a->m.form == P7_FORM_SELL;
  int32_t room = sell ? p7_slice_width(&a->m, row) : 0;
  int64_t to = rest->column ? rest->start[i] : 0;
  for (int64_t at = a->csr.start[row]; at < a->csr.start[row + 1]; at++) {
    const int32_t column = a->csr.column[at];
    if (a->m.form == P7_FORM_BLOCKS ? p7_blocks_hold(&a->m, row, column)
        : sell                      ? column < a->m.columns && room-- > 0
                                    : p7_dia_diagonal(&a->m, row, column, 0) >= 0)
      continue;
    if (rest->column)
      rest->column[to] = column;
    if (rest->value.exact)
      rest->value.exact[to] = a->csr.value.exact[at];
    to++;
  }
  if (!rest->column)
    rest->start[i] = to;
}
