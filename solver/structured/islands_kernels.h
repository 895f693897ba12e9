#include "solver/backend/stencil.h"

typedef p7_real p7_math;
#include "solver/structured/flux.h"
#include "solver/structured/island_tiers.h"

/* One thread sums an island, and the smoother must reach across it. The largest of 10^9 independent
 * values of k has about a thousand cells. */
enum { P7_LARGEST_ISLAND = 4096 };

/* The four sums of each island. */
typedef struct {
  p7_weights weights;
  double threshold;
  const int32_t *start, *cell;
  const uint8_t *tier;
  void *hold;  /* the weights to walls, and those that are too weak for the tier */
  void *cells; /* their number */
  void *ties;  /* the faces on walls that are strong enough for the tier */
  void *links; /* the other faces that are strong enough only for the tier before */
} p7_islands_weigh_args;
typedef p7_islands_weigh_args p7_islands_settle_args;

P7_REAL_KERNEL(p7_islands_weigh) {
  const int32_t cells = a->start[i + 1] - a->start[i];
  const p7_real limit = (p7_real)p7_tier_threshold(a->threshold, a->tier[i]);
  p7_real hold = 0;
  int ties = 0, links = 0;
  for (int32_t k = 0; k < cells && cells <= P7_LARGEST_ISLAND; k++) {
    const p7_cell cell = p7_setup_cell_of(&a->weights.brick, a->cell[a->start[i] + k]);
    P7_UNROLL for (int face = 0; face < 6; face++) {
      const p7_real weight = p7_face_weight(&a->weights, P7_WEIGHTS_CELLS, cell, face);
      const bool wall = p7_face_neighbour(&a->weights, cell, face).wall, weak = weight <= limit;
      hold += wall || weak ? weight : 0;
      ties += wall && !weak;
      links += !wall && weak && weight * (1 << P7_TIER_BITS) > limit;
    }
  }
  ((p7_real *)a->hold)[i] = hold;
  ((p7_real *)a->cells)[i] = (p7_real)cells;
  ((p7_real *)a->ties)[i] = (p7_real)ties;
  ((p7_real *)a->links)[i] = (p7_real)links;
}

enum { P7_LARGE_ISLANDS, P7_RIGID_CELLS, P7_RIGID_SQUARES, P7_ISLAND_TALLIES };

/* Turns `hold` into the compliance and `cells` into the share. */
P7_REAL_SUM_KERNEL(p7_islands_settle, 3) {
  p7_real *hold = (p7_real *)a->hold + i, *cells = (p7_real *)a->cells + i;
  const bool repeats = a->tier[i] > 0 && ((const p7_real *)a->links)[i] == 0;
  const double rigid = a->tier[i] == P7_RIGID_TIER ? a->start[i + 1] - a->start[i] : 0;
  sum[P7_LARGE_ISLANDS] += *cells > P7_LARGEST_ISLAND;
  sum[P7_RIGID_CELLS] += rigid;
  sum[P7_RIGID_SQUARES] += rigid * *cells;
  *hold = repeats || *hold == 0 ? 0 : 1 / *hold;
  *cells = a->tier[i] != P7_RIGID_TIER ? -1 : ((const p7_real *)a->ties)[i] > 0 ? 0 : 1 / *cells;
}

typedef struct {
  p7_island_nodes nodes;
  const void *compliance, *share, *residual, *correction;
  void *smoothed, *r, *u;
} p7_islands_level_args;
typedef p7_islands_level_args p7_islands_move_args;

/* r = Q r. On rigid islands u is set aside, so that the interpolation is found there alone. */
P7_REAL_KERNEL(p7_islands_level) {
  const int32_t island = a->nodes.island[i], cell = a->nodes.cell[i];
  const p7_real share = ((const p7_real *)a->share)[island];
  if (share < 0)
    return;
  ((p7_real *)a->smoothed)[i] = ((p7_real *)a->u)[cell];
  ((p7_real *)a->u)[cell] = 0;
  ((p7_real *)a->r)[cell] = share * ((const p7_real *)a->residual)[island];
}

/* A cell's first node serves them all. */
P7_REAL_KERNEL(p7_islands_move) {
  const int32_t cell = a->nodes.cell[i];
  if (i > 0 && a->nodes.cell[i - 1] == cell)
    return;
  p7_real u = ((p7_real *)a->u)[cell], move = 0;
  for (int64_t node = i; node < a->nodes.count && a->nodes.cell[node] == cell; node++) {
    const int32_t island = a->nodes.island[node];
    move += ((const p7_real *)a->compliance)[island] * ((const p7_real *)a->residual)[island];
    if (node == i + P7_RIGID_TIER)
      u = ((const p7_real *)a->smoothed)[node] +
          ((const p7_real *)a->share)[island] * ((const p7_real *)a->correction)[island];
  }
  ((p7_real *)a->u)[cell] = u + move;
}
