/* When the arena keeps large freed blocks of P7_SPACE_DEVICE as slabs, and cuts new ones from them.
 *
 * A step of a time loop takes a matrix, packs and frees it, builds coarse levels and solves. Left
 * to itself the GPU's pool would remap most of those pages in every step, at 2 ms per GB. So the
 * arena logs its larger blocks. When a matrix comes and goes again after a solve, and the transfers
 * of the hierarchy have outlived it, the log holds one step. The arena rehearses that step with the
 * freed blocks kept as slabs, and keeps them in earnest only if all the rest fitted into them.
 * It stops when the steps cease to repeat: the transfers are freed, or a matrix has a new size.
 *
 * These are the arena's own calls. */
#ifndef P7_BASE_REUSE_H
#define P7_BASE_REUSE_H

#include "solver/base/accounts.h"

/* Told of every block that is asked for. Returns its place in a slab, or NULL. */
void *p7_reuse_take(p7_arena *arena, const p7_block *block);
/* Told of every block that is freed. False if it must go back to the system. */
bool p7_reuse_give(p7_arena *arena, const p7_block *block);
/* Whether a block is large enough to become a slab. */
bool p7_slabs_is_large(const p7_arena *arena, int64_t bytes);
/* Removes a slab in which no block lies and returns it; its memory is NULL if there is none. */
p7_slab p7_slabs_pop_empty(p7_arena *arena);

#endif
