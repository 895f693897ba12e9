#include "solver/backend/shared_sums.h"

#include "solver/backend/backend.h"
#include "solver/backend/shared_sums_kernels.h"
#include "solver/base/comm.h"

static bool is_queued(const p7_context *ctx) {
  return p7_has_peers(ctx) && ctx->transport->queued;
}

void p7_shared_sums_open(p7_context *ctx, p7_channel *channel) {
  *channel = (p7_channel){0};
  if (is_queued(ctx))
    p7_channel_create_to_all(ctx, channel, P7_MAX_SUMS * sizeof(double));
}

/* The network's own reductions add in an order of their choosing, so the terms are gathered. */
static const double *gather_and_add(p7_context *ctx, const p7_channel *channel) {
  p7_channel from_sums = *channel;
  from_sums.send = p7_sums(ctx);
  ctx->transport->begin(ctx, &from_sums);
  ctx->transport->finish(ctx, &from_sums);
  p7_timers_current(ctx)->reductions++;
  const int width = p7_sum_tree_width(ctx->ranks);
  for (int step = 1; step < width; step *= P7_TREE_LEAVES)
    P7_LAUNCH(ctx, p7_sum_tree, P7_MAX_SUMS * p7_divide_up(width / step, P7_TREE_LEAVES),
              .terms = channel->receive, .count = P7_MAX_SUMS, .step = step, .width = width,
              .ranks = step == 1 ? ctx->ranks : width);
  return channel->receive;
}

const double *p7_shared_sums_add(p7_context *ctx, p7_channel *channel, double *landing) {
  if (ctx->agreed)
    return landing;
  if (is_queued(ctx))
    return gather_and_add(ctx, channel);
  if (ctx->ranks == 1) {
    p7_timers_current(ctx)->reductions++;
    return p7_sums(ctx);
  }
  p7_sums_take(ctx, landing, P7_MAX_SUMS);
  p7_all_sum_fused(ctx, landing, P7_MAX_SUMS);
  return landing;
}

/* MPI's sums carry the status. A queued one cannot: the kernels of a rank that has failed do not
 * run, so that rank leaves the transport, and the others learn of it when they next wait. */
bool p7_shared_sums_landed(p7_context *ctx) {
  if (p7_ok(ctx) || ctx->agreed || (ctx->ranks > 1 && !is_queued(ctx)))
    return !ctx->agreed;
  if (is_queued(ctx))
    ctx->transport->abandon(ctx);
  return p7_agree(ctx);
}
