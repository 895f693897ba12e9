#include "solver/structured/seam.h"

#include "solver/structured/seam_kernels.h"

static void correct(p7_context *ctx, p7_route *halo, const p7_weights *weights,
                    p7_seam_target target, bool sum) {
  const int64_t size = (int64_t)p7_precision_size(halo->precision);
  p7_seam_args args = {.walk.sum = sum,
                       .factor = target.factor,
                       .length = target.length,
                       .packs = target.read_next,
                       .to = target.to,
                       .wide = target.precision == P7_DOUBLE,
                       .with = sum ? target.with : NULL};
  for (int d = 0, unit = 1; d < 3; d++, unit *= 3) {
    args.weight[d] = args.wide ? weights->axis[d].wide : weights->axis[d].narrow;
    for (int side = 0; side < 2; side++) {
      const int direction = P7_CENTRE + (side ? unit : -unit);
      args.kept[d][side] = 1 - weights->hold[d][side];
      args.remote[d][side] = weights->brick.remote[d][side];
      args.own[d][side] = (char *)halo->channel.send + halo->own_start[direction] * size;
      args.ghosts[d][side] =
          (const char *)halo->channel.receive + halo->ghost_start[direction] * size;
    }
  }
  halo->packed = target.read_next;
  p7_pass_run_shell(ctx, (p7_pass){P7_KERNEL_OF(p7_seam, halo->precision), &args.walk,
                                   &weights->brick, P7_ALL_AXES, 4 * (double)size});
}

void p7_seam_run(p7_context *ctx, p7_route *halo, const p7_weights *weights, const void *u,
                 p7_pass pass, p7_seam_target target) {
  if (weights->kind != P7_WEIGHTS_UNIFORM || !halo->channel.send) {
    p7_route_run(ctx, halo, u, pass);
    return;
  }
  if (u)
    p7_route_send_halo(ctx, halo, u);
  else
    correct(ctx, halo, weights, target, false);
  p7_pass_run_within(ctx, pass, pass.brick);
  if (u) {
    p7_channel_finish(ctx, &halo->channel);
    correct(ctx, halo, weights, target, pass.walk->sum);
  }
}
