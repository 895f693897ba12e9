/* Small matrix files, and what reading them must give. Calls are collective. */
#ifndef P7_TESTS_MATRIX_FILES_H
#define P7_TESTS_MATRIX_FILES_H

#include "io/matrix_file.h"
#include "tests/support/files.h"
#include "tests/support/harness.h"

#define GENERAL "%%MatrixMarket matrix coordinate real general\n"
#define SYMMETRIC "%%MatrixMarket matrix coordinate real symmetric\n"
#define ARRAY "%%MatrixMarket matrix array real "
/* The entries of T3, the Laplacian of three points. */
#define LOWER "3 3 5\n1 1 2\n2 1 -1\n2 2 2\n3 2 -1\n3 3 2\n"

extern const double p7_test_t3[9];

/* Reads the file and removes it. */
p7_matrix_file p7_test_read_path(p7_context *ctx, p7_path path);
p7_matrix_file p7_test_read_text(p7_context *ctx, const char *text);
int64_t p7_test_global_column(const p7_matrix_file *file, int32_t c);
void p7_test_assert_matrix(p7_context *ctx, const p7_matrix_file *file, int n, const double *dense);
void p7_test_assert_vector(const p7_matrix_file *file, const double *found, const double *expected);

#endif
