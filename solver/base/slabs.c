#include "solver/base/slabs.h"

#include "solver/base/context.h"

enum {
  ALIGNMENT = 256,
  SHARES_OF_PEAK = 32, /* a smaller block is not kept */
  SHARES_OF_SLAB = 16  /* a smaller block would spoil an empty slab for the one that fills it */
};

/* Where the block starts in the slab, or -1. */
static int64_t offset_in(const p7_slab *slab, const p7_block *block) {
  const uintptr_t offset = (uintptr_t)block->memory - (uintptr_t)slab->memory;
  return block->space == P7_SPACE_DEVICE && offset < (uintptr_t)slab->bytes ? (int64_t)offset : -1;
}

/* The first block that starts at `from` or later, or NULL. */
static const p7_block *next_block(const p7_arena *arena, const p7_slab *slab, int64_t from) {
  const p7_block *next = NULL;
  for (const p7_block *block = arena->blocks; block < arena->blocks + arena->block_count; block++)
    if (offset_in(slab, block) >= from && (!next || offset_in(slab, block) < offset_in(slab, next)))
      next = block;
  return next;
}

typedef struct {
  char *memory;
  int64_t bytes;
} gap;

static void find_tighter_gap(const p7_arena *arena, const p7_slab *slab, int64_t bytes, gap *best) {
  for (int64_t from = 0; from < slab->bytes;) {
    const p7_block *next = next_block(arena, slab, from);
    const int64_t end = next ? offset_in(slab, next) : slab->bytes;
    if (end - from >= bytes && end - from < best->bytes)
      *best = (gap){slab->memory + from, end - from};
    from = next ? p7_divide_up(end + next->bytes, ALIGNMENT) * ALIGNMENT : end;
  }
}

void *p7_slabs_take(p7_arena *arena, int64_t bytes) {
  gap best = {NULL, INT64_MAX};
  for (const p7_slab *slab = arena->slabs; slab < arena->slabs + arena->slab_count; slab++)
    if (bytes >= slab->bytes / SHARES_OF_SLAB || next_block(arena, slab, 0))
      find_tighter_gap(arena, slab, bytes, &best);
  if (best.memory)
    arena->compute.idle -= bytes;
  return best.memory;
}

bool p7_slabs_would_keep(const p7_arena *arena, const p7_block *block) {
  return arena->recycling && block->space == P7_SPACE_DEVICE &&
         block->bytes >= arena->compute.peak / SHARES_OF_PEAK;
}

bool p7_slabs_give(p7_arena *arena, const p7_block *block) {
  bool kept = false;
  for (int k = 0; k < arena->slab_count; k++)
    kept |= offset_in(&arena->slabs[k], block) >= 0;
  if (!kept && p7_slabs_would_keep(arena, block) && arena->slab_count < P7_MAX_SLABS) {
    arena->slabs[arena->slab_count++] = (p7_slab){block->memory, block->bytes};
    kept = true;
  }
  if (kept)
    arena->compute.idle += block->bytes;
  return kept;
}

void p7_slabs_trim(p7_context *ctx) {
  p7_arena *arena = &ctx->arena;
  for (int k = arena->slab_count - 1; k >= 0; k--) {
    p7_slab *slab = &arena->slabs[k];
    if (!next_block(arena, slab, 0)) {
      arena->source.give(ctx, P7_SPACE_DEVICE, slab->memory, (size_t)slab->bytes);
      arena->compute.idle -= slab->bytes;
      *slab = arena->slabs[--arena->slab_count];
    }
  }
}
