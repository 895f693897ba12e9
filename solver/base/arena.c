#include "solver/base/arena.h"

#include "solver/base/reuse.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *p7_use_name(p7_use use) {
  static const char *const names[P7_USES] = {"matrix", "transfer", "smoother", "vectors",
                                             "krylov", "halo",     "io",       "scratch"};
  return names[use];
}

p7_bytes_text p7_bytes(int64_t bytes) {
  static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
  double size = (double)bytes;
  int unit = 0;
  for (; fabs(size) >= 1000; unit++)
    size /= 1000;
  p7_bytes_text result;
  snprintf(result.text, sizeof result.text, "%.*f %s", unit ? 2 : 0, size, units[unit]);
  return result;
}

static bool is_beside_gpu(const p7_context *ctx, p7_space space) {
  return ctx->gpu_layout && (space == P7_SPACE_HOST || space == P7_SPACE_PINNED);
}

static p7_budget *budget_of(p7_context *ctx, p7_space space) {
  return is_beside_gpu(ctx, space) ? &ctx->arena.host : &ctx->arena.compute;
}

static int64_t held_of(const p7_budget *budget) {
  return budget->used + budget->idle;
}

static int64_t room_of(const p7_budget *budget) {
  return budget->cap - held_of(budget);
}

static void fail_short(p7_context *ctx, const p7_block *block, const char *limit) {
  p7_budget *budget = budget_of(ctx, block->space);
  char room[3 * sizeof(p7_bytes_text)] = "";
  if (budget->cap < INT64_MAX)
    snprintf(room, sizeof room, ", %s free of %s allowed", p7_bytes(room_of(budget)).text,
             p7_bytes(budget->cap).text);
  p7_fail(
      ctx, P7_OUT_OF_MEMORY,
      "out of memory on rank %d (%s) in phase %s, level %d: wanted %s for %s with %s in use%s; %s",
      ctx->caller_rank, is_beside_gpu(ctx, block->space) ? "host memory" : ctx->device_name,
      p7_phase_name(ctx->phase), ctx->level, p7_bytes(block->bytes).text, p7_use_name(block->use),
      p7_bytes(held_of(budget)).text, room, limit);
  ctx->failure.wanted = block->bytes;
  if (block->bytes <= room_of(budget))
    budget->refused_at = P7_MAX(held_of(budget), 1);
}

static bool make_room_for_record(p7_arena *arena) {
  if (arena->block_count < arena->block_room)
    return true;
  const int room = 2 * arena->block_room + 256;
  p7_block *blocks = realloc(arena->blocks, (size_t)room * sizeof *blocks);
  if (!blocks)
    return false;
  arena->blocks = blocks;
  arena->block_room = room;
  return true;
}

static void take_from_system(p7_context *ctx, p7_block *block) {
  p7_arena *arena = &ctx->arena;
  if (block->space == P7_SPACE_PINNED) {
    if (!arena->pinning_refused) {
      block->memory = arena->source.take(ctx, block->space, (size_t)block->bytes);
      if (block->memory)
        return;
      p7_log(ctx, P7_LOG_WARNING, "pinned host memory was refused: using slower pageable buffers");
      arena->pinning_refused = true;
    }
    block->space = P7_SPACE_HOST;
  }
  block->memory = arena->source.take(ctx, block->space, (size_t)block->bytes);
}

/* Checking wants a block of the system for each allocation. */
static bool may_reuse(const p7_context *ctx, const p7_block *block) {
  return !ctx->checking && !is_beside_gpu(ctx, block->space);
}

static void return_empty_slabs(p7_context *ctx) {
  p7_arena *arena = &ctx->arena;
  for (p7_slab slab; (slab = p7_slabs_pop_empty(arena)).memory;)
    arena->source.give(ctx, P7_SPACE_DEVICE, slab.memory, (size_t)slab.bytes);
}

