#include "io/matrix_file.h"
#include "io/matrix_write.h"
#include "solver/linalg/global_rows.h"
#include "solver/linalg/matrix.h"
#include "tests/support/files.h"
#include "tests/support/harness.h"

#include <unistd.h>

enum { ROWS = 200, LENGTH = 3, MOST_ENTRIES = ROWS * LENGTH };

/* The solver's rows are the file's, backwards by rank. Every fifth entry is a stored zero. */
typedef struct {
  p7_matrix matrix;
  p7_ordering ordering;
  double rhs[ROWS];
} system_under_test;

static double value_at(int64_t row, int64_t column) {
  const uint64_t hash = p7_hash((uint64_t)(row * ROWS * 1000 + column));
  return hash % 5 == 0 && row != column ? 0 : p7_hash_unit(hash);
}

static int64_t file_row_of(const p7_context *ctx, int64_t row) {
  return (ctx->ranks - 1 - row / ROWS) * ROWS + row % ROWS;
}

static void build(p7_context *ctx, system_under_test *s) {
  const p7_range rows = p7_range_create(ctx, ROWS);
  int64_t start[ROWS + 1] = {0};
  int64_t column[MOST_ENTRIES];
  double value[MOST_ENTRIES];
  for (int i = 0; i < ROWS; i++) {
    const int64_t row = rows.first + i;
    for (int k = 0; k < LENGTH; k++) {
      const int at = i * LENGTH + k;
      column[at] = (row + rows.total + k - 1) % rows.total;
      value[at] = value_at(file_row_of(ctx, row), file_row_of(ctx, column[at]));
    }
    start[i + 1] = start[i] + LENGTH;
    s->rhs[i] = p7_hash_unit((uint64_t)file_row_of(ctx, row));
  }
  p7_global_rows given = {ROWS, MOST_ENTRIES,
                          p7_test_to_device(ctx, start, ROWS + 1, sizeof *start),
                          p7_test_to_device(ctx, column, MOST_ENTRIES, sizeof *column),
                          p7_test_to_device(ctx, value, MOST_ENTRIES, sizeof *value)};
  p7_matrix_from_global_rows(ctx, &s->matrix, P7_USE_MATRIX, &given, rows);
  s->ordering = p7_ordering_of_range(rows.total, file_row_of(ctx, rows.first), ROWS);
}

static void assert_reads_back(p7_context *ctx, const char *path) {
  p7_matrix_file file;
  p7_matrix_file_read(ctx, &file, &(p7_matrix_source){.path = path});
  assert_ok(ctx);
  const int64_t total = file.rows.total;
  for (int32_t i = 0; i < file.rows.count; i++) {
    const int64_t row = file.rows.first + i;
    assert_true(file.rhs[i] == p7_hash_unit((uint64_t)row));
    assert_in_range(file.csr.row_start[i + 1] - file.csr.row_start[i], 1, LENGTH);
    for (int64_t at = file.csr.row_start[i]; at < file.csr.row_start[i + 1]; at++) {
      const int32_t c = file.csr.column[at];
      const int64_t column =
          c < file.rows.count ? file.rows.first + c : file.csr.ghost_id[c - file.rows.count];
      assert_true(file.csr.value[at] == value_at(row, column));
    }
  }
  assert_int_equal(total, ROWS * ctx->ranks);
  assert_true(file.nonzeros > 2 * total);
}

static void every_storage_reads_back_exactly(void **state) {
  p7_context *ctx = *state;
  system_under_test s = {0};
  build(ctx, &s);
  const p7_path path = p7_test_text_file(ctx, "");
  for (int packed = 0; packed < 2; packed++) {
    if (packed)
      p7_matrix_pack(ctx, &s.matrix);
    p7_matrix_write(ctx, path.text, &s.matrix, &s.ordering, 1, s.rhs, NULL);
    assert_reads_back(ctx, path.text);
  }
  p7_test_file_remove(ctx, &path);
}

static void a_failure_leaves_the_old_file(void **state) {
  p7_context *ctx = *state;
  system_under_test s = {0};
  build(ctx, &s);
  const p7_path path = p7_test_text_file(ctx, "");
  p7_matrix_write(ctx, path.text, &s.matrix, &s.ordering, 1, s.rhs, NULL);
  for (int attempt = 0, successes = 0; successes < 2; attempt++) {
    const int blocks = ctx->arena.block_count;
    if (ctx->rank == attempt % 2 * (ctx->ranks - 1))
      ctx->arena.refuse_at = ctx->arena.serial + attempt / 2 + 1;
    p7_matrix_write(ctx, path.text, &s.matrix, &s.ordering, 1, s.rhs, NULL);
    ctx->arena.refuse_at = 0;
    successes = p7_ok(ctx) ? successes + 1 : 0;
    assert_true(p7_ok(ctx) ? attempt > 10 : ctx->failure.status == P7_OUT_OF_MEMORY);
    p7_recover(ctx);
    assert_int_equal(ctx->arena.block_count, blocks);
    MPI_Barrier(ctx->comm);
    p7_test_assert_no_partial(ctx, &path);
    assert_reads_back(ctx, path.text);
  }
  p7_test_file_remove(ctx, &path);
}

P7_SUITE(matrix_write, P7_TEST(every_storage_reads_back_exactly),
         P7_TEST(a_failure_leaves_the_old_file))
