/* Host memory. Large blocks are mapped one by one, so that the resident size follows the arena's
 * peak, and in huge pages where the system has them.
 *
 * Faulting a page in costs more than most kernels spend on it. So on the CPU back end the huge
 * pages of a freed block are kept, in a list that runs through them, and moved into the next
 * blocks. */
#include "solver/backend/table.h"

#include <stdlib.h>
#include <sys/mman.h>

/* A cache line; the size from which a block is worth its system calls; a huge page of x86-64. */
enum { ALIGNMENT = 64, MAPPED_FROM = 256 * 1024, HUGE_PAGE = 2 * 1024 * 1024 };

/* A moved page is a mapping of its own, and Linux allows a process about 65,000. */
static const int64_t MOST_KEPT = (int64_t)8192 * HUGE_PAGE;

static bool is_mapped(const p7_context *ctx, size_t bytes) {
  return bytes >= MAPPED_FROM && !ctx->checking;
}

static char *map_aligned(size_t bytes) {
  const size_t whole = (size_t)p7_divide_up((int64_t)bytes, MAPPED_FROM) * MAPPED_FROM;
  char *range =
      mmap(NULL, whole + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (range == MAP_FAILED)
    return NULL;
  const size_t lead = -(uintptr_t)range % HUGE_PAGE;
  if (lead > 0)
    munmap(range, lead);
  munmap(range + lead + whole, HUGE_PAGE - lead);
  if (whole > bytes)
    mremap(range + lead, whole, bytes, 0);
  madvise(range + lead, bytes, MADV_HUGEPAGE);
  return range + lead;
}

static void *pop_spare_page(p7_arena *arena) {
  void *page = arena->spare_pages;
  arena->spare_pages = *(void **)page;
  return page;
}

void p7_host_release_spares(p7_context *ctx) {
  while (ctx->arena.spare_pages)
    munmap(pop_spare_page(&ctx->arena), HUGE_PAGE);
}

/* A move that fails may have unmapped its target, so the block is then given up. */
static char *map_with_spares(p7_arena *arena, size_t bytes) {
  char *block = map_aligned(bytes);
  for (size_t at = 0; block && at + HUGE_PAGE <= bytes && arena->spare_pages; at += HUGE_PAGE) {
    void *page = pop_spare_page(arena);
    if (mremap(page, HUGE_PAGE, HUGE_PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, block + at) ==
        MAP_FAILED) {
      munmap(page, HUGE_PAGE);
      munmap(block, bytes);
      return NULL;
    }
  }
  return block;
}

void *p7_host_take(p7_context *ctx, p7_space space, size_t bytes) {
  (void)space;
  void *memory = NULL;
  if (is_mapped(ctx, bytes)) {
    memory = map_with_spares(&ctx->arena, bytes);
    if (memory)
      return memory;
    p7_host_release_spares(ctx);
    return map_aligned(bytes);
  }
  if (posix_memalign(&memory, ALIGNMENT, bytes) != 0)
    return NULL;
  if (ctx->checking)
    memset(memory, 0xff, bytes);
  return memory;
}

void p7_host_give(p7_context *ctx, p7_space space, void *memory, size_t bytes) {
  (void)space;
  if (!is_mapped(ctx, bytes)) {
    free(memory);
    return;
  }
  const bool keeps = !ctx->device && ctx->arena.compute.used <= MOST_KEPT;
  const size_t kept = keeps ? bytes - bytes % HUGE_PAGE : 0;
  if (kept < bytes)
    munmap((char *)memory + kept, bytes - kept);
  for (size_t at = 0; at < kept; at += HUGE_PAGE) {
    void **page = (void **)((char *)memory + at);
    *page = ctx->arena.spare_pages;
    ctx->arena.spare_pages = page;
  }
}
