#include "solver/backend/triple.h"

/* These go over the rows of right and then its ghosts. */
typedef struct {
  p7_sparse right, ghosts;
  double *maxima;
  int32_t *column;
  p7_short_row *rows;
} p7_right_args;
typedef p7_right_args p7_right_measure_args, p7_right_copy_args;

/* The longest row and the largest magnitude. */
P7_MAX_KERNEL(p7_right_measure, 2) {
  const p7_sparse *m = i < a->right.rows ? &a->right : &a->ghosts;
  const p7_row row = p7_row_open(m, (int32_t)(i < a->right.rows ? i : i - a->right.rows));
  int32_t length = 0;
  for (int32_t k = 0; k < row.count; k++) {
    const p7_entry entry = p7_row_entry(m, &row, k);
    length += entry.column >= 0;
    p7_raise(&max[1], fabs(entry.value));
  }
  p7_raise(&max[0], length);
}

P7_KERNEL(p7_right_copy) {
  const p7_sparse *m = i < a->right.rows ? &a->right : &a->ghosts;
  const p7_row row = p7_row_open(m, (int32_t)(i < a->right.rows ? i : i - a->right.rows));
  p7_short_row copy = {{-1, -1, -1, -1}, {0, 0, 0, 0}};
  int length = 0;
  for (int32_t k = 0; k < row.count; k++) {
    const p7_entry entry = p7_row_entry(m, &row, k);
    for (int e = 0; e < P7_SHORT_ROW && entry.column >= 0; e++) {
      copy.column[e] = e == length || length == 0 ? entry.column : copy.column[e];
      copy.value[e] = e == length ? (float)entry.value : copy.value[e];
    }
    length += entry.column >= 0;
  }
  if (a->column)
    a->column[i] = copy.column[0];
  else
    a->rows[i] = copy;
}

typedef struct {
  p7_sparse m;
  int32_t *bound;
} p7_bound_rows_args;

P7_KERNEL(p7_bound_rows) {
  const int64_t bits = p7_double_bits(p7_row_measure(&a->m, (int32_t)i).magnitude) & INT64_MAX;
  a->bound[i] = (int32_t)P7_MIN((bits >> 32) + 1, INT32_MAX);
}

typedef struct {
  const int64_t *length;
  int32_t stride;
  double *maxima;
} p7_longest_row_args;

P7_MAX_KERNEL(p7_longest_row, 1) {
  p7_raise(&max[0], (double)a->length[i * a->stride]);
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
