/* The multigrid's set-up for variable coefficients: interpolation and coarse operators. */
#include "solver/structured/axis.h"

#include "solver/backend/stencil.h"

typedef p7_real p7_math;
#include "solver/structured/flux.h"
#include "solver/structured/sample.h"

typedef struct {
  void *to;
  const double *from;
  double scale, most;
} p7_capped_scale_args;

/* Infinity stays. */
P7_REAL_KERNEL(p7_capped_scale) {
  const double from = a->from[i];
  ((p7_real *)a->to)[i] = (p7_real)(from < INFINITY ? P7_MIN(a->scale * from, a->most) : from);
}

/* The CPU has a copy of the Galerkin product for cells whose fine rows touch no side, which need
 * look for no wall and no ghost. A GPU's warp would run both copies. */
P7_INLINE bool p7_is_deep(const p7_brick *brick, const int at[3], int axis) {
  bool deep = P7_ON_CPU;
  P7_UNROLL for (int d = 0; d < 3; d++) deep &=
      at[d] > (d == axis) && at[d] < brick->size[d] - 1 - (d == axis);
  return deep;
}

P7_INLINE p7_cell p7_cell_by_depth(const p7_brick *brick, const int at[3], bool deep) {
  return deep ? p7_cell_at(brick->size, at[0], at[1], at[2], 0, 7) : p7_setup_cell(brick, at);
}

/* The step of `along` on the axis, to one of the nine lines that run along it; line 4 is its own.
 */
P7_INLINE void p7_line_step(int axis, int along, int line, int step[3]) {
  const int first = line % 3 - 1, second = line / 3 - 1;
  step[0] = axis == 0 ? along : first;
  step[1] = axis == 1 ? along : axis == 0 ? first : second;
  step[2] = axis == 2 ? along : second;
}

/* The sum of a cell's weights towards one side, or 0 if that is negative. */
P7_INLINE double p7_side_coupling(const p7_weights *w, p7_cell cell, int axis, int side) {
  const int spread = p7_weights_are_stored(w->kind) ? 4 : 0;
  double sum = 0;
  for (int line = 4 - spread, step[3]; line <= 4 + spread; line++) {
    p7_line_step(axis, side, line, step);
    sum += p7_any_weight(w, w->kind, cell, step);
  }
  return P7_MAX(sum, 0);
}

/* Over a sample of cells that no partition changes, sums each axis's part of a cell's coupling c,
 * then c^2, 1 / c and 1. */
typedef struct {
  p7_axis axes[3];
  p7_weights weights;
} p7_strength_sample_args;

P7_REAL_SUM_KERNEL(p7_strength_sample, 6) {
  const p7_brick *brick = &a->weights.brick;
  int at[3];
  if (!p7_sample_cell(a->axes, brick, i, at))
    return;
  double coupling[3] = {0, 0, 0};
  for (int k = 0; k < 6; k++)
    if (p7_axis_cells(a->axes[k / 2]) > 1)
      coupling[k / 2] =
          fmax(coupling[k / 2],
               p7_side_coupling(&a->weights, p7_setup_cell(brick, at), k / 2, k % 2 * 2 - 1));
  const double total = coupling[0] + coupling[1] + coupling[2];
  if (total <= 0)
    return;
  for (int d = 0; d < 3; d++)
    sum[d] += coupling[d] / total;
  sum[3] += total * total;
  sum[4] += 1 / total;
  sum[5] += 1;
}

typedef struct {
  p7_weights weights;
  p7_axis axis;
  int d;
  void *interpolation;
} p7_interpolation_derive_args;

P7_REAL_KERNEL(p7_interpolation_derive) {
  const p7_brick *brick = &a->weights.brick;
  int at[3];
  p7_unflatten(brick->size, i, at);
  const int point = brick->first[a->d] + (a->d == 0 ? at[0] : a->d == 1 ? at[1] : at[2]);
  double below = 0, above = 0;
  if (!p7_axis_keeps(a->axis, point)) {
    below = p7_side_coupling(&a->weights, p7_setup_cell(brick, at), a->d, -1);
    above = p7_side_coupling(&a->weights, p7_setup_cell(brick, at), a->d, 1);
  }
  ((p7_real *)a->interpolation)[i] = (p7_real)p7_interpolation_weight(a->axis, point, below, above);
}

/* A backward weight is left to the neighbour, if that is in the box. */
P7_INLINE void p7_weight_store(const p7_weights *w, const int at[3], const int step[3],
                               double weight, bool deep) {
  bool outside = false;
  P7_UNROLL for (int d = 0; d < 3; d++) outside |=
      !deep && step[d] != 0 && at[d] == (step[d] < 0 ? 0 : w->brick.size[d] - 1);
  if (outside || p7_direction_of(step) > P7_CENTRE)
    ((p7_real *)w->values)[p7_stored_index(w->brick.size, at, step)] = (p7_real)weight;
}

