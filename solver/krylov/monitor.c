#include "solver/krylov/monitor.h"

#include <inttypes.h>
#include <stdio.h>

/* A recurrence is believed down to this fraction of the last true residual ... */
static const double trusted_depth = 1e-14;
/* ... or this one, once it has parted from the true residual. */
static const double doubted_depth = 1e-2;
/* Growth that ends a run at once, and growth that is called divergence when a run has ended. */
static const double fatal_growth = 1e15, evident_growth = 1e3;

static double relative_target(const p7_krylov_run *run, double tolerance, double reference) {
  /* A first guess that is exact to rounding cannot be improved by any factor. */
  return fmax(tolerance * reference, fmin(tolerance, trusted_depth) * run->rhs.tested);
}

double p7_monitor_target(const p7_krylov_run *run) {
  const p7_krylov_settings *settings = run->settings;
  const double absolute = settings->tolerance / run->now.unit;
  switch (settings->stop_rule) {
  case P7_STOP_INITIAL:
    return relative_target(run, settings->tolerance, run->now.initial);
  case P7_STOP_LARGEST:
    return relative_target(run, settings->tolerance, run->now.largest);
  case P7_STOP_ABSOLUTE:
    return absolute;
  case P7_STOP_COMBINED:
    return fmax(absolute, relative_target(run, settings->alt_tolerance, run->now.initial));
  case P7_STOP_RHS:
    break;
  }
  return settings->tolerance * run->rhs.tested;
}

/* The recurrence's norm at which the true residual is next computed. */
static double aim(const p7_krylov_run *run) {
  if (run->settings->fixed_iterations)
    return run->now.floor;
  return fmax(fmin(p7_monitor_target(run), run->now.ceiling), run->now.floor);
}

static bool has_diverged(const p7_krylov_run *run) {
  return !isfinite(run->now.l2) || !(run->now.norm <= fatal_growth * run->now.initial);
}

static bool meets_target(const p7_krylov_run *run) {
  return !has_diverged(run) && run->now.norm <= p7_monitor_target(run);
}

static void take(p7_krylov_run *run, double l2, double norm) {
  run->now.l2 = l2;
  run->now.norm = norm;
  run->now.largest = fmax(run->now.largest, norm);
}

/* Ends the run if the true residual just taken settles it. */
static void judge(p7_krylov_run *run) {
  const bool may_end = !run->settings->fixed_iterations || run->now.norm == 0;
  if (has_diverged(run))
    run->end = P7_END_DIVERGED;
  else if (may_end && meets_target(run))
    run->end = P7_END_CONVERGED;
}

void p7_monitor_begin(p7_krylov_run *run, p7_norms residual) {
  take(run, residual.l2, residual.tested);
  run->now.rate = 1;
  run->now.checked_l2 = residual.l2;
  run->now.floor = trusted_depth * residual.tested;
  run->now.ceiling = residual.tested;
  run->now.strikes = 0;
  judge(run);
}

void p7_monitor_share(p7_krylov_run *run, double *values, int count) {
  p7_requests wish = {0};
  if (run->hooks.poll)
    wish = run->hooks.poll(run->hooks.user, run->state.iteration + 1);
  values[count] = wish.save;
  values[count + 1] = wish.stop;
  p7_run_sum(run, values, count + 2);
  run->requests = (p7_requests){.save = values[count] > 0, .stop = values[count + 1] > 0};
}

void p7_monitor_note(p7_krylov_run *run, double l2, double norm) {
  run->state.iteration++;
  run->now.rate = norm / run->now.norm;
  take(run, l2, norm);
}

void p7_monitor_count(p7_krylov_run *run, double squares, double *riders, int count) {
  double message[3 + P7_MAX_RIDERS + 2] = {squares};
  if (run->settings->norm != P7_NORM_L2)
    p7_run_difference(run, NULL, 1, run->r, NULL, message);
  for (int k = 0; k < count; k++)
    message[3 + k] = riders[k];
  p7_monitor_share(run, message, 3 + count);
  for (int k = 0; k < count; k++)
    riders[k] = message[3 + k];
  const p7_norms norms = p7_run_norms(run, message);
  p7_monitor_note(run, norms.l2, norms.tested);
}

bool p7_monitor_divisor(p7_krylov_run *run, const char *name, double value) {
  if (isnormal(value))
    return true;
  run->breakdown = name;
  run->breakdown_value = value;
  return false;
}

bool p7_monitor_expects_end(const p7_krylov_run *run) {
  return run->now.norm * run->now.rate * run->now.rate <= aim(run);
}

