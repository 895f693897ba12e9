/* The 7-point operator of a grid, by finite volumes with harmonic means at the faces:
 *
 *   (A u)_a = sum over the faces (a, b) of w_axis 2 / (1 / k_a + 1 / k_b) (u_a - u_b).
 *
 * Beyond a Dirichlet face u_b = 0 and k_b = k_a; a wall has twice that term, and a Neumann face
 * none. flow.c adds what the grids of flow codes need. */
#include "solver/structured/stencil.h"

#include "solver/base/faces.h"
#include "solver/structured/flow.h"
#include "solver/structured/seam.h"
#include "solver/structured/stencil_kernels.h"

static double weight_bytes(const p7_stencil *stencil) {
  return sizeof(double) *
         (double)((stencil->weights.kind != P7_WEIGHTS_UNIFORM) + (stencil->weights.shift != NULL));
}

/* Uniform weights take other ranks for walls, as p7_seam_run expects. */
static void add_lower_energy(p7_context *ctx, p7_precision precision, p7_stencil_energy_args args) {
  p7_brick *brick = &args.weights.brick;
  if (args.weights.kind == P7_WEIGHTS_UNIFORM)
    memset(brick->remote, 0, sizeof brick->remote);
  for (int d = 0; d < 3; d++) {
    const bool counts = !brick->wraps[d] && (brick->remote[d][0] || args.weights.hold[d][0] > 0);
    args.walk.first[d] = counts && brick->size[d] > 0;
    args.walk.count[d] = brick->size[d] - args.walk.first[d];
  }
  p7_launch(ctx, P7_KERNEL_OF(p7_stencil_lower_energy, precision),
            p7_volume(brick->size) - p7_volume(args.walk.count), &args);
}

static void multiply(p7_context *ctx, p7_operator *self, p7_precision precision, const void *x,
                     double *y, bool energy) {
  p7_stencil *stencil = (p7_stencil *)self;
  p7_route *halo = &stencil->halos[precision];
  p7_stencil_multiply_args args = {.walk = {.variant = (int)stencil->weights.kind, .sum = energy},
                                   .weights = stencil->weights,
                                   .x = p7_route_field(halo, x, halo->channel.receive),
                                   .y = y};
  const size_t bytes = p7_precision_size(precision) + (y ? sizeof *y : 0);
  p7_seam_run(ctx, halo, &stencil->weights, x,
              (p7_pass){y ? P7_KERNEL_OF(p7_stencil_multiply, precision)
                          : P7_KERNEL_OF(p7_stencil_energy, precision),
                        &args.walk, &args.weights.brick, P7_ALL_AXES,
                        (double)bytes + weight_bytes(stencil)},
              (p7_seam_target){.factor = 1, .to = y, .precision = P7_DOUBLE});
  if (!y)
    add_lower_energy(ctx, precision, args);
}

static void advance(p7_context *ctx, p7_operator *self, const p7_advance *step) {
  p7_stencil *stencil = (p7_stencil *)self;
  p7_route *halo = &stencil->halos[step->precision];
  p7_stencil_advance_args args = {.walk = {.variant = (int)stencil->weights.kind, .sum = true},
                                  .weights = stencil->weights,
                                  .p = p7_route_field(halo, step->p, halo->channel.receive),
                                  .x = step->x,
                                  .r = step->r,
                                  .scaled = step->scaled,
                                  .length = step->length};
  const size_t bytes = 2 * p7_precision_size(step->precision) + 4 * sizeof(double);
  p7_seam_run(ctx, halo, &stencil->weights, NULL,
              (p7_pass){P7_KERNEL_OF(p7_stencil_advance, step->precision), &args.walk,
                        &args.weights.brick, P7_ALL_AXES, (double)bytes + weight_bytes(stencil)},
              (p7_seam_target){.length = step->length, .to = step->r, .precision = P7_DOUBLE});
}

/* The diagonal of a cell whose neighbours all have k = 1. */
static double unit_diagonal(const p7_stencil *stencil) {
  const p7_scalar *axis = stencil->weights.axis;
  return 2 * (axis[0].wide + axis[1].wide + axis[2].wide);
}

static void measure_rows(p7_context *ctx, p7_operator *self, double *m) {
  const p7_stencil *stencil = (p7_stencil *)self;
  if (p7_stencil_is_flow(self))
    p7_flow_measure_rows(ctx, stencil, m);
  else
    P7_LAUNCH(ctx, p7_stencil_magnitude, self->rows, .resistance = stencil->weights.resistance.data,
              .unit = 2 * unit_diagonal(stencil), .m = m);
}

double p7_stencil_least_diagonal(const p7_operator *op) {
  return ((const p7_stencil *)op)->least_diagonal;
}

bool p7_stencil_is_flow(const p7_operator *op) {
  return ((const p7_stencil *)op)->weights.kind == P7_WEIGHTS_FLOW;
}

void p7_grid_fields_destroy(p7_context *ctx, p7_grid_fields *fields) {
  p7_free(ctx, fields->k);
  p7_free(ctx, fields->shift);
  for (int d = 0; d < 3; d++)
    p7_free(ctx, fields->width[d]);
  *fields = (p7_grid_fields){0};
}

void p7_weights_destroy(p7_context *ctx, p7_weights *weights) {
  p7_field_destroy(ctx, &weights->resistance);
  p7_free(ctx, weights->shift);
  p7_free(ctx, weights->values);
  p7_free(ctx, weights->faces);
  weights->shift = weights->values = weights->faces = NULL;
}

