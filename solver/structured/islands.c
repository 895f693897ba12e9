/* A rough k has small islands of strongly coupled cells. A smoother that moves one cell at a time
 * cannot move an island, and a linear interpolation P bends it at a great cost in energy. So the
 * coarse correction of the residual r becomes
 *
 *   Q P (the next level's solution for P^T Q r) + the sum over the islands of z (z . r) / d.
 *
 * z is 1 on an island and 0 elsewhere, and d is about z . A z. Q replaces the values on each rigid
 * island by their mean, or by 0 if it is tied to a wall. Such vectors z are those of deflation:
 * Vuik, Segal and Meijerink, J. Comput. Phys. 152, 1999. */
#include "solver/structured/islands.h"

#include "solver/linalg/vector.h"
#include "solver/structured/islands_kernels.h"

/* A larger island cannot be kept flat without spoiling the interpolation around it. This is the
 * most for the mean over the rigid cells of their island's size; lognormal:3 has 3. */
static const double USUAL_RIGID_CELLS = 16;

/* False if the islands are too large. */
static bool weigh(p7_context *ctx, p7_islands *self, const p7_weights *weights, double threshold,
                  const uint8_t *tier) {
  const p7_precision precision = self->sums.precision;
  const int32_t count = self->sums.count;
  void **arrays[] = {&self->compliance, &self->share, &self->residual, &self->correction};
  for (int k = 0; k < P7_COUNT_OF(arrays); k++)
    *arrays[k] = p7_vector_new(ctx, P7_USE_TRANSFER, precision, count);
  self->smoothed = p7_vector_new(ctx, P7_USE_VECTORS, precision, self->nodes.count);
  if (!p7_agree(ctx))
    return false;
  const p7_islands_weigh_args args = {.weights = *weights,
                                      .threshold = threshold,
                                      .start = self->sums.start,
                                      .cell = self->sums.cell,
                                      .tier = tier,
                                      .hold = self->compliance,
                                      .cells = self->share,
                                      .ties = self->residual,
                                      .links = self->correction};
  p7_launch(ctx, P7_KERNEL_OF(p7_islands_weigh, precision), count, &args);
  for (int k = 0; k < P7_COUNT_OF(arrays); k++)
    p7_island_sums_total(ctx, &self->sums, *arrays[k]);
  p7_launch(ctx, P7_KERNEL_OF(p7_islands_settle, precision), count, &args);
  double sums[P7_ISLAND_TALLIES];
  p7_sums_take(ctx, sums, P7_ISLAND_TALLIES);
  p7_all_reduce(ctx, sums, P7_ISLAND_TALLIES, MPI_DOUBLE, MPI_SUM);
  return p7_ok(ctx) && sums[P7_LARGE_ISLANDS] == 0 &&
         sums[P7_RIGID_SQUARES] <= USUAL_RIGID_CELLS * sums[P7_RIGID_CELLS];
}

p7_islands *p7_islands_create(p7_context *ctx, p7_precision precision, const p7_layout *layout,
                              const p7_weights *weights) {
  const double threshold = p7_islands_threshold(ctx, precision, layout, weights);
  if (threshold == 0)
    return NULL;
  p7_islands *self = P7_NEW_HOST(ctx, P7_USE_TRANSFER, 1, p7_islands);
  if (!p7_agree(ctx)) {
    p7_free(ctx, self);
    return NULL;
  }
  *self = (p7_islands){.rigid_weight = p7_tier_threshold(threshold, P7_RIGID_TIER)};
  const int64_t mark = p7_scratch_mark(ctx);
  const uint8_t *tier =
      p7_islands_search(ctx, precision, layout, weights, threshold, &self->nodes, &self->sums);
  const bool small = weigh(ctx, self, weights, threshold, tier);
  p7_scratch_rewind(ctx, mark);
  if (small)
    return self;
  p7_islands_destroy(ctx, self);
  return NULL;
}

void p7_islands_destroy(p7_context *ctx, p7_islands *islands) {
  if (!islands)
    return;
  p7_island_sums_destroy(ctx, &islands->sums);
  const void *blocks[] = {
      islands->smoothed,   islands->correction,   islands->residual,   islands->share,
      islands->compliance, islands->nodes.island, islands->nodes.cell, islands};
  for (int k = 0; k < P7_COUNT_OF(blocks); k++)
    p7_free(ctx, blocks[k]);
}

static void visit_nodes(p7_context *ctx, const p7_islands *islands, const p7_kernel *kernel,
                        void *r, void *u) {
  p7_launch(ctx, kernel, islands->nodes.count,
            &(p7_islands_level_args){.nodes = islands->nodes,
                                     .compliance = islands->compliance,
                                     .share = islands->share,
                                     .residual = islands->residual,
                                     .correction = islands->correction,
                                     .smoothed = islands->smoothed,
                                     .r = r,
                                     .u = u});
}

void p7_islands_descend(p7_context *ctx, p7_islands *islands, void *residual, void *u) {
  p7_island_sums_take(ctx, &islands->sums, residual, NULL, islands->residual);
  visit_nodes(ctx, islands, P7_KERNEL_OF(p7_islands_level, islands->sums.precision), residual, u);
}

void p7_islands_ascend(p7_context *ctx, p7_islands *islands, void *u) {
  p7_island_sums_take(ctx, &islands->sums, u, islands->share, islands->correction);
  visit_nodes(ctx, islands, P7_KERNEL_OF(p7_islands_move, islands->sums.precision), NULL, u);
}
