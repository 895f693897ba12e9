#include "app/checkpointing.h"

#include "app/fingerprint.h"
#include "app/stop.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define P7_NO_CHECKPOINT ((p7_rated_checkpoint){P7_NO_MOMENT, {1, 1, false}})

/* Of one rank. Many share the file system, so their rate is taken to grow with their root. */
static const double guessed_bytes_a_second = 200e6;
/* A residual that has risen by more than this factor is taken for divergence. On a symmetric
 * matrix, CG lowers the error's energy norm in every iteration, while its residual may rise by the
 * root of the condition number: up to that of the precision's reciprocal. */
static const double harmless_rise = 1e3, harmless_rise_under_cg = 1e8;

/* A sound checkpoint that this run must not use, nor pass over. */
static void refuse_foreign(const p7_checkpointing *self, const char *path, int version,
                           const p7_checkpoint_label *label) {
  p7_context *ctx = self->ctx;
  if (version != P7_HDF5_FORMAT_VERSION)
    p7_fail(ctx, P7_BAD_INPUT, "%s has format version %d; this release reads version %d", path,
            version, P7_HDF5_FORMAT_VERSION);
  else if (strcmp(label->problem, self->label.problem) != 0)
    p7_fail(ctx, P7_BAD_INPUT, "%s is a checkpoint of another problem (%s), not of this one (%s)",
            path, label->problem, self->label.problem);
  else if (label->step >= p7_problem_steps(self->problem))
    p7_fail(ctx, P7_BAD_INPUT, "%s is a checkpoint of step %" PRId64 ", beyond --steps %d", path,
            label->step + 1, p7_problem_steps(self->problem));
}

/* False, with the cause in `damage` and the context sound, if the checkpoint is damaged. */
static bool try_checkpoint(const p7_checkpointing *self, const char *path,
                           p7_checkpoint_label *label, char *damage) {
  p7_context *ctx = self->ctx;
  *label = (p7_checkpoint_label){0};
  if (access(path, R_OK))
    p7_fail(ctx, P7_ERROR, "cannot read %s: %s", path, strerror(errno));
  const int version = p7_checkpoint_read_label(ctx, path, label);
  if (p7_ok(ctx)) {
    refuse_foreign(self, path, version, label);
    if (!p7_agree(ctx))
      return true;
    p7_checkpoint_verify(ctx, &self->problem->ordering, path);
  }
  if (p7_context_status(ctx) != P7_BAD_INPUT)
    return true;
  snprintf(damage, P7_MESSAGE_SIZE, "%s", p7_context_message(ctx));
  p7_recover(ctx);
  return false;
}

/* The newest sound checkpoint, from `moment` back, and its label. Refuses one of another problem or
 * of a step beyond the run's, and a folder in which none is sound. */
static p7_rated_checkpoint find_newest(const p7_checkpointing *self, p7_moment moment,
                                       p7_checkpoint_label *label) {
  p7_context *ctx = self->ctx;
  char damage[P7_MESSAGE_SIZE];
  while (!try_checkpoint(self, p7_folder_path(ctx, self->folder, moment).text, label, damage)) {
    moment = p7_folder_newest(ctx, self->folder, moment);
    if (moment.step < 0) {
      p7_fail(ctx, P7_BAD_INPUT, "no checkpoint in %s is sound: %s", self->folder, damage);
      return P7_NO_CHECKPOINT;
    }
    p7_log(ctx, P7_LOG_WARNING, "a checkpoint is damaged, so the one before it is tried: %s",
           damage);
  }
  return (p7_rated_checkpoint){
      moment, p7_checkpoint_read_residuals(ctx, p7_folder_path(ctx, self->folder, moment).text)};
}

/* The sound checkpoint with the least residual among `newest` and those of its step before it. An
 * older one is of no use, and no obstacle, if it is damaged, foreign or unreadable. */
static p7_rated_checkpoint find_best(const p7_checkpointing *self, p7_rated_checkpoint newest) {
  p7_context *ctx = self->ctx;
  p7_rated_checkpoint best = newest;
  p7_moment moment = newest.moment;
  while (p7_ok(ctx) &&
         (moment = p7_folder_newest(ctx, self->folder, moment)).step == newest.moment.step) {
    const p7_path path = p7_folder_path(ctx, self->folder, moment);
    const p7_residuals residuals = p7_checkpoint_read_residuals(ctx, path.text);
    p7_checkpoint_label label;
    char damage[P7_MESSAGE_SIZE];
    if (p7_ok(ctx) && !(residuals.last >= best.residuals.last) &&
        try_checkpoint(self, path.text, &label, damage) && p7_ok(ctx))
      best = (p7_rated_checkpoint){moment, residuals};
    if (p7_context_status(ctx) == P7_BAD_INPUT)
      p7_recover(ctx);
  }
  return best;
}

