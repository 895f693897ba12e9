/* The course of a solve, which is the same for every method. */
#include "solver/krylov/initial_checks.h"
#include "solver/krylov/monitor.h"
#include "solver/krylov/record.h"

#include <string.h>

typedef struct {
  p7_preconditioner base;
  int64_t rows;
} identity;

static void apply_identity(p7_context *ctx, p7_preconditioner *self, const void *r, void *z,
                           bool dot) {
  const int64_t rows = ((const identity *)self)->rows;
  p7_copy(ctx, z, r, (size_t)rows * sizeof(double));
  if (dot)
    p7_vector_dot(ctx, P7_DOUBLE, rows, r, r, 0);
}

static const p7_recurrence *recurrence_of(p7_method method) {
  switch (method) {
  case P7_METHOD_BICGSTAB:
    return &p7_bicgstab;
  case P7_METHOD_GMRES:
  case P7_METHOD_FGMRES:
    return &p7_gmres;
  case P7_METHOD_IDR:
    return &p7_idr;
  case P7_METHOD_RICHARDSON:
    return &p7_richardson;
  default:
    return &p7_cg;
  }
}

int64_t p7_krylov_workspace(const p7_krylov_settings *settings, p7_operator *op,
                            p7_preconditioner *preconditioner) {
  p7_preconditioner none = {.precision = P7_DOUBLE};
  const p7_krylov_run run = {
      .settings = settings, .op = op, .preconditioner = preconditioner ? preconditioner : &none};
  return (int64_t)sizeof *run.r + recurrence_of(settings->method)->workspace(&run);
}

/* Checks b, allocates, and asks for a checkpoint. */
static p7_restored prepare(p7_krylov_run *run) {
  p7_context *ctx = run->ctx;
  p7_record_create(run);
  run->r = p7_run_vector(run, P7_DOUBLE);
  if (run->settings->norm == P7_NORM_MAX)
    run->peak = P7_NEW(ctx, P7_USE_KRYLOV, 1, double);
  if (!p7_agree(ctx))
    return P7_RESTORED_NOTHING;
  p7_initial_read_rhs(run);
  run->work = p7_alloc(ctx, P7_SPACE_HOST, P7_USE_KRYLOV, 1, run->method->size);
  if (run->work) {
    memset(run->work, 0, run->method->size);
    run->method->create(run);
  }
  return p7_run_sum(run, NULL, 0) ? p7_record_restore(run) : P7_RESTORED_NOTHING;
}

static void begin(p7_krylov_run *run, p7_restored restored) {
  if (restored == P7_RESTORED_ALL) {
    run->method->resume(run);
    return;
  }
  const bool fresh = restored == P7_RESTORED_NOTHING;
  const p7_norms residual = fresh ? p7_initial_read_guess(run) : p7_run_residual(run);
  if (fresh || run->now.norm_kind != run->settings->norm)
    p7_initial_set_references(run, fresh ? residual : run->rhs);
  p7_initial_check_solvable(run);
  p7_monitor_begin(run, residual);
  if (run->end == P7_END_NONE && !run->ctx->agreed)
    run->method->start(run);
}

static void check(p7_krylov_run *run) {
  if (run->method->form)
    run->method->form(run, run->x);
  p7_monitor_check(run);
  if (run->end == P7_END_NONE && !run->ctx->agreed)
    run->method->start(run);
}

/* The method's state is left as it is. */
static void save(p7_krylov_run *run) {
  if (!run->hooks.save || run->ctx->agreed)
    return;
  const bool behind = run->method->form && run->end == P7_END_NONE;
  if (behind)
    run->method->form(run, run->r);
  p7_record_save(run, behind ? run->r : run->x);
}

/* An end that no true residual has caused. The checkpoint comes first: it needs the recurrence's
 * r, unless that says that the run has converged. */
static void interrupt(p7_krylov_run *run, p7_end end) {
  run->end = end;
  if (run->method->form)
    run->method->form(run, run->x);
  const bool promising = end == P7_END_LIMIT && run->now.norm <= p7_monitor_target(run);
  if (!promising)
    save(run);
  p7_monitor_last_check(run);
  run->now.rho = 0;
  p7_record_residual(run);
  if (promising && run->end != P7_END_CONVERGED)
    save(run);
}

/* Each pass starts at the end of an iteration. */
static void iterate(p7_krylov_run *run) {
  while (!run->ctx->agreed) {
    if (run->end == P7_END_NONE && p7_monitor_due(run))
      check(run);
    p7_record_residual(run);
    if (run->end != P7_END_NONE) {
      if (run->end != P7_END_CONVERGED && run->state.iteration > 0 && isfinite(run->now.l2))
        save(run);
      return;
    }
    const bool at_limit = run->state.iteration >= run->settings->max_iterations;
    if (at_limit || run->requests.stop) {
      interrupt(run, at_limit ? P7_END_LIMIT : P7_END_STOPPED);
      return;
    }
    if (run->requests.save)
      save(run);
    run->requests.save = false;
    if (!run->ctx->agreed)
      run->method->step(run);
  }
}

static void conclude(p7_krylov_run *run, p7_krylov_result *result) {
  p7_run_rescale(run, run->x, 1 / run->gain);
  if (!p7_run_sum(run, NULL, 0)) {
    p7_free(run->ctx, run->state.history);
    return;
  }
  *result = (p7_krylov_result){
      .iterations = run->state.iteration,
      .resumed_from = run->resumed_from,
      .relative_residual = run->rhs.l2 > 0 ? run->now.l2 / run->rhs.l2 : 0,
      .initial_norm = run->now.initial * run->now.unit,
      .final_norm = run->now.norm * run->now.unit,
      .history = run->state.history,
      .restart = run->restart,
  };
  memcpy(result->scalars, &run->now, sizeof run->now);
  p7_monitor_verdict(run);
  if (!p7_ok(run->ctx))
    p7_agree(run->ctx);
}

void p7_krylov_solve(p7_context *ctx, const p7_krylov_settings *settings, bool may_shrink,
                     p7_operator *op, p7_preconditioner *preconditioner, const double *b, double *x,
                     const p7_krylov_hooks *hooks, p7_krylov_result *result) {
  identity none = {.base = {.precision = P7_DOUBLE, .scale = 1, .apply = apply_identity},
                   .rows = op->rows};
  p7_krylov_run run = {
      .ctx = ctx,
      .settings = settings,
      .hooks = hooks ? *hooks : (p7_krylov_hooks){0},
      .op = op,
      .preconditioner = preconditioner ? preconditioner : &none.base,
      .method = recurrence_of(settings->method),
      .may_shrink = may_shrink,
      .restart = settings->restart,
      .n = op->rows,
      .b = b,
      .x = x,
      .gain = 1,
      .state = {.method = settings->method, .vector_count = 1, .vectors = {{"x", P7_DOUBLE, x}}},
      .reported = -1,
  };
  *result = (p7_krylov_result){.relative_residual = NAN, .restart = settings->restart};
  const int64_t mark = p7_scratch_mark(ctx);
  const p7_restored restored = prepare(&run);
  if (!ctx->agreed)
    begin(&run, restored);
  iterate(&run);
  conclude(&run, result);
  p7_arena_rewind(ctx, mark, P7_USE_KRYLOV);
}
