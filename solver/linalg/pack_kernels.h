#include "solver/backend/row_kernel.h"
#include "solver/linalg/pack_layout.h"

typedef struct {
  p7_csr csr;
  p7_sparse m;
  int32_t widest;
  int64_t *count;
  double *maxima;
} p7_pack_args;
typedef p7_pack_args p7_slice_measure_args, p7_slice_fill_args, p7_rest_count_rows_args,
    p7_rest_list_rows_args;

/* Over the slices: the elements that each takes, and the longest row. */
P7_MAX_KERNEL(p7_slice_measure, 1) {
  const int64_t end = P7_MIN((i + 1) * P7_SLICE, a->csr.rows);
  int64_t width = 0;
  for (int64_t row = i * P7_SLICE; row < end; row++)
    width = P7_MAX(width, a->csr.start[row + 1] - a->csr.start[row]);
  a->m.slice_start[i] = P7_MIN(width, a->widest) * P7_SLICE;
  p7_raise(&max[0], (double)width);
}

/* Over the rows, rounded up to whole slices. */
P7_KERNEL(p7_slice_fill) {
  const int64_t base = a->m.slice_start[i / P7_SLICE] + i % P7_SLICE;
  const int32_t width = p7_slice_width(&a->m, i);
  const p7_row row = {base, 0, (int32_t)i, width, width, P7_FORM_SELL};
  const int64_t begin = i < a->csr.rows ? a->csr.start[i] : 0;
  const int64_t end = i < a->csr.rows ? a->csr.start[i + 1] : 0;
  int32_t taken = p7_slice_take(&a->m, &row, &a->csr, begin, end);
  if (taken < end - begin)
    p7_rest_flag(&a->m, i);
  for (; taken < width; taken++)
    p7_slice_put(&a->m, p7_slice_place(&a->m, &row, taken), -1, 0);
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

typedef struct {
  p7_sparse m; /* in CSR */
  p7_sparse packed;
} p7_rest_copy_args;

/* `room` counts down what is left of a slice's width. */
P7_INLINE bool p7_main_part_holds(const p7_sparse *packed, int32_t row, int32_t column,
                                  int32_t *room) {
  if (p7_is_sliced(packed->form))
    return column < packed->columns && (*room)-- > 0;
  return packed->form == P7_FORM_BLOCKS ? p7_blocks_hold(packed, row, column)
                                        : p7_dia_diagonal(packed, row, column, 0) >= 0;
}

/* Each thread takes a piece of the row. The first pass has no columns to write, and counts. */
P7_ROW_KERNEL(p7_rest_copy) {
  const p7_csr *csr = &a->m.rest, *rest = &a->packed.rest;
  const int32_t slot = p7_rest_slot(&a->packed, i);
  if (slot < 0)
    return;
  const int64_t length = csr->start[i + 1] - csr->start[i];
  const int64_t begin = csr->start[i] + length * team.thread / team.threads;
  const int64_t end = csr->start[i] + length * (team.thread + 1) / team.threads;
  int32_t owned = 0, count = 0;
  for (int64_t at = begin; at < end; at++)
    owned += csr->column[at] < a->packed.columns;
  const int32_t width =
      p7_is_sliced(a->packed.form) ? p7_main_row_open(&a->packed, i).main_count : 0;
  int32_t room = width - p7_team_before(team, owned), left = room;
  for (int64_t at = begin; at < end; at++)
    count += !p7_main_part_holds(&a->packed, i, csr->column[at], &left);
  const int32_t before = p7_team_before(team, count);
  if (!rest->column) {
    if (team.thread == team.threads - 1)
      rest->start[slot] = before + count;
    return;
  }
  for (int64_t at = begin, to = rest->start[slot] + before; at < end; at++) {
    if (p7_main_part_holds(&a->packed, i, csr->column[at], &room))
      continue;
    rest->column[to] = csr->column[at];
    if (rest->value.exact)
      rest->value.exact[to] = csr->value.exact[at];
    to++;
  }
}
