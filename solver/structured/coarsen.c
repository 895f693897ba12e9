/* The halving of one axis. A point that is dropped takes
 *
 *   w u_below + (1 - w) u_above,   w = c_below / (c_below + c_above),
 *
 * where c is the sum of its weights towards that side, and the coarse operator is P^T A P.
 * Alcouffe, Brandt, Dendy and Painter, "The multi-grid method for the diffusion equation with
 * strongly discontinuous coefficients", SIAM J. Sci. Stat. Comput. 2, 1981. */
#include "solver/structured/coarsen.h"

#include "solver/linalg/vector.h"
#include "solver/structured/coarsen_kernels.h"

/* The cycle sees no axis weight or k below this part of the largest, lest its products underflow.
 */
static const double WEAKEST = 1e-14;

static p7_field extend(p7_context *ctx, p7_precision precision, const p7_grid_stage *stage,
                       void *data, p7_use use) {
  p7_route halo = p7_route_halo(&stage->layout, ctx->rank, P7_ALL_AXES, true);
  return p7_route_extend(ctx, &halo, precision, data, use);
}

static void *scaled(p7_context *ctx, p7_precision precision, int64_t count, const double *from,
                    double scale) {
  void *to = p7_vector_new(ctx, P7_USE_MATRIX, precision, count);
  P7_LAUNCH_REAL(ctx, precision, p7_capped_scale, count, .to = to, .from = from, .scale = scale,
                 .most = 1 / WEAKEST);
  return to;
}

double p7_grid_stage_scale_weights(p7_context *ctx, p7_precision precision, p7_grid_stage *finest,
                                   const p7_stencil *stencil) {
  const p7_weights *given = &stencil->weights;
  p7_weights *weights = &finest->weights;
  const p7_scalar *axis = given->axis;
  const double scale = p7_unit_scale(fmax(axis[0].wide, fmax(axis[1].wide, axis[2].wide)));
  weights->kind = given->kind;
  memcpy(weights->hold, given->hold, sizeof weights->hold);
  for (int d = 0; d < 3; d++) {
    weights->axis[d] = p7_scalar_of(axis[d].wide > 0 ? fmax(scale * axis[d].wide, WEAKEST) : 0);
  }
  const double width_scale = p7_unit_scale(stencil->largest_width);
  const double total = scale * width_scale / stencil->largest_k;
  if (given->kind == P7_WEIGHTS_FLOW)
    weights->values =
        scaled(ctx, precision, p7_widths_start(given->brick.size, 3), given->values, width_scale);
  if (given->shift)
    weights->shift = scaled(ctx, precision, stencil->op.rows, given->shift, total);
  if (given->kind != P7_WEIGHTS_UNIFORM) {
    void *resistance =
        scaled(ctx, precision, stencil->op.rows, given->resistance.data, stencil->largest_k);
    weights->resistance = extend(ctx, precision, finest, resistance, P7_USE_MATRIX);
  }
  return total;
}

p7_grid_couplings p7_grid_stage_survey(p7_context *ctx, p7_precision precision,
                                       const p7_grid_stage *level) {
  const p7_axis *axes = level->layout.axes;
  const int64_t samples = p7_sample_count(p7_layout_cells(&level->layout));
  double sums[6];
  P7_LAUNCH_REAL(ctx, precision, p7_strength_sample, samples, .axes = {axes[0], axes[1], axes[2]},
                 .weights = level->weights);
  p7_sums_take(ctx, sums, P7_COUNT_OF(sums));
  p7_all_reduce(ctx, sums, P7_COUNT_OF(sums), MPI_DOUBLE, MPI_SUM);
  const double coupled = fmax(sums[5], 1);
  return (p7_grid_couplings){p7_layout_strong_axes(&level->layout, sums),
                             sqrt(sums[3] / coupled) * sums[4] / coupled};
}

