#include "solver/base/slabs.h"

enum {
  ALIGNMENT = 256,
  PEAK_PER_SLAB = 32, /* a smaller block is cheap to remap, and would use up the few slabs */
  SLAB_PER_FIRST_BLOCK =
      16 /* a smaller block would spoil an empty slab for the one that fills it */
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
    if (bytes >= slab->bytes / SLAB_PER_FIRST_BLOCK || next_block(arena, slab, 0))
      find_tighter_gap(arena, slab, bytes, &best);
  if (best.memory)
    arena->compute.idle -= bytes;
  return best.memory;
}

bool p7_slabs_is_large(const p7_arena *arena, int64_t bytes) {
  return bytes >= arena->compute.peak / PEAK_PER_SLAB;
}

bool p7_slabs_hold(const p7_arena *arena, const p7_block *block) {
  for (int k = 0; k < arena->slab_count; k++)
    if (offset_in(&arena->slabs[k], block) >= 0)
      return true;
  return false;
}

bool p7_slabs_give(p7_arena *arena, const p7_block *block, bool keep) {
  if (!p7_slabs_hold(arena, block)) {
    if (!keep || !p7_slabs_is_large(arena, block->bytes) || arena->slab_count == P7_MAX_SLABS)
      return false;
    arena->slabs[arena->slab_count++] = (p7_slab){block->memory, block->bytes};
  }
  arena->compute.idle += block->bytes;
  return true;
}

p7_slab p7_slabs_pop_empty(p7_arena *arena) {
  for (int k = 0; k < arena->slab_count; k++) {
    const p7_slab slab = arena->slabs[k];
    if (!next_block(arena, &slab, 0)) {
      arena->compute.idle -= slab.bytes;
      arena->slabs[k] = arena->slabs[--arena->slab_count];
      return slab;
    }
  }
  return (p7_slab){0};
}
