/* The rows of a box's weights in CSR. */
#include "solver/backend/stencil.h"

typedef p7_real p7_math;
#include "solver/structured/flux.h"

typedef struct {
  int64_t first_row;
  double *numbers;
} p7_cells_number_args;

P7_KERNEL(p7_cells_number) {
  a->numbers[i] = (double)(a->first_row + i);
}

typedef struct {
  const double *numbers;
  int64_t *ghost_id;
} p7_ghosts_name_args;

P7_KERNEL(p7_ghosts_name) {
  a->ghost_id[i] = (int64_t)a->numbers[i];
}

typedef struct {
  p7_weights weights;
  p7_range rows;
  const int64_t *ghost_id;
  int64_t ghost_start[P7_DIRECTIONS];
  bool repeats; /* a short periodic axis leads to one cell in several ways */
  bool links;   /* only the backward weights that are not 0 */
  double idle;
  int64_t *start;
  int32_t *column; /* NULL in the pass that counts */
  double *value;
} p7_weights_rows_args;

/* A diagonal below this part of its row's weights is their rounding in single precision. */
#define P7_CANCELLED_DIAGONAL 1e-6

typedef struct {
  int64_t index, start;
  int count, centre;
  double diagonal, magnitude;
} p7_weights_row;

/* Returns the entry's position in the row, or -1 for a cell's coupling with itself. `seen` has the
 * global columns so far. */
P7_INLINE int p7_weights_row_find(const p7_weights_rows_args *a, const p7_weights_row *row,
                                  int32_t column, int64_t *seen) {
  const int32_t ghost = column - a->rows.count;
  const int64_t id = ghost < 0 ? a->rows.first + column : a->ghost_id[ghost];
  int at = 0;
  while (at < row->count && (at == row->centre || seen[at] != id))
    at++;
  seen[at] = id;
  return id == a->rows.first + row->index ? -1 : at;
}

P7_INLINE void p7_weights_row_add(const p7_weights_rows_args *a, p7_weights_row *row,
                                  p7_place place, double weight, int64_t *seen) {
  if (!place.wall) {
    const int64_t before =
        place.direction == P7_CENTRE ? 0 : a->rows.count + a->ghost_start[place.direction];
    const int32_t column =
        (int32_t)(before + p7_flatten(place.extent, place.at[0], place.at[1], place.at[2]));
    const int at = a->repeats ? p7_weights_row_find(a, row, column, seen) : row->count;
    if (at < 0)
      return;
    if (a->column)
      a->column[row->start + at] = column;
    if (a->value)
      a->value[row->start + at] = (at < row->count ? a->value[row->start + at] : 0) - weight;
    row->count += at == row->count;
  }
  row->diagonal += weight;
  row->magnitude += fabs(weight);
}

P7_INLINE void p7_weights_row_write(const p7_weights_rows_args *a, int64_t i, int kind) {
  const p7_weights *w = &a->weights;
  const p7_cell cell = p7_setup_cell_of(&w->brick, i);
  p7_weights_row row = {i, a->column ? a->start[i] : 0, 0, -1, p7_shift_at(w, cell), 0};
  int64_t seen[P7_DIRECTIONS];
  P7_UNROLL for (int direction = 0, step[3]; direction < P7_DIRECTIONS; direction++) {
    p7_direction_steps(direction, step);
    if (direction == P7_CENTRE && !a->links)
      row.centre = row.count++;
    if (!p7_weights_couple(kind, step) || (a->links && direction > P7_CENTRE))
      continue;
    const double weight = a->links || a->value ? p7_any_weight(w, kind, cell, step) : 0;
    if (!a->links || weight != 0)
      p7_weights_row_add(a, &row, p7_brick_neighbour(&w->brick, cell, step), weight, seen);
  }
  if (!a->column)
    a->start[i] = row.count;
  if (!a->value)
    return;
  if (!(row.diagonal > P7_CANCELLED_DIAGONAL * row.magnitude))
    row.diagonal = row.magnitude > 0 ? row.magnitude : a->idle;
  a->column[row.start + row.centre] = (int32_t)i;
  a->value[row.start + row.centre] = row.diagonal;
}

P7_REAL_KERNEL(p7_weights_rows) {
  if (p7_weights_are_stored(a->weights.kind))
    p7_weights_row_write(a, i, P7_WEIGHTS_STORED);
  else if (a->weights.kind == P7_WEIGHTS_FLOW)
    p7_weights_row_write(a, i, P7_WEIGHTS_FLOW);
  else
    p7_weights_row_write(a, i, P7_WEIGHTS_CELLS);
}
