#include "solver/backend/kernel.h"

#include <float.h>

/* Indices pass through a double unharmed: they lie far below 2^53. */
P7_INLINE double p7_number_at(const void *array, p7_number type, int64_t i) {
  if (type == P7_REAL64)
    return ((const double *)array)[i];
  if (type == P7_REAL32)
    return ((const float *)array)[i];
  return type == P7_INDEX64 ? (double)((const int64_t *)array)[i]
                            : (double)((const int32_t *)array)[i];
}

typedef struct {
  void *to;
  const void *from; /* NULL: each number is `constant` */
  p7_number to_type, from_type;
  double constant;
} p7_convert_number_args;

P7_KERNEL(p7_convert_number) {
  const double number = a->from ? p7_number_at(a->from, a->from_type, i) : a->constant;
  if (a->to_type == P7_REAL64)
    ((double *)a->to)[i] = number;
  else if (a->to_type == P7_REAL32)
    ((float *)a->to)[i] = (float)number;
  else if (a->to_type == P7_INDEX64)
    ((int64_t *)a->to)[i] = (int64_t)number;
  else
    ((int32_t *)a->to)[i] = (int32_t)number;
}

typedef struct {
  double *y;
  uint64_t seed;
} p7_draw_uniform_args;

P7_KERNEL(p7_draw_uniform) {
  a->y[i] = p7_hash_unit(a->seed + (uint64_t)i);
}

typedef struct {
  const double *v;
  int stride;
  double *maxima;
} p7_strided_sums_args, p7_strided_peak_args;

P7_SUM_KERNEL(p7_strided_sums, 2) {
  const double v = a->v[i * a->stride];
  sum[0] += fabs(v);
  sum[1] += v * v;
}

P7_MAX_KERNEL(p7_strided_peak, 1) {
  p7_raise(max, fabs(a->v[i * a->stride]));
}

typedef struct {
  p7_block_csr csr;
  p7_csr_arrays out;
} p7_count_bad_starts_args, p7_count_weak_diagonals_args, p7_expand_row_args, p7_expand_entry_args,
    p7_expand_ghost_args;

P7_SUM_KERNEL(p7_count_bad_starts, 1) {
  const int32_t start = a->csr.row_start[i];
  sum[0] += (i == 0 ? start != 0 : start < a->csr.row_start[i - 1]) ||
            (i == a->csr.rows && start != a->csr.entries);
}

/* For scalar entries without an outside diagonal, where neighbours can write side by side. */
P7_KERNEL(p7_expand_entry) {
  a->out.column[i] = a->csr.column[i];
  a->out.value[i] = a->csr.value ? p7_number_at(a->csr.value, a->csr.type, i) : 1;
}

P7_INLINE int64_t p7_scalar_row_length(const p7_block_csr *csr, int64_t row) {
  const int32_t *start = csr->row_start + row / csr->block;
  return ((int64_t)start[1] - start[0] + (csr->diagonal ? 1 : 0)) * csr->block;
}

/* Entry `at` of a scalar row, which ends with the outside diagonal block. */
P7_INLINE double p7_scalar_entry(const p7_block_csr *csr, int64_t row, int64_t at,
                                 int32_t *column) {
  const int64_t b = csr->block, node = row / b, down = row % b, across = at % b;
  const int64_t entry = csr->row_start[node] + at / b;
  const bool inside = entry < csr->row_start[node + 1];
  const int64_t other = inside ? csr->column[entry] : node;
  *column = other < 0 || other >= csr->rows + csr->ghosts ? -1 : (int32_t)(other * b + across);
  const int64_t place =
      (inside ? entry : node) * b * b + (csr->column_major ? across * b + down : down * b + across);
  return csr->value ? p7_number_at(inside ? csr->value : csr->diagonal, csr->type, place) : 1;
}

P7_KERNEL(p7_expand_row) {
  const p7_block_csr *csr = &a->csr;
  const int64_t b = csr->block, node = i / b, length = p7_scalar_row_length(csr, i);
  const int64_t first =
      (csr->row_start[node] + (csr->diagonal ? node : 0)) * b * b + i % b * length;
  for (int64_t at = 0; at < length; at++)
    a->out.value[first + at] = p7_scalar_entry(csr, i, at, &a->out.column[first + at]);
  a->out.row_start[i + 1] = first + length;
}

/* A row that balances may miss by the rounding of its values. */
P7_SUM_KERNEL(p7_count_weak_diagonals, 1) {
  const int64_t length = p7_scalar_row_length(&a->csr, i);
  double diagonal = 0, others = 0;
  for (int64_t at = 0; at < length; at++) {
    int32_t column = 0;
    const double value = p7_scalar_entry(&a->csr, i, at, &column);
    diagonal += column == i ? value : 0;
    others += column == i ? 0 : fabs(value);
  }
  const double rounding = (double)length * (a->csr.type == P7_REAL32 ? FLT_EPSILON : DBL_EPSILON);
  sum[0] += !(fabs(diagonal) * (1 + rounding) >= others);
}

P7_KERNEL(p7_expand_ghost) {
  a->out.ghost_id[i] = a->csr.ghost_id[i / a->csr.block] * a->csr.block + i % a->csr.block;
}

typedef struct {
  const void *global;
  p7_number type;
  const int32_t *renumbered;
  p7_range rows;
  int64_t *ghost_id, *ghost_count;
  p7_block_csr csr;
} p7_survey_columns_args, p7_list_ghosts_args, p7_localise_column_args;

/* -1 if it lies outside the matrix. */
P7_INLINE int64_t p7_global_column(const p7_survey_columns_args *a, int64_t i) {
  const int64_t column =
      a->type == P7_INDEX64 ? ((const int64_t *)a->global)[i] : ((const int32_t *)a->global)[i];
  if (column < 0 || column >= a->rows.total)
    return -1;
  return a->renumbered ? a->renumbered[column] : column;
}

P7_INLINE bool p7_is_own(const p7_range *rows, int64_t column) {
  return column >= rows->first && column < rows->first + rows->count;
}

P7_SUM_KERNEL(p7_survey_columns, 2) {
  const int64_t column = p7_global_column(a, i);
  sum[0] += column < 0;
  sum[1] += !p7_is_own(&a->rows, column);
}

P7_KERNEL(p7_list_ghosts) {
  const int64_t column = p7_global_column(a, i);
  if (!p7_is_own(&a->rows, column))
    a->ghost_id[p7_atomic_add(a->ghost_count, 1)] = column;
}

P7_KERNEL(p7_localise_column) {
  const int64_t column = p7_global_column(a, i);
  a->csr.column[i] =
      (int32_t)(p7_is_own(&a->rows, column)
                    ? column - a->rows.first
                    : a->rows.count + p7_lower_bound(a->ghost_id, a->csr.ghosts, column));
}
