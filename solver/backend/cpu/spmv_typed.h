/* The CPU's fused SpMVs for one choice of types. spmv.c includes this once for each, with IN (the
 * type of x), REAL (of all else), VALUES (the member of p7_values) and NAME(word) defined. Rows are
 * taken in blocks whose products stay in the first cache, so that every loop vectorises. */

P7_INLINE void NAME(finish)(const p7_fused_spmv *s, int64_t first, int count, REAL *restrict y,
                            double *sum) {
  const REAL delta = (REAL)s->delta;
  if (s->b) {
    const REAL *b = (const REAL *)s->b + first;
    const REAL gamma = (REAL)s->gamma;
    for (int r = 0; r < count; r++)
      y[r] = gamma * b[r] + delta * y[r];
  } else if (delta != 1) {
    for (int r = 0; r < count; r++)
      y[r] *= delta;
  }
  if (s->weight)
    for (int r = 0; r < count; r++)
      y[r] *= ((const REAL *)s->weight)[first + r];
  const REAL alpha = (REAL)s->alpha;
  if (alpha != 0)
    for (int r = 0; r < count; r++)
      y[r] += alpha * ((const IN *)s->x)[first + r];
  if (s->dot_with)
    P7_ADD_DOT(sum, count, y, (const IN *)s->dot_with + first);
  if (s->y)
    memcpy((REAL *)s->y + first, y, (size_t)count * sizeof *y);
}

/* A row that is not `inner` may have diagonals outside x, whose values are zero. */
P7_INLINE REAL NAME(coded_row)(const p7_sparse *m, int diagonals, bool inner, const IN *x,
                               int64_t i) {
  const REAL *value = m->value.VALUES + (size_t)m->code[i] * (size_t)diagonals;
  REAL product = 0;
  for (int k = 0; k < diagonals; k++)
    if (inner || value[k] != 0)
      product += value[k] * x[i + m->offset[k]];
  return product;
}

/* Rows whose every diagonal lies inside x, for a constant number of diagonals. */
P7_INLINE void NAME(inner_rows)(const p7_sparse *m, int diagonals, const IN *x, int64_t first,
                                int count, REAL *restrict y) {
  const bool coded = m->form == P7_FORM_CODED;
  for (int r = 0; coded && r < count; r++) {
    REAL product = 0;
    for (int k = 0; k < diagonals; k++)
      product += (REAL)m->common[k] * x[first + m->offset[k] + r];
    y[r] = product;
  }
  for (int r = 0; !coded && r < count; r++) {
    REAL product = 0;
    for (int k = 0; k < diagonals; k++)
      product += m->value.VALUES[first + m->shift[k] + r] * x[first + m->offset[k] + r];
    y[r] = product;
  }
}

P7_INLINE void NAME(any_rows)(const p7_sparse *m, const IN *x, int64_t first, int count,
                              REAL *restrict y) {
  memset(y, 0, (size_t)count * sizeof *y);
  for (int k = 0; k < m->diagonals; k++) {
    const int64_t base = first + m->offset[k];
    const int64_t end = P7_MIN(count, m->rows - base);
    const REAL common = (REAL)m->common[k];
    if (m->form == P7_FORM_CODED)
      for (int64_t r = P7_MAX(0, -base); r < end; r++)
        y[r] += common * x[base + r];
    else
      for (int64_t r = P7_MAX(0, -base); r < end; r++)
        y[r] += m->value.VALUES[first + m->shift[k] + r] * x[base + r];
  }
}

P7_INLINE void NAME(uncommon_rows)(const p7_sparse *m, int diagonals, bool inner, const IN *x,
                                   int64_t first, int count, REAL *restrict y) {
  for (int group = 0; m->form == P7_FORM_CODED && group < count; group += 8) {
    uint64_t codes = 1;
    if (group + 8 <= count)
      memcpy(&codes, m->code + first + group, sizeof codes);
    for (int r = group; codes && r < P7_MIN(group + 8, count); r++)
      if (m->code[first + r])
        y[r] = NAME(coded_row)(m, diagonals, inner, x, first + r);
  }
}

P7_INLINE void NAME(unrolled_rows)(const p7_sparse *m, int diagonals, const IN *x, int64_t first,
                                   int count, REAL *restrict y) {
  NAME(inner_rows)(m, diagonals, x, first, count, y);
  NAME(uncommon_rows)(m, diagonals, true, x, first, count, y);
}

