#include "app/checkpointing.h"

#include "app/stop.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { DEFAULT_KEEP = 2 };
/* Of one rank. Many share the file system, so their rate is taken to grow with their root. */
static const double guessed_bytes_a_second = 200e6;

/* A sound checkpoint that this run must not use, nor pass over. */
static void refuse_foreign(p7_checkpointing *self, const char *path, int version,
                           const p7_checkpoint_label *label) {
  p7_context *ctx = self->ctx;
  if (version != P7_HDF5_FORMAT_VERSION)
    p7_fail(ctx, P7_BAD_INPUT, "%s has format version %d; this release reads version %d", path,
            version, P7_HDF5_FORMAT_VERSION);
  else if (strcmp(label->problem, self->label.problem) != 0)
    p7_fail(ctx, P7_BAD_INPUT, "%s is a checkpoint of another problem (%s), not of this one (%s)",
            path, label->problem, self->label.problem);
  else if (label->step >= P7_MAX(self->options.steps, 1))
    p7_fail(ctx, P7_BAD_INPUT, "%s is a checkpoint of step %" PRId64 ", beyond --steps %d", path,
            label->step + 1, P7_MAX(self->options.steps, 1));
}

/* False, with the cause in `damage` and the context sound, if the checkpoint is damaged. */
static bool try_checkpoint(p7_checkpointing *self, const char *path, char *damage) {
  p7_context *ctx = self->ctx;
  p7_checkpoint_label label = {0};
  if (access(path, R_OK))
    p7_fail(ctx, P7_ERROR, "cannot read %s: %s", path, strerror(errno));
  const int version = p7_checkpoint_read_label(ctx, path, &label);
  if (p7_ok(ctx)) {
    refuse_foreign(self, path, version, &label);
    if (!p7_agree(ctx))
      return true;
    p7_checkpoint_verify(ctx, self->options.ordering, path);
  }
  if (p7_context_status(ctx) == P7_BAD_INPUT) {
    snprintf(damage, P7_MESSAGE_SIZE, "%s", p7_context_message(ctx));
    p7_recover(ctx);
    return false;
  }
  self->label = label;
  return true;
}

static void choose_checkpoint(p7_checkpointing *self, p7_moment moment) {
  p7_context *ctx = self->ctx;
  const char *folder = self->options.folder;
  char damage[P7_MESSAGE_SIZE];
  while (!try_checkpoint(self, p7_folder_path(ctx, folder, moment).text, damage)) {
    moment = p7_folder_newest(ctx, folder, moment);
    if (moment.step < 0) {
      p7_fail(ctx, P7_BAD_INPUT, "no checkpoint in %s is sound: %s", folder, damage);
      return;
    }
    p7_log(ctx, P7_LOG_WARNING, "a checkpoint is damaged, so the one before it is tried: %s",
           damage);
  }
  self->newest = moment;
  self->resuming = true;
}

void p7_checkpointing_open(p7_checkpointing *self, p7_context *ctx,
                           const p7_checkpointing_options *options) {
  *self = (p7_checkpointing){
      .ctx = ctx, .options = *options, .newest = P7_NO_MOMENT, .saved_at = MPI_Wtime()};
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
  if (self->options.folder)
    p7_folder_leave(self->lock);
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

static void write_checkpoint(p7_checkpointing *self, const p7_krylov_state *state) {
  p7_context *ctx = self->ctx;
  const p7_checkpointing_options *options = &self->options;
  const p7_moment moment = {self->label.step, state->iteration};
  const p7_path path = p7_folder_path(ctx, options->folder, moment);
  const p7_written before = self->written;
  p7_stop_guard(path.text);
  p7_checkpoint_write(ctx, options->ordering, path.text, &self->label, state, &self->written);
  p7_stop_guard(NULL);
  if (!p7_ok(ctx))
    return;
  p7_folder_prune(ctx, options->folder, moment, options->keep > 0 ? options->keep : DEFAULT_KEEP);
  self->newest = moment;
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
  const p7_fingerprint now = p7_fingerprint_solver(self->ctx, self->solver, self->options.ordering);
  const bool same = !strcmp(now.text, self->label.solver);
  memcpy(self->label.solver, now.text, sizeof now.text);
  label_set_up(self);
  return same;
}

static bool is_newest(const p7_checkpointing *self, int64_t iteration) {
  return self->newest.step == self->label.step && self->newest.iteration == iteration;
}

static void save(void *user, const p7_krylov_state *state) {
  p7_checkpointing *self = user;
  if (!label_solver(self) || !is_newest(self, state->iteration))
    write_checkpoint(self, state);
}

static p7_restored restore(void *user, p7_krylov_state *state) {
  p7_checkpointing *self = user;
  p7_context *ctx = self->ctx;
  if (!self->resuming)
    return P7_RESTORED_NOTHING;
  const p7_path path = p7_folder_path(ctx, self->options.folder, self->newest);
  const p7_restored restored =
      p7_checkpoint_read(ctx, self->options.ordering, path.text, label_solver(self), state);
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
  if (self->ready && self->newest.step < self->label.step)
    write_guess(self, (p7_krylov_state){0}, x);
}

void p7_checkpointing_keep_result(p7_checkpointing *self, const double *x) {
  const p7_krylov_result *result = &p7_solver_outcome(self->solver)->krylov;
  p7_krylov_state state = {.iteration = result->iterations, .history = result->history};
  memcpy(state.scalars, result->scalars, sizeof state.scalars);
  if (self->ready && !is_newest(self, state.iteration))
    write_guess(self, state, x);
}
