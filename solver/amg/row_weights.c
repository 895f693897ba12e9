/* A restriction adds up equations, so they must be in the same units: v^T A should be about 0 for
 * v = 1, as it is in a conservative scheme. Where the rows are scaled otherwise, a few Jacobi steps
 * on A^T v = 0 find weights v that undo it locally. Brezina, Manteuffel, McCormick, Ruge and
 * Sanders, "Towards adaptive smoothed aggregation for nonsymmetric problems", SIAM J. Sci. Comput.
 * 32, 2010. */
#include "solver/amg/row_weights.h"

#include "solver/amg/row_weights_kernels.h"
#include "solver/amg/smoother.h"
#include "solver/backend/backend.h"
#include "solver/linalg/product.h"

/* They reach further than a smoothed aggregate does. */
enum { STEPS = 10 };
/* The mean change in the first step. The rows at a boundary alone give less. */
static const double LEAST_CHANGE = 0.05;

double *p7_row_weights_find(p7_context *ctx, const p7_matrix *a) {
  const int32_t n = a->rows.count;
  double *v = P7_SCRATCH(ctx, n, double), *image = P7_SCRATCH(ctx, n, double);
  p7_matrix transposed = {0};
  p7_spmv_plan spmv = {0};
  p7_matrix_transpose(ctx, a, &transposed);
  p7_spmv_plan_create(ctx, &spmv, &transposed, P7_DOUBLE, 1, false);
  P7_LAUNCH(ctx, p7_row_weights_step, n, a->local, v, NULL);
  bool needed = true;
  for (int step = 0; step < STEPS && needed && p7_agree(ctx); step++) {
    p7_spmv_axpby(ctx, &spmv, image, 0, NULL, 1, v);
    P7_LAUNCH(ctx, p7_row_weights_step, n, a->local, v, image);
    double change = p7_sum_take(ctx);
    p7_all_reduce(ctx, &change, 1, MPI_DOUBLE, MPI_SUM);
    needed = step > 0 || change > LEAST_CHANGE * (double)a->rows.total;
  }
  p7_spmv_plan_destroy(ctx, &spmv);
  p7_matrix_destroy(ctx, &transposed);
  p7_free(ctx, image);
  if (needed)
    return v;
  p7_free(ctx, v);
  return NULL;
}

void p7_rows_apply_weights(p7_context *ctx, const double *weights, p7_matrix *m) {
  if (weights)
    P7_LAUNCH(ctx, p7_rows_weigh, m->rows.count, m->local.rest, weights);
}
