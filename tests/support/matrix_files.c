#include "tests/support/matrix_files.h"

const double p7_test_t3[9] = {2, -1, 0, -1, 2, -1, 0, -1, 2};

p7_matrix_file p7_test_read_path(p7_context *ctx, p7_path path) {
  p7_matrix_file file;
  p7_matrix_file_read(ctx, &file, &(p7_matrix_source){.path = path.text});
  p7_test_file_remove(ctx, &path);
  return file;
}

p7_matrix_file p7_test_read_text(p7_context *ctx, const char *text) {
  return p7_test_read_path(ctx, p7_test_text_file(ctx, text));
}

int64_t p7_test_global_column(const p7_matrix_file *file, int32_t c) {
  return c < file->rows.count ? file->rows.first + c : file->csr.ghost_id[c - file->rows.count];
}

void p7_test_assert_matrix(p7_context *ctx, const p7_matrix_file *file, int n,
                           const double *dense) {
  assert_ok(ctx);
  assert_int_equal(file->rows.total, n);
  double found[16] = {0};
  for (int32_t i = 0; i < file->rows.count; i++)
    for (int64_t at = file->csr.row_start[i]; at < file->csr.row_start[i + 1]; at++)
      found[(file->rows.first + i) * n + p7_test_global_column(file, file->csr.column[at])] =
          file->csr.value[at];
  p7_all_reduce(ctx, found, n * n, MPI_DOUBLE, MPI_SUM);
  for (int k = 0; k < n * n; k++)
    assert_true(found[k] == dense[k]);
}

void p7_test_assert_vector(const p7_matrix_file *file, const double *found,
                           const double *expected) {
  assert_int_equal(found != NULL, expected != NULL);
  for (int32_t i = 0; found && expected && i < file->rows.count; i++)
    assert_true(found[i] == expected[file->rows.first + i]);
}
