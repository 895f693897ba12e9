/* The arena's reuse of freed blocks, against a count of what the system has given. */
#include "tests/support/harness.h"

static p7_memory_source real;
static struct { int64_t bytes, peak, takes; } given;

static void *count_take(p7_context *ctx, p7_space space, size_t bytes) {
  given.bytes += (int64_t)bytes;
  given.peak = P7_MAX(given.peak, given.bytes);
  given.takes++;
  return real.take(ctx, space, bytes);
}

static void count_give(p7_context *ctx, p7_space space, void *memory, size_t bytes) {
  given.bytes -= (int64_t)bytes;
  real.give(ctx, space, memory, bytes);
}

static p7_context *counted_context(void **state, int64_t cap) {
  p7_context *ctx = *state;
  real = ctx->arena.source;
  ctx->arena.source = (p7_memory_source){count_take, count_give};
  ctx->arena.compute = (p7_budget){.cap = cap};
  ctx->checking = false;
  given.bytes = given.peak = given.takes = 0;
  return ctx;
}

static void assert_filled(p7_context *ctx, const char *block, int64_t bytes, int with) {
  static char host[1 << 16];
  p7_download(ctx, host, block, (size_t)bytes);
  assert_int_equal(host[0], with);
  assert_memory_equal(host, host + 1, (size_t)bytes - 1);
}

static void blocks_never_overlap_and_the_peak_is_the_systems(void **state) {
  enum { BLOCKS = 24, CAP = 160000 };
  p7_context *ctx = counted_context(state, CAP);
  ctx->arena.reuse.on = true;
  char *block[BLOCKS] = {0};
  int64_t bytes[BLOCKS];
  int64_t refusals = 0;
  for (uint64_t turn = 0; turn < 3000; turn++) {
    const int k = (int)(p7_hash(3 * turn) % BLOCKS);
    if (block[k])
      assert_filled(ctx, block[k], bytes[k], k);
    p7_free(ctx, block[k]);
    bytes[k] = 2 + (int64_t)(p7_hash(3 * turn + 1) % (60000 >> p7_hash(3 * turn + 2) % 8));
    block[k] = P7_SCRATCH(ctx, bytes[k], char);
    p7_fill_bytes(ctx, block[k], k, (size_t)bytes[k]);
    assert_int_equal((uintptr_t)block[k] % 64, 0);
    assert_int_equal(ctx->failure.status, block[k] ? P7_OK : P7_OUT_OF_MEMORY);
    refusals += !block[k];
    p7_recover(ctx);
    assert_int_equal(p7_arena_room(ctx), CAP - given.bytes);
  }
  assert_true(refusals > 0 && given.takes + refusals < ctx->arena.serial && given.peak <= CAP);
  assert_int_equal(ctx->arena.compute.peak, given.peak);
  ctx->arena.reuse.on = false;
  p7_scratch_rewind(ctx, 0);
  assert_int_equal(given.bytes, 0);
}

enum { ROWS = 4096, MATRIX = 8 + 28 + 56, PACKED = 32, TRANSFER = 10 };

/* A matrix is assembled, packed and freed, the coarse levels take its place, and a solve follows.
 * Sizes are in bytes per row. The transfers are made if there are none. Returns how many blocks the
 * system gave. */
static int64_t run_step(p7_context *ctx, int64_t rows, const int *coarse, void **transfers) {
  const int64_t takes = given.takes;
  const int64_t mark = p7_scratch_mark(ctx);
  const int sizes[] = {8, 28, 56};
  const void *csr[3];
  for (int k = 0; k < 3; k++)
    csr[k] = P7_NEW(ctx, P7_USE_MATRIX, sizes[k] * rows, char);
  P7_SCRATCH(ctx, PACKED * rows, char);
  for (int k = 0; k < 3; k++)
    p7_free(ctx, csr[k]);
  if (!*transfers)
    *transfers = P7_NEW(ctx, P7_USE_TRANSFER, TRANSFER * rows, char);
  for (; *coarse; coarse++)
    P7_SCRATCH(ctx, *coarse * rows, char);
  p7_free(ctx, P7_NEW(ctx, P7_USE_KRYLOV, 8 * rows, char));
  p7_scratch_rewind(ctx, mark);
  assert_true(p7_ok(ctx));
  return given.takes - takes;
}

static const int light[] = {12, 11, 10, 9, 8, 7, 6, 5, 4, 0};
static const int64_t step_peak = (int64_t)(MATRIX + PACKED + TRANSFER) * ROWS;

static void a_repeated_step_takes_nothing_new(void **state) {
  p7_context *ctx = counted_context(state, INT64_MAX);
  void *transfers = NULL;
  run_step(ctx, ROWS, light, &transfers);
  assert_int_equal(given.bytes, TRANSFER * ROWS);
  assert_int_equal(run_step(ctx, ROWS, light, &transfers), 4);
  for (int step = 0; step < 3; step++)
    assert_int_equal(run_step(ctx, ROWS, light, &transfers), 0);
  assert_int_equal(given.peak, step_peak);
  p7_free(ctx, transfers);
  assert_int_equal(given.bytes, 0);
}

/* The first block would pin the only slab that could hold the second, were that kept. */
static void blocks_that_would_leave_gaps_come_from_the_system(void **state) {
  static const int heavy[] = {30, 40, 0};
  p7_context *ctx = counted_context(state, INT64_MAX);
  void *transfers = NULL;
  for (int step = 0; step < 4; step++)
    run_step(ctx, ROWS, heavy, &transfers);
  assert_int_equal(given.peak, step_peak);
  p7_free(ctx, transfers);
}

static void nothing_is_kept_between_rounds(void **state) {
  p7_context *ctx = counted_context(state, INT64_MAX);
  for (int round = 0; round < 3; round++) {
    void *transfers = NULL;
    run_step(ctx, ROWS, light, &transfers);
    assert_int_equal(given.bytes, TRANSFER * ROWS);
    p7_free(ctx, transfers);
  }
  assert_int_equal(given.peak, (MATRIX + PACKED) * ROWS);
}

static void nothing_is_kept_near_the_cap(void **state) {
  p7_context *ctx = counted_context(state, step_peak);
  void *transfers = NULL;
  for (int step = 0; step < 3; step++) {
    run_step(ctx, ROWS, light, &transfers);
    assert_int_equal(given.bytes, TRANSFER * ROWS);
  }
  p7_free(ctx, transfers);
}

static void a_larger_matrix_finds_no_gaps(void **state) {
  const int64_t more = 3 * ROWS / 2 + 1;
  p7_context *ctx = counted_context(state, INT64_MAX);
  void *transfers = NULL;
  for (int step = 0; step < 4; step++)
    run_step(ctx, step < 3 ? ROWS : more, light, &transfers);
  assert_int_equal(given.peak, (MATRIX + PACKED) * more + (int64_t)TRANSFER * ROWS);
  p7_free(ctx, transfers);
}

P7_SUITE(reuse, P7_TEST(blocks_never_overlap_and_the_peak_is_the_systems),
         P7_TEST(a_repeated_step_takes_nothing_new),
         P7_TEST(blocks_that_would_leave_gaps_come_from_the_system),
         P7_TEST(nothing_is_kept_between_rounds), P7_TEST(nothing_is_kept_near_the_cap),
         P7_TEST(a_larger_matrix_finds_no_gaps))
