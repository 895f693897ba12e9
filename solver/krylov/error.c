/* A small residual r does not make a small error e = A^-1 r. Two estimates of |e| / |x| cover the
 * two ways in which it can fail to.
 *
 * Seen: the modes that the iteration is working on. If the steps shrink by a factor q each, the
 * error before the last step s was |s| / (1 - q). Its ratio to the residual at that time, times
 * |r|, estimates |e| (compare Hestenes and Stiefel, 1952, section 6).
 *
 * Hidden: modes whose residual is too small to have been noticed, such as the potential of a
 * conductor that floats in an insulator. They are held by couplings no weaker than the operator's
 * stiffness, so they leave an error of about |r| / stiffness. That bound is far too high for a
 * rough coefficient, and multigrid sees all but the smallest islands up to a high contrast. So
 * under multigrid it gets an allowance, until an estimate has missed its aim once. */
#include "solver/krylov/error.h"

#include "solver/krylov/krylov_kernels.h"

#include <float.h>

/* The error aimed at, over the tolerance. A plain Poisson problem has a ratio of 0.01 to 10. */
static const double AIM_OVER_TOLERANCE = 1000;
/* With it a bound of 1e-3 passes at the default tolerance, a tenth of the error that is tolerable.
 */
static const double MULTIGRID_ALLOWANCE = 100;
/* No x in double precision is sure to have a smaller error. */
static const double LEAST_AIM = 1e-13;

/* Keeps the squares of x within the range of double precision. */
static double scale_of_x(const p7_krylov_run *run) {
  return p7_unit_scale(run->rhs.l2 / run->op->magnitude);
}

void p7_error_measure_step(p7_krylov_run *run) {
  const p7_step step = run->step;
  if (step.vector && run->op->stiffness > 0)
    run->step_squares = p7_vector_squares(run->ctx, step.precision, run->n,
                                          step.factor * scale_of_x(run), step.vector);
}

/* 1 / (1 - q), with the mean q of the later half of this run's iterations, and at most their
 * number. */
static double steps_to_come(const p7_krylov_run *run) {
  const int64_t steps = run->state.iteration - run->first_iteration;
  const int64_t span = (steps + 1) / 2;
  const double then = run->state.history[run->state.iteration - span] * run->rhs.tested;
  const double q = pow(run->step.residual_after / then, 1 / (double)span);
  return q < 1 ? fmin(1 / (1 - q), (double)steps) : (double)steps;
}

/* An absolute tolerance is a relative one only where b is about 1. */
double p7_error_aim(const p7_krylov_settings *s, double relative_target) {
  double tolerance = s->tolerance;
  if (s->stop_rule == P7_STOP_COMBINED)
    tolerance = fmax(tolerance, s->alt_tolerance);
  if (s->stop_rule == P7_STOP_COMBINED || s->stop_rule == P7_STOP_ABSOLUTE)
    tolerance = fmin(tolerance, relative_target);
  return fmax(AIM_OVER_TOLERANCE * tolerance, LEAST_AIM);
}

double p7_error_update(p7_krylov_run *run, double l2, double target) {
  p7_error_estimate *error = &run->error;
  *error = (p7_error_estimate){.allowance = 1, .aim = INFINITY};
  if (!(run->op->stiffness > 0) || run->rhs.l2 == 0)
    return 0;
  const double scale = scale_of_x(run);
  double squares[2] = {p7_vector_squares(run->ctx, P7_DOUBLE, run->n, scale, run->x),
                       run->step_squares};
  if (!p7_krylov_sum(run, squares, 2))
    return 0;
  const double x_norm = sqrt(squares[0]) / scale;
  if (squares[1] > 0) {
    const double before = sqrt(squares[1]) / scale * steps_to_come(run);
    run->now.amplification = fmax(run->now.amplification, before / run->step.l2_before);
  }
  run->step_squares = 0;
  error->x_norm = x_norm / run->gain;
  error->seen = fmax(run->now.amplification * l2 / x_norm, l2 / run->rhs.l2);
  error->aim = p7_error_aim(run->settings, target / run->rhs.tested);
  error->hidden = l2 / run->op->stiffness / x_norm;
  if (!(fmax(error->seen, error->hidden / MULTIGRID_ALLOWANCE) <= error->aim))
    run->now.doubts = 1;
  if (run->preconditioner->level_count > 1 && run->now.doubts == 0 && !run->task->residual_only)
    error->allowance = MULTIGRID_ALLOWANCE;
  error->hidden /= error->allowance;
  return error->aim >= 1 ? 0 : fmax(error->seen, error->hidden) / error->aim;
}

double p7_error_rounding_floor(p7_krylov_run *run) {
  if (!run->op->measure_rows)
    return 0;
  run->op->measure_rows(run->ctx, run->op, run->r);
  p7_vector_weigh(run->ctx, P7_DOUBLE, run->n, run->r, 1, run->r, run->x);
  const double epsilon = run->settings->single_vectors ? FLT_EPSILON : DBL_EPSILON;
  return p7_krylov_measure(run, NULL, epsilon, run->r, NULL).l2;
}
