/* A rank's box among the others. */
#ifndef P7_MESH_NEIGHBOURS_H
#define P7_MESH_NEIGHBOURS_H

#include "mesh/cells.h"
#include "solver/base/context.h"

/* Local. Without a medium. */
p7_cells p7_cells_describe(const p7_grid *grid, int rank);
/* Local. The rank whose cells are the ghosts beyond a side, or MPI_PROC_NULL. */
int p7_cells_rank_beyond(const p7_grid *grid, int rank, int side);
/* Collective. Borrows the medium's arrays, and fetches the ghosts' k into scratch. */
void p7_cells_attach_medium(p7_context *ctx, p7_cells *cells, const p7_medium *medium);

#endif
