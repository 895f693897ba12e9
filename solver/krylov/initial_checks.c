#include "solver/krylov/initial_checks.h"

#include "solver/krylov/krylov_kernels.h"
#include "solver/krylov/monitor.h"
#include "solver/linalg/null_space.h"

#include <inttypes.h>

/* Sums that cancel to this fraction of their terms' magnitudes count as zero. */
static const double ROUNDING = 1e-12;

/* A part is out of balance if that puts x off by more than this many tolerances. */
static const double EVIDENT_IMBALANCE = 1000;

/* The first row, counted from 1 as the user does, in which |v| is not below `least`; else 0. */
static int64_t first_large_row(p7_krylov_run *run, const double *v, double least) {
  p7_context *ctx = run->ctx;
  int64_t row = INT64_MIN;
  int64_t *found = P7_NEW(ctx, P7_USE_KRYLOV, 1, int64_t);
  p7_upload(ctx, found, &row, sizeof row);
  P7_LAUNCH(ctx, p7_find_large, run->n, .v = v, .least = least, .found = found);
  row = p7_read_int64(ctx, found, 0);
  if (row == INT64_MIN || !p7_ok(ctx))
    row = INT64_MAX;
  else
    row = p7_row_number(ctx, run->op->first_row, -row);
  p7_all_reduce(ctx, &row, 1, MPI_INT64_T, MPI_MIN);
  return row == INT64_MAX ? 0 : row;
}

static void refuse_not_finite(p7_krylov_run *run, const double *v, const char *name) {
  p7_context *ctx = run->ctx;
  const int64_t row = first_large_row(run, v, INFINITY);
  if (row == 0)
    p7_fail(ctx, P7_BAD_INPUT, "the %s is too large: its norm overflows double precision", name);
  else
    p7_fail(ctx, P7_BAD_INPUT,
            "the %s is not finite (NaN or Inf) in row %" PRId64 ", counted from 1", name, row);
  p7_agree(ctx);
}

void p7_initial_read_rhs(p7_krylov_run *run) {
  const p7_null_space *null_space = run->op->null_space;
  run->deflated =
      run->op->singular && !(null_space && (null_space->left || null_space->approximate));
  run->rhs = p7_krylov_measure(run, run->r, 1, run->b, NULL);
  if (!isfinite(run->rhs.l1)) {
    refuse_not_finite(run, run->b, "right-hand side");
  } else if (run->rhs.l1 > 0x1p100 || (run->rhs.l1 > 0 && run->rhs.l1 < 0x1p-100)) {
    run->gain = p7_unit_scale(fmax(run->rhs.l1, 0x1p-1000));
    run->rhs = p7_krylov_measure(run, run->r, run->gain, run->b, NULL);
  }
}

p7_norms p7_initial_read_guess(p7_krylov_run *run) {
  const double size = p7_krylov_measure(run, NULL, 1, run->x, NULL).l1;
  if (!isfinite(size))
    refuse_not_finite(run, run->x, "first guess");
  if (run->ctx->agreed)
    return run->rhs;
  if (size > 0 && run->rhs.l1 > 0) {
    p7_krylov_rescale(run, run->x, run->gain);
    return p7_krylov_residual(run);
  }
  if (size > 0)
    p7_fill_bytes(run->ctx, run->x, 0, (size_t)run->n * sizeof *run->x);
  p7_krylov_project(run, run->rhs.sum);
  return run->rhs;
}