p7_brick p7_brick_claim(p7_context *ctx, const p7_layout *layout) {
  const p7_brick brick = p7_layout_brick(layout, ctx->rank);
  if ((int64_t)(brick.size[0] + 2) * (brick.size[1] + 2) > INT32_MAX)
    p7_fail(ctx, P7_BAD_INPUT,
            "rank %d would hold x-y planes of %d x %d cells, and the structured solver needs them "
            "below 2^31: use more ranks, or turn the grid so that z is a long axis",
            ctx->caller_rank, brick.size[0], brick.size[1]);
  return brick;
}

static void describe(p7_context *ctx, p7_stencil *stencil, const p7_grid *grid) {
  stencil->layout = p7_layout_of(grid, ctx->self_halos);
  stencil->weights.brick = p7_brick_claim(ctx, &stencil->layout);
  stencil->op = (p7_operator){.rows = p7_volume(stencil->weights.brick.size),
                              .total_rows = p7_layout_cells(&stencil->layout),
                              .only_queues = true,
                              .multiply = multiply,
                              .advance = advance,
                              .measure_rows = measure_rows};
  for (int rank = 0; rank < ctx->rank; rank++) {
    const p7_box box = p7_grid_box(grid, rank);
    stencil->op.first_row += p7_box_cells(&box);
  }
  for (int d = 0; d < 3; d++) {
    const bool held = p7_axis_hold(grid->boundary[d]) > 0;
    stencil->weights.axis[d] = p7_scalar_of(held || grid->cells[d] > 1 ? grid->weight[d] : 0);
    for (int side = 0; side < 2; side++)
      stencil->weights.hold[d][side] = (unsigned char)p7_face_hold(grid->boundary[d], side);
  }
}

p7_operator *p7_stencil_create(p7_context *ctx, const p7_grid *grid, p7_grid_fields fields) {
  for (int d = 0; d < 3; d++)
    if (grid->cells[d] > P7_MAX_AXIS_CELLS)
      p7_fail(ctx, P7_BAD_INPUT, "the structured solver takes at most %d cells along an axis",
              P7_MAX_AXIS_CELLS);
  p7_stencil *stencil = P7_NEW_HOST(ctx, P7_USE_MATRIX, 1, p7_stencil);
  if (!stencil) {
    p7_grid_fields_destroy(ctx, &fields);
    p7_agree(ctx);
    return NULL;
  }
  *stencil = (p7_stencil){0};
  describe(ctx, stencil, grid);
  for (p7_precision precision = P7_DOUBLE; precision <= P7_SINGLE; precision++) {
    stencil->halos[precision] = p7_route_halo(&stencil->layout, ctx->rank, P7_ALL_AXES, false);
    p7_route_open(ctx, &stencil->halos[precision], precision);
  }
  p7_stencil_update(ctx, &stencil->op, fields);
  if (p7_agree(ctx))
    return &stencil->op;
  p7_stencil_destroy(ctx, &stencil->op);
  return NULL;
}

static void take_coefficient(p7_context *ctx, p7_stencil *stencil, double *coefficient) {
  p7_operator *op = &stencil->op;
  double extreme[2];
  double *maxima = P7_ZEROS(ctx, P7_USE_MATRIX, 2, double);
  P7_LAUNCH(ctx, p7_stencil_invert, op->rows, .k = coefficient, .maxima = maxima);
  p7_download(ctx, extreme, maxima, sizeof extreme);
  p7_all_reduce(ctx, extreme, 2, MPI_DOUBLE, MPI_MAX);
  p7_free(ctx, maxima);
  stencil->largest_k = extreme[0] > 0 ? extreme[0] : 1;
  stencil->least_diagonal *= 1 / extreme[1];
  op->magnitude *= stencil->largest_k;
  stencil->weights.resistance =
      p7_route_extend(ctx, &stencil->halos[P7_DOUBLE], P7_DOUBLE, coefficient, P7_USE_MATRIX);
}

void p7_stencil_update(p7_context *ctx, p7_operator *op, p7_grid_fields fields) {
  p7_stencil *stencil = (p7_stencil *)op;
  const p7_axis *axes = stencil->layout.axes;
  const p7_boundary faces[3] = {axes[0].boundary, axes[1].boundary, axes[2].boundary};
  double *coefficient = fields.k;
  p7_weights_destroy(ctx, &stencil->weights);
  stencil->weights.resistance.data = coefficient;
  stencil->weights.kind = p7_all_true(ctx, !coefficient) ? P7_WEIGHTS_UNIFORM : P7_WEIGHTS_CELLS;
  stencil->largest_k = stencil->largest_width = 1;
  op->magnitude = stencil->least_diagonal = unit_diagonal(stencil);
  op->singular = !p7_faces_hold(faces);
  op->has_empty_rows = false;
  stencil->is_held = !op->singular;
  fields.k = NULL;
  if (stencil->weights.kind != P7_WEIGHTS_UNIFORM)
    take_coefficient(ctx, stencil, coefficient);
  stencil->has_widths = fields.width[0] || fields.width[1] || fields.width[2];
  if (fields.shift || stencil->has_widths || fields.has_solids)
    p7_flow_take(ctx, stencil, &fields);
  p7_grid_fields_destroy(ctx, &fields);
}

void p7_stencil_destroy(p7_context *ctx, p7_operator *op) {
  p7_stencil *stencil = (p7_stencil *)op;
  if (!stencil)
    return;
  p7_weights_destroy(ctx, &stencil->weights);
  p7_route_close(ctx, &stencil->halos[P7_SINGLE]);
  p7_route_close(ctx, &stencil->halos[P7_DOUBLE]);
  p7_free(ctx, stencil);
}
