/* A solve through several plans. Each takes over the x, the count and the history of the one
 * before, so max_iterations bounds them all together. */
#include "solver/backend/backend.h"
#include "solver/driver/history.h"
#include "solver/driver/state.h"

#include <float.h>
#include <inttypes.h>

enum { PATIENCE = 60 };

/* Stands between the Krylov method, which counts from 0 in each plan, and the caller's hooks. */
typedef struct {
  p7_context *ctx;
  p7_outcome *outcome;
  p7_krylov_hooks outer;
  const p7_krylov_settings *goal;
  bool watching, stalled, stop_wanted;
  int64_t first, mark;         /* iterations: of this plan's start, and of the window's */
  double least, least_at_mark; /* relative residuals */
  double rate;                 /* digits an iteration in the last window */
  p7_krylov_result last;       /* of the plans so far */
} watch;

static p7_requests poll(void *user, int64_t iteration) {
  watch *w = user;
  p7_requests requests = {0};
  if (w->outer.poll)
    requests = w->outer.poll(w->outer.user, w->last.iterations + iteration);
  w->stop_wanted |= requests.stop;
  requests.stop |= w->stalled;
  return requests;
}

/* A plan has stalled if, at its recent rate, it would take over half of the iterations left. */
static void progress(void *user, int64_t iteration, double relative_residual) {
  watch *w = user;
  memset(w->outcome->memory, 0, sizeof w->outcome->memory);
  p7_arena_tabulate(w->ctx, w->outcome->memory);
  iteration += w->last.iterations;
  if (w->outer.progress && (w->first >= 0 || !w->last.history))
    w->outer.progress(w->outer.user, iteration, relative_residual);
  if (w->first < 0) {
    w->first = w->mark = iteration;
    w->least = w->least_at_mark = relative_residual;
  }
  w->least = fmin(w->least, relative_residual);
  if (iteration - w->mark < PATIENCE)
    return;
  w->rate = log10(w->least_at_mark / w->least) / (double)(iteration - w->mark);
  const double left = (double)(w->goal->max_iterations - iteration);
  w->stalled = w->watching && left >= PATIENCE / 3.0 &&
               log10(w->least / w->goal->tolerance) > w->rate * left / 2;
  w->mark = iteration;
  w->least_at_mark = w->least;
}

static void save(void *user, const p7_krylov_state *state) {
  watch *w = user;
  p7_krylov_state whole = *state;
  if (w->last.history) {
    whole.history = p7_history_join(w->ctx, &w->last, state->history, state->iteration, 1);
    whole.iteration += w->last.iterations;
    whole.history_room = whole.iteration + 1;
  }
  if (whole.history)
    w->outer.save(w->outer.user, &whole);
  if (w->last.history)
    p7_free(w->ctx, whole.history);
}

static p7_restored restore(void *user, p7_krylov_state *state) {
  const watch *w = user;
  return w->outer.restore(w->outer.user, state);
}

static void record(watch *w, p7_krylov_result *result) {
  if (w->last.history) {
    p7_history_append(w->ctx, &w->last, result, 1);
    result->iterations = w->last.iterations;
    result->history = w->last.history;
    result->resumed_from = w->last.resumed_from;
    result->initial_norm = w->last.initial_norm;
  }
  w->last = *result;
}

/* Turns the stop that the watch asked for into a failure to converge. */
static void name_stall(p7_solver *solver, watch *w) {
  p7_context *ctx = &solver->ctx;
  p7_plan *plan = &solver->plan;
  int stop_wanted = w->stop_wanted;
  MPI_Allreduce(MPI_IN_PLACE, &stop_wanted, 1, MPI_INT, MPI_LOR, ctx->comm);
  if (stop_wanted)
    return;
  p7_forget_failure(solver);
  p7_fail(ctx, P7_NOT_CONVERGED, "stagnation at a relative residual of %.2e in iteration %" PRId64,
          w->last.relative_residual, w->last.iterations);
  p7_agree(ctx);
  plan->stalled = true;
  /* GMRES always seems to gain, and CG on a stiff problem to lose, long before either ends. */
  const bool is_cg = p7_method_is_cg(solver->effective.krylov.method);
  const bool better = is_cg == plan->best_is_cg ? w->rate > plan->best_rate : is_cg;
  if (!solver->outcome.reused && (!plan->has_best || better)) {
    plan->best_is_cg = is_cg;
    plan->has_best = true;
    plan->best = plan->now;
    plan->best_rate = w->rate;
  }
}

