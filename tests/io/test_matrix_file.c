/* Matrices in MatrixMarket and hypre's text, and where their rows go. */
#include "tests/support/matrix_files.h"

#include "io/matrix_checks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void every_spelling_gives_the_same_matrix(void **state) {
  p7_context *ctx = *state;
  static const char *const texts[] = {
      SYMMETRIC LOWER,
      "\xEF\xBB\xBF" SYMMETRIC LOWER,
      "\n %MatrixMarket  MATRIX\tCoordinate Integer Hermitian \r\n%\r\n\r\n% c\r\n 3 3  5 \r\n\r\n"
      "3 3 2\r\n  2 1 -1\r\n% c\r\n1\t1\t+2 % c\r\n3 2 -1\r\n2 2 2",
      SYMMETRIC "3 3 5\n1 1 2.0D+00\n1 2 -.1d1\n2 2 2.\n3 2 -1E0\n3.0 3.000e+00 20e-1\n\n\n",
      GENERAL "3 3 9\n1 1 1.5\n1 2 -1\n2 1 -1\n2 2 2\n2 3 -3\n3 2 -1\n3 3 2\n1 1 .5\n2 3 2\n",
      SYMMETRIC "%%AMGX base0 sorted\n3 3 5\n0 0 2\n1 0 -1\n1 1 2\n2 1 -1\n2 2 2\n",
      SYMMETRIC "%%NVAMG 1 1 diagonal\n3 3 2\n2 1 -1\n3 2 -1\n2\n2\n2\n",
      ARRAY "general\n3 3\n2\n-1\n0\n-1 2 -1\n0\n-1\n2\n",
      ARRAY "symmetric\n3 3\n2\n-1\n0\n2\n-1\n2\n",
      "\xEF\xBB\xBF"
      "1 3 0 2\r\n\r\n3 2 2\n1 0 2\n1\t1 -1\n 2 0 -1\n2 1 2.0\n2 2 -1\n3 1 -.1D1",
  };
  const uint64_t fingerprint = p7_test_read_text(ctx, texts[0]).fingerprint;
  for (int k = 0; k < 2 * P7_COUNT_OF(texts); k++) {
    const char *text = texts[k / 2];
    const p7_matrix_file file =
        p7_test_read_path(ctx, p7_test_file(ctx, text, strlen(text), k % 2));
    p7_test_assert_matrix(ctx, &file, 3, p7_test_t3);
    assert_int_equal(file.nonzeros, 7);
    assert_int_equal(file.fingerprint, fingerprint);
    assert_null(file.rhs);
  }
  assert_int_not_equal(p7_test_read_text(ctx, ARRAY "symmetric\n3 3\n2 -1 0 2 -1 3").fingerprint,
                       fingerprint);
}

static void other_kinds_are_expanded(void **state) {
  p7_context *ctx = *state;
  static const struct {
    const char *text;
    int n;
    double dense[16];
  } cases[] = {
      {ARRAY "general\n2 2\n1 2 3 4", 2, {1, 3, 2, 4}},
      {ARRAY "skew-symmetric\n3 3\n1 2 3", 3, {0, -1, -2, 1, 0, -3, 2, 3, 0}},
      {ARRAY "symmetric\n4 4\n1 2 3 4 5 6 7 8 9 10",
       4,
       {1, 2, 3, 4, 2, 5, 6, 7, 3, 6, 8, 9, 4, 7, 9, 10}},
      {"%%MatrixMarket matrix coordinate real skew-symmetric\n2 2 1\n2 1 5", 2, {0, -5, 5, 0}},
      {"%%MatrixMarket matrix coordinate pattern general\n2 2 2\n2 1\n1 1", 2, {1, 0, 1, 0}},
      {GENERAL "%%AMGX 2 2 diagonal\n4 4 4\n1 3 9\n1 4 0\n2 3 0\n2 4 9\n1 2 3 4\n5 6 7 8\n",
       4,
       {1, 2, 9, 0, 3, 4, 0, 9, 0, 0, 5, 6, 0, 0, 7, 8}},
      {GENERAL "1 1 1\n1 1 4", 1, {4}},
  };
  for (int k = 0; k < P7_COUNT_OF(cases); k++) {
    const p7_matrix_file file = p7_test_read_text(ctx, cases[k].text);
    p7_test_assert_matrix(ctx, &file, cases[k].n, cases[k].dense);
  }
}