/* The sum of |A x - A m| + |b - A m|, where m holds the mean of x. */
static double l1_reference(p7_krylov_run *run) {
  const p7_norms guess = p7_krylov_measure(run, NULL, 1, run->x, NULL);
  if (guess.l1 == 0)
    return run->rhs.l1;
  double *vector = p7_krylov_vector(run, P7_DOUBLE);
  double *mean_image = p7_krylov_vector(run, P7_DOUBLE);
  if (!p7_krylov_sum(run, NULL, 0))
    return 0;
  p7_fill_bytes(run->ctx, vector, 0, (size_t)run->n * sizeof *vector);
  p7_krylov_centre(run, vector, -guess.sum);
  p7_krylov_multiply(run, vector, mean_image);
  p7_krylov_multiply(run, run->x, vector);
  const double of_guess = p7_krylov_measure(run, NULL, 1, vector, mean_image).l1;
  const double of_rhs = p7_krylov_measure(run, NULL, run->gain, run->b, mean_image).l1;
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

/* A row in which |v| is large: its largest element is at least its sum of squares over its 1-norm.
 */
static int64_t telling_row(p7_krylov_run *run, const double *v, p7_norms norms) {
  return first_large_row(run, v, norms.l2 * (norms.l2 / norms.l1) / 2);
}

static bool is_out_of_reach(const p7_krylov_run *run, p7_norms unreachable) {
  const double doubt = run->op->null_space ? run->op->null_space->uncertainty : 0;
  return unreachable.l1 > fmax(ROUNDING, doubt) * run->rhs.l1 &&
         unreachable.tested >= p7_monitor_target(run);
}

/* Every residual has the mean of b. */
static void check_mean(p7_krylov_run *run) {
  const double rows = (double)run->op->total_rows;
  const double excess = fabs(run->rhs.sum);
  const p7_norm norm = run->settings->norm;
  const double least = excess / (norm == P7_NORM_L2 ? sqrt(rows) : norm == P7_NORM_MAX ? rows : 1);
  if (is_out_of_reach(run, (p7_norms){.l1 = excess, .tested = least}))
    p7_fail(run->ctx, P7_BAD_INPUT,
            "the system has no solution: the matrix is singular, with the constant as its null "
            "space, but the right-hand side has the mean %.3e instead of 0, so no relative "
            "residual below %.3e is possible; subtract the mean",
            run->rhs.sum / rows / run->gain, excess / sqrt(rows) / run->rhs.l2);
}

/* No x changes the residual of an empty row. Returns the norm of b with each row divided by its
 * magnitude, which is in the units of x. */
static double check_empty_rows(p7_krylov_run *run, double *work) {
  run->op->measure_rows(run->ctx, run->op, work);
  p7_krylov_rescale(run, work, 1 / run->op->magnitude / run->gain);
  P7_LAUNCH(run->ctx, p7_scale_rhs, run->n, .b = run->b, .m = work, .empty = work);
  double squares = p7_sum_take(run->ctx);
  p7_krylov_sum(run, &squares, 1);
  const p7_norms empty = p7_krylov_measure(run, work, run->gain, work, NULL);
  if (is_out_of_reach(run, empty))
    p7_fail(run->ctx, P7_BAD_INPUT,
            "the system has no solution: row %" PRId64
            " of the matrix (counted from 1) is empty, but its right-hand side is not 0",
            telling_row(run, work, empty));
  return sqrt(squares);
}

/* The part of b outside the range of A stays in every residual. Rows with a large b, such as
 * penalty rows, could drown it in the norm, so it is also judged in the units of x. */
static void check_closed_parts(p7_krylov_run *run, double *work, double scaled_rhs) {
  const p7_null_space *null_space = run->op->null_space;
  p7_vector_combine(run->ctx, P7_DOUBLE, run->n, work, run->gain, run->b, 0);
  p7_null_space_project(run->ctx, null_space, work);
  p7_norms excess = p7_krylov_measure(run, work, run->gain, run->b, work);
  if (!is_out_of_reach(run, excess)) {
    run->op->measure_rows(run->ctx, run->op, work);
    p7_null_space_imbalance(run->ctx, null_space, run->b, work);
    excess = p7_krylov_measure(run, work, run->gain * run->op->magnitude, work, NULL);
    const double tolerance =
        fmax(run->settings->tolerance, fmax(ROUNDING, null_space->uncertainty));
    if (excess.l2 <= EVIDENT_IMBALANCE * tolerance * scaled_rhs)
      return;
  }
  p7_fail(run->ctx, P7_BAD_INPUT,
          "the system has no solution: the connected part of the matrix that holds row %" PRId64
          " (counted from 1) is singular, and the right-hand side does not balance there; what "
          "flows into a closed part must also flow out",
          telling_row(run, work, excess));
}

void p7_initial_check_solvable(p7_krylov_run *run) {
  if (run->deflated) {
    check_mean(run);
  } else if (run->op->measure_rows && (run->op->null_space || run->op->has_empty_rows)) {
    const double scaled_rhs = check_empty_rows(run, run->r);
    if (p7_krylov_sum(run, NULL, 0) && run->op->null_space)
      check_closed_parts(run, run->r, scaled_rhs);
    p7_krylov_residual(run);
  }
  p7_krylov_sum(run, NULL, 0);
}
