#include "app/checkpointing.h"

#include "app/stop.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

enum { DEFAULT_KEEP = 2 };
/* Of one rank. Many share the file system, so their rate is taken to grow with their root. */
static const double guessed_bytes_a_second = 200e6;
/* A residual that has risen by more than this factor is taken for divergence. On a symmetric
 * matrix, CG lowers the error's energy norm in every iteration, while its residual may rise by the
 * root of the condition number: up to that of the precision's reciprocal. */
static const double harmless_rise = 1e3, harmless_rise_under_cg = 1e8;

static void choose_checkpoint(p7_checkpointing *self, p7_moment moment) {
  const p7_checkpointing_options *options = &self->options;
  const p7_resumption from = {self->ctx, options->folder, options->ordering, options->problem->text,
                              options->steps};
  self->newest = p7_resumption_newest(&from, moment, &self->label);
  self->best = p7_resumption_best(&from, self->newest);
  self->start = self->newest.moment;
  self->resuming = true;
}

void p7_checkpointing_open(p7_checkpointing *self, p7_context *ctx,
                           const p7_checkpointing_options *options) {
  *self = (p7_checkpointing){.ctx = ctx,
                             .options = *options,
                             .newest = P7_NO_CHECKPOINT,
                             .best = P7_NO_CHECKPOINT,
                             .saved_at = MPI_Wtime()};
  if (!options->folder)
    return;
  memcpy(self->label.problem, options->problem->text, sizeof self->label.problem);
  self->save_seconds = (double)p7_ordering_total(options->ordering) * P7_STATE_VECTORS *
                       sizeof(double) / (guessed_bytes_a_second * sqrt(p7_context_ranks(ctx)));
  self->lock = p7_folder_enter(ctx, options->folder);
  const p7_moment newest = p7_folder_newest(ctx, options->folder, P7_LAST_MOMENT);
  if (newest.step >= 0 && options->resume)
    choose_checkpoint(self, newest);
  else if (newest.step >= 0)
    p7_fail(ctx, P7_BAD_INPUT,
            "%s already holds checkpoints: add --resume to go on from them, or name another folder",
            options->folder);
  if (p7_agree(ctx))
    p7_folder_prepare(ctx, options->folder);
  self->ready = p7_ok(ctx);
}

void p7_checkpointing_close(p7_checkpointing *self) {
  if (self->options.folder && self->lock >= 0)
    close(self->lock);
}

static p7_requests decide(void *user, int64_t iteration) {
  p7_checkpointing *self = user;
  const p7_checkpointing_options *options = &self->options;
  const double now = MPI_Wtime();
  const double iteration_seconds = self->polled_at > 0 ? now - self->polled_at : 0;
  self->polled_at = now;
  const bool by_count =
      options->every_iterations > 0 && iteration > 0 && iteration % options->every_iterations == 0;
  const bool by_time = options->every_seconds > 0 && now - self->saved_at >= options->every_seconds;
  return (p7_requests){.save = options->folder && (by_count || by_time),
                       .stop = p7_stop_is_due(2 * (iteration_seconds + self->save_seconds))};
}

static void progress(void *user, int64_t iteration, double relative_residual) {
  const p7_checkpointing_options *options = &((p7_checkpointing *)user)->options;
  if (options->progress)
    options->progress(options->progress_user, iteration, relative_residual);
}

static bool descends(const p7_checkpointing *self, const p7_rated_checkpoint *checkpoint) {
  return checkpoint->residuals.by_cg && p7_solver_outcome(self->solver)->symmetric;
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
  const p7_checkpointing_options *options = &self->options;
  p7_rated_checkpoint next = P7_NO_CHECKPOINT;
  next.moment = (p7_moment){self->label.step, state->iteration};
  if (state->history)
    next.residuals = (p7_residuals){state->history[0], state->history[state->iteration],
                                    state->vector_count > 1};
  const p7_path path = p7_folder_path(ctx, options->folder, next.moment);
  const p7_written before = self->written;
  p7_checkpoint_write(ctx, options->ordering, path.text, &self->label, state, &self->written);
  if (!p7_ok(ctx))
    return;
  if (!best_stays(self, &next) || p7_moment_equals(self->best.moment, next.moment)) {
    self->best = next;
    self->best_is_own = true;
  }
  p7_folder_prune(ctx, options->folder, next.moment,
                  options->keep > 0 ? options->keep : DEFAULT_KEEP, self->best.moment);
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
  if (!p7_solver_outcome(self->solver)->reused)
    self->label.built_step = self->label.step;
  self->label.fresh_rate = p7_solver_rebuild_criterion(self->solver).fresh_rate;
}

/* True if the label already named the solver now at work. */
static bool label_solver(p7_checkpointing *self) {
  const p7_fingerprint now = p7_fingerprint_solver(self->ctx, self->solver, self->options.ordering,
                                                   self->options.modes_checksum);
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
    p7_checkpoint_read_label(
        ctx, p7_folder_path(ctx, self->options.folder, self->newest.moment).text, &label);
    same_solver = !strcmp(label.solver, self->label.solver);
  }
  if (!self->resuming)
    return P7_RESTORED_NOTHING;
  self->best_is_own = same_solver && p7_moment_equals(self->best.moment, self->newest.moment);
  const p7_path path = p7_folder_path(ctx, self->options.folder, self->newest.moment);
  const p7_restored restored =
      p7_checkpoint_read(ctx, self->options.ordering, path.text, same_solver, state);
  self->saved_at = MPI_Wtime();
  if (p7_ok(ctx))
    p7_log(ctx, P7_LOG_INFO, "resuming from %s at iteration %" PRId64 "%s", path.text,
           state->iteration,
           restored == P7_RESTORED_GUESS ? ", from x alone: another solver or partition wrote it"
                                         : "");
  return restored;
}

p7_krylov_hooks p7_checkpointing_hooks(p7_checkpointing *self, p7_solver *solver) {
  self->solver = solver;
  self->polled_at = 0;
  return (p7_krylov_hooks){.user = self,
                           .poll = decide,
                           .progress = progress,
                           .save = self->ready ? save : NULL,
                           .restore = self->ready ? restore : NULL};
}

void p7_checkpointing_next_step(p7_checkpointing *self, int64_t iterations) {
  label_set_up(self);
  self->label.step++;
  if (p7_solver_rebuild_criterion(self->solver).met)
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
  const p7_krylov_result *result = &p7_solver_outcome(self->solver)->krylov;
  p7_krylov_state state = {.iteration = result->iterations, .history = result->history};
  memcpy(state.scalars, result->scalars, sizeof state.scalars);
  if (self->ready && !is_newest(self, state.iteration) && isfinite(state.history[state.iteration]))
    write_guess(self, state, x);
}
