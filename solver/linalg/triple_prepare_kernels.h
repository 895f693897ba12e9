#include "solver/backend/triple.h"

/* These go over the rows of right and then its ghosts. */
typedef struct {
  p7_sparse right, ghosts;
  double *maxima;
  int32_t *column; /* or NULL */
  p7_short_row *rows;
} p7_right_args;
typedef p7_right_args p7_right_measure_args, p7_right_copy_args;

/* The longest row, the largest magnitude, and each row's last column. */
P7_MAX_KERNEL(p7_right_measure, 2) {
  const p7_sparse *m = i < a->right.rows ? &a->right : &a->ghosts;
  const p7_row row = p7_row_open(m, (int32_t)(i < a->right.rows ? i : i - a->right.rows));
  int32_t length = 0;
  int32_t last = -1;
  for (int32_t k = 0; k < row.count; k++) {
    const p7_entry entry = p7_row_entry(m, &row, k);
    length += entry.column >= 0;
    last = P7_MAX(last, entry.column);
    p7_raise(&max[1], fabs(entry.value));
  }
  p7_raise(&max[0], length);
  if (a->column)
    a->column[i] = last;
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
