/* Sums over sets of cells that may reach into other ranks' boxes. */
#ifndef P7_STRUCTURED_ISLAND_SUMS_H
#define P7_STRUCTURED_ISLAND_SUMS_H

#include "solver/linalg/halo.h"

/* A rank numbers first the islands that it owns, and then the others of which it holds cells. */
typedef struct {
  int32_t owned, count;
  int32_t *start, *cell; /* device: the rank's cells of each island */
  p7_halo halo;          /* its send_row has islands */
  p7_precision precision;
  p7_channel to_owners, to_ghosts;
} p7_island_sums;

/* Local, once the halo stands. */
void p7_island_sums_open(p7_context *ctx, p7_island_sums *islands, p7_precision precision);
void p7_island_sums_destroy(p7_context *ctx, p7_island_sums *islands);

/* Solve phase. Replaces each island's value by the total over the ranks, the same on all. */
void p7_island_sums_total(p7_context *ctx, p7_island_sums *islands, void *values);
/* Solve phase. The totals of v. Unless `wanted` is NULL, they are 0 where it is negative. */
void p7_island_sums_take(p7_context *ctx, p7_island_sums *islands, const void *v,
                         const void *wanted, void *sums);

#endif