/* Small blocks leave the empty slabs alone while there is room beside them. */
static void take(p7_context *ctx, p7_block *block) {
  p7_arena *arena = &ctx->arena;
  const p7_budget *budget = budget_of(ctx, block->space);
  const bool refused = block->serial == arena->refuse_at || !make_room_for_record(arena);
  if (!refused && may_reuse(ctx, block))
    block->memory = p7_reuse_take(arena, block);
  if (block->memory)
    return;
  const bool large = budget == &arena->compute && p7_slabs_is_large(arena, block->bytes);
  if (!arena->reuse.on || large || block->bytes > room_of(budget))
    return_empty_slabs(ctx);
  if (block->bytes > room_of(budget)) {
    fail_short(ctx, block, "the arena's cap was reached");
    return;
  }
  if (!refused)
    take_from_system(ctx, block);
  if (!block->memory && p7_ok(ctx))
    fail_short(ctx, block, "the system refused below the cap: other programs hold the memory");
}

void *p7_alloc(p7_context *ctx, p7_space space, p7_use use, int64_t count, size_t size) {
  if (!p7_ok(ctx))
    return NULL;
  p7_arena *arena = &ctx->arena;
  p7_budget *budget = budget_of(ctx, space);
  p7_block block = {.serial = ++arena->serial, .space = space, .use = use, .level = ctx->level};
  if (count < 0 || __builtin_mul_overflow(count, size, &block.bytes))
    block.bytes = INT64_MAX;
  block.bytes = P7_MAX(block.bytes, 1);
  take(ctx, &block);
  if (!block.memory)
    return NULL;
  arena->blocks[arena->block_count++] = block;
  budget->used += block.bytes;
  budget->peak = P7_MAX(budget->peak, held_of(budget));
  arena->phase_peak[ctx->phase] = P7_MAX(arena->phase_peak[ctx->phase], held_of(&arena->compute));
  return block.memory;
}

static p7_block *find_block(p7_context *ctx, const void *memory) {
  if (!memory)
    return NULL;
  for (int k = ctx->arena.block_count - 1; k >= 0; k--)
    if (ctx->arena.blocks[k].memory == memory)
      return &ctx->arena.blocks[k];
  p7_fail(ctx, P7_ERROR, "internal error: a pointer that the arena does not hold was released");
  return NULL;
}

static void release(p7_context *ctx, p7_block *block) {
  p7_arena *arena = &ctx->arena;
  if (!may_reuse(ctx, block) || !p7_reuse_give(arena, block))
    arena->source.give(ctx, block->space, block->memory, (size_t)block->bytes);
  budget_of(ctx, block->space)->used -= block->bytes;
  const p7_block *last = &arena->blocks[--arena->block_count];
  memmove(block, block + 1, (size_t)(last - block) * sizeof *block);
  if (!arena->reuse.on)
    return_empty_slabs(ctx);
}

void p7_free(p7_context *ctx, const void *memory) {
  p7_block *block = find_block(ctx, memory);
  if (block)
    release(ctx, block);
}

void p7_keep(p7_context *ctx, const void *memory, p7_use use) {
  p7_block *block = find_block(ctx, memory);
  if (block) {
    block->use = use;
    block->level = ctx->level;
  }
}

int64_t p7_scratch_mark(const p7_context *ctx) {
  return ctx->arena.serial;
}

void p7_scratch_rewind(p7_context *ctx, int64_t mark) {
  p7_arena_rewind(ctx, mark, P7_USE_SCRATCH);
}

void p7_arena_rewind(p7_context *ctx, int64_t mark, p7_use use) {
  p7_block *blocks = ctx->arena.blocks;
  for (int k = ctx->arena.block_count - 1; k >= 0 && blocks[k].serial > mark; k--)
    if (blocks[k].use == use)
      release(ctx, &blocks[k]);
}

int64_t p7_arena_room(const p7_context *ctx) {
  return room_of(&ctx->arena.compute);
}

void p7_arena_tabulate(const p7_context *ctx, int64_t table[P7_MAX_LEVELS][P7_USES]) {
  for (int k = 0; k < ctx->arena.block_count; k++) {
    const p7_block *block = &ctx->arena.blocks[k];
    if (!is_beside_gpu(ctx, block->space))
      table[block->level][block->use] += block->bytes;
  }
}

void p7_arena_close(p7_context *ctx) {
  p7_arena *arena = &ctx->arena;
  arena->reuse.on = false;
  arena->reuse.solved = 0;
  return_empty_slabs(ctx);
  while (arena->block_count > 0)
    release(ctx, &arena->blocks[arena->block_count - 1]);
  free(arena->blocks);
  arena->blocks = NULL;
  arena->block_room = 0;
}
