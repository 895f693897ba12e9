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
/* Sweeps cost little here, so a finest level of degree 2 gets four, which damp [this, 2]. */
static const double FINEST_LEAST_DAMPED = 0.2;
/* With constant k they leave a smooth error, whose correction the lumped masses make too small. */
static const double OVERCORRECTION = 1.04;

static bool fits(const int size[3]) {
  return size[0] >= P7_SWEEPS_LEAST_X && size[1] >= P7_SWEEPS_LEAST_Y && size[2] >= FEWEST_PLANES;
}

bool p7_fused_agree(p7_context *ctx, p7_precision precision) {
  return p7_all_true(ctx, ctx->gpu_layout && !ctx->small_gpu && precision == P7_SINGLE);
}

bool p7_fused_suits_finest(const p7_layout *layout) {
  int least[3];
  for (int d = 0; d < 3; d++)
    least[d] = layout->axes[d].finest / layout->axes[d].parts;
  return fits(least);
}

static bool suits(const p7_context *ctx, const p7_structured *self, const p7_grid_stage *stage) {
  const int *size = stage->weights.brick.size;
  if (!self->fuses || stage->degree == 0 || stage->move != P7_MOVE_HALVE_TOGETHER)
    return false;
  if (stage == self->finest)
    return p7_fused_suits_finest(&stage->layout);
  return stage->weights.kind == P7_WEIGHTS_TENSOR && stage->degree == P7_SWEEPS && fits(size) &&
         (ctx->checking || p7_volume(size) >= FEWEST_COARSE_CELLS);
}

/* The box of p7_sweeps_args.cells. */
static p7_brick padded(p7_brick brick) {
  for (int d = 0; d < 3; d++) {
    brick.first[d] -= P7_SWEEPS;
    brick.size[d] += 2 * P7_SWEEPS;
  }
  return brick;
}

/* Two deep halos take the place of one of faces, and packed cells that of 1 / k. */
double p7_fused_finest_bytes(const p7_layout *layout, int rank, bool variable) {
  const p7_brick own = p7_layout_brick(layout, rank), all = padded(own);
  const p7_route deep = p7_route_layers(layout, rank, P7_SWEEPS);
  const p7_route faces = p7_route_halo(layout, rank, P7_ALL_AXES, false);
  const int64_t reals = 4 * p7_regions_items(&deep.in) - 2 * p7_regions_items(&faces.in) -
                        variable * p7_volume(own.size);
  return (double)reals * sizeof(float) +
         variable * (double)p7_volume(all.size) * sizeof(p7_sweeps_cell);
}

/* Where an axis's rows begin. Axis 3 gives the length of all. */
static int64_t rows_start(const p7_grid_stage *level, int axis) {
  int64_t start = 0;
  for (int d = 0; d < axis; d++)
    start += level->weights.brick.size[d] + 2 * P7_SWEEPS_MARGIN;
  return start;
}

static void tabulate(p7_context *ctx, p7_grid_stage *level) {
  p7_sweeps_point *rows = level->fused =
      P7_NEW(ctx, P7_USE_MATRIX, rows_start(level, 3), p7_sweeps_point);
  for (int d = 0; d < 3 && p7_ok(ctx); d++)
    P7_LAUNCH(ctx, p7_fused_tabulate, rows_start(level, d + 1) - rows_start(level, d),
              .weights = level->weights, .axis = level->layout.axes[d], .d = d,
              .rows = rows + rows_start(level, d));
}

static void overcorrect(p7_grid_stage *finest) {
  for (p7_grid_stage *stage = finest->next; stage; stage = stage->next)
    for (int d = 0; d < 3; d++)
      stage->weights.axis[d] = p7_scalar_of(finest->weights.axis[d].wide / OVERCORRECTION);
}

void p7_fused_equip(p7_context *ctx, p7_structured *self, p7_grid_stage *stage) {
  if (!suits(ctx, self, stage))
    return;
  const p7_brick all = padded(stage->own);
  if (stage->weights.kind == P7_WEIGHTS_CELLS)
    stage->fused = P7_NEW(ctx, P7_USE_MATRIX, p7_volume(all.size), p7_sweeps_cell);
  else
    tabulate(ctx, stage);
  if (stage->weights.kind == P7_WEIGHTS_UNIFORM)
    overcorrect(stage);
  if (stage == self->finest) {
    self->rhs_halo = stage->halo = p7_route_layers(&stage->layout, ctx->rank, P7_SWEEPS);
    p7_route_open(ctx, &self->rhs_halo, P7_SINGLE);
  }
}

