#include "io/matrix_checks.h"
#include "tests/support/files.h"
#include "tests/support/harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define GENERAL "%%MatrixMarket matrix coordinate real general\n"
#define SYMMETRIC "%%MatrixMarket matrix coordinate real symmetric\n"
#define ARRAY "%%MatrixMarket matrix array real "
#define LOWER "3 3 5\n1 1 2\n2 1 -1\n2 2 2\n3 2 -1\n3 3 2\n"

static const double t3[] = {2, -1, 0, -1, 2, -1, 0, -1, 2};

static p7_matrix_file read_path(p7_context *ctx, p7_path path) {
  p7_matrix_file file;
  p7_matrix_file_read(ctx, &file, &(p7_matrix_source){.path = path.text});
  p7_test_file_remove(ctx, &path);
  return file;
}

static p7_matrix_file read_text(p7_context *ctx, const char *text) {
  return read_path(ctx, p7_test_text_file(ctx, text));
}

static int64_t global_column(const p7_matrix_file *file, int32_t c) {
  return c < file->rows.count ? file->rows.first + c : file->csr.ghost_id[c - file->rows.count];
}

static void assert_matrix(p7_context *ctx, const p7_matrix_file *file, int n, const double *dense) {
  assert_ok(ctx);
  assert_int_equal(file->rows.total, n);
  double found[16] = {0};
  for (int32_t i = 0; i < file->rows.count; i++)
    for (int64_t at = file->csr.row_start[i]; at < file->csr.row_start[i + 1]; at++)
      found[(file->rows.first + i) * n + global_column(file, file->csr.column[at])] =
          file->csr.value[at];
  p7_all_reduce(ctx, found, n * n, MPI_DOUBLE, MPI_SUM);
  for (int k = 0; k < n * n; k++)
    assert_true(found[k] == dense[k]);
}

static void assert_vector(const p7_matrix_file *file, const double *found, const double *expected) {
  assert_int_equal(found != NULL, expected != NULL);
  for (int32_t i = 0; found && expected && i < file->rows.count; i++)
    assert_true(found[i] == expected[file->rows.first + i]);
}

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
  const uint64_t fingerprint = read_text(ctx, texts[0]).fingerprint;
  for (int k = 0; k < 2 * P7_COUNT_OF(texts); k++) {
    const char *text = texts[k / 2];
    const p7_matrix_file file = read_path(ctx, p7_test_file(ctx, text, strlen(text), k % 2));
    assert_matrix(ctx, &file, 3, t3);
    assert_int_equal(file.nonzeros, 7);
    assert_int_equal(file.fingerprint, fingerprint);
    assert_null(file.rhs);
  }
  assert_int_not_equal(read_text(ctx, ARRAY "symmetric\n3 3\n2 -1 0 2 -1 3").fingerprint,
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
    const p7_matrix_file file = read_text(ctx, cases[k].text);
    assert_matrix(ctx, &file, cases[k].n, cases[k].dense);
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
    const p7_matrix_file file = read_text(ctx, cases[k].text);
    assert_matrix(ctx, &file, 3, t3);
    assert_vector(&file, file.rhs, cases[k].rhs);
    assert_vector(&file, file.guess, cases[k].guess);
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
    assert_null(read_text(ctx, cases[k][0]).csr.value);
    p7_test_assert_refused(ctx, cases[k][1]);
    assert_int_equal(ctx->arena.block_count, 0);
  }
}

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

/* T3 in AMGX's binary format, with the integer at `at` replaced, and `extra` bytes more or less. */
static p7_path amgx_binary_file(p7_context *ctx, int at, int32_t replacement, int extra) {
  int32_t integers[] = {1, 0, 0, 0, 0, 1, 1, 3, 7, 0, 2, 5, 7, 0, 1, 0, 1, 2, 1, 2};
  static const double values[] = {2, -1, -1, 2, -1, -1, 2};
  integers[at] = replacement;
  char bytes[256] = "%%NVAMGBinary\n";
  char *end = mempcpy(bytes + strlen(bytes), integers, sizeof integers);
  end = mempcpy(end, values, sizeof values);
  return p7_test_file(ctx, bytes, (size_t)(end + extra - bytes), false);
}

static void a_damaged_amgx_binary_is_refused(void **state) {
  p7_context *ctx = *state;
  static const struct {
    int at, replacement, extra;
    const char *words;
  } cases[] = {
      {0, 1, -1, "cut short"},
      {0, 1, -130, "within the header"},
      {0, 1, 8, "longer than its header"},
      {1, 1, 0, "cut short"},
      {2, 7, 0, "flags"},
      {3, 16, 0, "complex"},
      {3, 1, 0, "COO"},
      {5, 2, 0, "must be square"},
      {7, 0, 0, "no matrix"},
      {7, -1, 0, "4294967295 rows"},
      {8, INT32_MAX, 0, "2147483647 entries"},
      {9, 1, 0, "row offset 1 is 1"},
      {11, 1, 0, "row offset 3 is 1"},
      {12, 6, 0, "row offset 4 is 6"},
      {19, 3, 0, "row 3 has the column index 3"},
  };
  for (int k = 0; k < P7_COUNT_OF(cases); k++) {
    read_path(ctx, amgx_binary_file(ctx, cases[k].at, cases[k].replacement, cases[k].extra));
    p7_test_assert_refused(ctx, cases[k].words);
    assert_int_equal(ctx->arena.block_count, 0);
  }
  const p7_matrix_file file = read_path(ctx, amgx_binary_file(ctx, 0, 1, 0));
  assert_matrix(ctx, &file, 3, t3);
}