/* Rows travel between ranks as P7_DIRECTIONS weights for each cell of a part of the box. The centre
 * holds the shift. */
typedef struct {
  p7_weights weights;
  int first[3], size[3];
  void *rows;
  bool exporting;
} p7_stencil_rows_copy_args;

P7_REAL_KERNEL(p7_stencil_rows_copy) {
  p7_real *rows = (p7_real *)a->rows;
  int at[3], step[3];
  p7_unflatten(a->size, i / P7_DIRECTIONS, at);
  for (int d = 0; d < 3; d++) {
    at[d] += a->first[d];
    step[d] = p7_direction_step((int)(i % P7_DIRECTIONS), d);
  }
  const p7_cell cell = p7_setup_cell(&a->weights.brick, at);
  p7_real *shift = i % P7_DIRECTIONS == P7_CENTRE ? (p7_real *)a->weights.shift : NULL;
  if (a->exporting)
    rows[i] = shift ? shift[cell.index] : p7_any_weight(&a->weights, a->weights.kind, cell, step);
  else if (shift)
    shift[cell.index] = rows[i];
  else
    p7_weight_store(&a->weights, at, step, rows[i], false);
}

/* The Galerkin product P^T A P for a halving, one coarse row for each index. */
typedef struct {
  p7_weights fine, coarse;
  p7_field interpolation, rows; /* `rows` has only ghosts */
  int axis, offset;
  bool folds; /* a periodic axis shrinks to one cell */
} p7_galerkin_args;

/* One of the three fine rows that a coarse row combines. */
typedef struct {
  p7_cell cell;
  const p7_real *ghost; /* the row, if another rank holds it */
  double p, total;      /* its entry of P; the sum of the weights read so far */
} p7_fine_row;

/* The place of a neighbour of the kept cell. Lines in a wall interpolate as the line beside. */
P7_INLINE p7_place p7_galerkin_place(const p7_galerkin_args *a, p7_cell kept, int axis, int side,
                                     int line) {
  int step[3];
  p7_line_step(axis, side, line, step);
  return p7_brick_neighbour(&a->fine.brick, kept, step);
}

P7_INLINE p7_fine_row p7_galerkin_row(const p7_galerkin_args *a, p7_cell kept, int axis, int side) {
  const p7_place place = p7_galerkin_place(a, kept, axis, side, 4);
  const double p = P7_FIELD_VALUE(p7_real, &a->interpolation, place);
  p7_fine_row row = {p7_cell_by_depth(&a->fine.brick, place.at, !kept.shell), NULL, 0, 0};
  row.p = place.wall ? 0 : side == 0 ? 1 : side < 0 ? 1 - p : p;
  if (place.direction != P7_CENTRE)
    row.ghost = (const p7_real *)p7_field_item(&a->rows, place, P7_DIRECTIONS * sizeof(p7_real));
  return row;
}

/* The row of -P^T A on the five points of one line. The own line comes last: its diagonal needs the
 * sums of all other weights. */
P7_INLINE void p7_galerkin_line(const p7_galerkin_args *a, p7_fine_row rows[3], int axis, int kind,
                                int line, double entries[5]) {
  P7_UNROLL for (int r = 0; r < 3; r++) {
    P7_UNROLL for (int along = -1; along <= 1; along++) {
      int step[3];
      p7_line_step(axis, along, line, step);
      if (!p7_weights_couple(kind, step))
        continue;
      p7_real weight = p7_any_weight(&a->fine, kind, rows[r].cell, step);
      if (rows[r].ghost)
        weight = rows[r].ghost[p7_direction_of(step)];
      rows[r].total += weight;
      entries[1 + r + along] += rows[r].p * weight;
    }
    if (line == 4)
      entries[1 + r] -= rows[r].p * rows[r].total;
  }
}