static void derive_interpolation(p7_context *ctx, p7_precision precision, p7_grid_stage *stage) {
  const int64_t cells = p7_volume(stage->weights.brick.size);
  void *interpolation = p7_vector_new(ctx, P7_USE_TRANSFER, precision, cells);
  P7_LAUNCH_REAL(ctx, precision, p7_interpolation_derive, cells, .weights = stage->weights,
                 .axis = stage->layout.axes[stage->move], .d = stage->move,
                 .interpolation = interpolation);
  stage->interpolation = extend(ctx, precision, stage, interpolation, P7_USE_TRANSFER);
}

/* Copies the rows of each region between `weights` and the buffer. */
static void copy_rows(p7_context *ctx, p7_precision precision, const p7_weights *weights,
                      const p7_regions *regions, char *buffer, bool exporting) {
  for (int k = 0; k < regions->count && p7_ok(ctx); k++) {
    const int64_t first = regions->start[k] * P7_DIRECTIONS;
    p7_stencil_rows_copy_args args = {.weights = *weights,
                                      .rows = buffer + (size_t)first * p7_precision_size(precision),
                                      .exporting = exporting};
    memcpy(args.first, regions->first[k], sizeof args.first);
    memcpy(args.size, regions->size[k], sizeof args.size);
    p7_launch(ctx, P7_KERNEL_OF(p7_stencil_rows_copy, precision),
              P7_DIRECTIONS * p7_volume(args.size), &args);
  }
}

/* Returns the rows that arrive, in scratch. */
static void *send_rows(p7_context *ctx, p7_precision precision, const p7_grid_stage *stage,
                       p7_route *route) {
  const size_t size = P7_DIRECTIONS * p7_precision_size(precision);
  void *rows = p7_alloc(ctx, P7_SPACE_DEVICE, P7_USE_SCRATCH, p7_regions_items(&route->out), size);
  copy_rows(ctx, precision, &stage->weights, &route->out, rows, true);
  return p7_route_send(ctx, route, rows, size, P7_USE_SCRATCH);
}

static void multiply_galerkin(p7_context *ctx, p7_precision precision, const p7_grid_stage *stage) {
  const int d = stage->move;
  const p7_grid_stage *next = stage->next;
  const p7_axis axis = next->layout.axes[d];
  p7_route halo = p7_route_halo(&stage->layout, ctx->rank, 1 << d, false);
  const void *rows = send_rows(ctx, precision, stage, &halo);
  const int64_t cells = p7_volume(next->weights.brick.size);
  const p7_galerkin_args args = {.fine = stage->weights,
                                 .coarse = next->weights,
                                 .interpolation = stage->interpolation,
                                 .rows = p7_route_field(&halo, NULL, rows),
                                 .axis = d,
                                 .offset = p7_grid_stage_offset(stage),
                                 .folds = p7_axis_boundary(axis) != axis.boundary};
  p7_launch(ctx,
            stage->weights.kind == P7_WEIGHTS_FLOW ? P7_KERNEL_OF(p7_flow_galerkin, precision)
                                                   : P7_KERNEL_OF(p7_galerkin, precision),
            cells, &args);
  if (stage->weights.shift)
    p7_launch(ctx, P7_KERNEL_OF(p7_shift_restrict, precision), cells, &args);
}

void p7_grid_stage_coarsen(p7_context *ctx, p7_precision precision, p7_grid_stage *stage) {
  p7_weights *next = &stage->next->weights;
  const int64_t mark = p7_scratch_mark(ctx);
  next->kind =
      p7_weights_are_flow(stage->weights.kind) ? P7_WEIGHTS_STORED_FLOW : P7_WEIGHTS_STORED;
  if (stage->weights.shift)
    next->shift = p7_vector_new(ctx, P7_USE_MATRIX, precision, p7_volume(next->brick.size));
  next->values = p7_vector_new(ctx, P7_USE_MATRIX, precision, p7_stored_count(next->brick.size));
  if (stage->move == P7_MOVE_GATHER) {
    void *rows = send_rows(ctx, precision, stage, &stage->gather);
    copy_rows(ctx, precision, next, &stage->gather.in, rows, false);
  } else {
    derive_interpolation(ctx, precision, stage);
    multiply_galerkin(ctx, precision, stage);
  }
  p7_scratch_rewind(ctx, mark);
}
