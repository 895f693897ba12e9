#include "mesh/cells.h"
#include "solver/backend/kernel.h"

typedef struct {
  double *b;
  double value;
} p7_rhs_set_args, p7_rhs_add_args;

P7_KERNEL(p7_rhs_set) {
  a->b[i] = a->value;
}

P7_KERNEL(p7_rhs_add) {
  a->b[i] += a->value;
}

typedef struct {
  p7_cells cells;
  const int64_t *file_row; /* if set, in place of the cells */
  uint64_t seed;
  double *b;
} p7_rhs_draw_args;

/* Values are multiples of 2^-32, summed in two parts of 16 bits. Both sums are exact up to 2^37
 * cells, so the mean does not depend on the order of the additions. */
P7_SUM_KERNEL(p7_rhs_draw, 2) {
  int64_t number = 0;
  if (a->file_row) {
    number = a->file_row[i];
  } else {
    const p7_mesh_cell cell = p7_cell_of_row(&a->cells.box, i);
    number = p7_cell_number(&a->cells, &cell);
  }
  const uint64_t bits = p7_cell_random(a->seed, number, 0);
  const double high = (double)(bits >> 48) * 0x1p-15 - 1;
  const double low = ((double)(bits & 0xffff) + 0.5) * 0x1p-31;
  a->b[i] = high + low;
  sum[0] += high;
  sum[1] += low;
}

/* The manufactured solution is a product of one factor for each axis. */
typedef struct {
  double value;
  double bend; /* minus the second derivative */
} p7_factor;

P7_INLINE double p7_node_position(const p7_cells *cells, int axis, int64_t node) {
  const double *width = cells->medium.width[axis];
  return width ? width[cells->grid.cells[axis] + node] : (double)node;
}

/* Of a cell, or of one just beyond the ends of a periodic axis. */
P7_INLINE double p7_centre_position(const p7_cells *cells, int axis, int64_t index) {
  return p7_node_position(cells, axis, P7_MAX(index, 0)) +
         (index < 0 ? -0.5 : 0.5) * p7_cell_width(cells, axis, index);
}

/* Where the condition of a face that is not periodic holds. */
P7_INLINE double p7_end_position(const p7_cells *cells, int axis, int side) {
  const int64_t count = cells->grid.cells[axis];
  const bool outside = P7_FACE(cells->grid.boundary[axis], side) == P7_DIRICHLET;
  return p7_node_position(cells, axis, side * count) +
         outside * (side - 0.5) * p7_cell_width(cells, axis, side * (count - 1));
}

/* The factor at cell `index` of an axis, which meets the conditions of both faces. An axis of one
 * cell is not resolved: its factor is 1, with the bend that the matrix gives it. */
P7_INLINE p7_factor p7_factor_at(const p7_cells *cells, int axis, int64_t index) {
  const p7_boundary boundary = cells->grid.boundary[axis];
  const double first_width = p7_cell_width(cells, axis, 0);
  p7_factor factor = {1, p7_axis_hold(boundary) / (first_width * first_width)};
  if (cells->grid.cells[axis] == 1)
    return factor;
  const bool low = p7_face_hold(boundary, 0), high = p7_face_hold(boundary, 1);
  const double start = p7_end_position(cells, axis, 0),
               length = p7_end_position(cells, axis, 1) - start;
  const double distance = p7_centre_position(cells, axis, index) - start;
  if (low && high) {
    const double h = 1 / length;
    const double t = distance * h;
    factor.value = exp(t) * sin(M_PI * t);
    factor.bend = h * h * ((M_PI * M_PI - 1) * factor.value - 2 * M_PI * exp(t) * cos(M_PI * t));
  } else if (low || high) {
    const double rate = M_PI / 2 / length;
    const double s = sin(rate * (low ? distance : length - distance));
    factor.value = s * exp(s / 2);
    factor.bend = rate * rate * exp(s / 2) * (s * (1 + s / 2) - (1 - s * s) * (1 + s / 4));
  } else {
    const bool periodic = boundary == P7_PERIODIC;
    const double rate = (periodic ? 2 : 1) * M_PI / length;
    const double cosine = cos(rate * (distance - (periodic ? first_width / 2 : 0)));
    factor.value = exp(cosine / 2);
    factor.bend = rate * rate * factor.value * (cosine / 2 - (1 - cosine * cosine) / 4);
  }
  return factor;
}