/* The coarse row's three weights on one line. */
P7_INLINE void p7_galerkin_turn(const p7_galerkin_args *a, const int at[3], p7_cell kept,
                                p7_fine_row rows[3], int axis, int kind, int turn) {
  const int line = (turn + 5) % 9;
  double e[5] = {0, 0, 0, 0, 0};
  p7_galerkin_line(a, rows, axis, kind, line, e);
  const double low =
      P7_FIELD_VALUE(p7_real, &a->interpolation, p7_galerkin_place(a, kept, axis, -1, line));
  const double high =
      p7_galerkin_place(a, kept, axis, 1, 4).wall
          ? 0
          : P7_FIELD_VALUE(p7_real, &a->interpolation, p7_galerkin_place(a, kept, axis, 1, line));
  const double weights[3] = {e[0] + low * e[1], (1 - low) * e[1] + e[2] + high * e[3],
                             (1 - high) * e[3] + e[4]};
  const double folded = weights[0] + weights[1] + weights[2];
  P7_UNROLL for (int along = -1, step[3]; along <= 1; along++) {
    p7_line_step(axis, along, line, step);
    p7_weight_store(&a->coarse, at, step,
                    !a->folds ? weights[1 + along]
                    : along   ? 0
                              : folded,
                    !kept.shell);
  }
}

P7_INLINE p7_cell p7_galerkin_kept(const p7_galerkin_args *a, const int at[3], int axis,
                                   bool deep) {
  const p7_brick *fine = &a->fine.brick;
  int point[3];
  P7_UNROLL for (int d = 0; d < 3; d++) {
    point[d] = d == axis ? P7_MIN(2 * at[d] + a->offset, fine->size[d] - 1) : at[d];
  }
  return p7_cell_by_depth(fine, point, deep);
}

P7_INLINE void p7_galerkin_cell(const p7_galerkin_args *a, const int at[3], int axis, int kind,
                                bool deep) {
  const p7_cell kept = p7_galerkin_kept(a, at, axis, deep);
  p7_fine_row rows[3] = {p7_galerkin_row(a, kept, axis, -1), p7_galerkin_row(a, kept, axis, 0),
                         p7_galerkin_row(a, kept, axis, 1)};
  if (deep) {
    P7_UNROLL for (int turn = 0; turn < 9; turn++)
        p7_galerkin_turn(a, at, kept, rows, axis, kind, turn);
  } else {
    P7_UNROLL_ON_GPU for (int turn = 0; turn < 9; turn++)
        p7_galerkin_turn(a, at, kept, rows, axis, kind, turn);
  }
}

P7_INLINE void p7_galerkin_variant(const p7_galerkin_args *a, const int at[3], int variant,
                                   bool deep) {
  const int kind = variant < 3 ? P7_WEIGHTS_CELLS : P7_WEIGHTS_STORED;
  if (variant % 3 == a->axis && (variant >= 3) == p7_weights_are_stored(a->fine.kind))
    p7_galerkin_cell(a, at, variant % 3, kind, deep);
}

/* The body is compiled for each axis and kind: on a GPU for all cells, on the CPU for deep ones. */
P7_REAL_KERNEL(p7_galerkin) {
  int at[3];
  p7_unflatten(a->coarse.brick.size, i, at);
  if (p7_is_deep(&a->coarse.brick, at, a->axis)) {
    P7_UNROLL for (int variant = 0; variant < 6; variant++)
        p7_galerkin_variant(a, at, variant, true);
  } else {
    P7_UNROLL_ON_GPU for (int variant = 0; variant < 6; variant++)
        p7_galerkin_variant(a, at, variant, false);
  }
}

/* The same for the first halving of a flow grid. */
typedef p7_galerkin_args p7_flow_galerkin_args, p7_shift_restrict_args;

P7_REAL_KERNEL(p7_flow_galerkin) {
  int at[3];
  p7_unflatten(a->coarse.brick.size, i, at);
  if (p7_is_deep(&a->coarse.brick, at, a->axis)) {
    P7_UNROLL for (int axis = 0; axis < 3; axis++) if (axis == a->axis)
        p7_galerkin_cell(a, at, axis, P7_WEIGHTS_FLOW, true);
  } else {
    P7_UNROLL_ON_GPU for (int axis = 0; axis < 3; axis++) if (axis == a->axis)
        p7_galerkin_cell(a, at, axis, P7_WEIGHTS_FLOW, false);
  }
}

/* P^T s: the row sums of P^T diag(s) P, which as a diagonal are no less than that matrix. */
P7_REAL_KERNEL(p7_shift_restrict) {
  int at[3];
  p7_unflatten(a->coarse.brick.size, i, at);
  const p7_cell kept = p7_galerkin_kept(a, at, a->axis, false);
  double shift = 0;
  for (int side = -1; side <= 1; side++) {
    const p7_fine_row row = p7_galerkin_row(a, kept, a->axis, side);
    shift += row.p * (row.ghost ? row.ghost[P7_CENTRE] : p7_shift_at(&a->fine, row.cell));
  }
  ((p7_real *)a->coarse.shift)[i] = (p7_real)shift;
}
