/* Row by row, each term added to its block at once. Gustavson, "Two fast algorithms for sparse
 * matrices", ACM Trans. Math. Softw. 4, 1978. */
#include "solver/linalg/block_product_rows.h"

#include "solver/linalg/block_product_kernels.h"

enum {
  GUESS_BITS = 10, /* few of a row's columns collide in so large a table */
  MOST_AREA = P7_MAX_MODES * P7_MAX_MODES,
  GRAIN = 64 /* rows per task */
};

P7_INLINE uint32_t guess_of(int32_t column) {
  return ((uint32_t)column * 2654435769U) >> (32 - GUESS_BITS);
}

/* The values of a block, in place if they are exact and together. */
P7_INLINE const double *read_block(const p7_blocks *m, int64_t position, int area, double *room) {
  if (m->value.exact && m->shape.slice_bits == 0)
    return m->value.exact + position * area;
  if (m->shape.slice_bits == 0)
    for (int e = 0; e < area; e++)
      room[e] = m->value.narrow[position * area + e];
  else
    for (int e = 0; e < area; e++)
      room[e] = p7_values_get(&m->value, p7_block_element(&m->shape, position, e));
  return room;
}

P7_INLINE void add_term(int height, int inner, int width, const double *restrict u,
                        const double *restrict v, double *restrict out) {
#pragma GCC unroll 6
  for (int c = 0; c < width; c++)
#pragma GCC unroll 6
    for (int r = 0; r < height; r++) {
      double sum = out[c * height + r];
#pragma GCC unroll 6
      for (int k = 0; k < inner; k++)
        sum += u[k * height + r] * v[c * inner + k];
      out[c * height + r] = sum;
    }
}

P7_INLINE void multiply_row(const p7_block_product_args *a, int height, int inner, int width,
                            int32_t i) {
  const p7_block_row out = p7_blocks_row(&a->out, i), row = p7_blocks_row(&a->left, i);
  const int32_t *out_column = a->out.column + out.first;
  double *out_value = a->out.value.exact + out.first * height * width;
  int32_t guess[1 << GUESS_BITS];
  double left_room[MOST_AREA], right_room[MOST_AREA];
  for (int32_t slot = 0; slot < out.count; slot++)
    guess[guess_of(out_column[slot])] = slot;
  memset(out_value, 0, (size_t)out.count * (size_t)(height * width) * sizeof *out_value);
  for (int32_t slot = 0; slot < row.count; slot++) {
    const int64_t position = p7_blocks_position(&a->left, row, slot);
    const int32_t node = a->left.column[position], ghost = node - a->right.shape.rows;
    if (node < 0)
      break;
    const double *u = read_block(&a->left, position, height * inner, left_room);
    const p7_blocks *right = ghost < 0 ? &a->right : &a->right_ghosts;
    const int64_t *start = right->start + (ghost < 0 ? node : ghost);
    for (int64_t at = start[0]; at < start[1]; at++) {
      const int32_t column = right->column[at];
      int64_t to = guess[guess_of(column)];
      if (out_column[to] != column)
        to = p7_blocks_find(&a->out, out, column, 0);
      add_term(height, inner, width, u, read_block(right, at, inner * width, right_room),
               out_value + to * height * width);
    }
  }
}

P7_VECTORISED static void multiply_rows(const void *args, int64_t begin, int64_t end, double *sum) {
  const p7_block_product_args a = *(const p7_block_product_args *)args;
  const int height = a.out.shape.height, inner = a.left.shape.width, width = a.out.shape.width;
  (void)sum;
#define IF_SHAPE(h, k, w)                                                                          \
  if (height == (h) && inner == (k) && width == (w))                                               \
    multiply_row(&a, h, k, w, i);                                                                  \
  else
  for (int32_t i = (int32_t)begin; i < end; i++) {
    // clang-format off
    IF_SHAPE(3, 3, 3) IF_SHAPE(3, 3, 6) IF_SHAPE(6, 3, 6) IF_SHAPE(6, 6, 6)
    IF_SHAPE(2, 2, 2) IF_SHAPE(2, 2, 3) IF_SHAPE(3, 2, 3)
    multiply_row(&a, height, inner, width, i);
    // clang-format on
  }
}

const p7_kernel p7_block_product_rows_kernel = {"p7_block_product_rows", multiply_rows, NULL,
                                                GRAIN};