void p7_checkpointing_open(p7_checkpointing *self, p7_problem *problem) {
  p7_context *ctx = problem->ctx;
  const char *folder = p7_text_or_null(problem->options->checkpoint);
  *self = (p7_checkpointing){.ctx = ctx,
                             .problem = problem,
                             .folder = folder,
                             .newest = P7_NO_CHECKPOINT,
                             .best = P7_NO_CHECKPOINT};
  if (!folder)
    return;
  memcpy(self->label.problem, p7_fingerprint_problem(problem).text, sizeof self->label.problem);
  self->saved_at = MPI_Wtime();
  self->save_seconds = (double)problem->unknowns * P7_STATE_VECTORS * sizeof(double) /
                       (guessed_bytes_a_second * sqrt(p7_context_ranks(ctx)));
  self->lock = p7_agree(ctx) ? p7_folder_enter(ctx, folder) : -1;
  const p7_moment newest = p7_folder_newest(ctx, folder, P7_LAST_MOMENT);
  self->resuming = newest.step >= 0 && problem->options->resume;
  if (self->resuming) {
    p7_checkpoint_label found;
    self->newest = find_newest(self, newest, &found);
    self->best = find_best(self, self->newest);
    self->label = found;
    self->start = self->newest.moment;
  } else if (newest.step >= 0) {
    p7_fail(ctx, P7_BAD_INPUT,
            "%s already holds checkpoints: add --resume to go on from them, or name another folder",
            folder);
  }
  if (p7_agree(ctx))
    p7_folder_prepare(ctx, folder);
  self->ready = p7_ok(ctx);
}

void p7_checkpointing_close(p7_checkpointing *self) {
  if (self->folder && self->lock >= 0)
    close(self->lock);
}

static p7_requests decide(void *user, int64_t iteration) {
  p7_checkpointing *self = user;
  const p7_interval every = self->problem->options->checkpoint_every;
  const double now = MPI_Wtime();
  const double iteration_seconds = self->polled_at > 0 ? now - self->polled_at : 0;
  self->polled_at = now;
  const bool by_count = every.iterations > 0 && iteration > 0 && iteration % every.iterations == 0;
  const bool by_time = every.seconds > 0 && now - self->saved_at >= every.seconds;
  return (p7_requests){.save = self->folder && (by_count || by_time),
                       .stop = p7_stop_is_due(2 * (iteration_seconds + self->save_seconds))};
}

static bool descends(const p7_checkpointing *self, const p7_rated_checkpoint *checkpoint) {
  return checkpoint->residuals.by_cg && p7_solver_outcome(self->problem->solver)->symmetric;
}

/* True if the best checkpoint so far is still needed beside `next`. Another solver's yields only to
 * a lower residual. */
static bool best_stays(const p7_checkpointing *self, const p7_rated_checkpoint *next) {
  const double rise = self->best_is_own && descends(self, next) ? harmless_rise : 1;
  return self->best.moment.step == next->moment.step &&
         !(next->residuals.last <= rise * self->best.residuals.last);
}

static void write_checkpoint(p7_checkpointing *self, const p7_krylov_state *state) {
  p7_context *ctx = self->ctx;
  p7_rated_checkpoint next = P7_NO_CHECKPOINT;
  next.moment = (p7_moment){self->label.step, state->iteration};
  if (state->history)
    next.residuals = (p7_residuals){state->history[0], state->history[state->iteration],
                                    state->vector_count > 1};
  const p7_path path = p7_folder_path(ctx, self->folder, next.moment);
  const p7_written before = self->written;
  p7_checkpoint_write(ctx, &self->problem->ordering, path.text, &self->label, state,
                      &self->written);
  if (!p7_ok(ctx))
    return;
  if (!best_stays(self, &next) || p7_moment_equals(self->best.moment, next.moment)) {
    self->best = next;
    self->best_is_own = true;
  }
  p7_folder_prune(ctx, self->folder, next.moment, self->problem->options->checkpoint_keep,
                  self->best.moment);
  self->progressed |= p7_moment_is_before(self->start, next.moment);
  self->newest = next;
  self->resuming = false;
  self->saved_at = self->polled_at = MPI_Wtime();
  self->save_seconds = self->written.seconds - before.seconds;
  const int64_t bytes = self->written.bytes - before.bytes;
  p7_log(ctx, P7_LOG_INFO, "checkpoint %s: %s at %s/s", path.text, p7_bytes(bytes).text,
         p7_bytes((int64_t)((double)bytes / self->save_seconds)).text);
}

static void label_set_up(p7_checkpointing *self) {
  if (!p7_solver_outcome(self->problem->solver)->reused)
    self->label.built_step = self->label.step;
  self->label.fresh_rate = p7_solver_rebuild_criterion(self->problem->solver).fresh_rate;
}

/* True if the label already named the solver now at work. */
static bool label_solver(p7_checkpointing *self) {
  const p7_fingerprint now = p7_fingerprint_solver(self->problem);
  const bool same = !strcmp(now.text, self->label.solver);
  memcpy(self->label.solver, now.text, sizeof now.text);
  label_set_up(self);
  return same;
}

