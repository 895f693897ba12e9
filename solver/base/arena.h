/* The budgeted arena. Every allocation whose size depends on the problem goes through it.
 * All calls are local. */
#ifndef P7_BASE_ARENA_H
#define P7_BASE_ARENA_H

#include "solver/base/context.h"

P7_BEGIN_C

/* Changes a block's purpose, for instance from scratch to lasting. Accepts NULL. */
void p7_keep(p7_context *ctx, const void *memory, p7_use use);

#define P7_SCRATCH(ctx, count, type) P7_NEW(ctx, P7_USE_SCRATCH, count, type)
#define P7_SCRATCH_HOST(ctx, count, type) P7_NEW_HOST(ctx, P7_USE_SCRATCH, count, type)

/* Rewinding frees the scratch allocated since the mark. */
int64_t p7_scratch_mark(const p7_context *ctx);
void p7_scratch_rewind(p7_context *ctx, int64_t mark);
/* The same for blocks of another purpose. */
void p7_arena_rewind(p7_context *ctx, int64_t mark, p7_use use);

/* Bytes that P7_SPACE_DEVICE may still give. */
int64_t p7_arena_room(const p7_context *ctx);
/* Adds the bytes now held under the compute budget to table[level][use]. */
void p7_arena_tabulate(const p7_context *ctx, int64_t table[P7_MAX_LEVELS][P7_USES]);
/* Frees every block that is left. */
void p7_arena_close(p7_context *ctx);

P7_END_C
#endif
