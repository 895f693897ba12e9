#include "solver/backend/entry_sort.h"
#include "solver/backend/sparse.h"
#include "solver/ilu/rows.h"

typedef struct {
  p7_sparse a;
  p7_ilu_block block;
} p7_block_args;
typedef p7_block_args p7_block_count_args, p7_block_fill_args;

P7_INLINE bool p7_block_couples(const p7_sparse *a, int64_t row, p7_entry entry) {
  return entry.column >= 0 && entry.column < a->columns && entry.column != row && entry.value != 0;
}

P7_KERNEL(p7_block_count) {
  const p7_row row = p7_row_open(&a->a, (int32_t)i);
  int64_t count = 1;
  double magnitude = 0;
  for (int32_t k = 0; k < row.count; k++) {
    const p7_entry entry = p7_row_entry(&a->a, &row, k);
    count += p7_block_couples(&a->a, i, entry);
    magnitude += entry.column >= 0 ? fabs(entry.value) : 0.0;
  }
  a->block.m.start[i] = count;
  a->block.magnitude[i] = magnitude == 0 ? 1.0 : magnitude;
}

P7_KERNEL(p7_block_fill) {
  const p7_ilu_rows *m = &a->block.m;
  const p7_row row = p7_row_open(&a->a, (int32_t)i);
  int64_t at = m->start[i];
  double diagonal = 0;
  bool empty = true;
  for (int32_t k = 0; k < row.count; k++) {
    const p7_entry entry = p7_row_entry(&a->a, &row, k);
    empty &= entry.column < 0 || entry.value == 0;
    if (entry.column == i)
      diagonal = entry.value;
    if (p7_block_couples(&a->a, i, entry)) {
      m->column[at] = entry.column;
      m->value[at++] = entry.value;
    }
  }
  m->column[at] = (int32_t)i;
  m->value[at] = empty ? 1 : diagonal;
  p7_entries_sort(m->column + m->start[i], m->value + m->start[i], m->start[i + 1] - m->start[i]);
  m->middle[i] = p7_ilu_find(m, (int32_t)i, (int32_t)i);
}