static bool is_newest(const p7_checkpointing *self, int64_t iteration) {
  return p7_moment_equals(self->newest.moment, (p7_moment){self->label.step, iteration});
}

static void save(void *user, const p7_krylov_state *state) {
  p7_checkpointing *self = user;
  const bool same_solver = label_solver(self);
  if (!is_newest(self, state->iteration) || !(same_solver || self->resuming))
    write_checkpoint(self, state);
}

/* Only the solver that wrote a diverged iterate goes on from it, as it would have without a pause.
 * Another takes the best checkpoint or, if that has diverged too, none. Returns whether `newest`
 * has changed. */
static bool pass_over_diverged(p7_checkpointing *self) {
  const p7_rated_checkpoint newest = self->newest, best = self->best;
  const double rise = descends(self, &newest) ? harmless_rise_under_cg : harmless_rise;
  if (newest.residuals.last <=
      fmax(newest.residuals.first, rise * fmin(best.residuals.last, best.residuals.first)))
    return false;
  self->resuming = best.residuals.last <= harmless_rise * best.residuals.first;
  self->newest = self->resuming ? best : P7_NO_CHECKPOINT;
  self->start.iteration = self->resuming ? best.moment.iteration : 0;
  p7_log(self->ctx, P7_LOG_WARNING,
         "the newest checkpoint has diverged, to a relative residual of %.1e: the solve %s",
         newest.residuals.last, self->resuming ? "resumes from the best one" : "begins afresh");
  return true;
}

static p7_restored restore(void *user, p7_krylov_state *state) {
  p7_checkpointing *self = user;
  p7_context *ctx = self->ctx;
  if (!self->resuming)
    return P7_RESTORED_NOTHING;
  bool same_solver = label_solver(self);
  if (!same_solver && pass_over_diverged(self) && self->resuming) {
    p7_checkpoint_label label = {0};
    p7_checkpoint_read_label(ctx, p7_folder_path(ctx, self->folder, self->newest.moment).text,
                             &label);
    same_solver = !strcmp(label.solver, self->label.solver);
  }
  if (!self->resuming)
    return P7_RESTORED_NOTHING;
  self->best_is_own = same_solver && p7_moment_equals(self->best.moment, self->newest.moment);
  const p7_path path = p7_folder_path(ctx, self->folder, self->newest.moment);
  const p7_restored restored =
      p7_checkpoint_read(ctx, &self->problem->ordering, path.text, same_solver, state);
  self->saved_at = MPI_Wtime();
  if (p7_ok(ctx))
    p7_log(ctx, P7_LOG_INFO, "resuming from %s at iteration %" PRId64 "%s", path.text,
           state->iteration,
           restored == P7_RESTORED_GUESS ? ", from x alone: another solver or partition wrote it"
                                         : "");
  return restored;
}

p7_krylov_hooks p7_checkpointing_hooks(p7_checkpointing *self) {
  self->polled_at = 0;
  return (p7_krylov_hooks){.user = self,
                           .poll = decide,
                           .save = self->ready ? save : NULL,
                           .restore = self->ready ? restore : NULL};
}

void p7_checkpointing_next_step(p7_checkpointing *self, int64_t iterations) {
  label_set_up(self);
  self->label.step++;
  if (p7_solver_rebuild_criterion(self->problem->solver).met)
    self->label.built_step = self->label.step;
  self->label.earlier_iterations += iterations;
  self->resuming = false;
}

void p7_checkpointing_next_round(p7_checkpointing *self) {
  self->label.step = self->label.built_step = self->label.earlier_iterations = 0;
  self->label.round++;
  self->start = P7_NO_MOMENT;
  self->newest = self->best = P7_NO_CHECKPOINT;
  self->resuming = false;
}

/* Of x alone, from which any solver goes on. */
static void write_guess(p7_checkpointing *self, p7_krylov_state state, const double *x) {
  state.vector_count = x ? 1 : 0;
  state.vectors[0] = (p7_state_vector){"x", P7_DOUBLE, (void *)x};
  p7_context_set_phase(self->ctx, P7_PHASE_OUTPUT);
  self->label.solver[0] = '\0';
  write_checkpoint(self, &state);
}

void p7_checkpointing_stopped(p7_checkpointing *self, const double *x) {
  if (self->ready && self->newest.moment.step < self->label.step)
    write_guess(self, (p7_krylov_state){0}, x);
}

void p7_checkpointing_keep_result(p7_checkpointing *self, const double *x) {
  const p7_krylov_result *result = &p7_solver_outcome(self->problem->solver)->krylov;
  p7_krylov_state state = {.iteration = result->iterations, .history = result->history};
  memcpy(state.scalars, result->scalars, sizeof state.scalars);
  if (self->ready && !is_newest(self, state.iteration) && isfinite(state.history[state.iteration]))
    write_guess(self, state, x);
}
