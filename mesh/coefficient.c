#include "mesh/coefficient.h"

#include "mesh/coefficient_kernels.h"
#include "mesh/neighbours.h"
#include "solver/linalg/vector.h"

#include <inttypes.h>

bool p7_coefficient_is_one(const p7_coefficient *coefficient, int step) {
  return coefficient->kind == P7_COEFFICIENT_CONST && step == 0;
}

/* Names the same cell on any rank count: the first in the files' order. */
static void refuse_unsound(p7_context *ctx, const p7_cells *cells, const char *name,
                           p7_find_unsound_args search) {
  int64_t *from_end = P7_ZEROS(ctx, P7_USE_SCRATCH, 1, int64_t);
  search.rows = cells->rows;
  search.from_end = from_end;
  p7_launch(ctx, &p7_find_unsound_kernel, cells->rows, &search);
  const int64_t row = cells->rows - (from_end ? p7_read_int64(ctx, from_end, 0) : 0);
  p7_free(ctx, from_end);
  const bool found = row < cells->rows;
  const p7_mesh_cell cell = found ? p7_cell_of_row(&cells->box, row) : (p7_mesh_cell){{0}};
  const int64_t mine = found ? p7_cell_number(cells, &cell) : INT64_MAX;
  int64_t first = mine;
  p7_all_reduce(ctx, &first, 1, MPI_INT64_T, MPI_MIN);
  if (found && mine == first)
    p7_fail(ctx, P7_BAD_INPUT,
            "%s of cell (%" PRId64 ", %" PRId64 ", %" PRId64 ") is %g: it must be %s", name,
            cells->box.first[0] + cell.at[0], cells->box.first[1] + cell.at[1],
            cells->box.first[2] + cell.at[2], p7_read_double(ctx, search.values, row),
            search.zero_is_sound ? "finite and not negative" : "positive and finite");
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
  const bool given = coefficient->kind == P7_COEFFICIENT_FIELD;
  refuse_unsound(ctx, &cells, "the coefficient",
                 (p7_find_unsound_args){.values = k, .zero_is_sound = given});
}

p7_medium_census p7_medium_check(p7_context *ctx, const p7_grid *grid, const p7_medium *medium) {
  const p7_cells cells = p7_cells_describe(grid, ctx->rank);
  if (medium->shift)
    refuse_unsound(
        ctx, &cells, "the /shift",
        (p7_find_unsound_args){.values = medium->shift, .k = medium->k, .zero_is_sound = true});
  double counts[2];
  P7_LAUNCH(ctx, p7_medium_count, cells.rows, .medium = *medium);
  p7_sums_take(ctx, counts, 2);
  p7_all_reduce(ctx, counts, 2, MPI_DOUBLE, MPI_SUM);
  return (p7_medium_census){(int64_t)counts[0], (int64_t)counts[1]};
}

void p7_solids_clear(p7_context *ctx, int64_t rows, const double *k, double *v) {
  p7_vector_clear_where(ctx, rows, v, k, 0);
}