static void vectors_follow_in_either_layout(void **state) {
  p7_context *ctx = *state;
  static const double b[] = {1, 0, 1};
  static const double x[] = {4, 5, 6};
  static const struct {
    const char *text;
    const double *rhs, *guess;
  } cases[] = {
      {SYMMETRIC "%%AMGX rhs\n" LOWER "1\n0\n1\n", b, NULL},
      {SYMMETRIC "%%AMGX rhs\n" LOWER "3\n1\n0\n1\n", b, NULL},
      {SYMMETRIC "%%AMGX solution\n" LOWER "4\n5\n6\n", NULL, x},
      {SYMMETRIC "%%AMGX solution rhs\n" LOWER "1\n0\n1\n4\n5\n6\n", b, x},
      {SYMMETRIC
       "%%NVAMG 1 1 diagonal rhs solution\n3 3 2\n2 1 -1\n3 2 -1\n2 2 2\n3 1 0 1\n3 4 5 6",
       b, x},
  };
  for (int k = 0; k < P7_COUNT_OF(cases); k++) {
    const p7_matrix_file file = p7_test_read_text(ctx, cases[k].text);
    p7_test_assert_matrix(ctx, &file, 3, p7_test_t3);
    p7_test_assert_vector(&file, file.rhs, cases[k].rhs);
    p7_test_assert_vector(&file, file.guess, cases[k].guess);
  }
}

static void faults_are_refused_with_their_line(void **state) {
  p7_context *ctx = *state;
  static const char *const cases[][2] = {
      {"", ":1: the file is empty"},
      {"0 1 0 1\n0 0 1\n\n1 2 1\n", ":4: column index 2 is outside 0 to 1"},
      {"0 1 0 2\n0 0 1\n1 1 1\n", "not square: 2 x 3"},
      {"0 1 0 1\n0 0 1\n0 1 1\n", "no entry with the row index 1"},
      {"0 1 0 1\n0 0 1.00000000000000e+00\n1 1 1.00000000000000e+0", ":3: the file is cut short"},
      {"0 1 0 1\n0 0 1\n1 1 1.0 , 0.0\n", ":3: complex"},
      {"0 1 0 1\n0 0 1\n1 1 nan\n", ":3: the value is not finite"},
      {"0 1 0 1\n0 0 1\n1 1 1\n1 1 2\n", "(2, 2), counted from 1, is given more than once"},
      {"0 3000000000 0 3000000000\n0 0 1\n", ":1: claims 3000000001 rows"},
      {LOWER, ":1: no banner"},
      {"%%MatrixMarket matrix array real general\r1 1\r1\r", ":1: lines end in a lone CR"},
      {GENERAL "% only this\n", ":2: the file ends before"},
      {"%%MatrixMarket matrix coordinate complex general\n1 1 1\n1 1 1 0\n", ":1: complex"},
      {"%%MatrixMarket matrix coordinate real\n1 1 1\n1 1 1\n", ":1: the banner has ''"},
      {GENERAL "%\n2 3 2\n1 1 1\n2 2 1\n", ":3: the matrix is not square: 2 x 3"},
      {GENERAL "0 0 0\n", ":2: the matrix has no rows"},
      {GENERAL "3 3\n", ":2: expected the sizes"},
      {GENERAL "2 2 2\n1 1 1\n0 2 1\n", ":4: row index 0 is outside 1 to 2"},
      {GENERAL "2 2 2\n1 1 1\n\n2 3 1\n", ":5: column index 3 is outside 1 to 2"},
      {GENERAL "2 2 3\n1 1 1\n2 2 1\n", ":4: the file ends after 2 of the 3 entries"},
      {GENERAL "2 2 2\n1 1 1\n2 2\n", ":4: expected an entry"},
      {GENERAL "2 2 2\n1 1 1,5\n2 2 1\n", ":3: expected an entry"},
      {GENERAL "2 2 2\n1 1 1 0\n2 2 1\n", ":3: expected an entry"},
      {GENERAL "2 2 2\n1 1 1\n2 2 nan\n", ":4: the value in row 2 is not finite"},
      {GENERAL "1 1 2\n1 1 1e308\n1 1 1e308\n", "in row 1 is not finite"},
      {GENERAL "3 3 3000000000\n1 1 1\n", ":2: the header claims 3000000000 entries"},
      {GENERAL "3000000000 3000000000 1\n1 1 1\n", ":2: 1 entries leave some"},
      {ARRAY "general\n4000000000 4000000000\n1\n", ":2: the header claims"},
      {SYMMETRIC "2 2 3\n1 1 2\n1 2 -1\n2 1 -1\n", "(1, 2) and its mirror image"},
      {SYMMETRIC LOWER "1\n0\n1\n", ":8: data follows the 5 entries"},
      {SYMMETRIC "%%AMGX rsh\n" LOWER, ":2: the %%AMGX line has 'rsh'"},
      {SYMMETRIC "%%AMGX rhs\n" LOWER "1\n0\n", ":10: the file ends after 2 of the 3 values"},
      {SYMMETRIC "%%AMGX rhs\n" LOWER "2\n1\n0\n", ":9: 2 may be the length"},
      {SYMMETRIC "%%AMGX rhs\n" LOWER "3\n1\n0\n", ":9: 3 may be the length"},
      {SYMMETRIC "%%AMGX rhs\n" LOWER "1\n0\n1\n1\n", ":9: expected the vector's length"},
      {SYMMETRIC "%%AMGX rhs\n" LOWER "1\n0\ninf\n", ":11: the value in row 3 is not finite"},
  };
  for (int k = 0; k < P7_COUNT_OF(cases); k++) {
    assert_null(p7_test_read_text(ctx, cases[k][0]).csr.value);
    p7_test_assert_refused(ctx, cases[k][1]);
    assert_int_equal(ctx->arena.block_count, 0);
  }
}

