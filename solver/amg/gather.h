/* Moving small levels onto fewer ranks. */
#ifndef P7_AMG_GATHER_H
#define P7_AMG_GATHER_H

#include "solver/amg/level.h"

/* Local. A coarse level of so many rows and entries comes to lie on every `stride`-th rank. Returns
 * the larger stride of the ranks that it is gathered on, or `stride` if it stays. */
int p7_amg_rank_stride(int ranks, int stride, double system_entries, double rows, double entries);

/* Collective. If the level's rows are spread too thinly, builds the prolongator p that fetches them
 * from fewer ranks and returns those ranks' stride; else returns 0. */
int p7_level_gather(p7_context *ctx, const p7_hierarchy *h, const p7_level *level, p7_matrix *p);

#endif
