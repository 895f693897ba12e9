#include "solver/krylov/monitor.h"

#include "solver/krylov/error.h"
#include "solver/krylov/record.h"

#include <float.h>

/* A recurrence is believed down to this fraction of the last true residual ... */
static const double TRUSTED_DEPTH = 1e-14;
/* ... or this one, once it has parted from the true residual. */
static const double DOUBTED_DEPTH = 1e-2;
/* Growth that ends a run at once: no digit of the iterate is left. */
static const double FATAL_GROWTH = 1e15;
/* A run goes on for the error's sake only to this relative residual. Below it rounding is likely to
 * stop it, and iterative refinement does better. */
static const double DEEPEST_RESIDUAL = 1e-13;
/* With fewer iterations left than this, a change of method cannot pay. */
enum { FEWEST_LEFT = 20 };

static double relative_target(const p7_krylov_run *run, double tolerance, double reference) {
  /* A first guess that is exact to rounding cannot be improved by any factor. */
  return fmax(tolerance * reference, fmin(tolerance, TRUSTED_DEPTH) * run->rhs.tested);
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
  return !isfinite(run->now.l2) || !(run->now.norm <= FATAL_GROWTH * run->now.initial);
}

static bool meets_target(const p7_krylov_run *run) {
  return !has_diverged(run) && run->now.norm <= p7_monitor_target(run);
}

static void take(p7_krylov_run *run, double l2, double norm) {
  run->now.l2 = l2;
  run->now.norm = norm;
  run->now.largest = fmax(run->now.largest, norm);
}

static bool is_at_accepted_floor(const p7_krylov_run *run) {
  return run->settings->accept_rounding_floor && run->now.l2 <= run->record->rounding_floor;
}

/* Takes the true residual, and ends the run if that settles it. `believed` is the recurrence's
 * 2-norm if it met the target, else 0: where rounding x is all that keeps the true residual from
 * the target, it stands for that. An error above its aim lowers the residual aimed at. */
static void judge(p7_krylov_run *run, p7_norms residual, double believed) {
  take(run, residual.l2, residual.tested);
  run->error = (p7_error_estimate){0};
  const bool is_last = run->end != P7_ENDING_NONE;
  const bool may_end = !run->settings->fixed_iterations || run->now.norm == 0 ||
                       (is_last && run->end != P7_ENDING_STOPPED);
  const bool met = meets_target(run);
  if (has_diverged(run) && run->end != P7_ENDING_STOPPED && run->end != P7_ENDING_LIMIT)
    run->end = P7_ENDING_DIVERGENCE;
  if (!may_end || !(met || (believed > 0 && is_at_accepted_floor(run))))
    return;
  const double miss = p7_error_update(run, met ? residual.l2 : believed, p7_monitor_target(run));
  const double needed = run->now.norm / (2 * miss);
  if (miss > 1 && met && !is_last && !run->task->residual_only &&
      needed > DEEPEST_RESIDUAL * run->rhs.tested)
    run->now.ceiling = fmin(run->now.ceiling, needed);
  else if (miss <= 1 || run->end != P7_ENDING_STOPPED)
    run->end = P7_ENDING_CONVERGED;
}

/* If the recurrence has met the target, measures what the estimates need before x is formed. With
 * x in single precision it may never do so: a run that is about to end may be at the floor too. */
static double form_iterate(p7_krylov_run *run) {
  const bool may_be_at_floor = run->settings->accept_rounding_floor &&
                               run->settings->single_vectors &&
                               (run->end == P7_ENDING_LIMIT || run->now.strikes > 0);
  const bool claimed = may_be_at_floor || run->now.norm <= p7_monitor_target(run);
  if (claimed)
    p7_error_measure_step(run);
  if (run->method->form)
    run->method->form(run, run->x);
  return claimed ? fmax(run->now.l2, DBL_MIN) : 0;
}

void p7_monitor_begin(p7_krylov_run *run, p7_norms residual) {
  run->now.rate = 1;
  run->now.checked_l2 = residual.l2;
  run->now.floor = TRUSTED_DEPTH * residual.tested;
  run->now.ceiling = residual.tested;
  run->now.strikes = 0;
  judge(run, residual, run->task->residual_only ? DBL_MIN : 0);
  /* Each step of CG lowers the error of a definite system: its first guess needs no copy. */
  if (run->end == P7_ENDING_NONE && !(run->op->definite && run->method->minimises_error))
    p7_record_best(run);
}

p7_requests p7_monitor_poll(const p7_krylov_run *run) {
  const p7_krylov_hooks *hooks = &run->task->hooks;
  return hooks->poll ? hooks->poll(hooks->user, run->state.iteration + 1) : (p7_requests){0};
}

void p7_monitor_share(p7_krylov_run *run, double *values, int count) {
  const p7_requests wish = p7_monitor_poll(run);
  values[count] = wish.save;
  values[count + 1] = wish.stop;
  p7_krylov_sum(run, values, count + 2);
  run->requests = (p7_requests){.save = values[count] > 0, .stop = values[count + 1] > 0};
}

