#include "solver/backend/host_copy.h"
#include "solver/linalg/vector.h"
#include "tests/support/harness.h"

#include <string.h>

enum { N = 5003, KEYS = 97 };

static void scan_gives_prefix_sums_beyond_32_bits(void **state) {
  p7_context *ctx = *state;
  static int64_t counts[N + 1];
  for (int i = 0; i < N; i++)
    counts[i] = (int64_t)(p7_hash((uint64_t)i) % 10000000);
  int64_t *device = p7_test_to_device(ctx, counts, N + 1, sizeof *counts);
  const int64_t total = p7_scan(ctx, device, N);
  const int64_t *sums = p7_test_to_host(ctx, device, N + 1, sizeof *counts);
  int64_t expected = 0;
  for (int i = 0; i < N; expected += counts[i++])
    assert_int_equal(sums[i], expected);
  assert_int_equal(total, expected);
  assert_true(total > UINT32_MAX);
}

/* Lengths on both sides of that at which a GPU takes another method. */
static void scan_takes_any_length(void **state) {
  p7_context *ctx = *state;
  static const int lengths[] = {0, 1, 4095, 4096, 4097};
  static int64_t counts[4098];
  for (int i = 0; i < P7_COUNT_OF(counts); i++)
    counts[i] = i + 1;
  for (int k = 0; k < P7_COUNT_OF(lengths); k++) {
    const int n = lengths[k];
    int64_t *device = p7_test_to_device(ctx, counts, n + 1, sizeof *counts);
    p7_prefix_sums(ctx, device, n);
    const int64_t *sums = p7_test_to_host(ctx, device, n + 1, sizeof *counts);
    for (int64_t i = 0; i <= n; i++)
      assert_int_equal(sums[i], i * (i + 1) / 2);
  }
}

static void sort_unique_keeps_each_key_once(void **state) {
  p7_context *ctx = *state;
  static int64_t keys[N];
  for (int i = 0; i < N; i++)
    keys[i] = (int64_t)(i * 31 % KEYS) << 33;
  int64_t *device = p7_test_to_device(ctx, keys, N, sizeof *keys);
  assert_int_equal(p7_sort_unique(ctx, device, N), KEYS);
  const int64_t *sorted = p7_test_to_host(ctx, device, KEYS, sizeof *keys);
  for (int64_t k = 0; k < KEYS; k++)
    assert_int_equal(sorted[k], k << 33);
}

static void sort_pairs_is_stable(void **state) {
  p7_context *ctx = *state;
  static int32_t keys[N];
  static int32_t items[N];
  for (int i = 0; i < N; i++) {
    keys[i] = (int32_t)(p7_hash((uint64_t)i) % KEYS);
    items[i] = i;
  }
  int32_t *device_keys = p7_test_to_device(ctx, keys, N, sizeof *keys);
  int32_t *device_items = p7_test_to_device(ctx, items, N, sizeof *items);
  p7_sort_pairs(ctx, device_keys, device_items, N, KEYS);
  const int32_t *key = p7_test_to_host(ctx, device_keys, N, sizeof *keys);
  const int32_t *item = p7_test_to_host(ctx, device_items, N, sizeof *items);
  for (int i = 0; i < N; i++) {
    assert_int_equal(key[i], keys[item[i]]);
    assert_true(i == 0 || key[i - 1] < key[i] || (key[i - 1] == key[i] && item[i - 1] < item[i]));
  }
}

static void sums_accumulate_until_taken(void **state) {
  p7_context *ctx = *state;
  static double x[N];
  for (int i = 0; i < N; i++)
    x[i] = i + 1;
  const double *device = p7_test_to_device(ctx, x, N, sizeof *x);
  p7_vector_dot(ctx, P7_DOUBLE, N, device, device, 2);
  p7_vector_dot(ctx, P7_DOUBLE, N, device, device, 2);
  double sums[3];
  p7_sums_take(ctx, sums, 3);
  assert_close(sums[0], 0, 0);
  assert_close(sums[2], (double)N * (N + 1) * (2 * N + 1) / 3, 0);
  p7_sums_take(ctx, sums, 3);
  assert_close(sums[2], 0, 0);
}

static void one_rank_out_of_memory_fails_all(void **state) {
  p7_context *ctx = *state;
  if (ctx->rank == ctx->ranks - 1)
    ctx->arena.compute.cap = 1000;
  p7_free(ctx, P7_SCRATCH(ctx, 126, double));
  assert_int_equal(p7_all_sum(ctx, 1), 0);
  assert_int_equal(ctx->failure.status, P7_OUT_OF_MEMORY);
  assert_int_equal(ctx->failure.wanted, 1008);
  p7_recover(ctx);
  assert_null(P7_SCRATCH(ctx, INT64_MAX / 4, double));
  p7_recover(ctx);
  assert_non_null(P7_SCRATCH(ctx, 125, double));
  assert_int_equal(p7_all_sum(ctx, 1), ctx->ranks);
}

static void rewinding_frees_only_newer_scratch(void **state) {
  p7_context *ctx = *state;
  assert_non_null(P7_SCRATCH(ctx, 1, char));
  const int64_t mark = p7_scratch_mark(ctx);
  assert_non_null(P7_SCRATCH(ctx, 10, char));
  p7_keep(ctx, P7_SCRATCH(ctx, 100, char), P7_USE_MATRIX);
  assert_non_null(P7_SCRATCH(ctx, 1000, char));
  p7_scratch_rewind(ctx, mark);
  assert_int_equal(ctx->arena.compute.used, 101);
  assert_int_equal(ctx->arena.compute.peak, 1111);
}

/* Around the sizes at which a GPU's copies go through pinned slots, and those slots repeat. */
static void large_copies_arrive_whole(void **state) {
  p7_context *ctx = *state;
  static const int64_t counts[] = {(1 << 18) - 1, (1 << 18) + 1, (1 << 23) + 12345};
  ctx->threads = 3;
  for (int k = 0; k < P7_COUNT_OF(counts) - !ctx->device; k++) {
    const size_t bytes = (size_t)counts[k] * sizeof(uint64_t);
    uint64_t *given = P7_SCRATCH_HOST(ctx, counts[k], uint64_t);
    for (int64_t i = 0; i < counts[k]; i++)
      given[i] = p7_hash((uint64_t)(i + k));
    const uint64_t *device = p7_test_to_device(ctx, given, counts[k], sizeof *given);
    assert_true(p7_read_int64(ctx, (const int64_t *)device, counts[k] - 1) ==
                (int64_t)given[counts[k] - 1]);
    uint64_t *found = p7_test_to_host(ctx, device, counts[k], sizeof *given);
    assert_int_equal(memcmp(found, given, bytes), 0);
    memset(found, 0, bytes);
    p7_host_copy(ctx, found, given, bytes);
    assert_int_equal(memcmp(found, given, bytes), 0);
  }
}

P7_SUITE(primitives, P7_TEST(large_copies_arrive_whole),
         P7_TEST(scan_gives_prefix_sums_beyond_32_bits), P7_TEST(scan_takes_any_length),
         P7_TEST(sort_unique_keeps_each_key_once), P7_TEST(sort_pairs_is_stable),
         P7_TEST(sums_accumulate_until_taken), P7_TEST(one_rank_out_of_memory_fails_all),
         P7_TEST(rewinding_frees_only_newer_scratch))
