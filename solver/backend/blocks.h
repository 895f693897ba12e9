/* A matrix of dense blocks, as kernels that work block by block see it. p7_block_shape gives the
 * layout. */
#ifndef P7_BACKEND_BLOCKS_H
#define P7_BACKEND_BLOCKS_H

#include "solver/backend/sparse.h"

/* The shapes that have kernels of their own: nodes of 2 to 6 unknowns, and the transfers of
 * elasticity with rotations in two and three dimensions. */
#define P7_FOR_BLOCK_SHAPES(each)                                                                  \
  each(2, 2) each(3, 3) each(4, 4) each(5, 5) each(6, 6) each(2, 3) each(3, 2) each(3, 6) each(6, 3)

typedef struct {
  p7_block_shape shape;
  int64_t positions; /* of blocks and holes */
  int64_t *start;    /* of each slice */
  int32_t *column;
  p7_values value;
} p7_blocks;

typedef struct {
  int64_t first;
  int32_t count; /* holes included */
} p7_block_row;

P7_INLINE p7_block_shape p7_block_shape_of(int32_t rows, int height, int width) {
  const p7_block_shape shape = {
      rows, height, width, 0, 0, 0, (UINT64_C(1) << 32) / (uint64_t)width + 1};
  return shape;
}

P7_INLINE int p7_block_area(const p7_block_shape *shape) {
  return shape->height * shape->width;
}

P7_INLINE p7_block_row p7_blocks_row(const p7_blocks *m, int32_t row) {
  const p7_block_row opened = {p7_block_first(&m->shape, m->start, row),
                               p7_block_count(&m->shape, m->start, row)};
  return opened;
}

P7_INLINE int64_t p7_blocks_position(const p7_blocks *m, p7_block_row row, int32_t slot) {
  return row.first + ((int64_t)slot << m->shape.slice_bits);
}

/* Where the value in row r and column c of a block lies. */
P7_INLINE int64_t p7_blocks_place(const p7_blocks *m, int64_t position, int r, int c) {
  return p7_block_element(&m->shape, position, c * m->shape.height + r);
}

/* The slot of the block in a column, or -1. The search is short if the row is in order and the
 * block is near slot `from`. */
P7_INLINE int32_t p7_blocks_find(const p7_blocks *m, p7_block_row row, int32_t column,
                                 int32_t from) {
  while (from > 0 && (uint32_t)m->column[p7_blocks_position(m, row, from)] > (uint32_t)column)
    from--;
  for (int32_t k = 0, slot = from; k < row.count; k++, slot = slot + 1 < row.count ? slot + 1 : 0)
    if (m->column[p7_blocks_position(m, row, slot)] == column)
      return slot;
  return -1;
}

/* The main part of a matrix in P7_FORM_BLOCKS. */
P7_INLINE p7_blocks p7_sparse_blocks(const p7_sparse *m) {
  const p7_blocks blocks = {m->block, m->stored / p7_block_area(&m->block), m->slice_start,
                            m->column, m->value};
  return blocks;
}

#endif
