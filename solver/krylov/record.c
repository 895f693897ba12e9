#include "solver/krylov/record.h"

#include <string.h>

_Static_assert(sizeof(p7_krylov_scalars) <= P7_STATE_SCALARS * sizeof(double), "too many scalars");

/* Few solves take more iterations, so the history seldom has to grow while one runs. */
enum { FIRST_HISTORY_ROOM = 16384 };

void p7_record_open(p7_krylov_run *run) {
  p7_krylov_record *record = run->record;
  p7_krylov_state *state = &run->state;
  state->history = record->result.history;
  state->history_room = record->history_room;
  run->reported = state->history ? record->result.iterations : -1;
  if (state->history)
    return;
  state->history_room = P7_MIN((int64_t)run->settings->max_iterations + 1, FIRST_HISTORY_ROOM);
  state->history = P7_NEW_HOST(run->ctx, P7_USE_VECTORS, state->history_room, double);
}

static bool enter(p7_context *ctx, double **history, int64_t *room, int64_t iteration,
                  double value) {
  double *longer = iteration >= *room ? P7_NEW_HOST(ctx, P7_USE_VECTORS, 2 * *room, double) : NULL;
  if (longer) {
    memcpy(longer, *history, (size_t)*room * sizeof *longer);
    p7_free(ctx, *history);
    *history = longer;
    *room *= 2;
  }
  if (p7_ok(ctx))
    (*history)[iteration] = value;
  return p7_ok(ctx);
}

void p7_krylov_count(p7_context *ctx, p7_krylov_record *record, double relative_residual) {
  p7_krylov_result *result = &record->result;
  result->iterations += enter(ctx, &result->history, &record->history_room, result->iterations + 1,
                              relative_residual);
}

void p7_record_residual(p7_krylov_run *run) {
  p7_krylov_state *state = &run->state;
  const p7_krylov_hooks *hooks = &run->task->hooks;
  const double relative = run->rhs.tested > 0 ? run->now.norm / run->rhs.tested : 0;
  const bool taken_over = run->record->result.history && state->iteration == run->first_iteration;
  if ((taken_over && run->end == P7_ENDING_NONE) ||
      !enter(run->ctx, &state->history, &state->history_room, state->iteration, relative))
    return;
  if (run->task->memory) {
    memset(run->task->memory, 0, P7_MAX_LEVELS * sizeof *run->task->memory);
    p7_arena_tabulate(run->ctx, run->task->memory);
  }
  if (hooks->progress && state->iteration > run->reported)
    hooks->progress(hooks->user, state->iteration, relative);
  run->reported = state->iteration;
}

void p7_record_best(p7_krylov_run *run) {
  p7_context *ctx = run->ctx;
  p7_best_iterate *best = &run->record->best;
  if (!(run->now.norm < best->norm) || run->settings->fixed_iterations)
    return;
  if (!best->x && p7_krylov_sum(run, NULL, 0)) {
    best->x = P7_NEW(ctx, P7_USE_VECTORS, run->n, double);
    if (!p7_krylov_sum(run, NULL, 0)) {
      p7_free(ctx, best->x);
      best->x = NULL;
      if (ctx->failure.status == P7_OUT_OF_MEMORY)
        p7_recover(ctx);
    }
  }
  if (!best->x)
    return;
  p7_vector_combine(ctx, P7_DOUBLE, run->n, best->x, 1 / run->gain, run->x, 0);
  best->norm = run->now.norm;
  best->l2 = run->now.l2;
}

void p7_record_close(p7_krylov_run *run) {
  p7_krylov_record *record = run->record;
  p7_krylov_result *result = &record->result;
  if (!p7_ok(run->ctx) && !result->history) {
    p7_free(run->ctx, run->state.history);
    return;
  }
  result->history = run->state.history;
  record->history_room = run->state.history_room;
  if (!p7_ok(run->ctx))
    return;
  result->iterations = run->state.iteration;
  result->ending = run->end;
  result->relative_residual = run->rhs.l2 > 0 ? run->now.l2 / run->rhs.l2 : 0;
  result->error_estimate =
      run->error.aim > 0 ? fmin(fmax(run->error.seen, run->error.hidden), 1) : NAN;
  result->initial_norm = run->now.initial * run->now.unit;
  result->final_norm = run->now.norm * run->now.unit;
  result->restart = run->restart;
  memcpy(result->scalars, &run->now, sizeof run->now);
  record->now = run->now;
  record->rhs_l2 = run->rhs.l2;
  record->rhs_norm = run->rhs.tested;
  record->error = run->error;
  record->method_name = run->method->name;
  record->breakdown = run->breakdown;
  record->breakdown_value = run->breakdown_value;
}

void p7_record_save(p7_krylov_run *run, double *iterate) {
  if (!run->task->hooks.save || !p7_krylov_sum(run, NULL, 0))
    return;
  p7_krylov_state state = run->state;
  memcpy(state.scalars, &run->now, sizeof run->now);
  state.vectors[0].data = iterate;
  p7_krylov_rescale(run, iterate, 1 / run->gain);
  run->task->hooks.save(run->task->hooks.user, &state);
  p7_agree(run->ctx);
  p7_krylov_rescale(run, iterate, run->gain);
}

p7_restored p7_record_restore(p7_krylov_run *run) {
  const p7_krylov_hooks *hooks = &run->task->hooks;
  p7_krylov_record *record = run->record;
  if (record->result.history) {
    run->now = record->now;
    run->first_iteration = run->state.iteration = record->result.iterations;
    p7_krylov_rescale(run, run->x, run->gain);
    return P7_RESTORED_GUESS;
  }
  record->best = (p7_best_iterate){.norm = run->rhs.tested, .l2 = run->rhs.l2};
  if (!hooks->restore)
    return P7_RESTORED_NOTHING;
  const p7_restored restored = hooks->restore(hooks->user, &run->state);
  run->state.method = run->settings->method;
  p7_keep(run->ctx, run->state.history, P7_USE_VECTORS); /* a new one, too, outlasts the solve */
  if (!p7_agree(run->ctx) || restored == P7_RESTORED_NOTHING)
    return P7_RESTORED_NOTHING;
  memcpy(&run->now, run->state.scalars, sizeof run->now);
  record->result.resumed_from = run->state.iteration;
  p7_krylov_rescale(run, run->x, run->gain);
  const bool continues = restored == P7_RESTORED_ALL && run->method->resume && run->now.rho != 0 &&
                         run->now.norm_kind == run->settings->norm;
  run->first_iteration = continues ? 0 : run->state.iteration;
  return continues ? P7_RESTORED_ALL : P7_RESTORED_GUESS;
}
