/* With random g_ij = -g_ji and B the matrix scaled by its diagonal, the terms of
 *
 *   s = sum of g_ij b_ij
 *
 * cancel in pairs if B is symmetric. Otherwise s is, but for chance, about as large against the
 * terms' 2-norm as the skew part is against B. */
#include "solver/linalg/symmetry.h"

#include "solver/backend/backend.h"
#include "solver/linalg/symmetry_kernels.h"

static p7_symmetry_verdict probe(p7_context *ctx, const p7_matrix *a, double tolerance,
                                 bool coupled_only) {
  const int32_t n = a->rows.count;
  const p7_skew_args args = {a->local, a->rows.first, a->halo.ghost_id,
                             P7_SCRATCH(ctx, (int64_t)n + a->halo.ghosts, double), coupled_only};
  p7_launch(ctx, &p7_skew_scale_kernel, n, &args);
  p7_halo_extend(ctx, &a->halo, args.scale, n, sizeof *args.scale);
  p7_launch(ctx, &p7_skew_sum_kernel, n, &args);
  double sums[2];
  p7_sums_take(ctx, sums, 2);
  p7_all_reduce(ctx, sums, 2, MPI_DOUBLE, MPI_SUM);
  return (p7_symmetry_verdict){isfinite(sums[1]) && fabs(sums[0]) <= tolerance * sqrt(sums[1]),
                               args.scale};
}

p7_symmetry_verdict p7_symmetry_probe(p7_context *ctx, const p7_matrix *a, double tolerance) {
  return probe(ctx, a, tolerance, false);
}

bool p7_is_symmetric_among_coupled_rows(p7_context *ctx, const p7_matrix *a, double tolerance) {
  const p7_symmetry_verdict verdict = probe(ctx, a, tolerance, true);
  p7_free(ctx, verdict.scale);
  return verdict.symmetric;
}
