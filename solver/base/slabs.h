/* Large freed blocks that the arena keeps and cuts later ones from. Over steps, the coarse levels
 * and Krylov vectors then lie where the CSR lay, and the next CSR where they lay. Left to itself,
 * the GPU's pool would remap most of those pages in every step, at 2 ms a GB.
 *
 * These are the arena's own calls; others use p7_arena_recycle. */
#ifndef P7_BASE_SLABS_H
#define P7_BASE_SLABS_H

#include "solver/base/arena.h"

/* The tightest gap that holds that many bytes, or NULL. */
void *p7_slabs_take(p7_arena *arena, int64_t bytes);
/* Whether the block would become a slab when it is freed. */
bool p7_slabs_would_keep(const p7_arena *arena, const p7_block *block);
/* False if the block, which is being freed, must go back to the system. */
bool p7_slabs_give(p7_arena *arena, const p7_block *block);
/* Returns the slabs in which no block lies to the system. */
void p7_slabs_trim(p7_context *ctx);

#endif