static bool countdown_ends(void *left) {
  return --*(int *)left < 0;
}

/* Only the last rank is asked to stop, at each of its polls in turn. */
static void reading_stops_wherever_it_is_interrupted(void **state) {
  p7_context *ctx = *state;
  for (int format = 0; format < 3; format++) {
    const p7_path path =
        format ? p7_test_text_file(ctx, format == 1 ? SYMMETRIC LOWER : "0 1 0 1\n0 0 1\n1 1 1\n")
               : amgx_binary_file(ctx, 0, 1, 0);
    p7_matrix_file file = {0};
    int polls = 0;
    for (; !file.nonzeros; polls++) {
      p7_recover(ctx);
      ctx->interrupted = ctx->rank == ctx->ranks - 1 ? countdown_ends : NULL;
      ctx->interrupted_user = &(int){polls};
      p7_matrix_file_read(ctx, &file, &(p7_matrix_source){.path = path.text});
      ctx->interrupted = NULL;
      assert_int_equal(ctx->failure.status, file.nonzeros ? P7_OK : P7_STOPPED);
    }
    assert_true(polls > 1);
    p7_matrix_file_destroy(ctx, &file);
    assert_int_equal(ctx->arena.block_count, 0);
    p7_test_file_remove(ctx, &path);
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
  const p7_matrix_file file = read_path(ctx, large_file(ctx, 0, false, ""));
  assert_ok(ctx);
  assert_in_range(file.entries, file.nonzeros / ctx->ranks - 6, file.nonzeros / ctx->ranks + 6);
  for (int32_t i = 0; i < file.rows.count; i++) {
    const int64_t row = file.rows.first + i;
    int64_t difference = 0;
    assert_int_equal(file.csr.row_start[i + 1] - file.csr.row_start[i], 1 + row / 4096);
    for (int64_t k = 0; k <= row / 4096; k++)
      difference +=
          large_column(row, k) - global_column(&file, file.csr.column[file.csr.row_start[i] + k]);
    assert_int_equal(difference, 0);
  }
  assert_true(ctx->arena.compute.peak < 64 * 3 * file.nonzeros / ctx->ranks + (12 << 20));
  assert_int_equal(read_path(ctx, large_file(ctx, 1, true, "")).fingerprint, file.fingerprint);
  char place[32];
  snprintf(place, sizeof place, ":%d: data follows", (int)(3 * file.nonzeros + 4));
  read_path(ctx, large_file(ctx, 2, false, "\n1 1 1\n"));
  p7_test_assert_refused(ctx, place);
}

static void long_lines_are_refused(void **state) {
  p7_context *ctx = *state;
  enum { SIZE = 5 << 20 };
  char *text = P7_SCRATCH_HOST(ctx, SIZE, char);
  memset(text, ' ', SIZE);
  read_path(ctx, p7_test_file(ctx, text, SIZE, true));
  p7_test_assert_refused(ctx, ":1: the line is longer");
  memcpy(text, SYMMETRIC LOWER, sizeof(SYMMETRIC LOWER) - 1);
  read_path(ctx, p7_test_file(ctx, text, SIZE, false));
  p7_test_assert_refused(ctx, ":8: the line is longer");
}

typedef struct {
  unsigned char byte[512];
  size_t size;
} binary;

static void put(binary *out, uint64_t bits, int bytes) {
  for (int k = bytes - 1; k >= 0; k--)
    out->byte[out->size++] = (unsigned char)(bits >> (8 * k));
}

static void put_object(binary *out, const int *head, int head_count, int index_bytes,
                       const double *values, int count, int real_bytes) {
  for (int k = 0; k < head_count; k++)
    put(out, (uint64_t)head[k], index_bytes);
  for (int k = 0; k < count; k++) {
    const float narrow = (float)values[k];
    uint32_t short_bits = 0;
    uint64_t bits = 0;
    memcpy(&short_bits, &narrow, sizeof narrow);
    memcpy(&bits, &values[k], sizeof bits);
    put(out, real_bytes == 4 ? short_bits : bits, real_bytes);
  }
}

static const int t3_head[] = {1211216, 3, 3, 7, 2, 3, 2, 0, 1, 0, 1, 2, 1, 2};
static const double t3_values[] = {2, -1, -1, 2, -1, -1, 2};

static void petsc_files_of_every_width_are_read(void **state) {
  p7_context *ctx = *state;
  static const double b[] = {1, 0, 1};
  static const double x[] = {4, 5, 6};
  for (int variant = 0; variant < 16; variant++) {
    const int index_bytes = variant & 1 ? 8 : 4;
    const int real_bytes = variant & 2 ? 4 : 8;
    binary out = {0};
    if (variant & 4)
      put_object(&out, (const int[]){1211216, 3, 3, -1}, 4, index_bytes, t3, 9, real_bytes);
    else
      put_object(&out, t3_head, 14, index_bytes, t3_values, 7, real_bytes);
    put_object(&out, (const int[]){1211214, 3}, 2, index_bytes, b, 3, real_bytes);
    put_object(&out, (const int[]){1211214, 2}, 2, index_bytes, b, 2, real_bytes);
    put_object(&out, (const int[]){1211218, 1, 0}, 3, index_bytes, NULL, 0, real_bytes);
    put_object(&out, (const int[]){1211214, 3}, 2, index_bytes, x, 3, real_bytes);
    const p7_matrix_file file = read_path(ctx, p7_test_file(ctx, out.byte, out.size, variant & 8));
    assert_matrix(ctx, &file, 3, t3);
    assert_vector(&file, file.rhs, b);
    assert_vector(&file, file.guess, x);
  }
}

static void a_petsc_file_cut_anywhere_is_refused(void **state) {
  p7_context *ctx = *state;
  binary out = {0};
  put_object(&out, t3_head, 14, 4, t3_values, 7, 8);
  const size_t matrix_alone = out.size;
  put_object(&out, (const int[]){1211214, 3}, 2, 4, t3, 3, 8);
  for (size_t size = 4; size < out.size; size++)
    if (size != matrix_alone) {
      read_path(ctx, p7_test_file(ctx, out.byte, size, false));
      p7_test_assert_refused(ctx, "cut short");
    }
}

static void unsound_petsc_matrices_are_refused(void **state) {
  p7_context *ctx = *state;
  static const struct {
    int head[9], values;
    const char *words;
  } cases[] = {
      {{1211216, 2, 2, 3, 2, 1, 0, 1, 1}, 3, "SBAIJ"},
      {{1211216, 2, 2, 3, 1, 2, 0, 0, 2}, 3, "column index 2"},
      {{1211216, 2, 2, 3, 1, 1, 0, 0, 1}, 3, "not the 3 of the header"},
      {{1211216, 2, 2, 3, -1, 4, 0, 0, 1}, 3, "row 1 claims -1"},
      {{1211216, 2, 3, 3, 1, 2, 0, 0, 1}, 3, "not square"},
      {{1211216, 2, 2, 3, 1, 2, 0, 0, 1}, 6, "complex"},
      {{1211216, 2000000000, 2000000000, 2000000000, 1, 2, 0, 0, 1}, 3, "cut short"},
  };
  for (int k = 0; k < P7_COUNT_OF(cases); k++) {
    binary out = {0};
    put_object(&out, cases[k].head, 9, 4, t3_values, cases[k].values, 8);
    read_path(ctx, p7_test_file(ctx, out.byte, out.size, false));
    p7_test_assert_refused(ctx, cases[k].words);
  }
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
  assert_matrix(ctx, &file, 3, ctx->ranks == 1 ? t3 : (double[]){2, -1, -1, -1, 2, 0, -1, 0, 2});
  assert_int_equal(file.fingerprint, read_text(ctx, SYMMETRIC LOWER).fingerprint);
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
    const p7_matrix_file file = read_text(ctx, cases[k].text);
    const p7_symmetry symmetry = p7_matrix_file_symmetry(ctx, &file);
    assert_int_equal(symmetry.pattern, cases[k].symmetry.pattern);
    assert_int_equal(symmetry.values, cases[k].symmetry.values);
    assert_int_equal(p7_matrix_file_undominated_rows(ctx, &file), cases[k].undominated);
  }
}

P7_SUITE(matrix_file, P7_TEST(every_spelling_gives_the_same_matrix),
         P7_TEST(other_kinds_are_expanded), P7_TEST(vectors_follow_in_either_layout),
         P7_TEST(faults_are_refused_with_their_line), P7_TEST(a_vector_file_follows_the_ordering),
         P7_TEST(faults_of_a_vector_are_named), P7_TEST(a_damaged_amgx_binary_is_refused),
         P7_TEST(reading_stops_wherever_it_is_interrupted),
         P7_TEST(a_large_file_is_balanced_and_summed_in_one_order), P7_TEST(long_lines_are_refused),
         P7_TEST(petsc_files_of_every_width_are_read),
         P7_TEST(a_petsc_file_cut_anywhere_is_refused), P7_TEST(unsound_petsc_matrices_are_refused),
         P7_TEST(a_partition_vector_places_the_rows), P7_TEST(any_allocation_may_fail_on_one_rank),
         P7_TEST(symmetry_and_dominance_are_told))
