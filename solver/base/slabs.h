/* Large freed blocks that the arena keeps, and from which it cuts later ones. When to do so is
 * decided in reuse.h. These are the arena's own calls, for blocks of P7_SPACE_DEVICE. */
#ifndef P7_BASE_SLABS_H
#define P7_BASE_SLABS_H

#include "solver/base/accounts.h"

/* Whether a block is large enough to become a slab. */
bool p7_slabs_is_large(const p7_arena *arena, int64_t bytes);
/* Whether the block lies in a slab. */
bool p7_slabs_hold(const p7_arena *arena, const p7_block *block);
/* The tightest gap that holds that many bytes, or NULL. */
void *p7_slabs_take(p7_arena *arena, int64_t bytes);
/* False if the block, which is being freed, must go back to the system. With `keep`, a large one
 * becomes a slab. */
bool p7_slabs_give(p7_arena *arena, const p7_block *block, bool keep);
/* Removes a slab in which no block lies and returns it; its memory is NULL if there is none. */
p7_slab p7_slabs_pop_empty(p7_arena *arena);

#endif
