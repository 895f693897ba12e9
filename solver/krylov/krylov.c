/* The course of a run, which is the same for every method. */
#include "solver/krylov/krylov.h"

#include "solver/krylov/error.h"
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
  case P7_METHOD_MINRES:
    return &p7_minres;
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
  p7_record_open(run);
  run->r = p7_krylov_vector(run, P7_DOUBLE);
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
  return p7_krylov_sum(run, NULL, 0) ? p7_record_restore(run) : P7_RESTORED_NOTHING;
}

static void begin(p7_krylov_run *run, p7_restored restored) {
  if (restored == P7_RESTORED_ALL) {
    run->method->resume(run);
    return;
  }
  const bool fresh = restored == P7_RESTORED_NOTHING;
  const p7_norms residual = fresh ? p7_initial_read_guess(run) : p7_krylov_residual(run);
  if (fresh || run->now.norm_kind != run->settings->norm)
    p7_initial_set_references(run, fresh ? residual : run->rhs);
  if (run->task->residual_only && run->settings->accept_rounding_floor && !fresh) {
    run->record->rounding_floor = p7_error_rounding_floor(run);
    p7_krylov_residual(run);
  }
  if (!run->record->result.history && !run->task->residual_only)
    p7_initial_check_solvable(run);
  p7_monitor_begin(run, residual);
  if (run->end == P7_ENDING_NONE && !run->ctx->agreed)
    run->method->start(run);
}

static void check(p7_krylov_run *run) {
  p7_monitor_check(run);
  if (run->end == P7_ENDING_NONE && !run->ctx->agreed)
    run->method->start(run);
}

/* The method's state is left as it is. */
static void save_on_the_way(p7_krylov_run *run) {
  if (!run->task->hooks.save)
    return;
  if (run->method->form)
    run->method->form(run, run->r);
  p7_record_save(run, run->method->form ? run->r : run->x);
}

static p7_ending interruption(p7_krylov_run *run) {
  if (run->state.iteration >= run->settings->max_iterations)
    return P7_ENDING_LIMIT;
  if (run->requests.stop)
    return P7_ENDING_STOPPED;
  run->record->given_up = p7_monitor_gives_up(run);
  return run->record->given_up ? P7_ENDING_STAGNATION : P7_ENDING_NONE;
}

static void step_counted(p7_krylov_run *run) {
  const p7_tally before = p7_timers_counts(run->ctx);
  run->method->step(run);
  const p7_tally after = p7_timers_counts(run->ctx);
  p7_krylov_result *result = &run->record->result;
  result->exchanges += after.exchanges + after.reductions - before.exchanges - before.reductions;
  result->host_waits += after.host_waits - before.host_waits;
}

/* Each pass starts at the end of an iteration. */
static void iterate(p7_krylov_run *run) {
  while (!run->ctx->agreed) {
    if (run->end == P7_ENDING_NONE && p7_monitor_due(run))
      check(run);
    p7_record_residual(run);
    if (run->end != P7_ENDING_NONE) {
      if (run->end != P7_ENDING_CONVERGED && run->state.iteration > 0 && isfinite(run->now.l2))
        p7_record_save(run, run->x);
      return;
    }
    run->end = interruption(run);
    if (run->end != P7_ENDING_NONE) {
      p7_monitor_last_check(run);
      return;
    }
    if (run->requests.save)
      save_on_the_way(run);
    run->requests.save = false;
    if (!run->ctx->agreed)
      step_counted(run);
  }
}

void p7_krylov_iterate(p7_context *ctx, const p7_krylov_task *task, p7_krylov_record *record) {
  identity none = {.base = {.precision = P7_DOUBLE, .scale = 1, .apply = apply_identity},
                   .rows = task->op->rows};
  p7_krylov_run run = {
      .ctx = ctx,
      .task = task,
      .record = record,
      .settings = &task->settings,
      .op = task->op,
      .preconditioner = task->preconditioner ? task->preconditioner : &none.base,
      .method = recurrence_of(task->settings.method),
      .restart = task->settings.restart,
      .n = task->op->rows,
      .b = task->b,
      .x = task->x,
      .gain = 1,
      .state = {.method = task->settings.method,
                .vector_count = 1,
                .vectors = {{"x", P7_DOUBLE, task->x}}},
  };
  record->given_up = record->indefinite = false;
  record->rounding_floor = 0;
  const int64_t mark = p7_scratch_mark(ctx);
  const p7_restored restored = prepare(&run);
  if (!ctx->agreed)
    begin(&run, restored);
  iterate(&run);
  p7_krylov_rescale(&run, run.x, 1 / run.gain);
  if (p7_krylov_sum(&run, NULL, 0))
    record->target = p7_monitor_target(&run);
  p7_record_close(&run);
  if (run.work && run.method->destroy)
    run.method->destroy(&run);
  p7_arena_rewind(ctx, mark, P7_USE_KRYLOV);
}

void p7_krylov_check(p7_context *ctx, const p7_krylov_task *task, p7_krylov_record *record) {
  p7_krylov_task check = {.settings = task->settings,
                          .op = task->op,
                          .b = task->b,
                          .x = task->x,
                          .residual_only = true};
  const char *name = record->method_name;
  check.settings.method = P7_METHOD_RICHARDSON; /* the one with the least workspace */
  check.settings.max_iterations = (int)record->result.iterations;
  p7_krylov_iterate(ctx, &check, record);
  record->method_name = name;
}
