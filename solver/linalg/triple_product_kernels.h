#include "solver/backend/triple.h"

typedef struct {
  const int64_t *length;
  int32_t stride, least_slots;
} p7_count_misfits_args;

/* Sum k counts the rows that are too long for 2^k times the least slots. */
P7_SUM_KERNEL(p7_count_misfits, P7_MAX_SUMS) {
  for (int k = 0; k < P7_MAX_SUMS; k++)
    sum[k] += a->length[i * a->stride] > p7_triple_capacity(a->least_slots << k);
}

enum { P7_DRAFT_LANES = 8 }; /* a memory sector of columns */

typedef struct {
  p7_csr draft, out;
  int64_t room; /* of a row of the draft, which lacks the longer ones and those that start -1 */
} p7_draft_copy_args;

/* Over P7_DRAFT_LANES indices for each row. */
P7_KERNEL(p7_draft_copy) {
  const int64_t row = i / P7_DRAFT_LANES;
  const int64_t start = a->out.start[row];
  const int64_t length = a->out.start[row + 1] - start;
  if (length == 0 || length > a->room || a->draft.column[row * a->room] < 0)
    return;
  for (int64_t k = i % P7_DRAFT_LANES; k < length; k += P7_DRAFT_LANES) {
    a->out.column[start + k] = a->draft.column[row * a->room + k];
    a->out.value.exact[start + k] = a->draft.value.exact[row * a->room + k];
  }
}

/* Copies `from` into the rows of `to` from row `row` and entry `entry` on. Over from.rows + 1. */
typedef struct {
  p7_csr from, to;
  int64_t row, entry;
} p7_csr_place_args;

P7_KERNEL(p7_csr_place) {
  const int64_t begin = a->from.rows > 0 ? a->from.start[i] : 0;
  a->to.start[a->row + i] = a->entry + begin;
  for (int64_t at = begin; i < a->from.rows && at < a->from.start[i + 1]; at++) {
    a->to.column[a->entry + at] = a->from.column[at];
    a->to.value.exact[a->entry + at] = p7_values_get(&a->from.value, at);
  }
}
