#include "solver/amg/node_weights.h"
#include "solver/backend/blocks.h"

typedef struct {
  p7_blocks m;
  double *scaling;
  double *inverse;
  int span;
  double least_pivot;
} p7_node_scale_args;

/* A step of Gauss-Jordan inversion in place, or if the pivot is small the unknown's isolation. */
P7_INLINE void p7_node_eliminate(double *block, int size, int p, double least_pivot) {
  const bool usable = block[p * size + p] > least_pivot;
  const double inverse = usable ? 1 / block[p * size + p] : 0;
  block[p * size + p] = 1;
  for (int c = 0; c < size; c++)
    block[p * size + c] *= inverse;
  for (int r = 0; r < size; r++) {
    const double factor = block[r * size + p];
    if (r == p)
      continue;
    block[r * size + p] = 0;
    for (int c = 0; c < size; c++)
      block[r * size + c] -= factor * block[p * size + c];
  }
  block[p * size + p] = usable ? inverse : 1;
}

/* The block is scaled to a unit diagonal, without the entries between unknowns of unlike sign.
 * Returns by how much the trace of its inverse exceeds its size. */
P7_INLINE double p7_node_invert(const p7_node_scale_args *a, int64_t position, const double *scale,
                                double *inverse) {
  const int size = a->span;
  double block[P7_LARGEST_INVERTED * P7_LARGEST_INVERTED];
  for (int r = 0; r < size; r++)
    for (int c = 0; c < size; c++)
      block[r * size + c] =
          scale[r] * scale[c] > 0
              ? a->m.value.exact[p7_blocks_place(&a->m, position, r, c)] * scale[r] * fabs(scale[c])
              : 0;
  for (int p = 0; p < size; p++)
    p7_node_eliminate(block, size, p, a->least_pivot);
  for (int r = 0; r < size; r++)
    for (int c = 0; c < size; c++)
      inverse[r * size + c] = block[r * size + c] * scale[r] * fabs(scale[c]);
  double excess = 0;
  for (int r = 0; r < size; r++)
    excess += block[r * size + r] - 1;
  return excess;
}

/* Over the nodes. Adds up how far the inverses of the scaled blocks are from the identity. */
P7_SUM_KERNEL(p7_node_scale, 1) {
  const int size = a->m.shape.height;
  const p7_block_row row = p7_blocks_row(&a->m, (int32_t)i);
  const int32_t slot = p7_blocks_find(&a->m, row, (int32_t)i, row.count / 2);
  const int64_t position = p7_blocks_position(&a->m, row, P7_MAX(slot, 0));
  double *scale = a->scaling + i * size;
  for (int r = 0; r < size; r++) {
    const double diagonal = slot < 0 ? 0 : a->m.value.exact[p7_blocks_place(&a->m, position, r, r)];
    scale[r] = diagonal != 0 ? copysign(1 / sqrt(fabs(diagonal)), diagonal) : 0;
    if (a->span == 1)
      a->inverse[i * size + r] = scale[r] * fabs(scale[r]);
  }
  if (a->span > 1)
    sum[0] += p7_node_invert(a, position, scale, a->inverse + i * size * size);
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
