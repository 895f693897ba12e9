/* An island is a set of cells that are connected by weights above a threshold. Each tier has its
 * threshold, and its islands lie within those of the tier before. A node is a cell in one tier. */
#ifndef P7_STRUCTURED_ISLAND_TIERS_H
#define P7_STRUCTURED_ISLAND_TIERS_H

#include "solver/base/portable.h"

/* A threshold is 2^P7_TIER_BITS times the last, so the tiers span the 7 digits of a float. */
enum { P7_TIERS = 8, P7_TIER_BITS = 3 };
/* Its islands are so stiff that interpolation must not bend them. */
enum { P7_RIGID_TIER = 1 };

P7_INLINE double p7_tier_threshold(double lowest, int tier) {
  return lowest * (1 << P7_TIER_BITS * tier);
}

typedef struct {
  int32_t count;
  int32_t *cell, *island; /* device; by cell, and then by tier */
} p7_island_nodes;

#endif
