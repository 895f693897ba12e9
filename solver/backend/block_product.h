/* The values of a product of block matrices, whose pattern is known. Each row is summed in fast
 * memory, in the order of the left factor's blocks. A row that does not fit there is taken in
 * several windows. Gustavson, "Two fast algorithms for sparse matrices", ACM Trans. Math. Softw. 4,
 * 1978. */
#ifndef P7_BACKEND_BLOCK_PRODUCT_H
#define P7_BACKEND_BLOCK_PRODUCT_H

#include "solver/backend/blocks.h"

P7_BEGIN_C

typedef struct {
  p7_blocks left, right;  /* only left may have slices */
  p7_blocks right_ghosts; /* exact values: the rows for the ghost columns of left */
  p7_blocks out;          /* right has the same column numbers */
} p7_block_product_args;

/* Over the rows. The right factor has under 2^31 blocks, with those of its ghosts. */
extern const p7_kernel p7_block_product_kernel;

/* Below 2^bits. */
P7_INLINE uint32_t p7_block_hash(int32_t column, int bits) {
  return ((uint32_t)column * 2654435769U) >> (32 - bits);
}

P7_END_C
#endif
