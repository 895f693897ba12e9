#include "solver/krylov/record.h"

#include <string.h>

_Static_assert(sizeof(p7_run_scalars) <= P7_STATE_SCALARS * sizeof(double), "too many scalars");

enum { FIRST_HISTORY_ROOM = 16384 };

void p7_record_create(p7_krylov_run *run) {
  p7_krylov_state *state = &run->state;
  state->history_room = P7_MIN((int64_t)run->settings->max_iterations + 1, FIRST_HISTORY_ROOM);
  state->history = P7_NEW_HOST(run->ctx, P7_USE_VECTORS, state->history_room, double);
}

static void grow_history(p7_context *ctx, p7_krylov_state *state) {
  double *longer = P7_NEW_HOST(ctx, P7_USE_VECTORS, 2 * state->history_room, double);
  if (!longer)
    return;
  memcpy(longer, state->history, (size_t)state->history_room * sizeof *longer);
  p7_free(ctx, state->history);
  state->history = longer;
  state->history_room *= 2;
}

void p7_record_residual(p7_krylov_run *run) {
  p7_krylov_state *state = &run->state;
  if (state->iteration >= state->history_room)
    grow_history(run->ctx, state);
  if (!p7_ok(run->ctx))
    return;
  const double relative = run->rhs.tested > 0 ? run->now.norm / run->rhs.tested : 0;
  state->history[state->iteration] = relative;
  if (run->hooks.progress && state->iteration > run->reported)
    run->hooks.progress(run->hooks.user, state->iteration, relative);
  run->reported = state->iteration;
}

void p7_record_save(p7_krylov_run *run, double *iterate) {
  if (!p7_run_sum(run, NULL, 0))
    return;
  p7_krylov_state state = run->state;
  memcpy(state.scalars, &run->now, sizeof run->now);
  state.vectors[0].data = iterate;
  p7_run_rescale(run, iterate, 1 / run->gain);
  run->hooks.save(run->hooks.user, &state);
  p7_agree(run->ctx);
  p7_run_rescale(run, iterate, run->gain);
}

p7_restored p7_record_restore(p7_krylov_run *run) {
  if (!run->hooks.restore)
    return P7_RESTORED_NOTHING;
  const p7_restored restored = run->hooks.restore(run->hooks.user, &run->state);
  run->state.method = run->settings->method;
  p7_keep(run->ctx, run->state.history, P7_USE_VECTORS); /* a new one, too, outlasts the solve */
  if (!p7_agree(run->ctx) || restored == P7_RESTORED_NOTHING)
    return P7_RESTORED_NOTHING;
  memcpy(&run->now, run->state.scalars, sizeof run->now);
  run->resumed_from = run->state.iteration;
  p7_run_rescale(run, run->x, run->gain);
  const bool continues = restored == P7_RESTORED_ALL && run->method->resume && run->now.rho != 0 &&
                         run->now.norm_kind == run->settings->norm;
  return continues ? P7_RESTORED_ALL : P7_RESTORED_GUESS;
}
