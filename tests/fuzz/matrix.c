#include "io/matrix_checks.h"
#include "tests/fuzz/target.h"

/* A small file can never make the arena run out. */
static void check_outcome(p7_context *ctx) {
  assert(p7_ok(ctx) || ctx->failure.status == P7_BAD_INPUT);
  p7_recover(ctx);
}

void p7_fuzz_file(p7_context *ctx, const char *path) {
  p7_matrix_file file;
  p7_matrix_file_read(ctx, &file, &(p7_matrix_source){.path = path});
  for (int64_t at = 0; at < file.entries; at++)
    assert(file.csr.column[at] >= 0 && file.csr.column[at] < file.rows.count &&
           isfinite(file.csr.value[at]));
  if (p7_ok(ctx))
    p7_matrix_file_symmetry(ctx, &file);
  p7_matrix_file_destroy(ctx, &file);
  check_outcome(ctx);

  int columns = 0;
  const p7_ordering ordering = p7_ordering_of_range(3, 0, 3);
  const double *vectors = p7_vector_file_read(ctx, path, &ordering, &columns);
  for (int k = 0; p7_ok(ctx) && k < 3 * columns; k++)
    assert(isfinite(vectors[k]));
  p7_free(ctx, vectors);
  check_outcome(ctx);
}
