/* Numbers, dense arrays and CSR arrays in a binary file. Calls are local. */
#ifndef P7_IO_MATRIX_BINARY_H
#define P7_IO_MATRIX_BINARY_H

#include "io/matrix/triplets.h"
#include "io/reader.h"

typedef struct {
  p7_reader *input;
  int64_t size;
  bool big_endian;
  int index_bytes, real_bytes; /* 4 or 8 */
} p7_binary_file;

/* Reads numbers one after another. Only one cursor of a file is in use at a time. */
typedef struct {
  const p7_binary_file *file;
  int64_t offset;
  p7_span window;
} p7_binary_cursor;

/* These give 0 beyond the end of the file. */
int64_t p7_binary_next_index(p7_context *ctx, p7_binary_cursor *cursor);
double p7_binary_next_real(p7_context *ctx, p7_binary_cursor *cursor);

/* Rows of `width` values, the first of which belongs to `column`, or to the row's diagonal block.
 */
typedef struct {
  int64_t values_at, width, column;
  bool diagonal_blocks;
} p7_binary_dense;

/* Adds the values that are not zero of `count` rows from `first` on. */
void p7_binary_read_dense(p7_context *ctx, const p7_binary_file *file, const p7_binary_dense *dense,
                          int64_t first, int64_t count, p7_pile *pile);

/* Indices count blocks, from 0, and a block's values lie row by row. */
typedef struct {
  int64_t columns_at, values_at; /* offsets */
  int64_t columns, block;
} p7_binary_csr;

/* Adds `count` rows of blocks from `first` on, of which row i has the blocks from start[i] to
 * start[i + 1]. */
void p7_binary_read_csr(p7_context *ctx, const p7_binary_file *file, const p7_binary_csr *csr,
                        int64_t first, int64_t count, const int64_t *start, p7_pile *pile);

#endif
