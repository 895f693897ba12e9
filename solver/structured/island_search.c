/* Each rank joins its nodes into trees. Trees that meet at the face of a box then take the higher
 * of their labels, until none changes. A label is the global number of a root, whose rank owns the
 * island. */
#include "solver/structured/island_search.h"

#include "solver/linalg/vector.h"
#include "solver/structured/island_search_kernels.h"
#include "solver/structured/route.h"

/* The part of the faces that lie within islands. Those of a random field stay small up to about 9%,
 * where they begin to span the grid. */
static const double ISLAND_SHARE = 0.05;

double p7_islands_threshold(p7_context *ctx, p7_precision precision, const p7_layout *layout,
                            const p7_weights *weights) {
  const p7_axis *axes = layout->axes;
  int64_t faces[P7_WEIGHT_BINS], total = 0;
  int64_t *counted = P7_ZEROS(ctx, P7_USE_SCRATCH, P7_WEIGHT_BINS, int64_t);
  P7_LAUNCH_REAL(ctx, precision, p7_weights_count, p7_sample_count(p7_layout_cells(layout)),
                 .axes = {axes[0], axes[1], axes[2]}, .weights = *weights, .faces = counted);
  p7_download(ctx, faces, counted, sizeof faces);
  p7_free(ctx, counted);
  p7_all_reduce(ctx, faces, P7_WEIGHT_BINS, MPI_INT64_T, MPI_SUM);
  for (int bin = 0; bin < P7_WEIGHT_BINS; bin++)
    total += faces[bin];
  int bin = 0;
  for (int64_t above = 0; bin + 1 < P7_WEIGHT_BINS; bin++)
    if ((double)(above += faces[bin]) > ISLAND_SHARE * (double)total)
      break;
  for (int higher = 0; higher < bin - P7_BINS_PER_OCTAVE; higher++)
    if (faces[higher] > 0)
      return p7_weight_bin_top(bin);
  return 0;
}

static void grow_trees(p7_context *ctx, p7_precision precision, p7_node_forest *forest) {
  const p7_brick *brick = &forest->weights.brick;
  const int64_t cells = p7_volume(brick->size);
  p7_nodes_count_args counting = {.weights = forest->weights,
                                  .threshold = forest->threshold,
                                  .tiers = forest->first = P7_SCRATCH(ctx, cells + 1, int64_t)};
  p7_route_run(
      ctx, NULL, NULL,
      (p7_pass){P7_KERNEL_OF(p7_nodes_count, precision), &counting.walk, brick, P7_ALL_AXES, 0});
  const int32_t count = p7_local_count(ctx, p7_scan(ctx, forest->first, cells), "cells of islands");
  forest->range = p7_range_create(ctx, p7_ok(ctx) ? count : 0);
  forest->nodes = (p7_island_nodes){count, P7_NEW(ctx, P7_USE_TRANSFER, count, int32_t),
                                    P7_NEW(ctx, P7_USE_TRANSFER, count, int32_t)};
  forest->parent = P7_SCRATCH(ctx, count, int64_t);
  forest->label = P7_SCRATCH(ctx, count, int64_t);
  p7_launch(ctx, &p7_nodes_plant_kernel, cells, forest);
  p7_launch(ctx, P7_KERNEL_OF(p7_nodes_join, precision), count, forest);
}

static void agree_on_labels(p7_context *ctx, p7_precision precision, const p7_layout *layout,
                            const p7_node_forest *forest) {
  p7_route halo = p7_route_halo(layout, ctx->rank, P7_ALL_AXES, false);
  const int64_t items = P7_TIERS * p7_regions_items(&halo.out);
  int64_t *labels = P7_SCRATCH(ctx, items, int64_t);
  for (bool changed = p7_layout_is_spread(layout); changed;) {
    P7_LAUNCH(ctx, p7_labels_pack, items, .forest = *forest, .regions = halo.out, .labels = labels);
    void *arrived = p7_route_send(ctx, &halo, labels, P7_TIERS * sizeof *labels, P7_USE_SCRATCH);
    P7_LAUNCH_REAL(ctx, precision, p7_labels_raise, forest->nodes.count, .forest = *forest,
                   .labels = p7_route_field(&halo, NULL, arrived));
    changed = p7_all_sum(ctx, p7_sum_take(ctx) > 0) > 0;
    p7_free(ctx, arrived);
  }
  p7_free(ctx, labels);
}

/* Gives each node its island, and plans the messages. Returns the islands' tiers. */
static uint8_t *number_islands(p7_context *ctx, const p7_node_forest *forest,
                               p7_island_sums *sums) {
  const int32_t nodes = forest->nodes.count;
  p7_islands_number_args args = {.forest = *forest,
                                 .owned_before = P7_SCRATCH(ctx, nodes + INT64_C(1), int64_t),
                                 .foreign = P7_SCRATCH(ctx, ctx->ranks > 1 ? nodes : 0, int64_t),
                                 .listed = P7_ZEROS(ctx, P7_USE_SCRATCH, 1, int64_t)};
  p7_launch(ctx, &p7_islands_mark_kernel, nodes, &args);
  args.owned = sums->owned = (int32_t)p7_scan(ctx, args.owned_before, nodes);
  args.ghosts = (int32_t)p7_sort_unique(ctx, args.foreign, p7_read_int64(ctx, args.listed, 0));
  sums->count = args.owned + args.ghosts;
  args.tier = P7_SCRATCH(ctx, sums->count, uint8_t);
  p7_launch(ctx, &p7_islands_number_kernel, nodes, &args);
  p7_halo_create(ctx, &sums->halo, forest->range, args.foreign, args.ghosts);
  int32_t *sent = sums->halo.send_row; /* roots, which become their islands */
  p7_vector_gather(ctx, sums->halo.sends, sizeof *sent, sent, forest->nodes.island, sent);
  p7_free(ctx, args.foreign);
  p7_free(ctx, args.owned_before);
  return args.tier;
}

static void list_cells(p7_context *ctx, const p7_island_nodes *nodes, p7_island_sums *sums) {
  const size_t bytes = (size_t)nodes->count * sizeof(int32_t);
  int32_t *island = P7_SCRATCH(ctx, nodes->count, int32_t);
  sums->cell = P7_NEW(ctx, P7_USE_TRANSFER, nodes->count, int32_t);
  sums->start = P7_ZEROS(ctx, P7_USE_TRANSFER, sums->count + INT64_C(1), int32_t);
  p7_copy(ctx, island, nodes->island, bytes);
  p7_copy(ctx, sums->cell, nodes->cell, bytes);
  p7_sort_pairs(ctx, island, sums->cell, nodes->count, P7_MAX(sums->count, 1));
  P7_LAUNCH(ctx, p7_islands_delimit, nodes->count, .island = island, .nodes = nodes->count,
            .start = sums->start);
  p7_free(ctx, island);
}

const uint8_t *p7_islands_search(p7_context *ctx, p7_precision precision, const p7_layout *layout,
                                 const p7_weights *weights, double threshold,
                                 p7_island_nodes *nodes, p7_island_sums *sums) {
  p7_node_forest forest = {.weights = *weights, .threshold = threshold};
  grow_trees(ctx, precision, &forest);
  *nodes = forest.nodes;
  agree_on_labels(ctx, precision, layout, &forest);
  const uint8_t *tier = number_islands(ctx, &forest, sums);
  p7_free(ctx, forest.label);
  p7_free(ctx, forest.parent);
  p7_free(ctx, forest.first);
  list_cells(ctx, nodes, sums);
  p7_island_sums_open(ctx, sums, precision);
  return tier;
}
