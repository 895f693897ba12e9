/* A distributed matrix of dense blocks, as a set-up by node works with it. Calls are collective
 * unless marked. If two ranks share a node's rows, each has a node of its own, filled up with
 * zeros.
 */
#ifndef P7_LINALG_BLOCK_MATRIX_H
#define P7_LINALG_BLOCK_MATRIX_H

#include "solver/backend/blocks.h"
#include "solver/linalg/matrix.h"

typedef struct {
  p7_matrix nodes; /* the pattern of the blocks, whose arrays `local` shares */
  p7_blocks local; /* ghost columns included */
  bool
      borrowed; /* from a matrix in P7_FORM_BLOCKS. Only then can it have slices or narrow values */
} p7_block_matrix;

/* m in blocks. On a single rank that stores it so, they are borrowed and not copied. */
p7_block_matrix p7_block_matrix_of(p7_context *ctx, const p7_matrix *m, int height, int width);
/* Local. Takes over a matrix in CSR as the pattern, and allocates values without setting them. */
p7_block_matrix p7_block_matrix_create(p7_context *ctx, p7_matrix *pattern, int height, int width);
/* Local. Frees b's arrays and gives it others, with fewer blocks. */
void p7_block_matrix_replace(p7_context *ctx, p7_block_matrix *b, p7_blocks fewer);
/* Local. A matrix that borrows b's pattern, with a value for each position in new scratch. */
p7_matrix p7_block_matrix_graph(p7_context *ctx, const p7_block_matrix *b, double **value);
/* Local. Accepts a zeroed or half-built matrix, and zeroes it. */
void p7_block_matrix_destroy(p7_context *ctx, p7_block_matrix *b);

/* These turn b, whose columns are whole nodes, into a matrix with those rows, and destroy it. The
 * first leaves out the zeros. The second keeps the blocks, and needs a single rank. */
void p7_block_matrix_to_csr(p7_context *ctx, p7_block_matrix *b, p7_range rows, p7_use use,
                            p7_matrix *m);
void p7_block_matrix_to_blocks(p7_context *ctx, p7_block_matrix *b, p7_range rows, p7_use use,
                               p7_matrix *m);

/* b and `right` have no slices. The results repeat bit for bit. */
p7_block_matrix p7_block_matrix_transpose(p7_context *ctx, const p7_block_matrix *b);
p7_block_matrix p7_block_matrix_multiply(p7_context *ctx, const p7_block_matrix *left,
                                         const p7_block_matrix *right);

#endif
