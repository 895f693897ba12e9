#include "solver/driver/traits.h"

#include "solver/backend/backend.h"
#include "solver/driver/rows_kernels.h"
#include "solver/linalg/symmetry.h"

static const double asymmetry_allowed = 1e-11;
static const double uneven_from = 1e6;

p7_traits p7_traits_find(p7_context *ctx, const p7_system *system, bool known) {
  const p7_matrix_facts *facts = &system->facts;
  const bool one_sign = facts->diagonal_min > 0 || facts->diagonal_max < 0;
  const bool uneven = facts->magnitude_max > uneven_from * facts->magnitude_min;
  const int64_t mark = p7_scratch_mark(ctx);
  const bool symmetric =
      known || p7_symmetry_probe(ctx, &system->matrix, asymmetry_allowed).symmetric;
  p7_scratch_rewind(ctx, mark);
  return (p7_traits){symmetric, one_sign, uneven};
}

double p7_rounding_floor(p7_context *ctx, const p7_system *system, const double *x) {
  P7_LAUNCH(ctx, p7_rounding_sum, system->op.rows, .m = system->matrix.local, .x = x);
  double sum = p7_sum_take(ctx);
  p7_all_reduce(ctx, &sum, 1, MPI_DOUBLE, MPI_SUM);
  return sqrt(sum);
}
