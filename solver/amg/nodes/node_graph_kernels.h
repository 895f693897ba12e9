#include "solver/backend/blocks.h"

typedef struct {
  p7_blocks m;
  double *scaling;
} p7_node_scale_args;

/* Over the nodes. */
P7_KERNEL(p7_node_scale) {
  const p7_block_row row = p7_blocks_row(&a->m, (int32_t)i);
  const int32_t slot = p7_blocks_find(&a->m, row, (int32_t)i, row.count / 2);
  for (int r = 0; r < a->m.shape.height; r++) {
    const int64_t at =
        p7_blocks_place(&a->m, p7_blocks_position(&a->m, row, P7_MAX(slot, 0)), r, r);
    const double diagonal = slot < 0 ? 0 : a->m.value.exact[at];
    a->scaling[i * a->m.shape.height + r] =
        diagonal != 0 ? copysign(1 / sqrt(fabs(diagonal)), diagonal) : 0;
  }
}

typedef struct {
  p7_blocks m;
  const double *scaling;
  double *norm; /* by position */
  int lanes;
} p7_node_norms_args;

P7_INLINE double p7_block_squares(const double *value, int step, int size, const double *of_row,
                                  const double *of_column) {
  double sum = 0;
  for (int c = 0; c < size; c++)
    for (int r = 0; r < size; r++) {
      const double scaled = value[(c * size + r) * step] * of_row[r] * of_column[c];
      sum += scaled * scaled;
    }
  return sum;
}

/* Over the nodes, each of which has so many lanes. */
P7_KERNEL(p7_node_norms) {
  const int32_t node = (int32_t)(i / a->lanes);
  const int size = a->m.shape.height, step = 1 << a->m.shape.slice_bits;
  const p7_block_row row = p7_blocks_row(&a->m, node);
  const double *of_row = a->scaling + (int64_t)node * size;
  for (int32_t slot = (int32_t)(i % a->lanes); slot < row.count; slot += a->lanes) {
    const int64_t at = p7_blocks_position(&a->m, row, slot);
    const int32_t other = a->m.column[at];
    const double *value = a->m.value.exact + p7_blocks_place(&a->m, at, 0, 0);
    const double *of_column = a->scaling + (int64_t)P7_MAX(other, 0) * size;
    const double squares = size == 3
                               ? p7_block_squares(value, step, 3, of_row, of_column) /* unrolled */
                               : p7_block_squares(value, step, size, of_row, of_column);
    a->norm[at] = (other == node ? 1 : -1) * sqrt(squares);
  }
}
