/* The spectral radius of W A, as that of the tridiagonal matrix from a few Lanczos steps on a
 * random vector. W has its blocks' signs taken off, and gives the inner product:
 *
 *   beta_(k+1) v_(k+1) = A W v_k - alpha_k v_k - beta_k v_(k-1).
 *
 * Kuczynski and Wozniakowski, "Estimating the largest eigenvalue by the power and Lanczos
 * algorithms with a random start", SIAM J. Matrix Anal. Appl. 13, 1992. */
#include "solver/amg/nodes.h"
#include "solver/amg/smoother.h"
#include "solver/amg/spectrum_kernels.h"
#include "solver/backend/backend.h"

/* An eigenvalue a fifth above the others has then grown out of ten million random components. */
enum { STEPS = 12 };
/* Of a Gershgorin interval: enough for six digits. */
enum { BISECTIONS = 24 };
/* W A has a unit diagonal, so a smaller beta is the rounding left by an invariant subspace. */
static const double LEAST_BETA = 1e-6;

double *p7_diagonal_scaling(p7_context *ctx, const p7_matrix *a) {
  double *scaling = P7_SCRATCH(ctx, (int64_t)a->rows.count + a->halo.ghosts, double);
  P7_LAUNCH(ctx, p7_diagonal_scale, a->rows.count, a->local, scaling);
  p7_halo_extend(ctx, &a->halo, scaling, a->rows.count, sizeof *scaling);
  return scaling;
}

/* Are bound I - T and bound I + T both positive definite? beta[k] couples rows k - 1 and k. */
static bool bounds_spectrum(double bound, const double *alpha, const double *beta, int n) {
  for (int sign = -1; sign <= 1; sign += 2) {
    double pivot = INFINITY;
    for (int k = 0; k < n; k++) {
      pivot = bound + sign * alpha[k] - beta[k] * beta[k] / pivot;
      if (pivot <= 0)
        return false;
    }
  }
  return true;
}

static double tridiagonal_radius(const double *alpha, const double *beta, int n) {
  double low = 0, high = 0;
  for (int k = 0; k < n; k++)
    high = fmax(high, fabs(alpha[k]) + (k ? beta[k] : 0) + beta[k + 1]);
  for (int k = 0; k < BISECTIONS; k++) {
    const double middle = (low + high) / 2;
    *(bounds_spectrum(middle, alpha, beta, n) ? &high : &low) = middle;
  }
  return high;
}

/* Sets the step that turns `next` into the next unit vector. One sum over the ranks serves both
 * numbers, since |next - alpha v|^2 = |next|^2 - alpha^2 |v|^2. */
static void take_step(p7_context *ctx, int32_t n, p7_lanczos_args *args) {
  double sums[P7_LANCZOS_SUMS];
  p7_launch(ctx, &p7_lanczos_project_kernel, n, args);
  p7_sums_take(ctx, sums, P7_LANCZOS_SUMS);
  p7_all_reduce(ctx, sums, P7_LANCZOS_SUMS, MPI_DOUBLE, MPI_SUM);
  args->alpha = sums[P7_LANCZOS_V] > 0 ? sums[P7_LANCZOS_BOTH] / sums[P7_LANCZOS_V] : 0;
  args->beta = sqrt(fmax(sums[P7_LANCZOS_NEXT] - args->alpha * sums[P7_LANCZOS_BOTH], 0));
}

double p7_spectral_radius(p7_context *ctx, const p7_matrix *a, p7_node_weights w) {
  const int64_t mark = p7_scratch_mark(ctx);
  const int32_t n = a->rows.count;
  p7_lanczos_args args = {.w = w, .first = a->rows.first};
  double **vectors[] = {&args.previous, &args.v, &args.next, &args.weighed, &args.image};
  for (int k = 0; k < P7_COUNT_OF(vectors); k++)
    *vectors[k] = P7_SCRATCH(ctx, n, double);
  p7_spmv_plan spmv = {0};
  p7_spmv_plan_create(ctx, &spmv, a, P7_DOUBLE, 1, false);
  double alpha[STEPS], beta[STEPS + 1];
  p7_launch(ctx, &p7_lanczos_start_kernel, n, &args);
  take_step(ctx, n, &args);
  beta[0] = args.beta;
  int steps = 0;
  for (; steps < STEPS && beta[steps] > LEAST_BETA; steps++) {
    p7_launch(ctx, &p7_lanczos_shift_kernel, n, &args);
    double *const v = args.previous;
    args.previous = args.v;
    args.v = v;
    p7_spmv_axpby(ctx, &spmv, args.image, 0, NULL, 1, args.weighed);
    take_step(ctx, n, &args);
    alpha[steps] = args.alpha;
    beta[steps + 1] = args.beta;
  }
  p7_spmv_plan_destroy(ctx, &spmv);
  p7_scratch_rewind(ctx, mark);
  return fmax(tridiagonal_radius(alpha, beta, steps), 1);
}
