/* Neighbours a and b, with widths h along their axis and a common face of area S, couple with
 *
 *   w = C S / (h_a / 2 k_a + h_b / 2 k_b).
 *
 * The same formula serves the grid's faces, with k_b = k_a: h_b is h_a beyond a Dirichlet face, 0
 * beyond a wall and infinite beyond a Neumann face. Patankar, "Numerical Heat Transfer and Fluid
 * Flow", 1980, section 4.2. */
#include "solver/structured/flow.h"

#include "solver/base/faces.h"
#include "solver/linalg/vector.h"
#include "solver/structured/flow_kernels.h"
#include "solver/structured/matrix.h"

/* Of a cell of the axis, or of one just beyond its ends. */
static double width_at(p7_axis axis, const double *width, int cell) {
  const bool beyond = cell < 0 || cell == axis.finest;
  const p7_boundary face = P7_FACE(p7_axis_boundary(axis), cell >= 0);
  if (beyond && face != P7_PERIODIC && face != P7_DIRICHLET)
    return face == P7_WALL ? 0 : INFINITY;
  if (beyond)
    cell = (cell < 0) == (face == P7_PERIODIC) ? axis.finest - 1 : 0;
  return width ? width[cell] : 1;
}

static void tabulate_widths(p7_context *ctx, p7_stencil *stencil, double *const width[3]) {
  const p7_brick *brick = &stencil->weights.brick;
  const int count = p7_widths_start(brick->size, 3);
  double *table = P7_NEW_HOST(ctx, P7_USE_MATRIX, count, double);
  stencil->weights.values = P7_NEW(ctx, P7_USE_MATRIX, count, double);
  stencil->largest_width = 0;
  for (int d = 0; d < 3 && p7_ok(ctx); d++) {
    const p7_axis axis = stencil->layout.axes[d];
    for (int at = -1; at <= brick->size[d]; at++)
      table[p7_widths_start(brick->size, d) + 1 + at] =
          width_at(axis, width[d], brick->first[d] + at);
    for (int cell = 0; cell < (width[d] ? axis.finest : 1); cell++)
      stencil->largest_width = fmax(stencil->largest_width, width_at(axis, width[d], cell));
  }
  p7_upload(ctx, stencil->weights.values, table, (size_t)count * sizeof *table);
  p7_free(ctx, table);
}

/* The weakest weight is a safe stiffness, unless all that holds x is weaker still. */
static void measure(p7_context *ctx, p7_stencil *stencil) {
  p7_operator *op = &stencil->op;
  double most[P7_FLOW_EXTREMES];
  double *maxima = P7_ZEROS(ctx, P7_USE_MATRIX, P7_FLOW_EXTREMES, double);
  P7_LAUNCH(ctx, p7_flow_extremes, op->rows, .weights = stencil->weights, .maxima = maxima);
  p7_download(ctx, most, maxima, sizeof most);
  p7_all_reduce(ctx, most, P7_FLOW_EXTREMES, MPI_DOUBLE, MPI_MAX);
  p7_free(ctx, maxima);
  const bool any = most[P7_FLOW_DIAGONAL] > 0;
  stencil->is_held = most[P7_FLOW_HOLD] > 0;
  stencil->least_diagonal = any ? 1 / most[P7_FLOW_INVERSE_DIAGONAL] : 1;
  op->magnitude = any ? most[P7_FLOW_DIAGONAL] : 1;
  op->stiffness = fmin(fmin(1 / most[P7_FLOW_INVERSE_WEIGHT], stencil->least_diagonal),
                       stencil->is_held ? most[P7_FLOW_HOLD] : INFINITY);
  op->has_empty_rows = most[P7_FLOW_EMPTY_ROW] > 0;
  if (isinf(op->magnitude))
    p7_fail(ctx, P7_BAD_INPUT,
            "the grid's widths and coefficients give weights that overflow double precision");
}

void p7_flow_take(p7_context *ctx, p7_stencil *stencil, p7_grid_fields *fields) {
  stencil->weights.kind = P7_WEIGHTS_FLOW;
  stencil->weights.shift = fields->shift;
  stencil->has_solids = fields->has_solids;
  fields->shift = NULL;
  tabulate_widths(ctx, stencil, fields->width);
  measure(ctx, stencil);
}

void p7_flow_measure_rows(p7_context *ctx, const p7_stencil *stencil, double *m) {
  P7_LAUNCH(ctx, p7_flow_magnitude, stencil->op.rows, .weights = stencil->weights, .out = m);
}

void p7_stencil_clear_solids(p7_context *ctx, const p7_operator *op, double *v) {
  p7_vector_clear_where(ctx, op->rows, v, ((const p7_stencil *)op)->weights.resistance.data,
                        INFINITY);
}

/* A room is closed if nothing holds any of its cells. Each solid cell is a part that is held. */
static void find_closed_rooms(p7_context *ctx, const p7_stencil *stencil,
                              p7_null_space *null_space) {
  const int64_t mark = p7_scratch_mark(ctx);
  const p7_parts *parts = &null_space->parts;
  p7_matrix links = {0};
  p7_weights_list_links(ctx, &stencil->layout, &stencil->weights, &links);
  if (p7_agree(ctx))
    null_space->parts = p7_parts_find(ctx, &links, 0);
  p7_matrix_destroy(ctx, &links);
  double *by_cell = P7_NEW(ctx, P7_USE_MATRIX, stencil->op.rows, double);
  double *closed = P7_SCRATCH(ctx, parts->count, double);
  P7_LAUNCH(ctx, p7_flow_held, stencil->op.rows, .weights = stencil->weights, .out = by_cell);
  if (p7_agree(ctx)) {
    p7_parts_sum(ctx, parts, NULL, by_cell, closed);
    P7_LAUNCH(ctx, p7_flow_negate, parts->count, .flags = closed);
    null_space->dimension = p7_parts_count(ctx, parts, closed);
    p7_parts_spread(ctx, parts, by_cell, 0, 1, NULL, closed, NULL);
  }
  null_space->left = null_space->right = by_cell;
  p7_scratch_rewind(ctx, mark);
}

void p7_stencil_find_null_space(p7_context *ctx, p7_operator *op, p7_null_space *null_space) {
  const p7_stencil *stencil = (const p7_stencil *)op;
  op->singular = !stencil->has_solids && !stencil->is_held;
  if (stencil->has_solids)
    find_closed_rooms(ctx, stencil, null_space);
  else if (op->singular)
    *null_space = (p7_null_space){.parts = p7_parts_whole(op->rows), .dimension = 1};
  op->definite = null_space->dimension == 0;
  if (op->definite)
    p7_null_space_destroy(ctx, null_space);
  else
    p7_null_space_prepare(ctx, null_space);
}