/* Makes the regions refer to the padded box. Each also takes the layers beside it that are no other
 * rank's: they hold periodic images, and the faces of the lower walls. */
static void widen(p7_regions *regions, const p7_brick *own) {
  const p7_brick all = padded(*own);
  p7_regions_embed(regions, own, &all);
  for (int k = 0; k < regions->count; k++) {
    for (int d = 0; d < 3; d++)
      if (regions->size[k][d] == own->size[d]) {
        regions->first[k][d] -= P7_SWEEPS * !own->remote[d][0];
        regions->size[k][d] += P7_SWEEPS * (!own->remote[d][0] + !own->remote[d][1]);
      }
    regions->start[k + 1] = regions->start[k] + p7_volume(regions->size[k]);
  }
}

void p7_fused_pack_finest(p7_context *ctx, p7_grid_stage *finest) {
  _Static_assert(sizeof(p7_sweeps_cell) == sizeof(double), "a cell travels as a double");
  const p7_brick all = padded(finest->own);
  p7_route halo = p7_route_layers(&finest->layout, ctx->rank, P7_SWEEPS);
  ctx->level = 0;
  widen(&halo.out, &finest->own);
  widen(&halo.in, &finest->own);
  p7_route_open(ctx, &halo, P7_DOUBLE);
  P7_LAUNCH(ctx, p7_fused_pack, p7_volume(all.size), .weights = finest->weights,
            .size = {all.size[0], all.size[1], all.size[2]}, .cells = finest->fused);
  if (p7_agree(ctx))
    p7_route_move(ctx, &halo, finest->fused, finest->fused, false);
  p7_route_close(ctx, &halo);
  p7_weights_destroy(ctx, &finest->weights);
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
  const p7_weights_kind kind = level->weights.kind;
  p7_sweeps_args args = {.kind = kind == P7_WEIGHTS_UNIFORM ? P7_SWEEPS_UNIFORM
                                 : kind == P7_WEIGHTS_CELLS ? P7_SWEEPS_FACES
                                                            : P7_SWEEPS_SEPARABLE,
                         .cells = level->fused,
                         .out = out};
  double diagonal = 0;
  for (int d = 0; d < 3; d++) {
    args.size[d] = level->weights.brick.size[d];
    args.points[d] = (p7_sweeps_point *)level->fused + rows_start(level, d) + P7_SWEEPS_MARGIN;
    args.weight[d] = level->weights.axis[d].narrow;
    diagonal += 2 * level->weights.axis[d].wide;
  }
  for (int k = 0; k < P7_SWEEPS; k++) {
    const double root = level->degree == P7_SWEEPS
                            ? p7_fourth_kind_root(P7_SWEEPS, k)
                            : p7_first_kind_root(P7_SWEEPS, FINEST_LEAST_DAMPED, k);
    args.step[k] = (float)(1 / (root * (kind == P7_WEIGHTS_UNIFORM ? diagonal : 1)));
  }
  find_parts(level, &self->rhs_halo, f, args.f);
  return args;
}

/* On the finest level, the halo of `vector` travels while the inner tiles are computed. */
static void run(p7_context *ctx, p7_sweeps_args *args, p7_route *halo, const void *vector) {
  const int64_t cells = p7_volume(args->size);
  if (args->kind != P7_SWEEPS_SEPARABLE && halo->channel.send) {
    p7_route_send_halo(ctx, halo, vector);
    args->tiles = P7_INNER_TILES;
    p7_launch(ctx, &p7_sweeps_kernel, cells, args);
    p7_channel_finish(ctx, &halo->channel);
    args->tiles = P7_OUTER_TILES;
  }
  ctx->timers.next_bytes +=
      (double)cells *
      (double)(3 * sizeof(float) + (args->kind == P7_SWEEPS_FACES) * sizeof *args->cells);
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
