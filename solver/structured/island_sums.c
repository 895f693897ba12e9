/* The owner of an island adds the other ranks' sums in the order of the ranks, and sends the total
 * back. */
#include "solver/structured/island_sums.h"

#include "solver/linalg/vector.h"
#include "solver/structured/island_sums_kernels.h"

void p7_island_sums_open(p7_context *ctx, p7_island_sums *islands, p7_precision precision) {
  const p7_halo *halo = &islands->halo;
  islands->precision = precision;
  p7_channel_create(ctx, &islands->to_owners, &halo->from, &halo->to, p7_precision_size(precision));
  p7_channel_create(ctx, &islands->to_ghosts, &halo->to, &halo->from, p7_precision_size(precision));
}

void p7_island_sums_destroy(p7_context *ctx, p7_island_sums *islands) {
  p7_channel_destroy(ctx, &islands->to_ghosts);
  p7_channel_destroy(ctx, &islands->to_owners);
  p7_halo_destroy(ctx, &islands->halo);
  p7_free(ctx, islands->cell);
  p7_free(ctx, islands->start);
}

static void exchange(p7_context *ctx, p7_channel *channel) {
  p7_channel_begin(ctx, channel);
  p7_channel_finish(ctx, channel);
}

void p7_island_sums_total(p7_context *ctx, p7_island_sums *islands, void *values) {
  const p7_precision precision = islands->precision;
  const size_t size = p7_precision_size(precision);
  const p7_halo *halo = &islands->halo;
  void *ghosts = (char *)values + (size_t)islands->owned * size;
  p7_vector_combine(ctx, precision, halo->ghosts, islands->to_owners.send, 1, ghosts, 0);
  exchange(ctx, &islands->to_owners);
  for (int peer = 0; peer < halo->to.count; peer++)
    P7_LAUNCH_REAL(ctx, precision, p7_island_collect,
                   halo->to.start[peer + 1] - halo->to.start[peer], .first = halo->to.start[peer],
                   .island = halo->send_row, .arrived = islands->to_owners.receive,
                   .values = values);
  p7_vector_gather(ctx, halo->sends, size, islands->to_ghosts.send, values, halo->send_row);
  exchange(ctx, &islands->to_ghosts);
  p7_vector_combine(ctx, precision, halo->ghosts, ghosts, 1, islands->to_ghosts.receive, 0);
}

void p7_island_sums_take(p7_context *ctx, p7_island_sums *islands, const void *v,
                         const void *wanted, void *sums) {
  P7_LAUNCH_REAL(ctx, islands->precision, p7_island_add, islands->count, .start = islands->start,
                 .cell = islands->cell, .v = v, .wanted = wanted, .sums = sums);
  p7_island_sums_total(ctx, islands, sums);
}