/* Coded rows are all taken for the common one, and the others then done again. */
P7_INLINE void NAME(dia_product)(const p7_sparse *m, const IN *x, int64_t first, int count,
                                 REAL *restrict y) {
  const bool inner =
      first + m->offset[0] >= 0 && first + count + m->offset[m->diagonals - 1] <= m->rows;
  if (inner && m->diagonals == P7_UNROLLED_DIAGONALS) {
    NAME(unrolled_rows)(m, P7_UNROLLED_DIAGONALS, x, first, count, y);
  } else if (inner && m->diagonals == PLANE_STAR) {
    NAME(unrolled_rows)(m, PLANE_STAR, x, first, count, y);
  } else if (inner && m->diagonals == PLANE_BOX) {
    NAME(unrolled_rows)(m, PLANE_BOX, x, first, count, y);
  } else {
    NAME(any_rows)(m, x, first, count, y);
    NAME(uncommon_rows)(m, m->diagonals, false, x, first, count, y);
  }
}

P7_VECTORISED static void NAME(dia)(const p7_spmv_args *a, int64_t begin, int64_t end,
                                    double *sum) {
  REAL y[BLOCK];
  for (int64_t first = begin; first < end; first += BLOCK) {
    const int count = (int)P7_MIN(BLOCK, end - first);
    NAME(dia_product)(&a->matrix, a->fused.x, first, count, y);
    NAME(finish)(&a->fused, first, count, y, sum);
  }
}

P7_VECTORISED static void NAME(advance)(const p7_spmv_args *a, int64_t begin, int64_t end,
                                        double *sum) {
  const IN *p = a->fused.x;
  const double alpha = -a->fused.delta;
  const double scale = a->length->scale;
  REAL y[BLOCK];
  for (int64_t first = begin; first < end; first += BLOCK) {
    const int count = (int)P7_MIN(BLOCK, end - first);
    NAME(dia_product)(&a->matrix, p, first, count, y);
    NAME(finish)(&a->fused, first, count, y, sum);
    P7_ADD_DOT(sum, count, y, y);
    for (int r = 0; r < count; r++)
      a->solution[first + r] += alpha * p[first + r];
    for (int r = 0; a->scaled && r < count; r++)
      ((IN *)a->scaled)[first + r] = (IN)(scale * y[r]);
  }
}

typedef REAL NAME(quad) __attribute__((vector_size(QUAD * sizeof(REAL))));

/* Adds the terms of four entries in a row of memory. Single loads are faster than the processors'
 * gather instructions. A hole reads x[0], to multiply it by zero. */
P7_INLINE void NAME(add_quad)(NAME(quad) * sum, const int32_t *column, const REAL *value,
                              bool holes, const IN *x) {
  const uint64_t low = column_pair(column, holes), high = column_pair(column + 2, holes);
  NAME(quad) factor;
  memcpy(&factor, value, sizeof factor);
  *sum += factor * (NAME(quad)){x[(uint32_t)low], x[low >> 32], x[(uint32_t)high], x[high >> 32]};
}

P7_INLINE void NAME(slice_product)(const p7_sparse *m, const IN *x, int64_t slice, bool has_values,
                                   REAL *restrict y) {
  const int64_t end = m->slice_start[slice + 1];
  NAME(quad) product[P7_SLICE / QUAD] = {0};
  for (int64_t at = m->slice_start[slice]; at < end; at += P7_SLICE) {
    const int32_t *column = m->column + at;
    REAL ones[P7_SLICE];
    for (int r = 0; !has_values && r < P7_SLICE; r++)
      ones[r] = (REAL)(1 + (column[r] >> 31));
    const REAL *value = has_values ? m->value.VALUES + at : ones;
    p7_prefetch(column, P7_SLICE, sizeof *column, PREFETCHED);
    p7_prefetch(value, has_values ? P7_SLICE : 0, sizeof *value, PREFETCHED);
#pragma GCC unroll 8
    for (int r = 0; r < P7_SLICE; r += QUAD)
      NAME(add_quad)(&product[r / QUAD], column + r, value + r, true, x);
  }
#pragma GCC unroll 8
  for (int r = 0; r < P7_SLICE; r += QUAD)
    memcpy(y + r, &product[r / QUAD], sizeof *product);
}