void p7_monitor_note(p7_krylov_run *run, double l2, double norm) {
  run->state.iteration++;
  run->now.rate = norm / run->now.norm;
  run->step.l2_before = run->now.l2;
  run->step.residual_after = norm;
  run->error = (p7_error_estimate){0};
  take(run, l2, norm);
}

void p7_monitor_count(p7_krylov_run *run, double squares, double *riders, int count) {
  double message[3 + P7_MAX_RIDERS + 2] = {squares};
  if (run->settings->norm != P7_NORM_L2 || run->task->weight)
    p7_krylov_difference(run, NULL, 1, run->r, NULL, message);
  for (int k = 0; k < count; k++)
    message[3 + k] = riders[k];
  p7_monitor_share(run, message, 3 + count);
  for (int k = 0; k < count; k++)
    riders[k] = message[3 + k];
  const p7_norms norms = p7_krylov_norms(run, message);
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

void p7_monitor_bounds(const p7_krylov_run *run, double *least, double *most) {
  *least = aim(run);
  *most = FATAL_GROWTH * run->now.initial;
}

bool p7_monitor_due(const p7_krylov_run *run) {
  return run->ctx->agreed || run->breakdown || run->check_asked || has_diverged(run) ||
         run->now.norm <= aim(run);
}

/* A recurrence that claimed success owes a clear gain; a restart, any gain at all. A gain without
 * an iteration is rounding, and could go on for ever. */
static void count_strikes(p7_krylov_run *run, double l2, bool claimed) {
  static const double clear_gain = 0.7, any_gain = 0.9999;
  const bool gained = run->state.iteration != run->checked_iteration &&
                      l2 < (claimed ? clear_gain : any_gain) * run->now.checked_l2;
  const bool counts = run->breakdown || !run->settings->fixed_iterations;
  run->now.strikes = gained || !counts ? 0 : run->now.strikes + 1;
  run->now.checked_l2 = l2;
  run->checked_iteration = run->state.iteration;
  if (run->now.strikes >= 2 || run->record->indefinite)
    run->end = run->breakdown ? P7_ENDING_BREAKDOWN : P7_ENDING_STAGNATION;
}

/* The floor is measured only where it may be needed: at the check that can end in stagnation. */
static p7_norms true_residual(p7_krylov_run *run, double believed) {
  if (run->now.strikes > 0 || (believed > 0 && run->settings->accept_rounding_floor))
    run->record->rounding_floor = p7_error_rounding_floor(run);
  return p7_krylov_residual(run);
}

void p7_monitor_check(p7_krylov_run *run) {
  const double recurrence = run->now.norm;
  const bool claimed = recurrence <= aim(run);
  const double believed = form_iterate(run);
  const p7_norms residual = true_residual(run, believed);
  count_strikes(run, residual.l2, claimed);
  run->now.floor =
      (residual.tested > 2 * recurrence ? DOUBTED_DEPTH : TRUSTED_DEPTH) * residual.tested;
  if (claimed)
    run->now.ceiling = fmin(p7_monitor_target(run) / 2, residual.tested / 4);
  judge(run, residual, believed);
  run->now.rho = 0;
  run->check_asked = false;
  run->step.vector = NULL;
  if (run->end != P7_ENDING_NONE)
    return;
  run->breakdown = NULL;
  p7_record_best(run);
}

void p7_monitor_last_check(p7_krylov_run *run) {
  const double believed = form_iterate(run);
  const bool promising = run->end == P7_ENDING_LIMIT && believed > 0;
  if (!promising)
    p7_record_save(run, run->x);
  judge(run, true_residual(run, believed), believed);
  run->now.rho = 0;
  p7_record_residual(run);
  if (promising && run->end != P7_ENDING_CONVERGED)
    p7_record_save(run, run->x);
}

/* Too slow is a rate at which the aim would take over half of the iterations left. */
bool p7_monitor_gives_up(p7_krylov_run *run) {
  const int64_t iteration = run->state.iteration;
  if (run->window.least == 0) {
    run->window.start = iteration;
    run->window.least = run->window.least_at_start = run->now.norm;
  }
  run->window.least = fmin(run->window.least, run->now.norm);
  if (!run->task->gives_up || iteration - run->window.start <= run->task->patience)
    return false;
  const double rate = log10(run->window.least_at_start / run->window.least) /
                      (double)(iteration - run->window.start);
  const double left = (double)(run->settings->max_iterations - iteration);
  run->window.start = iteration;
  run->window.least_at_start = run->window.least;
  run->record->digits_per_iteration = rate;
  return !run->settings->fixed_iterations && left >= FEWEST_LEFT &&
         log10(run->window.least / aim(run)) > rate * left / 2 &&
         run->task->gives_up(run->task->chooser);
}
