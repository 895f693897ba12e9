/* A file as a matrix, a vector and a table, in any format. If the bytes hold form feeds, what lies
 * between them are hypre's numbered parts. */
#include "io/matrix_checks.h"
#include "tests/fuzz/targets/targets.h"

#include <string.h>
#include <unistd.h>

enum { LENGTH = 3, MOST_PARTS = 4 };

static void read_matrix(p7_context *ctx, const char *path) {
  p7_matrix_file file;
  p7_matrix_file_read(ctx, &file, &(p7_matrix_source){.path = path});
  for (int64_t at = 0; at < file.entries; at++)
    assert(file.csr.column[at] >= 0 && file.csr.column[at] < file.rows.count &&
           isfinite(file.csr.value[at]));
  if (p7_ok(ctx))
    p7_matrix_file_symmetry(ctx, &file);
  p7_matrix_file_destroy(ctx, &file);
  p7_fuzz_check_outcome(ctx);
}

static void read_vectors(p7_context *ctx, const char *path) {
  int columns = 0;
  const p7_ordering ordering = p7_ordering_of_range(LENGTH, 0, LENGTH);
  const double *vectors = p7_vector_file_read(ctx, path, &ordering, &columns);
  for (int k = 0; p7_ok(ctx) && k < LENGTH * columns; k++)
    assert(isfinite(vectors[k]));
  p7_free(ctx, vectors);
  p7_fuzz_check_outcome(ctx);
}

static void read_table(p7_context *ctx, const char *path) {
  p7_table table;
  p7_table_read(ctx, &table, path, P7_MAX_MODES);
  if (p7_ok(ctx)) {
    const p7_ordering ordering = p7_ordering_of_range(table.rows, 0, table.rows);
    double *column = P7_NEW_HOST(ctx, P7_USE_IO, table.rows, double);
    for (int c = 0; c < table.columns; c++) {
      p7_table_column(ctx, &table, c, &ordering, column);
      for (int64_t i = 0; p7_ok(ctx) && i < table.rows; i++)
        assert(isfinite(column[i]));
    }
    p7_free(ctx, column);
  }
  p7_table_destroy(ctx, &table);
  p7_fuzz_check_outcome(ctx);
}

static void read_parts(const p7_fuzz_input *input) {
  p7_path part[MOST_PARTS];
  int count = 0;
  for (const char *at = input->data; count < MOST_PARTS && *at; count++) {
    const size_t length = strcspn(at, "\f");
    part[count] = p7_path_format(input->ctx, "%s.%05d", input->path, count);
    p7_fuzz_write(part[count].text, at, length);
    at += length + (at[length] != '\0');
  }
  read_matrix(input->ctx, part[0].text);
  read_vectors(input->ctx, part[0].text);
  while (count > 0)
    unlink(part[--count].text);
}

void p7_fuzz_matrix(const p7_fuzz_input *input) {
  read_matrix(input->ctx, input->path);
  read_vectors(input->ctx, input->path);
  read_table(input->ctx, input->path);
  if (strchr(input->data, '\f'))
    read_parts(input);
}
