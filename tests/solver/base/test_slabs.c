/* The arena's recycling, against a count of what the system has given. */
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

static p7_context *recycling_context(void **state, int64_t cap) {
  p7_context *ctx = *state;
  real = ctx->arena.source;
  ctx->arena.source = (p7_memory_source){count_take, count_give};
  ctx->arena.compute = (p7_budget){.cap = cap};
  ctx->checking = false;
  given.bytes = given.peak = given.takes = 0;
  p7_arena_recycle(ctx, true);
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
  p7_context *ctx = recycling_context(state, CAP);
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
  p7_arena_recycle(ctx, false);
  p7_scratch_rewind(ctx, 0);
  assert_int_equal(given.bytes, 0);
}

/* A matrix is assembled, packed and freed, and the coarse levels take its place. */
static void a_repeated_step_takes_nothing_new(void **state) {
  const int64_t rows = 4096;
  p7_context *ctx = recycling_context(state, INT64_MAX);
  int64_t takes = 0;
  for (int step = 0; step < 3; step++) {
    takes = given.takes;
    const void *csr[] = {P7_SCRATCH(ctx, 8 * rows, char), P7_SCRATCH(ctx, 28 * rows, char),
                         P7_SCRATCH(ctx, 56 * rows, char)};
    p7_free(ctx, P7_SCRATCH(ctx, 8 * rows, char));
    assert_non_null(P7_SCRATCH(ctx, 32 * rows, char));
    for (int k = 0; k < P7_COUNT_OF(csr); k++)
      p7_free(ctx, csr[k]);
    for (int size = 12; size > 3; size--)
      assert_non_null(P7_SCRATCH(ctx, size * rows, char));
    p7_scratch_rewind(ctx, 0);
  }
  assert_int_equal(given.takes, takes);
  assert_int_equal(given.peak, (92 + 32) * rows);
}

P7_SUITE(slabs, P7_TEST(blocks_never_overlap_and_the_peak_is_the_systems),
         P7_TEST(a_repeated_step_takes_nothing_new))
