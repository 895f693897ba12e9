/* The part of spmv_typed.h for blocks. */

typedef REAL NAME(quad) __attribute__((vector_size(4 * sizeof(REAL))));

/* Any shape and layout. */
static void NAME(any_block_row)(const p7_blocks *m, const IN *x, int32_t node, REAL *restrict y) {
  const p7_block_row row = p7_blocks_row(m, node);
  memset(y, 0, (size_t)m->shape.height * sizeof *y);
  for (int32_t slot = 0; slot < row.count; slot++) {
    const int64_t at = p7_blocks_position(m, row, slot);
    for (int c = 0; c < m->shape.width && m->column[at] >= 0; c++) {
      const REAL factor = x[(int64_t)m->column[at] * m->shape.width + c - m->shape.column_lead];
      for (int r = 0; r < m->shape.height; r++)
        y[r] += m->value.VALUES[p7_blocks_place(m, at, r, c)] * factor;
    }
  }
}

/* A block's column is one or two vectors of four, whose last elements may belong to the next
 * column. So the row with the last block is not taken here. */
P7_INLINE void NAME(block_row)(const p7_blocks *m, int height, int width, const IN *x, int32_t node,
                               REAL *restrict y) {
  enum { QUADS = 2, CHAINS = 3, AHEAD = 2048 /* bytes */ };
  NAME(quad) sum[CHAINS][QUADS] = {{{0}}};
  for (int64_t at = m->start[node], end = m->start[node + 1]; at < end; at++) {
    const REAL *value = m->value.VALUES + at * height * width;
    const IN *factor = x + ((int64_t)m->column[at] * width - m->shape.column_lead);
    __builtin_prefetch((const char *)value + AHEAD);
#pragma GCC unroll 6
    for (int c = 0; c < width; c++)
#pragma GCC unroll 2
      for (int q = 0; 4 * q < height; q++) {
        NAME(quad) column;
        memcpy(&column, value + (c * height + 4 * q), sizeof column);
        sum[c % CHAINS][q] += column * (REAL)factor[c];
      }
  }
#pragma GCC unroll 6
  for (int r = 0; r < height; r++)
    y[r] = (sum[0][r / 4] + sum[1][r / 4] + sum[2][r / 4])[r % 4];
}

/* Returns the first block row that it has left out. */
P7_INLINE int32_t NAME(shaped_block_rows)(const p7_blocks *m, const IN *x, int32_t node,
                                          int32_t end, REAL *restrict y) {
#define P7_TAKE_SHAPE(h, w)                                                                        \
  if (m->shape.height == (h) && m->shape.width == (w))                                             \
    for (; node < end && m->start[node + 1] < m->positions; node++, y += (h))                      \
      NAME(block_row)(m, h, w, x, node, y);
  if (m->shape.slice_bits == 0) {
    P7_FOR_BLOCK_SHAPES(P7_TAKE_SHAPE)
  }
#undef P7_TAKE_SHAPE
  return node;
}

P7_VECTORISED static void NAME(blocks)(const p7_spmv_args *a, int64_t begin, int64_t end,
                                       double *sum) {
  const p7_blocks m = p7_sparse_blocks(&a->matrix);
  const int64_t height = m.shape.height;
  REAL y[BLOCK];
  for (int64_t first = begin; first < end; first += BLOCK / height) {
    const int32_t last = (int32_t)P7_MIN(first + BLOCK / height, end);
    for (int32_t node = NAME(shaped_block_rows)(&m, a->fused.x, (int32_t)first, last, y);
         node < last; node++)
      NAME(any_block_row)(&m, a->fused.x, node, y + (node - first) * height);
    const int64_t padded = first * height - m.shape.row_lead, row = P7_MAX(padded, 0);
    const int64_t count = P7_MIN(last * height - m.shape.row_lead, a->matrix.rows) - row;
    NAME(finish)(&a->fused, row, (int)count, y + (row - padded), sum);
  }
}