bool p7_monitor_due(const p7_krylov_run *run) {
  return run->ctx->agreed || run->breakdown || run->check_asked || has_diverged(run) ||
         run->now.norm <= aim(run);
}

/* A recurrence that claimed success owes a clear gain; a restart, any gain at all. */
static void count_strikes(p7_krylov_run *run, bool claimed) {
  const bool gained = run->now.l2 < (claimed ? 0.7 : 0.9999) * run->now.checked_l2;
  const bool counts = run->breakdown || !run->settings->fixed_iterations;
  run->now.strikes = gained || !counts ? 0 : run->now.strikes + 1;
  run->now.checked_l2 = run->now.l2;
  if (run->now.strikes >= 2)
    run->end = run->breakdown ? P7_END_BROKE_DOWN : P7_END_STAGNATED;
}

void p7_monitor_check(p7_krylov_run *run) {
  const double believed = run->now.norm;
  const bool claimed = believed <= aim(run);
  const p7_norms residual = p7_run_residual(run);
  take(run, residual.l2, residual.tested);
  count_strikes(run, claimed);
  if (run->end != P7_END_NONE && meets_target(run))
    run->end = P7_END_CONVERGED;
  judge(run);
  run->now.floor =
      (residual.tested > 2 * believed ? doubted_depth : trusted_depth) * residual.tested;
  if (claimed)
    run->now.ceiling = fmin(p7_monitor_target(run) / 2, residual.tested / 4);
  run->now.rho = 0;
  run->check_asked = false;
  if (run->end == P7_END_NONE)
    run->breakdown = NULL;
}

void p7_monitor_last_check(p7_krylov_run *run) {
  const p7_norms residual = p7_run_residual(run);
  take(run, residual.l2, residual.tested);
  if (meets_target(run) && (run->end == P7_END_LIMIT || !run->settings->fixed_iterations))
    run->end = P7_END_CONVERGED;
}

static void name_cause(const p7_krylov_run *run, char *text, size_t size) {
  const bool grew = run->now.norm > evident_growth * run->now.initial;
  if (!isfinite(run->now.l2))
    snprintf(text, size, "divergence to values that are not finite (NaN or Inf)");
  else if (run->end == P7_END_BROKE_DOWN)
    snprintf(text, size, "breakdown (%s is %s)", run->breakdown,
             isfinite(run->breakdown_value) ? "zero" : "NaN or Inf");
  else if (run->end == P7_END_LIMIT)
    snprintf(text, size, "%siteration limit", grew ? "divergence up to the " : "");
  else if (run->end == P7_END_DIVERGED || grew)
    snprintf(text, size, "divergence");
  else
    snprintf(text, size, "stagnation");
}

static const char *advice(const p7_krylov_run *run) {
  if (run->end == P7_END_LIMIT && run->now.norm <= evident_growth * run->now.initial)
    return "raise --max-iters to go on";
  if (run->end == P7_END_STAGNATED && run->settings->single_vectors)
    return "x is rounded to single precision: raise --tol, or use -mode dDDI";
  if (run->end == P7_END_STAGNATED && run->now.l2 < 1e-9 * run->rhs.l2)
    return "rounding allows no better accuracy: raise --tol";
  if (run->end == P7_END_STAGNATED && run->now.l2 < 1e-4 * run->rhs.l2)
    return "rounding may allow no better: raise --tol, or try another --solver or --precond";
  return "try another --solver or --precond";
}

void p7_monitor_verdict(p7_krylov_run *run) {
  const int64_t iterations = run->state.iteration;
  const double reached = run->now.l2 / run->rhs.l2;
  if (run->end == P7_END_CONVERGED)
    return;
  if (run->end == P7_END_STOPPED) {
    p7_fail(run->ctx, P7_STOPPED, "stopped at iteration %" PRId64 ", relative residual %.3e",
            iterations, reached);
    return;
  }
  char cause[128];
  name_cause(run, cause, sizeof cause);
  char accuracy[128] = "";
  if (isfinite(reached))
    snprintf(accuracy, sizeof accuracy, ", with a relative residual of %.3e where %.3e was asked",
             reached, reached * (p7_monitor_target(run) / run->now.norm));
  p7_fail(run->ctx, P7_NOT_CONVERGED, "%s: %s ended after %" PRId64 " iteration%s%s; %s", cause,
          run->method->name, iterations, iterations == 1 ? "" : "s", accuracy, advice(run));
}