static void attempt(p7_solver *solver, watch *w, const double *b, double *x) {
  p7_context *ctx = &solver->ctx;
  p7_krylov_settings settings = *w->goal;
  settings.method = solver->effective.krylov.method;
  settings.restart = solver->effective.krylov.restart;
  w->watching = p7_has_sturdier_plan(solver) && !settings.fixed_iterations;
  w->stalled = solver->plan.stalled = false;
  w->first = -1;
  settings.max_iterations -= (int)w->last.iterations;
  const p7_krylov_hooks hooks = {w, poll, progress, w->outer.save ? save : NULL,
                                 w->outer.restore && !w->last.history ? restore : NULL};
  p7_krylov_result result = {0};
  p7_krylov_solve(ctx, &settings, !solver->asked.no_fallback, p7_solver_operator(solver),
                  solver->preconditioner, b, x, &hooks, &result);
  if (!result.history)
    return;
  if (result.restart > 0 && result.restart < settings.restart)
    p7_solver_note_fallback(solver,
                            "GMRES restarted every %d iterations: a basis of %d did not fit",
                            result.restart, settings.restart);
  record(w, &result);
  if (ctx->failure.status == P7_STOPPED && w->stalled)
    name_stall(solver, w);
}

/* Has the residual come down to what x's precision allows, with the tolerance well below? */
static bool is_out_of_reach(p7_solver *solver, const watch *w, const double *x) {
  const bool single = w->goal->single_vectors;
  if (solver->is_grid || !(w->last.relative_residual < (single ? 1 : 1e-4)))
    return false;
  const double floor = p7_rounding_floor(&solver->ctx, &solver->system, x);
  if (single)
    return w->last.final_norm < 10 * floor * (FLT_EPSILON / DBL_EPSILON);
  const double target = w->goal->tolerance * w->last.final_norm / w->last.relative_residual;
  return w->last.final_norm < 100 * floor && target < floor / 50;
}

/* Is it worth trying another plan? */
static bool may_go_on(p7_solver *solver, const watch *w, const double *x) {
  p7_context *ctx = &solver->ctx;
  if (ctx->failure.status != P7_NOT_CONVERGED)
    return true;
  if (w->last.iterations >= w->goal->max_iterations)
    return false;
  solver->plan.cause = ctx->failure;
  p7_forget_failure(solver);
  const bool out_of_reach = is_out_of_reach(solver, w, x);
  if (!p7_agree(ctx))
    return false;
  p7_fail_again(ctx, &solver->plan.cause);
  return !out_of_reach;
}

p7_krylov_result p7_iterate(p7_solver *solver, const p7_krylov_settings *goal,
                            const p7_krylov_hooks *hooks, const double *b, double *x) {
  p7_context *ctx = &solver->ctx;
  watch w = {.ctx = ctx,
             .outcome = &solver->outcome,
             .outer = hooks ? *hooks : (p7_krylov_hooks){0},
             .goal = goal};
  for (bool first = true;; first = false) {
    attempt(solver, &w, b, x);
    /* CG improves the error even while the residual grows. */
    const bool gained = w.last.relative_residual < 1 ||
                        (solver->plan.stalled && p7_method_is_cg(solver->effective.krylov.method));
    if (p7_ok(ctx) || !may_go_on(solver, &w, x) || !p7_fall_back(solver)) {
      if (!first && ctx->failure.status == P7_NOT_CONVERGED)
        p7_failure_add(&ctx->failure, " (%" PRId64 " iterations with the fallbacks)",
                       w.last.iterations);
      return w.last;
    }
    p7_make_ready(solver);
    if (!p7_ok(ctx))
      return w.last;
    if (w.last.history && !gained)
      p7_fill_bytes(ctx, x, 0, (size_t)solver->rows * sizeof *x);
  }
}
