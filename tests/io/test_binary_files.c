/* Matrices in AMGX's and PETSc's binary formats, and a read that is interrupted. */
#include "tests/support/matrix_files.h"

#include <string.h>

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
    p7_test_read_path(ctx,
                      amgx_binary_file(ctx, cases[k].at, cases[k].replacement, cases[k].extra));
    p7_test_assert_refused(ctx, cases[k].words);
    assert_int_equal(ctx->arena.block_count, 0);
  }
  const p7_matrix_file file = p7_test_read_path(ctx, amgx_binary_file(ctx, 0, 1, 0));
  p7_test_assert_matrix(ctx, &file, 3, p7_test_t3);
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
      put_object(&out, (const int[]){1211216, 3, 3, -1}, 4, index_bytes, p7_test_t3, 9, real_bytes);
    else
      put_object(&out, t3_head, 14, index_bytes, t3_values, 7, real_bytes);
    put_object(&out, (const int[]){1211214, 3}, 2, index_bytes, b, 3, real_bytes);
    put_object(&out, (const int[]){1211214, 2}, 2, index_bytes, b, 2, real_bytes);
    put_object(&out, (const int[]){1211218, 1, 0}, 3, index_bytes, NULL, 0, real_bytes);
    put_object(&out, (const int[]){1211214, 3}, 2, index_bytes, x, 3, real_bytes);
    const p7_matrix_file file =
        p7_test_read_path(ctx, p7_test_file(ctx, out.byte, out.size, variant & 8));
    p7_test_assert_matrix(ctx, &file, 3, p7_test_t3);
    p7_test_assert_vector(&file, file.rhs, b);
    p7_test_assert_vector(&file, file.guess, x);
  }
}

static void a_petsc_file_cut_anywhere_is_refused(void **state) {
  p7_context *ctx = *state;
  binary out = {0};
  put_object(&out, t3_head, 14, 4, t3_values, 7, 8);
  const size_t matrix_alone = out.size;
  put_object(&out, (const int[]){1211214, 3}, 2, 4, p7_test_t3, 3, 8);
  for (size_t size = 4; size < out.size; size++)
    if (size != matrix_alone) {
      p7_test_read_path(ctx, p7_test_file(ctx, out.byte, size, false));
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
    p7_test_read_path(ctx, p7_test_file(ctx, out.byte, out.size, false));
    p7_test_assert_refused(ctx, cases[k].words);
  }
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

P7_SUITE(binary_files, P7_TEST(a_damaged_amgx_binary_is_refused),
         P7_TEST(petsc_files_of_every_width_are_read),
         P7_TEST(a_petsc_file_cut_anywhere_is_refused), P7_TEST(unsound_petsc_matrices_are_refused),
         P7_TEST(reading_stops_wherever_it_is_interrupted))
