/* The sweeps of a pass take the roots of the smoother's polynomial one by one, the smallest first,
 * so that the later ones damp its rounding errors.
 *
 * A coarse level has its neighbours' cells in its overlap. The finest level's vectors are the
 * caller's, so it reads them from the halos' buffers. */
#include "solver/structured/fused.h"

#include "solver/structured/chebyshev.h"
#include "solver/structured/fused_kernels.h"

_Static_assert((int)P7_TENSOR_DEGREE == P7_SWEEPS, "a pass is a coarse level's smoother");

/* A pass reads 2 P7_SWEEPS planes more than it writes. */
enum { FEWEST_PLANES = 4 * P7_SWEEPS };
/* A smaller coarse level stays in the cache, and its separate passes are quicker. */
enum { FEWEST_COARSE_CELLS = 1 << 21 };
/* Sweeps cost little here, so the finest level has four instead of two, and damps [this, 2]. */
static const double finest_least_damped = 0.2;
/* The error that they leave is smooth, and lumped masses make its coarse correction too small. */
static const double overcorrection = 1.04;

static bool fits(const int size[3]) {
  return size[0] >= P7_SWEEPS_LEAST_X && size[1] >= P7_SWEEPS_LEAST_Y && size[2] >= FEWEST_PLANES;
}

bool p7_fused_suits_finest(const p7_layout *layout, p7_precision precision) {
  int least[3];
  for (int d = 0; d < 3; d++)
    least[d] = layout->axes[d].finest / layout->axes[d].parts;
  return precision == P7_SINGLE && fits(least);
}

static bool suits(const p7_context *ctx, p7_precision precision, const p7_grid_stage *stage) {
  const int *size = stage->weights.brick.size;
  if (!ctx->gpu_layout || stage->degree == 0 || stage->move != P7_MOVE_HALVE_TOGETHER)
    return false;
  if (stage->weights.kind == P7_WEIGHTS_UNIFORM)
    return p7_fused_suits_finest(&stage->layout, precision);
  return stage->weights.kind == P7_WEIGHTS_TENSOR && stage->degree == P7_SWEEPS &&
         precision == P7_SINGLE && fits(size) &&
         (ctx->checking || p7_volume(size) >= FEWEST_COARSE_CELLS);
}

/* Where an axis's rows begin. Axis 3 gives the length of all. */
static int64_t rows_start(const p7_grid_stage *level, int axis) {
  int64_t start = 0;
  for (int d = 0; d < axis; d++)
    start += level->weights.brick.size[d] + 2 * P7_SWEEPS_MARGIN;
  return start;
}

static void equip_finest(p7_context *ctx, p7_structured *self) {
  p7_grid_stage *finest = self->finest;
  self->rhs_halo = finest->halo = p7_route_layers(&finest->layout, ctx->rank, P7_SWEEPS);
  p7_route_open(ctx, &self->rhs_halo, P7_SINGLE);
  for (p7_grid_stage *stage = finest->next; stage; stage = stage->next)
    for (int d = 0; d < 3; d++)
      stage->weights.axis[d] = p7_scalar_of(finest->weights.axis[d].wide / overcorrection);
}

void p7_fused_equip(p7_context *ctx, p7_structured *self, p7_grid_stage *stage) {
  if (!suits(ctx, self->base.precision, stage))
    return;
  stage->fused_rows = P7_NEW(ctx, P7_USE_MATRIX, rows_start(stage, 3), p7_sweeps_point);
  for (int d = 0; d < 3 && p7_ok(ctx); d++)
    P7_LAUNCH(ctx, p7_fused_tabulate, rows_start(stage, d + 1) - rows_start(stage, d),
              .weights = stage->weights, .axis = stage->layout.axes[d], .d = d,
              .rows = stage->fused_rows + rows_start(stage, d));
  if (stage == self->finest)
    equip_finest(ctx, self);
}

static p7_sweeps_part part_towards(const p7_brick *brick, const p7_route *halo, const float *vector,
                                   int direction) {
  int across[3];
  int64_t offset = 0, distance[4] = {1};
  for (int d = 0; d < 3; d++) {
    const int step = p7_direction_step(direction, d);
    across[d] = brick->remote[d][step > 0] ? step : 0;
    if (step != across[d] && !brick->wraps[d])
      return (p7_sweeps_part){0};
    offset += step < across[d] && brick->wraps[d] ? distance[d] * (brick->size[d] - P7_SWEEPS) : 0;
    distance[d + 1] = distance[d] * (across[d] ? P7_SWEEPS : brick->size[d]);
  }
  const int source = p7_direction_of(across);
  if (source != P7_CENTRE)
    vector = (const float *)halo->channel.receive + halo->ghost_start[source];
  return (p7_sweeps_part){vector + offset, (int)distance[1], (int)distance[2]};
}

static void find_parts(const p7_grid_stage *level, const p7_route *halo, const void *vector,
                       p7_sweeps_part *parts) {
  for (int direction = 0; direction < P7_DIRECTIONS; direction++)
    parts[direction] = part_towards(&level->weights.brick, halo, vector, direction);
}

static p7_sweeps_args sweeps_args(const p7_structured *self, const p7_grid_stage *level,
                                  const void *f, void *out) {
  p7_sweeps_args args = {.uniform = level == self->finest, .out = out};
  double diagonal = 0;
  for (int d = 0; d < 3; d++) {
    args.size[d] = level->weights.brick.size[d];
    args.points[d] = level->fused_rows + rows_start(level, d) + P7_SWEEPS_MARGIN;
    args.weight[d] = level->weights.axis[d].narrow;
    diagonal += 2 * level->weights.axis[d].wide;
  }
  for (int k = 0; k < P7_SWEEPS; k++)
    args.step[k] =
        (float)(1 / (args.uniform ? diagonal * p7_first_kind_root(P7_SWEEPS, finest_least_damped, k)
                                  : p7_fourth_kind_root(P7_SWEEPS, k)));
  find_parts(level, &self->rhs_halo, f, args.f);
  return args;
}

/* On the finest level, the halo of `vector` travels while the inner tiles are computed. */
static void run(p7_context *ctx, p7_sweeps_args *args, p7_route *halo, const void *vector) {
  const int64_t cells = p7_volume(args->size);
  if (args->uniform && halo->channel.send) {
    p7_route_send_halo(ctx, halo, vector);
    args->tiles = P7_INNER_TILES;
    p7_launch(ctx, &p7_sweeps_kernel, cells, args);
    p7_channel_finish(ctx, &halo->channel);
    args->tiles = P7_OUTER_TILES;
  }
  ctx->timers.next_bytes += 3 * sizeof(float) * (double)cells;
  p7_launch(ctx, &p7_sweeps_kernel, cells, args);
}

void p7_fused_smooth_down(p7_context *ctx, p7_structured *self, p7_grid_stage *level, const void *f,
                          void *u) {
  p7_sweeps_args args = sweeps_args(self, level, f, u);
  args.residual = self->spare;
  run(ctx, &args, &self->rhs_halo, f);
}

void p7_fused_smooth_up(p7_context *ctx, p7_structured *self, p7_grid_stage *level, const void *f,
                        void *u, bool dot) {
  p7_sweeps_args args = sweeps_args(self, level, f, u);
  find_parts(level, &level->halo, self->spare, args.u);
  args.sum = dot;
  run(ctx, &args, &level->halo, self->spare);
}
