/* What the checks need to know of a flow grid's rows. */
#include "solver/backend/stencil.h"

typedef double p7_math;
#include "solver/structured/flux.h"

typedef struct {
  bool solid;
  double diagonal, least_weight;
  double hold; /* the row's sum: its shift, and its weights to the grid's faces */
} p7_flow_row;

P7_INLINE p7_flow_row p7_flow_row_at(const p7_weights *w, int64_t index) {
  const p7_cell cell = p7_setup_cell_of(&w->brick, index);
  const double shift = p7_shift_at(w, cell);
  p7_flow_row row = {p7_is_solid(w, P7_WEIGHTS_FLOW, cell), shift, INFINITY, shift};
  P7_UNROLL for (int direction = 0, step[3]; direction < P7_DIRECTIONS; direction++) {
    p7_direction_steps(direction, step);
    const double weight = p7_any_weight(w, P7_WEIGHTS_FLOW, cell, step);
    if (weight == 0)
      continue;
    row.diagonal += weight;
    row.least_weight = P7_MIN(row.least_weight, weight);
    row.hold += p7_brick_neighbour(&w->brick, cell, step).wall ? weight : 0;
  }
  return row;
}

/* Over the cells that are not solid. */
enum {
  P7_FLOW_DIAGONAL,
  P7_FLOW_INVERSE_DIAGONAL,
  P7_FLOW_INVERSE_WEIGHT,
  P7_FLOW_HOLD,
  P7_FLOW_EMPTY_ROW,
  P7_FLOW_EXTREMES
};

typedef struct {
  p7_weights weights;
  double *maxima;
} p7_flow_extremes_args;

P7_MAX_KERNEL(p7_flow_extremes, P7_FLOW_EXTREMES) {
  const p7_flow_row row = p7_flow_row_at(&a->weights, i);
  p7_raise(&max[P7_FLOW_DIAGONAL], isnan(row.diagonal) ? INFINITY : row.diagonal);
  p7_raise(&max[P7_FLOW_INVERSE_DIAGONAL], row.diagonal > 0 ? 1 / row.diagonal : 0);
  p7_raise(&max[P7_FLOW_INVERSE_WEIGHT], 1 / row.least_weight);
  p7_raise(&max[P7_FLOW_HOLD], row.hold);
  p7_raise(&max[P7_FLOW_EMPTY_ROW], !row.solid && row.diagonal == 0);
}

typedef struct {
  p7_weights weights;
  double *out;
} p7_flow_magnitude_args, p7_flow_held_args;

P7_KERNEL(p7_flow_magnitude) {
  const p7_flow_row row = p7_flow_row_at(&a->weights, i);
  a->out[i] = row.solid ? 1 : 2 * row.diagonal - row.hold;
}

P7_KERNEL(p7_flow_held) {
  const p7_flow_row row = p7_flow_row_at(&a->weights, i);
  a->out[i] = row.solid || row.hold > 0;
}

typedef struct {
  double *flags;
} p7_flow_negate_args;

P7_KERNEL(p7_flow_negate) {
  a->flags[i] = a->flags[i] == 0;
}
