#include "solver/linalg/pack_layout.h"
#include "solver/linalg/places.h"

typedef struct {
  p7_sparse r;
  p7_places fine;
  uint32_t *place;
} p7_places_choose_args;

P7_KERNEL(p7_places_choose) {
  const p7_row row = p7_row_open(&a->r, (int32_t)i);
  p7_entry largest = {0, 0};
  for (int32_t k = 0; k < row.count; k++) {
    const p7_entry entry = p7_row_entry(&a->r, &row, k);
    if (entry.column >= 0 && fabs(entry.value) > fabs(largest.value))
      largest = entry;
  }
  a->place[i] = p7_place_of(&a->fine, largest.column);
}

/* A ghost's key is its face times the number of columns, plus its column. */
typedef struct {
  p7_sparse in, out;
  p7_places rows, columns;
  int64_t *key, *key_count;
  int32_t ghosts;
  int32_t *send_row;
  int64_t *face_start;
} p7_wrap_args;
typedef p7_wrap_args p7_wrap_slices_args, p7_wrap_rest_args, p7_wrap_count_args,
    p7_wrap_collect_args, p7_wrap_renumber_args, p7_wrap_plan_args;

/* Over the rows: leaves holes for the entries that cross a face, and flags the rows of the rest. */
P7_KERNEL(p7_wrap_slices) {
  const p7_row row = p7_row_open(&a->in, (int32_t)i);
  const uint32_t here = p7_place_of(&a->rows, (int32_t)i);
  bool has_rest = row.count > row.main_count;
  for (int32_t k = 0; k < row.main_count; k++) {
    const int64_t at = p7_slice_place(&a->in, &row, k);
    const int32_t column = a->in.column[at];
    if (column >= 0 && p7_face_between(here, p7_place_of(&a->columns, column)) >= 0) {
      a->out.column[at] = -1;
      if (a->out.value.exact)
        a->out.value.exact[at] = 0;
      if (a->out.value.narrow)
        a->out.value.narrow[at] = 0;
      has_rest = true;
    }
  }
  if (has_rest)
    p7_rest_flag(&a->out, i);
}

/* Over the rows of the new rest. The first pass has no columns to write, and counts. */
P7_KERNEL(p7_wrap_rest) {
  const p7_csr *rest = &a->out.rest;
  const p7_row row = p7_row_open(&a->in, a->out.rest_row[i]);
  int64_t to = rest->column ? rest->start[i] : 0;
  for (int32_t k = 0; k < row.count; k++) {
    const p7_entry entry = p7_row_entry(&a->in, &row, k);
    if (k < row.main_count && entry.column == a->out.column[p7_slice_place(&a->in, &row, k)])
      continue;
    if (rest->column)
      rest->column[to] = entry.column;
    if (rest->value.exact)
      rest->value.exact[to] = entry.value;
    if (rest->value.narrow)
      rest->value.narrow[to] = (float)entry.value;
    to++;
  }
  if (!rest->column)
    rest->start[i] = to;
}

/* Of entry `at` in row `slot` of the rest; -1 if it crosses no face. */
P7_INLINE int64_t p7_wrap_key(const p7_wrap_args *a, int64_t slot, int64_t at) {
  const int32_t row = a->out.form == P7_FORM_CSR ? (int32_t)slot : a->out.rest_row[slot];
  const int32_t column = a->out.rest.column[at];
  const int face = p7_face_between(p7_place_of(&a->rows, row), p7_place_of(&a->columns, column));
  return face < 0 ? -1 : (int64_t)face * a->out.columns + column;
}

/* These three go over the rows of the rest. */
P7_SUM_KERNEL(p7_wrap_count, 1) {
  for (int64_t at = a->out.rest.start[i]; at < a->out.rest.start[i + 1]; at++)
    sum[0] += p7_wrap_key(a, i, at) >= 0;
}

P7_KERNEL(p7_wrap_collect) {
  for (int64_t at = a->out.rest.start[i]; at < a->out.rest.start[i + 1]; at++) {
    const int64_t key = p7_wrap_key(a, i, at);
    if (key >= 0)
      a->key[p7_atomic_add(a->key_count, 1)] = key;
  }
}

P7_KERNEL(p7_wrap_renumber) {
  for (int64_t at = a->out.rest.start[i]; at < a->out.rest.start[i + 1]; at++) {
    const int64_t key = p7_wrap_key(a, i, at);
    if (key >= 0)
      a->out.rest.column[at] = a->out.columns + (int32_t)p7_lower_bound(a->key, a->ghosts, key);
  }
}

/* Over the ghosts, or the faces and one more. */
P7_KERNEL(p7_wrap_plan) {
  if (i < a->ghosts)
    a->send_row[i] = (int32_t)(a->key[i] % a->out.columns);
  if (i <= P7_FACES)
    a->face_start[i] = p7_lower_bound(a->key, a->ghosts, i * a->out.columns);
}