/* A CPU meets this form only where it stands in for a GPU. */
static void NAME(jagged_product)(const p7_sparse *m, const IN *x, int64_t slice, REAL *y) {
  for (int r = 0; r < P7_SLICE; r++) {
    const p7_row row = p7_main_row_open(m, (int32_t)(slice * P7_SLICE + r));
    y[r] = 0;
    for (int32_t k = 0; k < row.count; k++) {
      const int64_t at = p7_slice_place(m, &row, k);
      if (m->column[at] >= 0)
        y[r] += (m->value.VALUES ? m->value.VALUES[at] : 1) * x[m->column[at]];
    }
  }
}

P7_VECTORISED static void NAME(sell)(const p7_spmv_args *a, int64_t begin, int64_t end,
                                     double *sum) {
  REAL y[BLOCK];
  for (int64_t first = begin; first < end; first += BLOCK) {
    const int count = (int)P7_MIN(BLOCK, end - first);
    for (int r = 0; r < count; r += P7_SLICE)
      if (a->matrix.form == P7_FORM_JAGGED)
        NAME(jagged_product)(&a->matrix, a->fused.x, (first + r) / P7_SLICE, y + r);
      else if (a->matrix.value.VALUES)
        NAME(slice_product)(&a->matrix, a->fused.x, (first + r) / P7_SLICE, true, y + r);
      else
        NAME(slice_product)(&a->matrix, a->fused.x, (first + r) / P7_SLICE, false, y + r);
    NAME(finish)(&a->fused, first, count, y, sum);
  }
}

/* A `plain` matrix has values and no ghosts. */
P7_INLINE REAL NAME(rest_term)(const p7_spmv_args *a, bool plain, int64_t at) {
  const p7_sparse *m = &a->matrix;
  const int32_t column = m->rest.column[at];
  const IN *x = plain || column < m->columns ? (const IN *)a->fused.x + column
                                             : (const IN *)a->ghost + (column - m->columns);
  return plain || m->rest.value.VALUES ? m->rest.value.VALUES[at] * *x : *x;
}

/* Four sums, so that an addition need not wait for the last. */
P7_INLINE REAL NAME(rest_product)(const p7_spmv_args *a, bool plain, int64_t slot) {
  const int64_t end = a->matrix.rest.start[slot + 1];
  int64_t at = a->matrix.rest.start[slot];
  const int32_t *column = a->matrix.rest.column;
  const REAL *value = a->matrix.rest.value.VALUES;
  NAME(quad) part = {0};
  for (; at + QUAD <= end; at += QUAD) {
    p7_prefetch(column + at, 1, sizeof *column, PREFETCHED);
    p7_prefetch(plain ? value + at : NULL, plain, sizeof *value, PREFETCHED);
    if (plain)
      NAME(add_quad)(&part, column + at, value + at, false, a->fused.x);
    else
      part += (NAME(quad)){NAME(rest_term)(a, false, at), NAME(rest_term)(a, false, at + 1),
                           NAME(rest_term)(a, false, at + 2), NAME(rest_term)(a, false, at + 3)};
  }
  REAL first = part[0];
  for (; at < end; at++)
    first += NAME(rest_term)(a, plain, at);
  return (first + part[1]) + (part[2] + part[3]);
}

P7_VECTORISED static void NAME(csr)(const p7_spmv_args *a, int64_t begin, int64_t end,
                                    double *sum) {
  const bool plain = !a->ghost && a->matrix.rest.value.VALUES;
  REAL y[BLOCK];
  for (int64_t first = begin; first < end; first += BLOCK) {
    const int count = (int)P7_MIN(BLOCK, end - first);
    for (int r = 0; r < count; r++)
      y[r] =
          plain ? NAME(rest_product)(a, true, first + r) : NAME(rest_product)(a, false, first + r);
    NAME(finish)(&a->fused, first, count, y, sum);
  }
}

static void NAME(rest)(const p7_spmv_args *a, int64_t begin, int64_t end, double *sum) {
  const p7_fused_spmv *s = &a->fused;
  if (a->matrix.form == P7_FORM_CSR) {
    NAME(csr)(a, begin, end, sum);
    return;
  }
  for (int64_t slot = begin; slot < end; slot++) {
    const int32_t i = a->matrix.rest_row[slot];
    const REAL y = NAME(rest_product)(a, false, slot) *
                   ((REAL)s->delta * (s->weight ? ((const REAL *)s->weight)[i] : 1));
    if (s->dot_with)
      sum[0] += (double)y * ((const IN *)s->dot_with)[i];
    if (s->y)
      ((REAL *)s->y)[i] += y;
  }
}

#include "solver/backend/cpu/spmv_blocks_typed.h"

#undef IN
#undef REAL
#undef VALUES
#undef NAME
