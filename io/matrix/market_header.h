/* The head of a MatrixMarket file: banner, comments, AMGX's extension and sizes. */
#ifndef P7_IO_MATRIX_MARKET_HEADER_H
#define P7_IO_MATRIX_MARKET_HEADER_H

#include "io/reader.h"

typedef struct {
  bool plain;   /* no head at all: a column of numbers, in which # begins a comment too */
  bool table;   /* of any shape; if it is plain, its values run along the rows */
  bool lying;   /* a vector that is saved as one row */
  bool vector;  /* the object `vector`: one index in an entry, one size */
  bool array;   /* values without indices */
  bool pattern; /* indices without values */
  int mirror;   /* the factor of an entry's mirror image: 1, -1, or 0 for `general` */

  int base; /* the rest of these come from the %%AMGX line */
  int64_t block;
  bool diagonal, rhs, solution;

  int64_t rows, columns;
  int64_t entries; /* lines with indices; in an array, values */
  int64_t line;    /* that of the sizes */
  int64_t body;    /* the offset of the next */
} p7_market_header;

/* Local. `length` is that of the vector wanted, or P7_WANT_MATRIX. Refuses sizes that do not suit
 * it or that the file is too short for. A vector without a banner is taken as a plain column. */
p7_market_header p7_market_header_read(p7_context *ctx, p7_reader *input, int64_t length);

#endif
