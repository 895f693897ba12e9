/* How one rank stores sparse rows, and the cursor through which kernels read any such storage. */
#ifndef P7_BACKEND_SPARSE_H
#define P7_BACKEND_SPARSE_H

#include "solver/backend/kernel.h"

enum {
  P7_MAX_DIAGONALS = 27,     /* a 3-D stencil with its corners */
  P7_UNROLLED_DIAGONALS = 7, /* this many diagonals get unrolled loops */
  P7_MAX_CODES = 256,        /* one byte */
  P7_SLICE = 32              /* a warp */
};

#ifdef __CUDACC__
#define P7_UNROLL_DIA /* nvcc needs no asking */
#else
#define P7_UNROLL_DIA _Pragma("GCC unroll P7_UNROLLED_DIAGONALS")
#endif

/* A kernel that is short of registers, and never gets blocks, leaves them out of its cursor. */
#ifdef P7_WITHOUT_BLOCKS
#define P7_IS_BLOCKS(form) false
#else
#define P7_IS_BLOCKS(form) ((form) == P7_FORM_BLOCKS)
#endif

/* Entries' values: exact ones, a single-precision copy, both, or neither if all are 1. */
typedef struct {
  double *exact;
  float *narrow;
} p7_values;

typedef struct {
  int32_t rows;
  int64_t entries;
  int64_t *start;
  int32_t *column; /* -1 is a hole */
  p7_values value;
} p7_csr;

typedef enum {
  P7_FORM_CSR,    /* no main part */
  P7_FORM_SELL,   /* slices of P7_SLICE rows, column by column, padded with holes */
  P7_FORM_DIA,    /* diagonals: value k of row i is at shift[k] + i; a zero is a hole */
  P7_FORM_CODED,  /* diagonals with few distinct rows: value k is at code[i] * diagonals + k */
  P7_FORM_MASKED, /* the pattern of diagonals: bit k of mask[i] */
  P7_FORM_BLOCKS, /* dense blocks with one column index each; a zero is a hole */
  P7_FORM_JAGGED  /* slices as in SELL, but without their holes */
} p7_form;

/* Block (I, J) begins at row I * height - row_lead and column J * width - column_lead, and is
 * stored column by column. Block rows lie in slices of 2^slice_bits, which is 1 or P7_SLICE. As in
 * SELL, a slice interleaves its rows' column indices, and their values too, and ends with holes. */
typedef struct {
  int32_t rows;
  int height, width, slice_bits;
  int row_lead, column_lead; /* the part of the first node that an earlier rank has */
  uint64_t reciprocal;       /* of the width: see p7_block_slot */
} p7_block_shape;

/* Position k of row i lies before[slice * width + k] + rank[i] into its slice. */
typedef struct {
  int width;
  uint8_t *length, *rank; /* of each row; the longest of its slice has rank 0 */
  uint16_t *before;
} p7_jagged;

typedef struct {
  double diagonal, sum;
  double magnitude; /* the sum of all magnitudes */
} p7_row_sums;

/* A regular main part, which holds only columns that the rank owns, plus the rest in CSR. */
typedef struct {
  p7_form form;
  int32_t rows;
  int32_t columns; /* owned ones; ghosts are numbered from here on */

  p7_values value; /* of the main part */
  int64_t stored;  /* elements in `value` */
  int64_t *slice_start;
  int32_t uniform_width; /* of all slices, or 0 if they may differ */
  int32_t *column;
  int diagonals, centre;            /* centre: the diagonal with offset 0 */
  int32_t offset[P7_MAX_DIAGONALS]; /* column - row, ascending */
  int64_t shift[P7_MAX_DIAGONALS];  /* a symmetric matrix stores each pair of diagonals once */
  uint8_t *code;
  double common[P7_MAX_DIAGONALS]; /* the exact values of code 0, which most rows have */
  uint32_t *mask;
  p7_jagged jagged;
  p7_block_shape block; /* a pattern of blocks has a flag in `code` for each value */

  /* In P7_FORM_CSR, every row. Otherwise only the rows rest_row[], which are also the set bits of
   * rest_bits; rest_before[w] counts the bits before word w. */
  p7_csr rest;
  int32_t *rest_row;
  uint32_t *rest_bits;
  int32_t *rest_before;

  p7_row_sums *sums; /* of each row, while set-up keeps them; else NULL */
} p7_sparse;

typedef struct {
  int64_t main, rest; /* where the row's two parts start */
  int32_t index, main_count;
  int32_t count; /* positions, holes included */
  p7_form form;
} p7_row;

typedef struct {
  int32_t column; /* -1: a hole, to be skipped */
  double value;
} p7_entry;

P7_INLINE double p7_values_get(const p7_values *values, int64_t at) {
  if (values->exact)
    return values->exact[at];
  return values->narrow ? (double)values->narrow[at] : 1.0;
}