/* Row i has 1 + i / 4096 distinct entries, each given as three parts whose sum depends on their
 * order. The parts lie megabytes apart, so that different ranks parse them in different rounds. */
enum { LARGE = 20000 };

static int64_t large_column(int64_t row, int64_t k) {
  return (int64_t)((p7_hash((uint64_t)row) % LARGE + (uint64_t)k * 977) % LARGE);
}

static p7_path large_file(p7_context *ctx, int rotation, bool compress, const char *tail) {
  static const char *const parts[] = {"1e16", "-1.0000000000e16", "1.5"};
  char *text = NULL;
  size_t size = 0;
  FILE *out = open_memstream(&text, &size);
  int entries = 0;
  for (int i = 0; i < LARGE; i++)
    entries += 3 * (1 + i / 4096);
  fprintf(out, "%s%d %d %d\n", GENERAL, LARGE, LARGE, entries);
  for (int part = 0; part < 3 && ctx->rank == 0; part++)
    for (int i = 0; i < LARGE; i++)
      for (int k = 0; k <= i / 4096; k++)
        fprintf(out, "%d %d %70s\n", i + 1, (int)large_column(i, k) + 1,
                parts[(part + rotation) % 3]);
  fputs(tail, out);
  fclose(out);
  const p7_path path = p7_test_file(ctx, text, size, compress);
  free(text);
  return path;
}

static void a_large_file_is_balanced_and_summed_in_one_order(void **state) {
  p7_context *ctx = *state;
  const p7_matrix_file file = p7_test_read_path(ctx, large_file(ctx, 0, false, ""));
  assert_ok(ctx);
  assert_in_range(file.entries, file.nonzeros / ctx->ranks - 6, file.nonzeros / ctx->ranks + 6);
  for (int32_t i = 0; i < file.rows.count; i++) {
    const int64_t row = file.rows.first + i;
    int64_t difference = 0;
    assert_int_equal(file.csr.row_start[i + 1] - file.csr.row_start[i], 1 + row / 4096);
    for (int64_t k = 0; k <= row / 4096; k++)
      difference += large_column(row, k) -
                    p7_test_global_column(&file, file.csr.column[file.csr.row_start[i] + k]);
    assert_int_equal(difference, 0);
  }
  assert_true(ctx->arena.compute.peak < 64 * 3 * file.nonzeros / ctx->ranks + (12 << 20));
  assert_int_equal(p7_test_read_path(ctx, large_file(ctx, 1, true, "")).fingerprint,
                   file.fingerprint);
  char place[32];
  snprintf(place, sizeof place, ":%d: data follows", (int)(3 * file.nonzeros + 4));
  p7_test_read_path(ctx, large_file(ctx, 2, false, "\n1 1 1\n"));
  p7_test_assert_refused(ctx, place);
}

static void long_lines_are_refused(void **state) {
  p7_context *ctx = *state;
  enum { SIZE = 5 << 20 };
  char *text = P7_SCRATCH_HOST(ctx, SIZE, char);
  memset(text, ' ', SIZE);
  p7_test_read_path(ctx, p7_test_file(ctx, text, SIZE, true));
  p7_test_assert_refused(ctx, ":1: the line is longer");
  memcpy(text, SYMMETRIC LOWER, sizeof(SYMMETRIC LOWER) - 1);
  p7_test_read_path(ctx, p7_test_file(ctx, text, SIZE, false));
  p7_test_assert_refused(ctx, ":8: the line is longer");
}