/* Returns their product. */
P7_INLINE double p7_factors_of_cell(const p7_cells *cells, const p7_mesh_cell *cell,
                                    p7_factor factor[3]) {
  for (int d = 0; d < 3; d++)
    factor[d] = p7_factor_at(cells, d, cells->box.first[d] + cell->at[d]);
  return factor[0].value * factor[1].value * factor[2].value;
}

/* The flux out of a cell along one axis, over the other two factors. */
P7_INLINE double p7_axis_outflow(const p7_cells *cells, const p7_mesh_cell *cell, int64_t row,
                                 int axis, p7_factor factor) {
  const int64_t own = cells->box.first[axis] + cell->at[axis];
  if (!cells->medium.k)
    return cells->grid.weight[axis] * factor.bend * p7_cell_area(cells, cell, axis) *
           p7_cell_width(cells, axis, own);
  double outflow = 0;
  for (int side = 2 * axis; side < 2 * axis + 2; side++) {
    const int64_t neighbour = p7_cell_neighbour(cells, cell, row, side);
    const double beyond = neighbour == P7_NO_NEIGHBOUR
                              ? 0
                              : p7_factor_at(cells, axis, own + (side % 2 ? 1 : -1)).value;
    outflow += p7_cell_weight(cells, cell, row, side, neighbour) * (factor.value - beyond);
  }
  return outflow;
}

typedef struct {
  p7_cells cells;
  double *b;
} p7_manufacture_args;

P7_SUM_KERNEL(p7_manufacture, 1) {
  const p7_mesh_cell cell = p7_cell_of_row(&a->cells.box, i);
  p7_factor factor[3];
  const double u = p7_factors_of_cell(&a->cells, &cell, factor);
  const double *shift = a->cells.medium.shift;
  double b = shift && !p7_cell_is_solid(&a->cells, i) ? shift[i] * u : 0;
  for (int d = 0; d < 3; d++)
    b += p7_axis_outflow(&a->cells, &cell, i, d, factor[d]) * factor[(d + 1) % 3].value *
         factor[(d + 2) % 3].value;
  a->b[i] = b;
  sum[0] += b;
}

typedef struct {
  p7_cells cells;
  const double *x;
  double mean;
} p7_compare_manufactured_args;

/* Sums u, and the square of x - (u - mean). */
P7_SUM_KERNEL(p7_compare_manufactured, 2) {
  const p7_mesh_cell cell = p7_cell_of_row(&a->cells.box, i);
  p7_factor factor[3];
  const double u = p7_factors_of_cell(&a->cells, &cell, factor);
  const double error = a->x[i] - (u - a->mean);
  sum[0] += u;
  sum[1] += error * error;
}

typedef struct {
  p7_cells cells;
  double *u;
} p7_manufactured_solution_args;

P7_KERNEL(p7_manufactured_solution) {
  const p7_mesh_cell cell = p7_cell_of_row(&a->cells.box, i);
  p7_factor factor[3];
  a->u[i] = p7_factors_of_cell(&a->cells, &cell, factor);
}

typedef struct {
  const double *x, *exact;
} p7_compare_exact_args;

P7_SUM_KERNEL(p7_compare_exact, 1) {
  sum[0] += (a->x[i] - a->exact[i]) * (a->x[i] - a->exact[i]);
}

typedef struct {
  const double *x, *exact;
  double *maxima;
} p7_largest_error_args;

P7_MAX_KERNEL(p7_largest_error, 1) {
  p7_raise(max, fabs(a->x[i] - a->exact[i]));
}