P7_INLINE bool p7_sparse_has_values(const p7_sparse *m) {
  return m->value.exact || m->value.narrow || m->rest.value.exact || m->rest.value.narrow;
}

/* Positions per row, holes included. */
P7_INLINE double p7_sparse_mean_length(const p7_sparse *m) {
  const double regular = m->diagonals ? (double)m->diagonals * m->rows : (double)m->stored;
  return (regular + (double)m->rest.entries) / P7_MAX(m->rows, 1);
}

/* The row of m->rest that belongs to row i, or -1. */
P7_INLINE int32_t p7_rest_slot(const p7_sparse *m, int32_t i) {
  if (m->form == P7_FORM_CSR)
    return i;
  if (m->rest.rows == 0)
    return -1;
  const uint32_t word = m->rest_bits[i / 32];
  const uint32_t bit = 1U << (i % 32);
  return (word & bit) ? m->rest_before[i / 32] + p7_bit_count(word & (bit - 1)) : -1;
}

/* The position of a block row's first block. The next ones follow at steps of 2^slice_bits. */
P7_INLINE int64_t p7_block_first(const p7_block_shape *shape, const int64_t *start, int32_t row) {
  return start[row >> shape->slice_bits] + (row & ((1 << shape->slice_bits) - 1));
}

/* Holes included. */
P7_INLINE int32_t p7_block_count(const p7_block_shape *shape, const int64_t *start, int32_t row) {
  const int32_t slice = row >> shape->slice_bits;
  return (int32_t)((start[slice + 1] - start[slice]) >> shape->slice_bits);
}

/* Where element e of the block at a position lies. e may run on into the row's next blocks. */
P7_INLINE int64_t p7_block_element(const p7_block_shape *shape, int64_t position, int64_t e) {
  const int64_t lane = position & ((1 << shape->slice_bits) - 1);
  return (position - lane) * (shape->height * shape->width) + (e << shape->slice_bits) + lane;
}

/* k / width, for k < 2^28. */
P7_INLINE int32_t p7_block_slot(const p7_block_shape *shape, int32_t k) {
  return (int32_t)(((uint32_t)k * shape->reciprocal) >> 32);
}

/* In P7_FORM_BLOCKS, `main` is P7_MAX_MODES times the first block's position, plus the row's place
 * in the blocks. */
P7_INLINE void p7_block_row_open(const p7_sparse *m, p7_row *row) {
  const uint32_t padded = (uint32_t)row->index + (uint32_t)m->block.row_lead;
  const int32_t node = (int32_t)(padded / (uint32_t)m->block.height);
  row->main = p7_block_first(&m->block, m->slice_start, node) * P7_MAX_MODES +
              padded % (uint32_t)m->block.height;
  row->main_count = p7_block_count(&m->block, m->slice_start, node) * m->block.width;
}

P7_INLINE int64_t p7_block_row_place(const p7_sparse *m, const p7_row *row, int32_t k) {
  const uint64_t main = (uint64_t)row->main;
  return p7_block_element(&m->block, (int64_t)(main / P7_MAX_MODES),
                          (int64_t)(main % P7_MAX_MODES) + (int64_t)k * m->block.height);
}

P7_INLINE int32_t p7_block_row_column(const p7_sparse *m, const p7_row *row, int32_t k) {
  const int32_t slot = p7_block_slot(&m->block, k);
  const int32_t node =
      m->column[(uint64_t)row->main / P7_MAX_MODES + (uint32_t)(slot << m->block.slice_bits)];
  return (node - slot) * m->block.width + k - m->block.column_lead;
}

P7_INLINE bool p7_is_sliced(p7_form form) {
  return form == P7_FORM_SELL || form == P7_FORM_JAGGED;
}

/* Where position k of such a row's main part is stored. */
P7_INLINE int64_t p7_slice_place(const p7_sparse *m, const p7_row *row, int32_t k) {
  if (row->form == P7_FORM_SELL)
    return row->main + (int64_t)k * P7_SLICE;
  return row->main + m->jagged.before[(int64_t)(row->index / P7_SLICE) * m->jagged.width + k];
}

P7_INLINE p7_row p7_main_row_open(const p7_sparse *m, int32_t i) {
  p7_row row = {0, 0, i, m->diagonals, 0, m->form};
  if (m->form == P7_FORM_SELL) {
    const int64_t start = m->slice_start[i / P7_SLICE];
    row.main = start + i % P7_SLICE;
    row.main_count = (int32_t)((m->slice_start[i / P7_SLICE + 1] - start) / P7_SLICE);
  } else if (m->form == P7_FORM_JAGGED) {
    row.main = m->slice_start[i / P7_SLICE] + m->jagged.rank[i];
    row.main_count = m->jagged.length[i];
  } else if (m->form == P7_FORM_CODED) {
    row.main = (int64_t)m->code[i] * m->diagonals;
  } else if (m->form == P7_FORM_MASKED) {
    row.main = m->mask[i];
  } else if (P7_IS_BLOCKS(m->form)) {
    p7_block_row_open(m, &row);
  }
  row.count = row.main_count;
  return row;
}

