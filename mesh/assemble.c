#include "mesh/assemble.h"

#include "mesh/assemble_kernels.h"
#include "mesh/neighbours.h"
#include "solver/backend/backend.h"

#include <inttypes.h>

p7_mesh_size p7_assemble_size(p7_context *ctx, const p7_grid *grid) {
  const p7_mesh_size size = p7_mesh_share(grid, ctx->rank);
  if (size.rows + size.ghosts > INT32_MAX)
    p7_fail(ctx, P7_OUT_OF_MEMORY,
            "rank %d would hold %" PRId64 " rows and %" PRId64 " ghosts, but one rank's matrix has "
            "at most %d columns: use more computing ranks, or --precond structured",
            ctx->caller_rank, size.rows, size.ghosts, INT32_MAX);
  return p7_agree(ctx) ? size : (p7_mesh_size){0};
}

/* The cells of all lower ranks: whole layers of boxes, whole lines of them, then single ones. */
static int64_t first_row_of(const p7_grid *grid, const p7_box *box) {
  return box->first[2] * grid->cells[1] * grid->cells[0] +
         box->size[2] * (box->first[1] * grid->cells[0] + box->size[1] * box->first[0]);
}

static void name_ghosts(p7_context *ctx, const p7_cells *cells, int64_t *ghost_id) {
  const int64_t *start = cells->ghost_start;
  for (int side = 0; side < P7_SIDES && p7_ok(ctx); side++) {
    const int owner = p7_cells_rank_beyond(&cells->grid, ctx->rank, side);
    if (owner == MPI_PROC_NULL)
      continue;
    const p7_box box = p7_grid_box(&cells->grid, owner);
    P7_LAUNCH(ctx, p7_name_ghosts, start[side + 1] - start[side], .box = box, .side = side ^ 1,
              .first_row = first_row_of(&cells->grid, &box), .ghost_id = ghost_id + start[side]);
  }
}

void p7_assemble_fill(p7_context *ctx, const p7_grid *grid, const p7_medium *medium,
                      const p7_csr_arrays *arrays) {
  const int64_t mark = p7_scratch_mark(ctx);
  p7_cells cells = p7_cells_describe(grid, ctx->rank);
  p7_cells_attach_medium(ctx, &cells, medium);
  P7_LAUNCH(ctx, p7_count_row, cells.rows, .cells = cells, .csr = *arrays);
  p7_prefix_sums(ctx, arrays->row_start, cells.rows);
  P7_LAUNCH(ctx, p7_fill_row, cells.rows, .cells = cells, .csr = *arrays);
  name_ghosts(ctx, &cells, arrays->ghost_id);
  p7_scratch_rewind(ctx, mark);
}
