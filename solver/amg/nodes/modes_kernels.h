#include "solver/amg/coupling.h"

typedef struct {
  const double *mode; /* NULL: a constant for each unknown of a node */
  int64_t first, rows;
  int block_size, count;
} p7_mode_table;

P7_INLINE double p7_mode_at(const p7_mode_table *table, int mode, int64_t row) {
  if (table->mode)
    return table->mode[mode * table->rows + row];
  return (table->first + row) % table->block_size == mode ? 1 : 0;
}

typedef struct {
  p7_sparse m;
  const double *scaling;
  p7_mode_table modes;
  const int64_t *member_start, *aggregate;
  int64_t *start, *column; /* start[0] is 0 */
  double *value;
} p7_modes_cut_args;

/* A row of the modes, in its aggregate's columns. It is zero if the row's diagonal dominates it, as
 * where just one unknown of a node is prescribed. */
P7_KERNEL(p7_modes_cut) {
  const int count = a->modes.count;
  const int64_t at = a->member_start[i];
  a->start[i + 1] = a->member_start[i + 1] * count;
  if (at == a->member_start[i + 1])
    return;
  const p7_row row = p7_row_open(&a->m, (int32_t)i);
  double rest = 0;
  for (int32_t k = 0; k < row.count; k++) {
    const p7_entry entry = p7_row_entry(&a->m, &row, k);
    if (entry.column >= 0 && entry.column != i)
      rest += fabs(entry.value) * a->scaling[i] * a->scaling[entry.column];
  }
  const bool couples = (double)P7_DOMINANT_DIAGONAL * rest > 1;
  for (int k = 0; k < count; k++) {
    a->column[at * count + k] = a->aggregate[at] * count + k;
    a->value[at * count + k] = couples ? p7_mode_at(&a->modes, k, i) : 0;
  }
}

P7_INLINE double p7_modes_dot(const double *x, const double *y, int64_t n) {
  double sum = 0;
  for (int64_t k = 0; k < n; k++)
    sum += x[k] * y[k];
  return sum;
}

/* Divides by the largest magnitude, so that squares stay in range. */
P7_INLINE void p7_modes_level(double *x, int64_t n) {
  double largest = 0;
  for (int64_t k = 0; k < n; k++)
    p7_raise(&largest, fabs(x[k]));
  for (int64_t k = 0; k < n && largest > 0; k++)
    x[k] /= largest;
}

typedef struct {
  p7_csr csr; /* an aggregate's `count` rows have the same columns, in the same order */
  int count;
  double least_part;
} p7_modes_orthonormalise_args;

/* Over the aggregates: modified Gram-Schmidt in place, twice over. Zeros become holes. */
P7_KERNEL(p7_modes_orthonormalise) {
  const int64_t begin = a->csr.start[i * a->count];
  const int64_t n = a->csr.start[i * a->count + 1] - begin;
  double *first = a->csr.value.exact + begin;
  for (int mode = 0; mode < a->count; mode++) {
    double *q = first + mode * n;
    p7_modes_level(q, n);
    const double before = sqrt(p7_modes_dot(q, q, n));
    for (int step = 0; step < 2 * mode; step++) {
      const double *earlier = first + step % mode * n;
      const double shared = p7_modes_dot(q, earlier, n);
      for (int64_t k = 0; k < n && shared != 0; k++)
        q[k] -= shared * earlier[k];
    }
    const double after = sqrt(p7_modes_dot(q, q, n));
    for (int64_t k = 0; k < n; k++) {
      q[k] = after > a->least_part * before ? q[k] / after : 0;
      if (q[k] == 0)
        a->csr.column[begin + mode * n + k] = -1;
    }
  }
}

typedef struct {
  p7_mode_table modes;
  int mode;
  double *x;
} p7_mode_read_args;

P7_KERNEL(p7_mode_read) {
  a->x[i] = p7_mode_at(&a->modes, a->mode, i);
}

typedef struct {
  p7_sparse r;
  const double *x; /* with ghosts */
  double *coarse;
  int64_t offset;
} p7_mode_restrict_args;

P7_KERNEL(p7_mode_restrict) {
  const p7_row row = p7_row_open(&a->r, (int32_t)i);
  double sum = 0;
  for (int32_t k = 0; k < row.count; k++) {
    const p7_entry entry = p7_row_entry(&a->r, &row, k);
    sum += entry.column >= 0 ? entry.value * a->x[entry.column] : 0;
  }
  a->coarse[a->offset + i] = sum;
}

typedef struct {
  p7_sparse m; /* in CSR */
  double damping;
} p7_jacobi_matrix_args;

/* Turns A into I - damping D^-1 A. */
P7_KERNEL(p7_jacobi_matrix) {
  const p7_csr *csr = &a->m.rest;
  const double diagonal = p7_row_measure(&a->m, (int32_t)i).diagonal;
  for (int64_t at = csr->start[i]; at < csr->start[i + 1]; at++)
    csr->value.exact[at] = (csr->column[at] == i ? 1 : 0) -
                           (diagonal != 0 ? a->damping * (csr->value.exact[at] / diagonal) : 0);
}
