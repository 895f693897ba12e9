#include "mesh/rhs.h"

#include "mesh/neighbours.h"
#include "mesh/partition.h"
#include "mesh/rhs_kernels.h"
#include "solver/backend/backend.h"
#include "solver/base/comm.h"

/* The first two accumulators, summed over the ranks and divided by the rows of them all. */
static void take_means(p7_context *ctx, int64_t rows, double means[2]) {
  double sums[3] = {[2] = (double)rows};
  p7_sums_take(ctx, sums, 2);
  p7_all_reduce(ctx, sums, 3, MPI_DOUBLE, MPI_SUM);
  for (int k = 0; k < 2; k++)
    means[k] = sums[k] / sums[2];
}

/* A singular system has a solution only if b has no mean. The accumulators hold its sum. */
static void make_solvable(p7_context *ctx, int64_t rows, bool singular, double *b) {
  double means[2];
  take_means(ctx, rows, means);
  if (singular)
    P7_LAUNCH(ctx, p7_rhs_add, rows, .b = b, .value = -(means[0] + means[1]));
}

void p7_rhs_ones(p7_context *ctx, int64_t rows, double *b) {
  P7_LAUNCH(ctx, p7_rhs_set, rows, .b = b, .value = 1);
}

void p7_rhs_random(p7_context *ctx, const p7_grid *grid, uint64_t seed, bool centred, double *b) {
  const p7_cells cells = p7_cells_describe(grid, ctx->rank);
  P7_LAUNCH(ctx, p7_rhs_draw, cells.rows, .cells = cells, .seed = seed, .b = b);
  make_solvable(ctx, cells.rows, centred, b);
}

void p7_rhs_random_rows(p7_context *ctx, int64_t rows, const int64_t *file_row, uint64_t seed,
                        double *b) {
  P7_LAUNCH(ctx, p7_rhs_draw, rows, .file_row = file_row, .seed = seed, .b = b);
  p7_sum_take(ctx);
}

void p7_rhs_manufactured(p7_context *ctx, const p7_grid *grid, const p7_medium *medium,
                         bool centred, double *b) {
  const int64_t mark = p7_scratch_mark(ctx);
  p7_cells cells = p7_cells_describe(grid, ctx->rank);
  p7_cells_attach_medium(ctx, &cells, medium);
  P7_LAUNCH(ctx, p7_manufacture, cells.rows, .cells = cells, .b = b);
  make_solvable(ctx, cells.rows, centred, b);
  p7_scratch_rewind(ctx, mark);
}

void p7_solution_manufactured(p7_context *ctx, const p7_grid *grid, const p7_medium *medium,
                              double *u) {
  p7_cells cells = p7_cells_describe(grid, ctx->rank);
  cells.medium = *medium;
  P7_LAUNCH(ctx, p7_manufactured_solution, cells.rows, .cells = cells, .u = u);
}

double p7_error_manufactured(p7_context *ctx, const p7_grid *grid, const double *x) {
  const p7_cells cells = p7_cells_describe(grid, ctx->rank);
  double means[2] = {0, 0};
  /* On a singular grid the first pass finds the mean of u, and the second takes it off. */
  for (int pass = p7_mesh_is_singular(grid) ? 0 : 1; pass < 2; pass++) {
    P7_LAUNCH(ctx, p7_compare_manufactured, cells.rows, .cells = cells, .x = x, .mean = means[0]);
    take_means(ctx, cells.rows, means);
  }
  return sqrt(means[1]);
}

double p7_error_between(p7_context *ctx, int64_t rows, const double *x, const double *exact) {
  P7_LAUNCH(ctx, p7_compare_exact, rows, .x = x, .exact = exact);
  double sums[2] = {p7_sum_take(ctx), (double)rows};
  p7_all_reduce(ctx, sums, 2, MPI_DOUBLE, MPI_SUM);
  return sqrt(sums[0] / sums[1]);
}

double p7_error_largest(p7_context *ctx, int64_t rows, const double *x, const double *exact) {
  double *largest = P7_ZEROS(ctx, P7_USE_SCRATCH, 1, double);
  P7_LAUNCH(ctx, p7_largest_error, rows, .x = x, .exact = exact, .maxima = largest);
  const double own = p7_read_double(ctx, largest, 0);
  p7_free(ctx, largest);
  return p7_all_max(ctx, own);
}
