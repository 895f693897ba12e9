#include "solver/krylov/initial_checks.h"

#include "solver/krylov/krylov_kernels.h"
#include "solver/krylov/monitor.h"

#include <inttypes.h>

/* Sums that cancel to this fraction of their terms' magnitudes count as zero. */
static const double rounding = 1e-12;

static void refuse_not_finite(p7_krylov_run *run, const double *v, const char *name) {
  p7_context *ctx = run->ctx;
  int64_t negated_row = INT64_MIN;
  int64_t *found = P7_NEW(ctx, P7_USE_KRYLOV, 1, int64_t);
  p7_upload(ctx, found, &negated_row, sizeof negated_row);
  P7_LAUNCH(ctx, p7_find_not_finite, run->n, .v = v, .first_row = run->op->first_row,
            .negated_row = found);
  negated_row = p7_read_int64(ctx, found, 0);
  p7_all_reduce(ctx, &negated_row, 1, MPI_INT64_T, MPI_MAX);
  if (negated_row == INT64_MIN)
    p7_fail(ctx, P7_BAD_INPUT, "the %s is too large: its norm overflows double precision", name);
  else
    p7_fail(ctx, P7_BAD_INPUT,
            "the %s is not finite (NaN or Inf) in row %" PRId64 ", counted from 1", name,
            1 - negated_row);
  p7_agree(ctx);
}

/* Whether the columns of A add up to zero, as the rows do: then so does A v for any v. */
static bool range_is_centred(p7_krylov_run *run) {
  double *image = p7_run_vector(run, P7_DOUBLE);
  if (!p7_run_sum(run, NULL, 0))
    return false;
  p7_run_noise(run, run->r, 0);
  p7_run_multiply(run, run->r, image);
  const p7_norms norms = p7_run_measure(run, NULL, 1, image, NULL);
  p7_free(run->ctx, image);
  return fabs(norms.sum) <= 1e-7 * norms.l1 / sqrt((double)run->op->total_rows);
}

void p7_initial_read_rhs(p7_krylov_run *run) {
  run->deflated = run->op->singular && range_is_centred(run);
  run->rhs = p7_run_measure(run, run->r, 1, run->b, NULL);
  if (!isfinite(run->rhs.l1)) {
    refuse_not_finite(run, run->b, "right-hand side");
  } else if (run->rhs.l1 > 0x1p100 || (run->rhs.l1 > 0 && run->rhs.l1 < 0x1p-100)) {
    run->gain = p7_unit_scale(fmax(run->rhs.l1, 0x1p-1000));
    run->rhs = p7_run_measure(run, run->r, run->gain, run->b, NULL);
  }
}

p7_norms p7_initial_read_guess(p7_krylov_run *run) {
  const double size = p7_run_measure(run, NULL, 1, run->x, NULL).l1;
  if (!isfinite(size))
    refuse_not_finite(run, run->x, "first guess");
  if (run->ctx->agreed)
    return run->rhs;
  if (size > 0 && run->rhs.l1 > 0) {
    p7_run_rescale(run, run->x, run->gain);
    return p7_run_residual(run);
  }
  if (size > 0)
    p7_fill_bytes(run->ctx, run->x, 0, (size_t)run->n * sizeof *run->x);
  if (run->deflated)
    p7_run_centre(run, run->r, run->rhs.sum);
  return run->rhs;
}

/* The sum of |A x - A m| + |b - A m|, where m holds the mean of x. */
static double l1_reference(p7_krylov_run *run) {
  const p7_norms guess = p7_run_measure(run, NULL, 1, run->x, NULL);
  if (guess.l1 == 0)
    return run->rhs.l1;
  double *vector = p7_run_vector(run, P7_DOUBLE);
  double *mean_image = p7_run_vector(run, P7_DOUBLE);
  if (!p7_run_sum(run, NULL, 0))
    return 0;
  p7_fill_bytes(run->ctx, vector, 0, (size_t)run->n * sizeof *vector);
  p7_run_centre(run, vector, -guess.sum);
  p7_run_multiply(run, vector, mean_image);
  p7_run_multiply(run, run->x, vector);
  const double of_guess = p7_run_measure(run, NULL, 1, vector, mean_image).l1;
  const double of_rhs = p7_run_measure(run, NULL, run->gain, run->b, mean_image).l1;
  p7_free(run->ctx, vector);
  p7_free(run->ctx, mean_image);
  return of_guess + of_rhs;
}

void p7_initial_set_references(p7_krylov_run *run, p7_norms residual) {
  const double reference = run->settings->norm == P7_NORM_L1_SCALED ? l1_reference(run) : 0;
  run->now.norm_kind = run->settings->norm;
  run->now.unit = 1 / (reference > 0 ? reference : run->gain);
  run->now.initial = residual.tested;
  run->now.largest = residual.tested;
}

void p7_initial_check_solvable(p7_krylov_run *run) {
  const double rows = (double)run->op->total_rows;
  const double excess = fabs(run->rhs.sum);
  const p7_norm norm = run->settings->norm;
  /* Every residual has the mean of b; this is the norm of that constant. */
  const double least = excess / (norm == P7_NORM_L2 ? sqrt(rows) : norm == P7_NORM_MAX ? rows : 1);
  if (!run->deflated || excess <= rounding * run->rhs.l1 || least < p7_monitor_target(run))
    return;
  p7_fail(
      run->ctx, P7_BAD_INPUT,
      "the system has no solution: the matrix is singular, with the constant as its null space, "
      "but the right-hand side has the mean %.3e instead of 0, so no relative residual below "
      "%.3e is possible; subtract the mean",
      run->rhs.sum / rows / run->gain, excess / sqrt(rows) / run->rhs.l2);
  p7_agree(run->ctx);
}
