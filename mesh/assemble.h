/* The grid's matrix in double-precision CSR, written on the device.
 *
 *   const p7_mesh_size size = p7_assemble_size(ctx, grid);
 *   p7_solver_begin_csr(solver, size.rows, size.entries, size.ghosts, &arrays);
 *   p7_assemble_fill(ctx, grid, &medium, &arrays);
 *   p7_solver_end_csr(solver, reuse); */
#ifndef P7_MESH_ASSEMBLE_H
#define P7_MESH_ASSEMBLE_H

#include "mesh/medium.h"
#include "mesh/partition.h"
#include "solver/poisson7_extended.h"

/* Collective. This rank's share. If any rank's rows and ghosts outgrow 32-bit columns, fails with
 * P7_OUT_OF_MEMORY and gives zeros. */
p7_mesh_size p7_assemble_size(p7_context *ctx, const p7_grid *grid);

/* Collective. Rows are the box's cells, x fastest; ghosts are
 * named in the solver's numbering, rank after rank. Its only scratch is k on the box's faces. */
void p7_assemble_fill(p7_context *ctx, const p7_grid *grid, const p7_medium *medium,
                      const p7_csr_arrays *arrays);

#endif
