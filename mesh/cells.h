/* What the generator's kernels know of a rank's box: its cells, their neighbours and weights. */
#ifndef P7_MESH_CELLS_H
#define P7_MESH_CELLS_H

#include "mesh/medium.h"
#include "solver/base/faces.h"

/* Side 2 d is the lower one of axis d, side 2 d + 1 the upper. */
enum { P7_SIDES = 6, P7_NO_NEIGHBOUR = -1 };

typedef struct {
  p7_grid grid;
  p7_box box;
  int64_t rows, stride[3];
  /* Ghosts are numbered side after side, each with the lower of its two axes fastest. A side that
   * has none starts where the next one does. */
  int64_t ghost_start[P7_SIDES + 1];
  p7_medium medium;
  const double *ghost_k;
} p7_cells;

/* A cell's indices in the box. */
typedef struct {
  int64_t at[3];
} p7_mesh_cell;

P7_INLINE p7_mesh_cell p7_cell_of_row(const p7_box *box, int64_t row) {
  const int64_t line = row / box->size[0];
  const p7_mesh_cell cell = {{row % box->size[0], line % box->size[1], line / box->size[1]}};
  return cell;
}

/* i + NX (j + NY l) */
P7_INLINE int64_t p7_cell_number(const p7_cells *cells, const p7_mesh_cell *cell) {
  int64_t number = 0;
  for (int d = 2; d >= 0; d--)
    number = number * cells->grid.cells[d] + cells->box.first[d] + cell->at[d];
  return number;
}

/* Random bits that depend on the seed, the cell's number and their purpose alone. */
P7_INLINE uint64_t p7_cell_random(uint64_t seed, int64_t number, uint64_t purpose) {
  return p7_hash(p7_hash(p7_hash(seed) + purpose) ^ p7_hash((uint64_t)number));
}

/* The row of a box's cell `index` on the given side. */
P7_INLINE int64_t p7_side_row(const p7_box *box, int side, int64_t index) {
  const int axis = side / 2;
  const int64_t stride = axis == 0 ? 1 : box->size[0] * (axis == 1 ? 1 : box->size[1]);
  const int64_t layer = side % 2 ? box->size[axis] - 1 : 0;
  return index % stride + stride * (layer + box->size[axis] * (index / stride));
}

/* The local column of the neighbour beyond a side of the cell in `row`. A ring of two cells is
 * treated as an open line with a double weight, and a ring of one has no coupling. */
P7_INLINE int64_t p7_cell_neighbour(const p7_cells *cells, const p7_mesh_cell *cell, int64_t row,
                                    int side) {
  const int axis = side / 2;
  const int64_t size = cells->box.size[axis];
  const int64_t stride = cells->stride[axis];
  const int64_t step = side % 2 ? stride : -stride;
  if (cell->at[axis] != (side % 2 ? size - 1 : 0))
    return row + step;
  if (cells->ghost_start[side + 1] > cells->ghost_start[side])
    return cells->rows + cells->ghost_start[side] + row % stride + row / (stride * size) * stride;
  const bool wraps = cells->grid.boundary[axis] == P7_PERIODIC && size > 2;
  return wraps ? row - (size - 1) * step : (int64_t)P7_NO_NEIGHBOUR;
}

/* 2 a b / (a + b), the same bits in either order, exact for a = b, and free of overflow. */
P7_INLINE double p7_harmonic_mean(double a, double b) {
  const double low = P7_MIN(a, b);
  return low > 0 ? low * (2 / (1 + low / P7_MAX(a, b))) : 0;
}

P7_INLINE bool p7_cell_is_solid(const p7_cells *cells, int64_t row) {
  return cells->medium.k && cells->medium.k[row] == 0;
}

/* Of the grid's cell `index` along an axis, counted round the ends. */
P7_INLINE double p7_cell_width(const p7_cells *cells, int axis, int64_t index) {
  const double *width = cells->medium.width[axis];
  return width ? width[(index + cells->grid.cells[axis]) % cells->grid.cells[axis]] : 1;
}

/* The area of a cell's faces across an axis. */
P7_INLINE double p7_cell_area(const p7_cells *cells, const p7_mesh_cell *cell, int axis) {
  double area = 1;
  for (int d = 0; d < 3; d++)
    area *= d == axis ? 1 : p7_cell_width(cells, d, cells->box.first[d] + cell->at[d]);
  return area;
}

/* What a side of the cell in `row` adds to its diagonal. If there is a neighbour, their entry is
 * minus this. */
P7_INLINE double p7_cell_weight(const p7_cells *cells, const p7_mesh_cell *cell, int64_t row,
                                int side, int64_t neighbour) {
  const int axis = side / 2;
  const p7_boundary boundary = cells->grid.boundary[axis];
  const double *k = cells->medium.k;
  double own = k ? k[row] : 1, other = 1, weight = cells->grid.weight[axis];
  if (k && neighbour != P7_NO_NEIGHBOUR)
    other = neighbour < cells->rows ? k[neighbour] : cells->ghost_k[neighbour - cells->rows];
  const bool stretched = cells->medium.width[0] || cells->medium.width[1] || cells->medium.width[2];
  if (stretched) {
    const int64_t index = cells->box.first[axis] + cell->at[axis];
    own /= p7_cell_width(cells, axis, index);
    other /= p7_cell_width(cells, axis, index + (side % 2 ? 1 : -1));
    weight *= p7_cell_area(cells, cell, axis);
  }
  if (neighbour == P7_NO_NEIGHBOUR)
    return p7_face_hold(boundary, side % 2) * weight * own;
  const bool twice = boundary == P7_PERIODIC && cells->grid.cells[axis] == 2;
  return (twice ? 2 : 1) * weight * (k || stretched ? p7_harmonic_mean(own, other) : 1);
}

#endif