/*   const p7_row row = p7_row_open(m, i);
 *   for (int32_t k = 0; k < row.count; k++) {
 *     const p7_entry entry = p7_row_entry(m, &row, k);
 *     if (entry.column >= 0) ...
 *
 * A row holds no column twice. Its columns come in no particular order. */
P7_INLINE p7_row p7_row_open(const p7_sparse *m, int32_t i) {
  p7_row row = p7_main_row_open(m, i);
  const int32_t slot = p7_rest_slot(m, i);
  if (slot >= 0) {
    row.rest = m->rest.start[slot];
    row.count += (int32_t)(m->rest.start[slot + 1] - row.rest);
  }
  return row;
}

P7_INLINE p7_entry p7_row_entry(const p7_sparse *m, const p7_row *row, int32_t k) {
  p7_entry entry;
  if (k >= row->main_count) {
    const int64_t at = row->rest + (k - row->main_count);
    entry.column = m->rest.column[at];
    entry.value = p7_values_get(&m->rest.value, at);
  } else if (p7_is_sliced(row->form)) {
    const int64_t at = p7_slice_place(m, row, k);
    entry.column = m->column[at];
    entry.value = p7_values_get(&m->value, at);
  } else if (row->form == P7_FORM_MASKED) {
    entry.column = ((row->main >> k) & 1) ? row->index + m->offset[k] : -1;
    entry.value = 1;
  } else if (P7_IS_BLOCKS(row->form)) {
    const int64_t at = p7_block_row_place(m, row, k);
    entry.value = m->code ? m->code[at] : p7_values_get(&m->value, at);
    entry.column = entry.value != 0 ? p7_block_row_column(m, row, k) : -1;
  } else {
    entry.value = p7_values_get(&m->value, row->form == P7_FORM_CODED ? row->main + k
                                                                      : m->shift[k] + row->index);
    entry.column = entry.value != 0 ? row->index + m->offset[k] : -1;
  }
  return entry;
}

/* Opens `row` and runs `statement`, of which the compiler gets a copy for each common kind of row,
 * with the cursor's branches resolved and the loops over diagonals unrolled. */
// clang-format off
#define P7_IF_DIA_ROW(row, kind, statement) \
  if ((row).form == (kind) && (row).main_count == P7_UNROLLED_DIAGONALS && (row).count == P7_UNROLLED_DIAGONALS) { \
    (row).form = kind; (row).count = (row).main_count = P7_UNROLLED_DIAGONALS; statement; }
#define P7_IF_MAIN_ROW(row, kind, statement) \
  if ((row).form == (kind) && (row).count == (row).main_count) { \
    (row).form = kind; (row).count = (row).main_count; statement; }
#ifdef __CUDA_ARCH__ /* A GPU's small levels are in CSR, and have too few rows to hide a load. */
#define P7_IF_COMMON_ROW(row, statement) P7_IF_MAIN_ROW(row, P7_FORM_JAGGED, statement) \
  else if ((row).main_count == 0) { (row).form = P7_FORM_CSR; (row).main_count = 0; statement; }
#else
#define P7_IF_COMMON_ROW(row, statement) P7_IF_MAIN_ROW(row, P7_FORM_BLOCKS, statement)
#endif
#define P7_WITH_OTHER_ROW(row, statement) \
  P7_IF_MAIN_ROW(row, P7_FORM_SELL, statement) \
  else P7_IF_COMMON_ROW(row, statement) \
  else { statement; }
#define P7_WITH_ROW(m, i, row, statement) do { \
  p7_row row = p7_row_open(m, i); \
  P7_IF_DIA_ROW(row, P7_FORM_CODED, statement) \
  else P7_IF_DIA_ROW(row, P7_FORM_DIA, statement) \
  else P7_WITH_OTHER_ROW(row, statement) } while (0)
#define P7_WITH_PATTERN_ROW(m, i, row, statement) do { \
  p7_row row = p7_row_open(m, i); \
  P7_IF_DIA_ROW(row, P7_FORM_MASKED, statement) \
  else P7_WITH_OTHER_ROW(row, statement) } while (0)
// clang-format on

