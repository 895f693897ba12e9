/* The cuSPARSE paths against dense arithmetic on the host. */
#include "solver/backend/vendor.h"
#include "tests/support/harness.h"

static const p7_spgemm algorithms[] = {P7_SPGEMM_ALG1, P7_SPGEMM_ALG2, P7_SPGEMM_ALG3};

typedef struct {
  int32_t rows, columns;
  uint64_t percent, seed; /* of entries that are present */
} shape;

/* Small whole numbers, so that sums are exact in any order. Every seventh row is empty. */
static double entry_of(shape s, int32_t i, int32_t j) {
  const uint64_t bits = p7_hash(p7_hash(s.seed) + ((uint64_t)i << 32) + (uint64_t)j);
  return i % 7 != 6 && bits % 100 < s.percent ? (double)(1 + (bits >> 40) % 9) : 0;
}

/* Columns start in the middle of a row and wrap round: they are not sorted. */
static p7_csr create_matrix(p7_context *ctx, shape s) {
  const int64_t most = (int64_t)s.rows * s.columns;
  int64_t *start = P7_SCRATCH_HOST(ctx, s.rows + 1, int64_t);
  int32_t *column = P7_SCRATCH_HOST(ctx, most, int32_t);
  double *exact = P7_SCRATCH_HOST(ctx, most, double);
  float *narrow = P7_SCRATCH_HOST(ctx, most, float);
  assert_ok(ctx);
  int64_t n = start[0] = 0;
  for (int32_t i = 0; i < s.rows; start[++i] = n)
    for (int32_t k = 0; k < s.columns; k++) {
      column[n] = (k + 5 * i) % s.columns;
      exact[n] = entry_of(s, i, column[n]);
      narrow[n] = (float)exact[n];
      n += exact[n] != 0;
    }
  return (p7_csr){s.rows,
                  n,
                  p7_test_to_device(ctx, start, s.rows + 1, sizeof *start),
                  p7_test_to_device(ctx, column, n, sizeof *column),
                  {p7_test_to_device(ctx, exact, n, sizeof *exact),
                   p7_test_to_device(ctx, narrow, n, sizeof *narrow)}};
}

static void check_spmv(p7_context *ctx, shape s, p7_precision precision) {
  const p7_csr a = create_matrix(ctx, s);
  const shape vector = {1, s.columns, 100, 77};
  const p7_values x = create_matrix(ctx, vector).value;
  const size_t size = p7_precision_size(precision);
  void *y = p7_alloc(ctx, P7_SPACE_DEVICE, P7_USE_SCRATCH, s.rows, size);
  const int64_t used = ctx->arena.compute.used;
  p7_vendor_spmv *spmv = p7_vendor_spmv_create(ctx, &a, s.columns, precision);
  p7_vendor_spmv_apply(ctx, spmv, precision == P7_SINGLE ? (void *)x.narrow : x.exact, y);
  p7_vendor_spmv_destroy(ctx, spmv);
  assert_int_equal(ctx->arena.compute.used, used);
  const void *found = p7_test_to_host(ctx, y, s.rows, size);
  for (int32_t i = 0; i < s.rows; i++) {
    double sum = 0;
    for (int32_t j = 0; j < s.columns; j++)
      sum += entry_of(s, i, j) * entry_of(vector, 0, j);
    assert_close(precision == P7_SINGLE ? ((const float *)found)[i] : ((const double *)found)[i],
                 sum, 0);
  }
}

static void spmv_matches_dense_sums(void **state) {
  if (!p7_test_on_cuda())
    skip();
  const shape shapes[] = {{301, 257, 9, 1}, {1, 1, 100, 2}, {2, 900, 90, 3},
                          {40, 30, 0, 4},   {0, 5, 50, 5},  {999, 3, 2, 6}};
  for (int k = 0; k < P7_COUNT_OF(shapes); k++) {
    check_spmv(*state, shapes[k], P7_DOUBLE);
    check_spmv(*state, shapes[k], P7_SINGLE);
  }
}

static void check_product(p7_context *ctx, const p7_csr *c, shape left, shape right) {
  const int64_t *start = p7_test_to_host(ctx, c->start, left.rows + 1, sizeof *start);
  const int32_t *column = p7_test_to_host(ctx, c->column, c->entries, sizeof *column);
  const double *value = p7_test_to_host(ctx, c->value.exact, c->entries, sizeof *value);
  int64_t at = 0;
  for (int32_t i = 0; i < left.rows; i++) {
    assert_int_equal(start[i], at);
    for (int32_t j = 0; j < right.columns; j++) {
      double sum = 0;
      for (int32_t k = 0; k < left.columns; k++)
        sum += entry_of(left, i, k) * entry_of(right, k, j);
      if (sum != 0) {
        assert_true(at < c->entries);
        assert_int_equal(column[at], j);
        assert_close(value[at++], sum, 0);
      }
    }
  }
  assert_int_equal(c->rows, left.rows);
  assert_int_equal(c->entries, at);
  assert_int_equal(start[left.rows], at);
}

