/* Process grids and the sizes that follow from them. All calls are local and allocate nothing. */
#ifndef P7_MESH_PARTITION_H
#define P7_MESH_PARTITION_H

#include "solver/poisson7_extended.h"

/* Sets grid->parts from its cells: as many of the ranks as can get a box, cut with the least
 * surface; on a tie x stays uncut, then y. */
void p7_partition_choose(p7_grid *grid, int ranks);
/* The most nearly cubic process grid of exactly `ranks`, ascending from x to z. */
void p7_partition_cubic(int ranks, int parts[3]);

typedef struct {
  int64_t rows, entries;
  int64_t ghosts; /* cells of other ranks that touch the box */
} p7_mesh_size;

/* The unknowns and nonzeros of the whole grid, whose parts are not read. False if a count does not
 * fit in 63 bits: nothing else in mesh/ may then be called with this grid. */
bool p7_mesh_count(const p7_grid *grid, p7_mesh_size *size);
/* What one rank holds. */
p7_mesh_size p7_mesh_share(const p7_grid *grid, int rank);

/* No face is Dirichlet or a wall. Without solid cells or a shift, constants then span the null
 * space. */
bool p7_mesh_is_singular(const p7_grid *grid);

#endif
