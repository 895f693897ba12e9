/* What the finest level adds to linear interpolation where k is rough: see islands.c. */
#ifndef P7_STRUCTURED_ISLANDS_H
#define P7_STRUCTURED_ISLANDS_H

#include "solver/structured/island_search.h"

typedef struct {
  double rigid_weight; /* the threshold of the rigid tier */
  p7_island_nodes nodes;
  p7_island_sums sums;
  /* By island. */
  void *compliance; /* 1 / the weights that hold it, or 0 if it repeats the tier before */
  void *share;      /* 1 / its cells, or 0 if it is tied to a wall; -1 unless it is rigid */
  void *residual, *correction;
  void *smoothed; /* by node: u before the coarse correction */
} p7_islands;

/* Collective. NULL after a failure, if no weights stand out, or if the islands are too large. */
p7_islands *p7_islands_create(p7_context *ctx, p7_precision precision, const p7_layout *layout,
                              const p7_weights *weights);
/* Local. Accepts NULL. */
void p7_islands_destroy(p7_context *ctx, p7_islands *islands);

/* Solve phase: before the residual is restricted, and after the interpolation is added to u. */
void p7_islands_descend(p7_context *ctx, p7_islands *islands, void *residual, void *u);
void p7_islands_ascend(p7_context *ctx, p7_islands *islands, void *u);

#endif
