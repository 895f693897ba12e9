#include "solver/driver/traits.h"

#include "solver/backend/backend.h"
#include "solver/driver/rows_kernels.h"

/* u . A v - v . A u against the size of the terms: rounding leaves about 1e-15 of it. */
static const double asymmetry_allowed = 1e-11;
static const double uneven_from = 1e6;

static bool is_symmetric(p7_context *ctx, p7_system *system) {
  p7_operator *op = &system->op;
  const int64_t mark = p7_scratch_mark(ctx);
  double *u = P7_SCRATCH(ctx, op->rows, double);
  double *v = P7_SCRATCH(ctx, op->rows, double);
  double *product = P7_SCRATCH(ctx, op->rows, double);
  double sums[2] = {0};
  if (p7_agree(ctx)) {
    P7_LAUNCH(ctx, p7_symmetry_fill, op->rows, .m = system->matrix.local, .first = op->first_row,
              .u = u, .v = v);
    op->multiply(ctx, op, P7_DOUBLE, v, product, false);
    P7_LAUNCH(ctx, p7_symmetry_sum, op->rows, .x = u, .y = product, .sign = 1);
    op->multiply(ctx, op, P7_DOUBLE, u, product, false);
    P7_LAUNCH(ctx, p7_symmetry_sum, op->rows, .x = v, .y = product, .sign = -1);
    p7_sums_take(ctx, sums, 2);
  }
  p7_scratch_rewind(ctx, mark);
  p7_all_reduce(ctx, sums, 2, MPI_DOUBLE, MPI_SUM);
  return fabs(sums[0]) <= asymmetry_allowed * sqrt(sums[1]);
}

p7_traits p7_traits_find(p7_context *ctx, p7_system *system, bool known) {
  const p7_matrix_facts *facts = &system->facts;
  const bool one_sign = facts->diagonal_min > 0 || facts->diagonal_max < 0;
  const bool uneven = facts->magnitude_max > uneven_from * facts->magnitude_min;
  return (p7_traits){known || is_symmetric(ctx, system), one_sign, uneven};
}

double p7_rounding_floor(p7_context *ctx, const p7_system *system, const double *x) {
  P7_LAUNCH(ctx, p7_rounding_sum, system->op.rows, .m = system->matrix.local, .x = x);
  double sum = p7_sum_take(ctx);
  p7_all_reduce(ctx, &sum, 1, MPI_DOUBLE, MPI_SUM);
  return sqrt(sum);
}
