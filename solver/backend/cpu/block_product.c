/* The product of block matrices on the CPU. A block's columns are padded to vectors of four. */
#include "solver/backend/block_product.h"

typedef double quad __attribute__((vector_size(4 * sizeof(double))));

enum {
  GUESS_BITS = 10,     /* few of a row's columns collide in so large a table */
  WINDOW_QUADS = 2048, /* a row of 170 blocks of 6 x 6 */
  MOST_AREA = P7_MAX_MODES * P7_MAX_MODES,
  GRAIN = 64 /* rows per task */
};

typedef struct {
  int height, inner, width;
  int quads; /* of a column */
} sizes;

typedef struct {
  p7_block_row row;
  int32_t first, count; /* the slots that are being summed */
  int32_t guess[1 << GUESS_BITS];
  quad sum[WINDOW_QUADS];
} window;

P7_INLINE void read_left(const p7_blocks *m, int64_t position, sizes s, quad *u) {
  const int64_t first = p7_block_element(&m->shape, position, 0);
#pragma GCC unroll 12
  for (int k = 0; k < s.inner * s.quads; k++) {
    const int r = k % s.quads * 4, top = k / s.quads * s.height + r;
    quad column = {0};
#pragma GCC unroll 4
    for (int e = 0; e < 4; e++)
      if (r + e < s.height)
        column[e] = p7_values_get(&m->value, first + ((top + e) << m->shape.slice_bits));
    u[k] = column;
  }
}

P7_INLINE const double *read_right(const p7_values *value, int64_t position, int area,
                                   double *room) {
  if (value->exact)
    return value->exact + position * area;
  for (int e = 0; e < area; e++)
    room[e] = value->narrow[position * area + e];
  return room;
}

P7_INLINE void add_term(sizes s, const quad *restrict u, const double *restrict v,
                        quad *restrict sum) {
#pragma GCC unroll 6
  for (int c = 0; c < s.width; c++)
#pragma GCC unroll 2
    for (int q = 0; q < s.quads; q++) {
      quad term = u[q] * v[(ptrdiff_t)c * s.inner];
#pragma GCC unroll 6
      for (int k = 1; k < s.inner; k++)
        term += u[k * s.quads + q] * v[c * s.inner + k];
      sum[c * s.quads + q] += term;
    }
}

P7_INLINE void sum_window(const p7_block_product_args *a, sizes s, p7_block_row row, window *w) {
  const int32_t *out_column = a->out.column + w->row.first;
  quad u[MOST_AREA / 4];
  double room[MOST_AREA];
  for (int32_t slot = 0; slot < row.count; slot++) {
    const int64_t position = p7_blocks_position(&a->left, row, slot);
    const int32_t node = a->left.column[position], ghost = node - a->right.shape.rows;
    if (node < 0)
      break;
    read_left(&a->left, position, s, u);
    const p7_blocks *right = ghost < 0 ? &a->right : &a->right_ghosts;
    const int64_t *start = right->start + (ghost < 0 ? node : ghost);
    for (int64_t at = start[0]; at < start[1]; at++) {
      const int32_t column = right->column[at];
      int32_t to = w->guess[p7_block_hash(column, GUESS_BITS)];
      if (out_column[to] != column)
        to = p7_blocks_find(&a->out, w->row, column, to);
      if ((uint32_t)(to - w->first) < (uint32_t)w->count)
        add_term(s, u, read_right(&right->value, at, s.inner * s.width, room),
                 w->sum + (ptrdiff_t)(to - w->first) * s.width * s.quads);
    }
  }
}

P7_INLINE void multiply_row(const p7_block_product_args *a, int height, int inner, int width,
                            int32_t i, window *w) {
  const sizes s = {height, inner, width, (height + 3) / 4};
  w->row = p7_blocks_row(&a->out, i);
  for (int32_t slot = 0; slot < w->row.count; slot++)
    w->guess[p7_block_hash(a->out.column[w->row.first + slot], GUESS_BITS)] = slot;
  for (w->first = 0; w->first < w->row.count; w->first += w->count) {
    w->count = P7_MIN(w->row.count - w->first, WINDOW_QUADS / (width * s.quads));
    const int64_t columns = (int64_t)w->count * width;
    memset(w->sum, 0, (size_t)(columns * s.quads) * sizeof(quad));
    sum_window(a, s, p7_blocks_row(&a->left, i), w);
    double *out = a->out.value.exact + (w->row.first + w->first) * height * width;
    for (int64_t c = 0; c < columns; c++)
      memcpy(out + c * height, w->sum + c * s.quads, (size_t)height * sizeof *out);
  }
}

/* The products of elasticity are unrolled. */
P7_VECTORISED static void multiply_rows(const void *args, int64_t begin, int64_t end, double *sum) {
  const p7_block_product_args a = *(const p7_block_product_args *)args;
  const int height = a.out.shape.height, inner = a.left.shape.width, width = a.out.shape.width;
  window summed;
  (void)sum;
#define IF_SHAPE(h, k, w)                                                                          \
  if (height == (h) && inner == (k) && width == (w))                                               \
    multiply_row(&a, h, k, w, i, &summed);                                                         \
  else
  for (int32_t i = (int32_t)begin; i < end; i++) {
    // clang-format off
    IF_SHAPE(3, 3, 3) IF_SHAPE(3, 3, 6) IF_SHAPE(6, 3, 6) IF_SHAPE(6, 6, 6)
    IF_SHAPE(2, 2, 2) IF_SHAPE(2, 2, 3) IF_SHAPE(3, 2, 3)
    multiply_row(&a, height, inner, width, i, &summed);
    // clang-format on
  }
}

p7_cuda_entry p7_block_product_cuda;
const p7_kernel p7_block_product_kernel = {"p7_block_product", multiply_rows,
                                           P7_IF_CUDA(p7_block_product_cuda), GRAIN};