/* Reads row i at once, zeros included, if it is all in unrolled diagonals of exact values. */
P7_INLINE bool p7_dia_row_read(const p7_sparse *m, int32_t i, double *value) {
  if (m->diagonals != P7_UNROLLED_DIAGONALS || !m->value.exact || p7_rest_slot(m, i) >= 0)
    return false;
  if (m->form == P7_FORM_CODED)
    for (int k = 0; k < P7_UNROLLED_DIAGONALS; k++)
      value[k] = m->value.exact[m->code[i] * P7_UNROLLED_DIAGONALS + k];
  else
    for (int k = 0; k < P7_UNROLLED_DIAGONALS; k++)
      value[k] = m->value.exact[m->shift[k] + i];
  return true;
}

P7_INLINE void p7_row_sums_add(p7_row_sums *sums, double value, bool on_diagonal) {
  sums->diagonal = on_diagonal ? value : sums->diagonal;
  sums->sum += value;
  sums->magnitude += fabs(value);
}

P7_INLINE void p7_row_add_up(const p7_sparse *m, const p7_row *row, p7_row_sums *sums) {
  for (int32_t k = 0; k < row->count; k++) {
    const p7_entry entry = p7_row_entry(m, row, k);
    p7_row_sums_add(sums, entry.column >= 0 ? entry.value : 0, entry.column == row->index);
  }
}

/* The position in the row of its diagonal entry, if the main part has that block; else -1. */
P7_INLINE int32_t p7_block_row_diagonal(const p7_sparse *m, const p7_row *row) {
  for (int32_t k = (int32_t)(row->main % P7_MAX_MODES); k < row->main_count; k += m->block.width)
    if (p7_block_row_column(m, row, k) == row->index)
      return k;
  return -1;
}

/* For square blocks of exact values and a row without a rest. It spares most column indices. */
P7_INLINE void p7_block_row_add_up(const p7_sparse *m, const p7_row *row, p7_row_sums *sums) {
  const double *value = m->value.exact + p7_block_row_place(m, row, 0);
  const int64_t step = m->block.height << m->block.slice_bits;
  for (int32_t k = 0; k < row->main_count; k++)
    p7_row_sums_add(sums, value[k * step], false);
  const int32_t diagonal = p7_block_row_diagonal(m, row);
  sums->diagonal = diagonal >= 0 ? value[diagonal * step] : 0;
}

P7_INLINE p7_row_sums p7_row_measure(const p7_sparse *m, int32_t i) {
  p7_row_sums sums = {0, 0, 0};
  double value[P7_UNROLLED_DIAGONALS];
  if (m->sums) {
    sums = m->sums[i];
  } else if (p7_dia_row_read(m, i, value)) {
    for (int k = 0; k < P7_UNROLLED_DIAGONALS; k++)
      p7_row_sums_add(&sums, value[k], k == m->centre);
  } else {
    p7_row row = p7_row_open(m, i);
    if (row.form == P7_FORM_BLOCKS && row.count == row.main_count && m->value.exact &&
        m->block.height == m->block.width)
      p7_block_row_add_up(m, &row, &sums);
    else
      P7_WITH_OTHER_ROW(row, p7_row_add_up(m, &row, &sums))
  }
  return sums;
}

/* Also true of a penalty row, whose couplings vanish beside its diagonal. */
P7_INLINE bool p7_is_uncoupled(p7_row_sums sums) {
  return sums.magnitude == fabs(sums.diagonal);
}

/* What a row is scaled by: its diagonal; its magnitude if that is zero; 1 if the row is empty. */
P7_INLINE double p7_row_pivot(p7_row_sums sums) {
  if (sums.diagonal != 0)
    return sums.diagonal;
  return sums.magnitude > 0 ? sums.magnitude : 1;
}

/* The global index of a local column: `owned` of them from `first` on, then the foreign ones. */
P7_INLINE int64_t p7_column_id(int32_t column, int32_t owned, int64_t first,
                               const int64_t *foreign_id) {
  return column < owned ? first + column : foreign_id[column - owned];
}

/* What p7_hash takes to draw a number for an entry. */
P7_INLINE uint64_t p7_entry_seed(int64_t row, int64_t column) {
  return (uint64_t)row * 0x100000001b3ULL + (uint64_t)column;
}

/* For a pattern made by p7_pattern_create: keeps or drops position k of a row of its matrix.
 * One thread decides every position of the row, in order. */
P7_INLINE void p7_pattern_set(const p7_sparse *pattern, const p7_row *row, int32_t k,
                              int32_t column, bool keep) {
  if (k >= row->main_count)
    pattern->rest.column[row->rest + (k - row->main_count)] = keep ? column : -1;
  else if (p7_is_sliced(row->form))
    pattern->column[p7_slice_place(pattern, row, k)] = keep ? column : -1;
  else if (row->form == P7_FORM_BLOCKS)
    pattern->code[p7_block_row_place(pattern, row, k)] = keep;
  else
    pattern->mask[row->index] = (k ? pattern->mask[row->index] : 0) | ((uint32_t)keep << k);
}

#endif
