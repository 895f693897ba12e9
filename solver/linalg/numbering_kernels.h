#include "solver/backend/kernel.h"

typedef struct {
  int64_t first;
  int32_t owned;
  const int64_t *id;
  int runs;
  int32_t run_end[4];
  int64_t *global;
  int32_t *local;
  int64_t *fresh, *fresh_count;
} p7_columns_args;
typedef p7_columns_args p7_columns_number_args, p7_columns_collect_args, p7_columns_complete_args,
    p7_columns_export_args;

/* -1 if the column has no number yet. */
P7_INLINE int32_t p7_column_number(const p7_columns_args *a, int64_t column) {
  if (column >= a->first && column < a->first + a->owned)
    return (int32_t)(column - a->first);
  for (int32_t run = 0, begin = 0; run < a->runs; begin = a->run_end[run++]) {
    const int64_t at = begin + p7_lower_bound(a->id + begin, a->run_end[run] - begin, column);
    if (at < a->run_end[run] && a->id[at] == column)
      return a->owned + (int32_t)at;
  }
  return -1;
}

/* Also counts the entries left without a number. */
P7_SUM_KERNEL(p7_columns_number, 1) {
  const int32_t number = p7_column_number(a, a->global[i]);
  a->local[i] = number;
  sum[0] += number < 0;
}

P7_KERNEL(p7_columns_collect) {
  if (a->local[i] < 0)
    a->fresh[p7_atomic_add(a->fresh_count, 1)] = a->global[i];
}

P7_KERNEL(p7_columns_complete) {
  if (a->local[i] < 0)
    a->local[i] = p7_column_number(a, a->global[i]);
}

P7_KERNEL(p7_columns_export) {
  const int32_t column = a->local[i];
  a->global[i] = column < a->owned ? a->first + column : a->id[column - a->owned];
}
