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
  double bend; /* minus the second derivative, in units of cells */
} p7_factor;

/* The factor at cell `index` of an axis, or one cell outside. It meets the axis's condition, and
 * the Dirichlet one vanishes a whole cell outside. An axis of one cell is not resolved: its factor
 * is 1, with the bend that the matrix gives it. */
P7_INLINE p7_factor p7_factor_at(const p7_grid *grid, int axis, int64_t index) {
  const double cells = (double)grid->cells[axis];
  const bool dirichlet = grid->boundary[axis] == P7_DIRICHLET;
  p7_factor factor = {1, dirichlet ? 2.0 : 0.0};
  if (grid->cells[axis] == 1)
    return factor;
  if (dirichlet) {
    const double h = 1 / (cells + 1);
    const double t = (double)(index + 1) * h;
    factor.value = exp(t) * sin(M_PI * t);
    factor.bend = h * h * ((M_PI * M_PI - 1) * factor.value - 2 * M_PI * exp(t) * cos(M_PI * t));
  } else {
    const bool periodic = grid->boundary[axis] == P7_PERIODIC;
    const double rate = (periodic ? 2 : 1) * M_PI / cells;
    const double cosine = cos(rate * ((double)index + (periodic ? 0 : 0.5)));
    factor.value = exp(cosine / 2);
    factor.bend = rate * rate * factor.value * (cosine / 2 - (1 - cosine * cosine) / 4);
  }
  return factor;
}

P7_INLINE void p7_factors_of_cell(const p7_cells *cells, const p7_mesh_cell *cell,
                                  p7_factor factor[3]) {
  for (int d = 0; d < 3; d++)
    factor[d] = p7_factor_at(&cells->grid, d, cells->box.first[d] + cell->at[d]);
}

/* The flux out of a cell along one axis, over the other two factors. */
P7_INLINE double p7_axis_outflow(const p7_cells *cells, const p7_mesh_cell *cell, int64_t row,
                                 int axis, p7_factor factor) {
  if (!cells->k)
    return cells->grid.weight[axis] * factor.bend;
  double outflow = 0;
  for (int side = 2 * axis; side < 2 * axis + 2; side++) {
    const int64_t neighbour = p7_cell_neighbour(cells, cell, row, side);
    const int64_t index = cells->box.first[axis] + cell->at[axis] + (side % 2 ? 1 : -1);
    const double beyond =
        neighbour == P7_NO_NEIGHBOUR ? 0 : p7_factor_at(&cells->grid, axis, index).value;
    outflow += p7_cell_weight(cells, row, side, neighbour) * (factor.value - beyond);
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
  p7_factors_of_cell(&a->cells, &cell, factor);
  double b = 0;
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
  p7_factors_of_cell(&a->cells, &cell, factor);
  const double u = factor[0].value * factor[1].value * factor[2].value;
  const double error = a->x[i] - (u - a->mean);
  sum[0] += u;
  sum[1] += error * error;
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
