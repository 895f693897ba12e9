/* Host memory. All but small blocks are mapped, in huge pages where the system has them.
 *
 * Faulting a page in costs more than most kernels spend on it. So the CPU back end maps whole huge
 * pages, and keeps what is left of them and what is freed as gaps. A block is cut from the smallest
 * gap that holds it. If none does, whole pages are moved out of the gaps into a new mapping, so
 * that the resident size follows the arena's peak. */
#include "solver/backend/table.h"

#include <stdlib.h>
#include <sys/mman.h>

/* A cache line; the size from which a block is worth its system calls; a huge page of x86-64. */
enum { ALIGNMENT = 64, MAPPED_FROM = 256 * 1024, HUGE_PAGE = 2 * 1024 * 1024 };
/* From this size on, malloc soon returns freed blocks to the system. */
enum { CUT_FROM = 64 * 1024 };

/* A moved page is a mapping of its own, and Linux allows a process about 65,000. */
static const int64_t MOST_KEPT = (int64_t)8192 * HUGE_PAGE;

/* Lies at the start of the gap. The list is in the order of addresses, and no two gaps touch. */
typedef struct {
  void *next;
  size_t bytes;
} gap;

static size_t round_up(size_t bytes, size_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

static char *map_aligned(size_t bytes) {
  const size_t whole = round_up(bytes, MAPPED_FROM);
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

static void join_next(gap *g) {
  const gap *next = g->next;
  if (next && (const char *)next == (char *)g + g->bytes)
    *g = (gap){next->next, g->bytes + next->bytes};
}

static void add_gap(p7_arena *arena, void *memory, size_t bytes) {
  gap *before = NULL;
  void **link = &arena->spare_pages;
  for (; *link && (uintptr_t)*link < (uintptr_t)memory; link = &before->next)
    before = *link;
  *(gap *)memory = (gap){*link, bytes};
  *link = memory;
  join_next(memory);
  if (before)
    join_next(before);
}

/* Takes `bytes` from `offset` on out of the gap that `link` points to. */
static char *cut(void **link, size_t offset, size_t bytes) {
  gap *g = *link;
  char *piece = (char *)g + offset;
  void *after = g->next;
  if (offset + bytes < g->bytes) {
    *(gap *)(piece + bytes) = (gap){after, g->bytes - offset - bytes};
    after = piece + bytes;
  }
  if (offset > 0)
    *g = (gap){after, offset};
  else
    *link = after;
  return piece;
}

static char *cut_from_best_gap(p7_arena *arena, size_t bytes) {
  void **best = NULL;
  for (void **link = &arena->spare_pages; *link; link = &((gap *)*link)->next) {
    const size_t room = ((gap *)*link)->bytes;
    if (room >= bytes && (!best || room < ((gap *)*best)->bytes))
      best = link;
  }
  return best ? cut(best, 0, bytes) : NULL;
}

/* NULL if no gap holds a whole page. */
static char *cut_page(p7_arena *arena) {
  for (void **link = &arena->spare_pages; *link; link = &((gap *)*link)->next) {
    const size_t lead = -(uintptr_t)*link % HUGE_PAGE;
    if (lead + HUGE_PAGE <= ((gap *)*link)->bytes)
      return cut(link, lead, HUGE_PAGE);
  }
  return NULL;
}

void p7_host_release_spares(p7_context *ctx) {
  for (char *page; (page = cut_page(&ctx->arena));)
    munmap(page, HUGE_PAGE);
}

/* A move that fails may have unmapped its target, so the block is then given up. */
static char *map_with_spares(p7_arena *arena, size_t bytes) {
  char *block = map_aligned(bytes);
  char *page;
  for (size_t at = 0; block && at < bytes && (page = cut_page(arena)); at += HUGE_PAGE)
    if (mremap(page, HUGE_PAGE, HUGE_PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, block + at) ==
        MAP_FAILED) {
      munmap(page, HUGE_PAGE);
      munmap(block, bytes);
      return NULL;
    }
  return block;
}

static char *take_cut(p7_context *ctx, size_t bytes) {
  char *block = cut_from_best_gap(&ctx->arena, bytes);
  if (block)
    return block;
  const size_t whole = round_up(bytes, HUGE_PAGE);
  block = map_with_spares(&ctx->arena, whole);
  if (!block) {
    p7_host_release_spares(ctx);
    block = map_aligned(whole);
  }
  if (block && whole > bytes)
    add_gap(&ctx->arena, block + bytes, whole - bytes);
  return block;
}

static bool is_mapped(const p7_context *ctx, size_t bytes) {
  return !ctx->checking && bytes >= (ctx->device ? MAPPED_FROM : CUT_FROM);
}

void *p7_host_take(p7_context *ctx, p7_space space, size_t bytes) {
  (void)space;
  if (is_mapped(ctx, bytes))
    return ctx->device ? map_aligned(bytes) : take_cut(ctx, round_up(bytes, ALIGNMENT));
  void *memory = NULL;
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
  } else if (ctx->device) {
    munmap(memory, bytes);
  } else {
    add_gap(&ctx->arena, memory, round_up(bytes, ALIGNMENT));
    if (ctx->arena.compute.used > MOST_KEPT)
      p7_host_release_spares(ctx);
  }
}