static p7_matrix_file read_partitioned(p7_context *ctx, const int32_t *owner, size_t count) {
  const p7_path matrix = p7_test_text_file(ctx, SYMMETRIC "%%AMGX rhs\n" LOWER "7\n8\n9\n");
  const p7_path partition = p7_test_file(ctx, owner, count * sizeof *owner, false);
  p7_matrix_file file;
  p7_matrix_file_read(ctx, &file,
                      &(p7_matrix_source){matrix.text, partition.text, .launched_ranks = 3});
  p7_test_file_remove(ctx, &matrix);
  p7_test_file_remove(ctx, &partition);
  return file;
}

static void a_partition_vector_places_the_rows(void **state) {
  p7_context *ctx = *state;
  static const int32_t owner[] = {2, 0, 2, 3};
  const p7_matrix_file file = read_partitioned(ctx, owner, 3);
  assert_ok(ctx);
  for (int32_t i = 0; i < file.rows.count; i++) {
    assert_int_equal(owner[file.file_row[i]] * ctx->ranks / 3, ctx->rank);
    assert_true(file.rhs[i] == 7 + (double)file.file_row[i]);
  }
  p7_test_assert_matrix(ctx, &file, 3,
                        ctx->ranks == 1 ? p7_test_t3 : (double[]){2, -1, -1, -1, 2, 0, -1, 0, 2});
  assert_int_equal(file.fingerprint, p7_test_read_text(ctx, SYMMETRIC LOWER).fingerprint);
  read_partitioned(ctx, owner, 2);
  p7_test_assert_refused(ctx, "has 8 bytes");
  read_partitioned(ctx, owner + 1, 3);
  p7_test_assert_refused(ctx, "gives row 3 to rank 3");
}

static void any_allocation_may_fail_on_one_rank(void **state) {
  p7_context *ctx = *state;
  for (int refused = 1;; refused++) {
    if (ctx->rank == ctx->ranks - 1)
      ctx->arena.refuse_at = ctx->arena.serial + refused;
    p7_matrix_file file = read_partitioned(ctx, (const int32_t[]){2, 0, 2}, 3);
    if (p7_ok(ctx))
      p7_matrix_file_symmetry(ctx, &file);
    p7_matrix_file_destroy(ctx, &file);
    assert_int_equal(ctx->arena.block_count, 0);
    if (p7_ok(ctx)) {
      assert_true(refused > 20);
      return;
    }
    assert_int_equal(ctx->failure.status, P7_OUT_OF_MEMORY);
    p7_recover(ctx);
  }
}

static void symmetry_and_dominance_are_told(void **state) {
  p7_context *ctx = *state;
  static const struct {
    const char *text;
    p7_symmetry symmetry;
    int undominated;
  } cases[] = {
      {SYMMETRIC LOWER, {true, true}, 0},
      {ARRAY "general\n2 2\n1 2 3 4", {true, false}, 1},
      {ARRAY "general\n2 2\n1 2 0 1", {false, false}, 1},
      {GENERAL "2 2 3\n1 1 1\n2 2 1\n1 2 0", {false, true}, 0},
  };
  for (int k = 0; k < P7_COUNT_OF(cases); k++) {
    const p7_matrix_file file = p7_test_read_text(ctx, cases[k].text);
    const p7_symmetry symmetry = p7_matrix_file_symmetry(ctx, &file);
    assert_int_equal(symmetry.pattern, cases[k].symmetry.pattern);
    assert_int_equal(symmetry.values, cases[k].symmetry.values);
    assert_int_equal(p7_matrix_file_undominated_rows(ctx, &file), cases[k].undominated);
  }
}

static void threads_change_neither_entries_nor_messages(void **state) {
  p7_context *ctx = *state;
  ctx->threads = 4;
  faults_are_refused_with_their_line(state);
  a_large_file_is_balanced_and_summed_in_one_order(state);
  every_spelling_gives_the_same_matrix(state);
  vectors_follow_in_either_layout(state);
}

P7_SUITE(matrix_file, P7_TEST(threads_change_neither_entries_nor_messages),
         P7_TEST(every_spelling_gives_the_same_matrix), P7_TEST(other_kinds_are_expanded),
         P7_TEST(vectors_follow_in_either_layout), P7_TEST(faults_are_refused_with_their_line),
         P7_TEST(a_large_file_is_balanced_and_summed_in_one_order), P7_TEST(long_lines_are_refused),
         P7_TEST(a_partition_vector_places_the_rows), P7_TEST(any_allocation_may_fail_on_one_rank),
         P7_TEST(symmetry_and_dominance_are_told))
