/* The CPU's mapped blocks, which share huge pages and take over those of freed ones. */
#include "tests/support/harness.h"

#include "solver/backend/table.h"

#include <sys/mman.h>

enum { BLOCKS = 16, LARGEST = 7 << 20, STEP = 4093, PAGE = 4096 };

typedef struct {
  char *memory;
  size_t bytes;
} block;

static void stamp(block b, char with) {
  for (size_t at = 0; at < b.bytes; at += STEP)
    b.memory[at] = with;
  b.memory[b.bytes - 1] = with;
}

static void check_and_give(p7_context *ctx, block b, char with) {
  for (size_t at = 0; at < b.bytes; at += STEP)
    assert_int_equal(b.memory[at], with);
  assert_int_equal(b.memory[b.bytes - 1], with);
  p7_host_give(ctx, P7_SPACE_HOST, b.memory, b.bytes);
}

static void blocks_keep_their_contents_and_all_pages_return(void **state) {
  (void)state;
  static p7_context ctx;
  block held[BLOCKS] = {0};
  for (uint64_t turn = 0; turn < 600; turn++) {
    const int k = (int)(p7_hash(3 * turn) % BLOCKS);
    if (held[k].memory)
      check_and_give(&ctx, held[k], (char)k);
    const size_t bytes = 1 + p7_hash(3 * turn + 1) % (LARGEST >> p7_hash(3 * turn + 2) % 7);
    const block b = {p7_host_take(&ctx, P7_SPACE_HOST, bytes), bytes};
    assert_true(b.memory && (uintptr_t)b.memory % 64 == 0);
    for (int other = 0; other < BLOCKS; other++)
      assert_true(other == k || (uintptr_t)b.memory + b.bytes <= (uintptr_t)held[other].memory ||
                  (uintptr_t)held[other].memory + held[other].bytes <= (uintptr_t)b.memory);
    stamp(held[k] = b, (char)k);
  }
  for (int k = 0; k < BLOCKS; k++)
    check_and_give(&ctx, held[k], (char)k);
  char *kept = ctx.arena.spare_pages;
  assert_int_equal(msync(kept, PAGE, MS_ASYNC), 0);
  p7_host_release_spares(&ctx);
  assert_null(ctx.arena.spare_pages);
  assert_int_equal(msync(kept, PAGE, MS_ASYNC), -1);
}

P7_SUITE(host_memory, P7_TEST(blocks_keep_their_contents_and_all_pages_return))
