#include "solver/backend/sparse.h"

/* The entries are sorted by column, each carrying its position, or in a pattern just its row. */
typedef struct {
  p7_csr in, out;
  int32_t *key, *item, *row_of;
} p7_flip_args;
typedef p7_flip_args p7_flip_list_args, p7_flip_starts_args, p7_flip_gather_args;

P7_KERNEL(p7_flip_list) {
  for (int64_t at = a->in.start[i]; at < a->in.start[i + 1]; at++) {
    a->key[at] = a->in.column[at];
    a->item[at] = (int32_t)(a->row_of ? at : i);
    if (a->row_of)
      a->row_of[at] = (int32_t)i;
  }
}

/* Over the entries and one past them. */
P7_KERNEL(p7_flip_starts) {
  const int64_t last = i < a->in.entries ? a->key[i] : a->out.rows;
  for (int64_t row = i > 0 ? a->key[i - 1] + 1 : 0; row <= last; row++)
    a->out.start[row] = i;
}

P7_KERNEL(p7_flip_gather) {
  const int32_t at = a->item[i];
  a->item[i] = a->row_of[at];
  a->out.value.exact[i] = p7_values_get(&a->in.value, at);
}

/* Joining the rank's own rows and those that one neighbour returned, from row `first` on. The
 * columns of the latter become candidates. */
typedef struct {
  p7_csr own, out;
  const int64_t *start;
  const double *value;
  const int32_t *row;
  int64_t first;
  int32_t owned;
  int32_t *filled;
} p7_join_args;
typedef p7_join_args p7_join_count_own_args, p7_join_count_args, p7_join_own_args, p7_join_add_args;

P7_KERNEL(p7_join_count_own) {
  a->out.start[i] = a->own.start[i + 1] - a->own.start[i];
}

P7_KERNEL(p7_join_count) {
  p7_atomic_add(&a->out.start[a->row[i]], a->start[i + 1] - a->start[i]);
}

P7_KERNEL(p7_join_own) {
  int64_t to = a->out.start[i];
  for (int64_t at = a->own.start[i]; at < a->own.start[i + 1]; at++, to++) {
    a->out.column[to] = a->own.column[at];
    if (a->value)
      a->out.value.exact[to] = a->own.value.exact[at];
  }
  a->filled[i] = (int32_t)(to - a->out.start[i]);
}

P7_KERNEL(p7_join_add) {
  const int32_t row = a->row[a->first + i];
  for (int64_t at = a->start[a->first + i]; at < a->start[a->first + i + 1]; at++) {
    const int64_t to = a->out.start[row] + a->filled[row]++;
    a->out.column[to] = a->owned + (int32_t)at;
    if (a->value)
      a->out.value.exact[to] = a->value[at];
  }
}
