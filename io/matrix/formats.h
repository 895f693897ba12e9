/* The reader of each format. They are collective and leave their results in scratch. */
#ifndef P7_IO_MATRIX_FORMATS_H
#define P7_IO_MATRIX_FORMATS_H

#include "io/matrix/triplets.h"
#include "io/reader.h"

typedef struct {
  int64_t rows;
  int64_t *split; /* the even one */
  p7_pile pile;   /* this rank's rows of it; a vector in its own file is column 0 */
  bool has_rhs, has_guess;
  p7_repeats repeats;
  int64_t block;   /* the rows of one of AMGX's blocks; 0 in other formats */
  int64_t columns; /* of a table, or the vectors of a file that has several */
} p7_matrix_contents;

/* `length`: that of the vector wanted, or one of these. Only p7_market_read gives a table. */
enum { P7_WANT_MATRIX = -1, P7_WANT_TABLE = -2 };
enum { P7_LARGEST_BLOCK = 1024, P7_MOST_VECTORS = 1 << 16 };

/* Can a matrix of that shape be vectors of that length, side by side? A square sparse one is more
 * likely the system's matrix, named by mistake. */
static inline bool p7_holds_vectors(int64_t rows, int64_t columns, bool dense, int64_t length) {
  return rows == length && columns >= 1 && columns <= P7_MOST_VECTORS && (dense || columns != rows);
}

void p7_market_read(p7_context *ctx, p7_reader *input, int64_t length,
                    p7_matrix_contents *contents);

/* Local. */
bool p7_petsc_recognise(p7_context *ctx, p7_reader *input);
void p7_petsc_read(p7_context *ctx, p7_reader *input, int64_t length, p7_matrix_contents *contents);

/* Local. */
bool p7_amgx_binary_recognise(p7_context *ctx, p7_reader *input);
void p7_amgx_binary_read(p7_context *ctx, p7_reader *input, int64_t length,
                         p7_matrix_contents *contents);

/* Local. `input` may be any one of the parts. */
bool p7_hypre_recognise(p7_context *ctx, p7_reader *input, int64_t length);
void p7_hypre_read(p7_context *ctx, p7_reader *input, int64_t length, p7_matrix_contents *contents);

#endif
