#include "solver/base/reuse.h"

/* Blocks below this part of the peak are neither logged nor placed in slabs: together they are
 * about one percent of it. */
enum { PEAK_PER_LOGGED = 1024 };
/* The most that a rehearsal may hold, gaps included, over what it held with the matrix. */
static const double TOLERATED_PEAK = 1.02;
/* A step that goes otherwise than the last, as with a fallback, must find room beside the gaps. */
enum { CAP_PER_PEAK = 2 };
/* The most logged blocks that live at once in a rehearsal. */
enum { REHEARSED_BLOCKS = 128 };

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

/* The tightest gap that holds that many bytes, or NULL. */
static void *slabs_take(p7_arena *arena, int64_t bytes) {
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

/* Whether the block lies in a slab. */
static bool slabs_hold(const p7_arena *arena, const p7_block *block) {
  for (int k = 0; k < arena->slab_count; k++)
    if (offset_in(&arena->slabs[k], block) >= 0)
      return true;
  return false;
}

/* False if the block, which is being freed, must go back to the system. With `keep`, a large one
 * becomes a slab. */
static bool slabs_give(p7_arena *arena, const p7_block *block, bool keep) {
  if (!slabs_hold(arena, block)) {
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

static bool is_logged(const p7_arena *arena, const p7_block *block) {
  return block->bytes >= arena->compute.peak / PEAK_PER_LOGGED;
}

/* Halos belong to the system, so that they would pin a slab when the hierarchy goes. */
static bool suits_slabs(p7_space space, p7_use use) {
  return space == P7_SPACE_DEVICE && use != P7_USE_HALO;
}

/* A log that has filled up holds no whole step. */
static void log_event(p7_arena *arena, const p7_block *block, bool freed) {
  p7_reuse *reuse = &arena->reuse;
  reuse->events %= P7_MAX_EVENTS;
  reuse->log[reuse->events++] = (p7_arena_event){block->serial, block->bytes, arena->compute.used,
                                                 block->space,  block->use,   freed};
}

static bool is_freed_later(const p7_reuse *reuse, int event) {
  for (int k = event + 1; k < reuse->events; k++)
    if (reuse->log[k].serial == reuse->log[event].serial)
      return true;
  return false;
}

/* A rehearsal's addresses only tell its blocks apart. */
typedef struct {
  p7_arena arena;
  p7_block blocks[REHEARSED_BLOCKS];
  uintptr_t address;
  int64_t with_matrix; /* the most in use while the step's matrix stood */
} rehearsal;

static void *make_up_address(rehearsal *trial, int64_t bytes) {
  trial->address += (uintptr_t)bytes;
  return (void *)(trial->address - (uintptr_t)bytes); /* NOLINT(performance-no-int-to-ptr) */
}

static void rehearse_take(rehearsal *trial, const p7_arena_event *event, int64_t bytes) {
  p7_arena *arena = &trial->arena;
  void *memory = suits_slabs(event->space, event->use) ? slabs_take(arena, bytes) : NULL;
  while (!memory && p7_slabs_is_large(arena, bytes) && p7_slabs_pop_empty(arena).memory)
    continue;
  trial->blocks[arena->block_count++] =
      (p7_block){.memory = memory ? memory : make_up_address(trial, bytes),
                 .bytes = bytes,
                 .serial = event->serial};
  arena->compute.used += bytes;
}

/* A block that was taken before the rehearsal began belongs to the step's matrix. */
static void rehearse_give(rehearsal *trial, const p7_arena_event *event) {
  p7_arena *arena = &trial->arena;
  p7_block block = {.memory = make_up_address(trial, event->bytes), .bytes = event->bytes};
  for (int k = 0; k < arena->block_count; k++)
    if (trial->blocks[k].serial == event->serial) {
      block = trial->blocks[k];
      trial->blocks[k] = trial->blocks[--arena->block_count];
    }
  if (block.serial != event->serial)
    trial->with_matrix = P7_MAX(trial->with_matrix, arena->compute.used);
  slabs_give(arena, &block, suits_slabs(event->space, event->use));
  arena->compute.used -= block.bytes;
}

/* How much more a step needs than the one that began with event `first`, apart from what that one
 * left behind for good. A constant coefficient that starts to vary, for one, needs more. */
static double growth_since(const p7_arena *arena, int first, const p7_block *now) {
  const p7_reuse *reuse = &arena->reuse;
  int64_t used = arena->compute.used;
  for (int k = first; k < reuse->events; k++)
    if (!reuse->log[k].freed && reuse->log[k].serial < now->serial && !is_freed_later(reuse, k))
      used -= reuse->log[k].bytes;
  return fmax(1, (double)used / (double)reuse->log[first].used);
}

/* Runs the log from `first` on through slabs, without the blocks that the last step left for good.
 * Returns whether the rest of the step fitted where the matrix lay. */
static bool rehearse(const p7_arena *arena, int first, double growth) {
  const p7_reuse *reuse = &arena->reuse;
  rehearsal trial = {.arena.compute = {.used = arena->compute.used, .peak = arena->compute.peak},
                     .address = 1};
  trial.arena.blocks = trial.blocks;
  const p7_budget *budget = &trial.arena.compute;
  int64_t most_held = budget->used;
  for (int k = first; k < reuse->events; k++) {
    const p7_arena_event *event = &reuse->log[k];
    if (trial.arena.block_count == REHEARSED_BLOCKS)
      return false;
    if (event->freed) {
      rehearse_give(&trial, event);
    } else if (event->serial > reuse->solved) { /* the present step, whose sizes are known */
      trial.arena.compute.used = event->used;
      rehearse_take(&trial, event, event->bytes);
      trial.with_matrix = P7_MAX(trial.with_matrix, budget->used);
    } else if (is_freed_later(reuse, k)) {
      rehearse_take(&trial, event, (int64_t)(growth * (double)event->bytes));
    }
    most_held = P7_MAX(most_held, budget->used + budget->idle);
  }
  return (double)most_held <= TOLERATED_PEAK * (double)trial.with_matrix;
}

static bool has_older_transfer(const p7_arena *arena) {
  for (const p7_block *block = arena->blocks; block < arena->blocks + arena->block_count; block++)
    if (block->use == P7_USE_TRANSFER && block->serial <= arena->reuse.solved)
      return true;
  return false;
}

/* `block` is part of a matrix that was taken since the last solve. If one of its size was freed
 * before that solve, a step has passed since then. */
static void decide(p7_arena *arena, const p7_block *block) {
  p7_reuse *reuse = &arena->reuse;
  for (int k = 0; k < reuse->events; k++) {
    const p7_arena_event *twin = &reuse->log[k];
    if (twin->freed && twin->use == block->use && twin->bytes == block->bytes &&
        twin->serial < reuse->solved) {
      reuse->on = arena->compute.cap / CAP_PER_PEAK >= arena->compute.peak &&
                  has_older_transfer(arena) && rehearse(arena, k, growth_since(arena, k, block));
      reuse->events = 0;
      reuse->decided = arena->serial;
      return;
    }
  }
}

/* Whether the last step has left the slabs, and this size did not occur in it. */
static bool begins_other_work(const p7_arena *arena, int64_t bytes) {
  const p7_reuse *reuse = &arena->reuse;
  if (reuse->solved <= reuse->decided || !p7_slabs_is_large(arena, bytes))
    return false;
  for (int k = 0; k < reuse->events; k++)
    if (reuse->log[k].bytes == bytes)
      return false;
  for (const p7_block *block = arena->blocks; block < arena->blocks + arena->block_count; block++)
    if (block->serial <= reuse->solved && slabs_hold(arena, block))
      return false;
  return true;
}

void *p7_reuse_take(p7_arena *arena, const p7_block *block) {
  p7_reuse *reuse = &arena->reuse;
  if (!is_logged(arena, block))
    return NULL;
  reuse->on = reuse->on && !begins_other_work(arena, block->bytes);
  log_event(arena, block, false);
  return reuse->on && suits_slabs(block->space, block->use) ? slabs_take(arena, block->bytes)
                                                            : NULL;
}

bool p7_reuse_give(p7_arena *arena, const p7_block *block) {
  p7_reuse *reuse = &arena->reuse;
  const bool logged = is_logged(arena, block);
  if (block->use == P7_USE_TRANSFER && block->serial <= reuse->solved) {
    reuse->on = false;
    reuse->events = 0;
  } else if (logged && block->use == P7_USE_KRYLOV) {
    reuse->solved = arena->serial;
  } else if (logged && block->use == P7_USE_MATRIX && reuse->solved > reuse->decided &&
             block->serial > reuse->solved) {
    decide(arena, block);
  }
  if (logged)
    log_event(arena, block, true);
  return slabs_give(arena, block, reuse->on && suits_slabs(block->space, block->use));
}
