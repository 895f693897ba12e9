#include "mesh/coefficient.h"

#include "mesh/coefficient_kernels.h"
#include "mesh/neighbours.h"
#include "solver/backend/backend.h"

#include <inttypes.h>

bool p7_coefficient_is_one(const p7_coefficient *coefficient, int step) {
  return coefficient->kind == P7_COEFFICIENT_CONST && step == 0;
}

/* Names the same cell on any rank count: the first in the files' order. */
static void refuse_unsound(p7_context *ctx, const p7_cells *cells, const double *k) {
  int64_t *from_end = P7_ZEROS(ctx, P7_USE_SCRATCH, 1, int64_t);
  P7_LAUNCH(ctx, p7_find_unsound, cells->rows, .k = k, .rows = cells->rows, .from_end = from_end);
  const int64_t row = cells->rows - (from_end ? p7_read_int64(ctx, from_end, 0) : 0);
  p7_free(ctx, from_end);
  const bool found = row < cells->rows;
  const p7_mesh_cell cell = found ? p7_cell_of_row(&cells->box, row) : (p7_mesh_cell){{0}};
  const int64_t mine = found ? p7_cell_number(cells, &cell) : INT64_MAX;
  int64_t first = mine;
  p7_all_reduce(ctx, &first, 1, MPI_INT64_T, MPI_MIN);
  if (found && mine == first)
    p7_fail(ctx, P7_BAD_INPUT,
            "the coefficient of cell (%" PRId64 ", %" PRId64 ", %" PRId64
            ") is %g: it must be positive and finite",
            cells->box.first[0] + cell.at[0], cells->box.first[1] + cell.at[1],
            cells->box.first[2] + cell.at[2], p7_read_double(ctx, k, row));
  p7_agree(ctx);
}

void p7_coefficient_fill(p7_context *ctx, const p7_grid *grid, const p7_coefficient *coefficient,
                         int step, double *k) {
  const p7_cells cells = p7_cells_describe(grid, ctx->rank);
  if (coefficient->kind == P7_COEFFICIENT_LOGNORMAL)
    P7_LAUNCH(ctx, p7_draw_lognormal, cells.rows, .cells = cells,
              .parameter = coefficient->parameter, .seed = coefficient->seed, .k = k);
  else if (coefficient->kind != P7_COEFFICIENT_FIELD)
    P7_LAUNCH(ctx, p7_draw_jump, cells.rows, .cells = cells,
              .parameter = coefficient->kind == P7_COEFFICIENT_JUMP ? coefficient->parameter : 1,
              .k = k);
  if (step > 0)
    P7_LAUNCH(ctx, p7_drift, cells.rows, .cells = cells, .step = step, .k = k);
  refuse_unsound(ctx, &cells, k);
}
