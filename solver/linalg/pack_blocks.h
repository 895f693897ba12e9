/* From single entries to dense blocks. All calls are local. */
#ifndef P7_LINALG_PACK_BLOCKS_H
#define P7_LINALG_PACK_BLOCKS_H

#include "solver/backend/blocks.h"
#include "solver/linalg/matrix.h"

/* The nodes of `size` rows that a range touches. */
static inline int32_t p7_count_nodes(p7_range range, int size) {
  return range.count ? (int32_t)p7_divide_up(range.first % size + range.count, size) : 0;
}

/* The shape of blocks that cover a rank's rows. */
static inline p7_block_shape p7_block_shape_over(const p7_matrix *m, int height, int width) {
  p7_block_shape shape = p7_block_shape_of(p7_count_nodes(m->rows, height), height, width);
  shape.row_lead = (int)(m->rows.first % height);
  shape.column_lead = (int)(m->columns.first % width);
  return shape;
}

/* Replaces CSR by blocks of that size, if they are well filled. */
void p7_matrix_pack_blocks(p7_context *ctx, p7_matrix *m, int height, int width);

/* Sets the values of `to` from those entries of `from` that lie in its blocks. A ghost column lies
 * at ghost_place[] = node * width + unknown, or nowhere if that is NULL. */
void p7_blocks_fill(p7_context *ctx, p7_blocks to, const p7_sparse *from,
                    const int32_t *ghost_place);

#endif
