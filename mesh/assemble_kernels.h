/* The 7-point finite-volume matrix of -div(C k grad u). Neighbours a and b along axis d, with
 * widths h along it and a common face of area S, couple with
 *
 *   w = C_d S / (h_a / 2 k_a + h_b / 2 k_b),   A_ab = -w,   A_aa = the shift plus the sum of w.
 *
 * A Dirichlet face adds C_d S k_a / h_a to A_aa, and a wall twice that. A solid cell has A_aa = 1,
 * and its couplings are stored as zeros, so that all rows keep one pattern.
 *
 * Patankar, "Numerical Heat Transfer and Fluid Flow", 1980, section 4.2. */
#include "mesh/cells.h"
#include "solver/backend/kernel.h"

typedef struct {
  p7_cells cells;
  p7_csr_arrays csr;
} p7_count_row_args, p7_fill_row_args;

P7_KERNEL(p7_count_row) {
  const p7_mesh_cell cell = p7_cell_of_row(&a->cells.box, i);
  int count = 1;
  for (int side = 0; side < P7_SIDES; side++)
    count += p7_cell_neighbour(&a->cells, &cell, i, side) != P7_NO_NEIGHBOUR;
  a->csr.row_start[i] = count;
}

/* Writes the entry for one side at *at, if it has one, and returns its share of the diagonal. */
P7_INLINE double p7_fill_side(const p7_fill_row_args *a, const p7_mesh_cell *cell, int64_t row,
                              int side, int64_t *at) {
  const int64_t neighbour = p7_cell_neighbour(&a->cells, cell, row, side);
  const double weight = p7_cell_weight(&a->cells, cell, row, side, neighbour);
  if (neighbour != P7_NO_NEIGHBOUR) {
    a->csr.column[*at] = (int32_t)neighbour;
    a->csr.value[(*at)++] = 0 - weight;
  }
  return weight;
}

/* In the order -z, -y, -x, diagonal, +x, +y, +z: columns ascend but for ghosts and wraps. */
P7_KERNEL(p7_fill_row) {
  const p7_mesh_cell cell = p7_cell_of_row(&a->cells.box, i);
  int64_t at = a->csr.row_start[i];
  double diagonal = 0;
  for (int side = P7_SIDES - 2; side >= 0; side -= 2)
    diagonal += p7_fill_side(a, &cell, i, side, &at);
  const int64_t centre = at++;
  for (int side = 1; side < P7_SIDES; side += 2)
    diagonal += p7_fill_side(a, &cell, i, side, &at);
  a->csr.column[centre] = (int32_t)i;
  if (a->cells.medium.shift)
    diagonal += a->cells.medium.shift[i];
  a->csr.value[centre] = p7_cell_is_solid(&a->cells, i) ? 1 : diagonal;
}

typedef struct {
  p7_box box; /* of the rank that owns the ghosts, */
  int side;   /* the side of it on which they lie, */
  int64_t first_row;
  int64_t *ghost_id;
} p7_name_ghosts_args;

P7_KERNEL(p7_name_ghosts) {
  a->ghost_id[i] = a->first_row + p7_side_row(&a->box, a->side, i);
}