static void products_match_dense_sums(void **state) {
  p7_context *ctx = *state;
  if (!p7_test_on_cuda())
    skip();
  const shape pairs[][2] = {{{150, 120, 6, 1}, {120, 90, 8, 2}},  {{1, 1, 100, 3}, {1, 1, 100, 4}},
                            {{3, 200, 95, 5}, {200, 700, 60, 6}}, {{9, 8, 0, 7}, {8, 7, 50, 8}},
                            {{9, 8, 50, 9}, {8, 7, 0, 10}},       {{0, 4, 50, 11}, {4, 4, 50, 12}}};
  for (int k = 0; k < P7_COUNT_OF(pairs); k++) {
    const p7_csr a = create_matrix(ctx, pairs[k][0]);
    const p7_csr b = create_matrix(ctx, pairs[k][1]);
    for (int m = 0; m < P7_COUNT_OF(algorithms); m++) {
      p7_csr c;
      p7_vendor_multiply(ctx, algorithms[m], &a, &b, pairs[k][1].columns, &c);
      check_product(ctx, &c, pairs[k][0], pairs[k][1]);
    }
  }
}

/* With ever more room, each algorithm runs out of memory and then gets the right answer. */
static void a_short_arena_is_lack_of_memory(void **state) {
  p7_context *ctx = *state;
  if (!p7_test_on_cuda())
    skip();
  const shape square = {120, 120, 30, 1};
  const p7_csr a = create_matrix(ctx, square);
  const int64_t used = ctx->arena.compute.used;
  for (int m = 0; m < P7_COUNT_OF(algorithms); m++) {
    const int64_t mark = p7_scratch_mark(ctx);
    p7_csr c;
    for (int64_t room = 100;; room *= 2) {
      ctx->arena.compute.cap = used + room;
      p7_vendor_multiply(ctx, algorithms[m], &a, &a, square.columns, &c);
      if (p7_ok(ctx) || ctx->failure.status != P7_OUT_OF_MEMORY)
        break;
      assert_true(ctx->failure.wanted > 0);
      p7_recover(ctx);
      p7_scratch_rewind(ctx, mark);
      assert_int_equal(ctx->arena.compute.used, used);
    }
    check_product(ctx, &c, square, square);
    p7_scratch_rewind(ctx, mark);
  }
}

/* A full column times a full row has 60000^2 terms. ALG3 has no limit on those. */
static void too_many_terms_are_an_index_overflow(void **state) {
  p7_context *ctx = *state;
  if (!p7_test_on_cuda())
    skip();
  const p7_csr a = create_matrix(ctx, (shape){70000, 1, 100, 1});
  const p7_csr b = create_matrix(ctx, (shape){1, 60000, 100, 2});
  for (int m = 0; algorithms[m] != P7_SPGEMM_ALG3; m++) {
    p7_csr c;
    ctx->arena.compute.cap = 1 << 28;
    p7_vendor_multiply(ctx, algorithms[m], &a, &b, 60000, &c);
    assert_int_equal(ctx->failure.status, P7_ERROR);
    assert_non_null(strstr(ctx->failure.message, "index overflow"));
    assert_non_null(strstr(ctx->failure.message, "3600000000"));
    p7_recover(ctx);
  }
}

static void the_cpu_refuses(void **state) {
  p7_context *ctx = *state;
  if (p7_test_on_cuda())
    skip();
  const p7_csr a = create_matrix(ctx, (shape){3, 3, 100, 1});
  assert_null(p7_vendor_spmv_create(ctx, &a, 3, P7_DOUBLE));
  assert_int_equal(ctx->failure.status, P7_BAD_INPUT);
  p7_recover(ctx);
  p7_csr c;
  p7_vendor_multiply(ctx, P7_SPGEMM_ALG2, &a, &a, 3, &c);
  assert_non_null(strstr(ctx->failure.message, "needs the CUDA back end"));
  p7_recover(ctx);
}

P7_SUITE(vendor, P7_TEST(spmv_matches_dense_sums), P7_TEST(products_match_dense_sums),
         P7_TEST(a_short_arena_is_lack_of_memory), P7_TEST(too_many_terms_are_an_index_overflow),
         P7_TEST(the_cpu_refuses))
