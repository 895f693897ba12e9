/* Vectors in each text format. */
#include "tests/support/matrix_files.h"

static void a_vector_file_follows_the_ordering(void **state) {
  p7_context *ctx = *state;
  static const char *const texts[] = {
      ARRAY "general\n6 1\n10\n11\n0\n13\n14\n15\n",
      "\xEF\xBB\xBF# b\r\n% more\r\n\r\n   1.0e+01\r\n11 # c\r\n0\r\n1.3D1\r\n14\r\n15",
      "10 11 0 13 14 15\n",
      "1 6\n1 10\n2 11\n3 0\n4 13\n6 15\n5 14\n",
      "6 \n0 6 \n0 10\n1 11\n2 0\n3 13\n4 14\n5 15\n",
      ARRAY "general\n1 6\n10 11 0 13 14 15\n",
      GENERAL "6 1 6\n6 1 15\n1 1 10\n2 1 11\n4 1 13\n5 1 7\n5 1 7\n",
      "%%MatrixMarket vector array real general\n6\n10\n11\n0\n13\n14\n15\n",
      "%%MatrixMarket vector coordinate real general\n6 5\n1 10\n2 11\n4 13\n5 14\n6 15\n",
  };
  const p7_grid grid = {.cells = {3, 2, 1}, .parts = {P7_MIN(ctx->ranks, 3), 1, 1}};
  const p7_ordering ordering = p7_ordering_of_grid(&grid, ctx->rank);
  for (int k = 0; k < P7_COUNT_OF(texts); k++) {
    const p7_path path = p7_test_text_file(ctx, texts[k]);
    int columns = 0;
    const double *values = p7_vector_file_read(ctx, path.text, &ordering, &columns);
    assert_ok(ctx);
    assert_int_equal(columns, 1);
    for (int64_t i = 0; i < p7_ordering_rows(&ordering); i++) {
      const int64_t row = p7_ordering_file_row(&ordering, i);
      assert_true(values[i] == (row == 2 ? 0 : 10 + (double)row));
    }
    const p7_ordering longer = p7_ordering_of_range(7, 0, 0);
    p7_free(ctx, values);
    p7_vector_file_read(ctx, path.text, &longer, &columns);
    p7_test_assert_refused(ctx, "not a vector of length 7");
    p7_test_file_remove(ctx, &path);
  }
}

static void faults_of_a_vector_are_named(void **state) {
  p7_context *ctx = *state;
  static const char *const cases[][2] = {
      {"1\n2\n3\n4\n5\n", "holds 5 numbers, not a vector of length 4"},
      {"# nothing\n", "holds 0 numbers"},
      {"1.0 2.0\n3 4\n", "holds 4 numbers on 2 lines"},
      {"b\n1\n2\n3\n4\n", ":1: 'b' is not a number"},
      {"1\n2,5\n3\n4\n", ":2: '2,5' is not a number"},
      {"1\n2\nNaN\n4\n", ":3: the value in row 3 is not finite"},
      {"0 3\n0 1\n1 1\n3 1\n", "no entry with the row index 2"},
      {"%%NVAMGBinary\n", "not a vector"},
  };
  const p7_ordering ordering = p7_ordering_of_range(4, 0, ctx->rank == 0 ? 4 : 0);
  for (int k = 0; k < P7_COUNT_OF(cases); k++) {
    const p7_path path = p7_test_text_file(ctx, cases[k][0]);
    p7_vector_file_read(ctx, path.text, &ordering, &(int){0});
    p7_test_assert_refused(ctx, cases[k][1]);
    p7_test_file_remove(ctx, &path);
  }
}

P7_SUITE(vector_file, P7_TEST(a_vector_file_follows_the_ordering),
         P7_TEST(faults_of_a_vector_are_named))
