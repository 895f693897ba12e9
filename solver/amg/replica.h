/* A small level that every rank holds whole, with the levels below it. */
#ifndef P7_AMG_REPLICA_H
#define P7_AMG_REPLICA_H

#include "solver/amg/level.h"

/* Local. Is a coarse level small enough, if the fullest rank has `most_entries` of it? */
bool p7_amg_replicates(int ranks, bool on_gpu, double system_entries, double most_entries);

/* Collective. If the next level, just formed, is small enough, gives every rank all of it. A
 * refresh keeps the decision. */
void p7_level_replicate(p7_context *ctx, const p7_hierarchy *h, p7_level *level, bool fresh);
/* Local. Accepts a zeroed or half-built replica. */
void p7_replica_destroy(p7_context *ctx, p7_replica *replica);

/* All ranks together, without agreement: b = R residual, whole on every rank. */
void p7_replica_restrict(p7_context *ctx, p7_replica *replica, const void *residual, void *b);

#endif
