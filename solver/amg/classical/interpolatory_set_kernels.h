#include "solver/amg/classical/points.h"

typedef struct {
  const uint8_t *state;
  int64_t *id;
} p7_coarse_flag_args;

P7_KERNEL(p7_coarse_flag) {
  a->id[i] = p7_point_is_coarse(a->state[i]);
}

typedef struct {
  const uint8_t *state;
  const int64_t *id;
  int32_t *column;
  int32_t owned, coarse_owned;
} p7_coarse_column_args;

P7_KERNEL(p7_coarse_column) {
  if (!p7_point_is_coarse(a->state[i]))
    a->column[i] = -1;
  else
    a->column[i] = (int32_t)(i < a->owned ? a->id[i] : a->coarse_owned + (i - a->owned));
}

typedef struct {
  const int64_t *id;
  const int32_t *row;
  int64_t *sent;
  int64_t first;
} p7_coarse_send_args;

P7_KERNEL(p7_coarse_send) {
  a->sent[i] = a->first + a->id[a->row[i]];
}

/* The first launch, without out.column, leaves the rows' lengths in out.start. */
typedef struct {
  p7_sparse matrix, strong;
  const uint8_t *state;
  const int32_t *coarse_column;
  bool from_fine, weak_too;
  p7_csr out;
} p7_links_list_args;

P7_INLINE int64_t p7_links_append(const p7_csr *out, int64_t at, int32_t column, double value) {
  if (out->column)
    out->column[at] = column;
  if (out->value.exact)
    out->value.exact[at] = value;
  return at + 1;
}

P7_INLINE int64_t p7_links_append_fine(const p7_links_list_args *a, int32_t i, int64_t at) {
  const p7_sparse *source = a->weak_too ? &a->matrix : &a->strong;
  const p7_row row = p7_row_open(source, i);
  const p7_row strong = p7_row_open(&a->strong, i);
  const double sign = a->weak_too ? -p7_row_sign(source, &row) : 1;
  for (int32_t k = 0; k < row.count; k++) {
    const p7_entry entry = p7_row_entry(source, &row, k);
    const double pull = sign * entry.value;
    if (entry.column >= 0 && pull > 0 && a->coarse_column[entry.column] >= 0)
      at = p7_links_append(&a->out, at, a->coarse_column[entry.column],
                           p7_row_column(&a->strong, &strong, k) >= 0 ? pull : -pull);
  }
  return at;
}

P7_KERNEL(p7_links_list) {
  int64_t at = a->out.column ? a->out.start[i] : 0;
  if (p7_point_is_coarse(a->state[i]))
    at = p7_links_append(&a->out, at, a->coarse_column[i], 1);
  else if (a->from_fine && a->state[i] == P7_POINT_FINE)
    at = p7_links_append_fine(a, (int32_t)i, at);
  if (!a->out.column)
    a->out.start[i] = at;
}
