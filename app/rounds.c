#include "app/rounds.h"

#include "app/acceptance/series.h"
#include "app/amgx_lines.h"
#include "app/console.h"
#include "app/delivery.h"
#include "app/record.h"
#include "app/report.h"
#include "app/summary.h"
#include "app/watchdog/watchdog.h"

#include <math.h>

typedef struct {
  p7_checkpointing checkpointing; /* first, so that its hooks' user is this too */
  p7_run *run;
  p7_problem *problem;
  p7_series series;
  p7_columns columns;
  bool stencil; /* the grid is handed over as a stencil, for the structured multigrid */
  int round, step;
  bool first;           /* no solve has ended yet: the levels and residuals are printed */
  bool reuse;           /* the solver holds the hierarchy of an earlier step */
  bool answered;        /* x is what a solve of this step left */
  double setup_seconds; /* that earlier steps have spent on this matrix */
  double *b, *x;        /* the solver's; x is NULL until it holds a guess */
} rounds;

/* Every residual at first, then ever fewer. */
static void print_progress(void *user, int64_t iteration, double residual) {
  const rounds *self = user;
  const int64_t stride = iteration <= 50 ? 1 : iteration <= 500 ? 10 : 100;
  if (self->first && !self->run->amgx.prints.solve_stats && iteration % stride == 0)
    p7_say(self->run, "  iteration %4lld  residual %.3e", (long long)iteration, residual);
}

/* Adds to a number in the last entry of `rounds`, which the report's own key mirrors. */
static void add_seconds(json_t *report, json_t *round, const char *key, double seconds) {
  const double sum = json_number_value(json_object_get(round, key)) + seconds;
  p7_report_set(round, key, json_real(sum));
  p7_report_set(report, key, json_real(sum));
}

static json_t *last_round(const rounds *self) {
  const json_t *all = p7_report_get(self->run->report, "rounds");
  return json_array_get(all, json_array_size(all) - 1);
}

/* A step after the first keeps the hierarchy's structure and starts from the last solution. A
 * further right-hand side keeps all of the set-up, and has its own first guess. */
static p7_status set_up(rounds *self) {
  p7_run *run = self->run;
  p7_problem *problem = self->problem;
  const bool several = self->columns.count > 0;
  const int drift = several ? 0 : self->step;
  p7_status status = P7_OK;
  if (!several || !self->reuse) {
    status = p7_problem_hand_over(problem, drift, self->stencil, self->reuse);
    self->setup_seconds = 0;
  }
  self->reuse = true;
  self->answered = false;
  problem->column = several ? self->step : 0;
  if (several)
    self->x = NULL;
  if (p7_series_is_over(&self->series, self->round) && drift == run->options.steps - 1)
    p7_matrix_file_drop_entries(problem->ctx, &problem->file);
  double *x = NULL;
  if (status || (status = p7_solver_setup(run->solver)) ||
      (status = p7_solver_vectors(run->solver, &self->b, &x)))
    return status;
  p7_record_setup(run);
  if (self->first) {
    p7_summary_setup(run);
    p7_watchdog_keep_report(run);
  }
  p7_context_set_phase(problem->ctx, P7_PHASE_INPUT);
  p7_problem_fill_rhs(problem, drift, self->b);
  if (!self->x)
    p7_problem_fill_guess(problem, x);
  status = p7_solver_conclude(run->solver);
  if (!status)
    self->x = x;
  return status;
}

static void record_resumption(rounds *self) {
  const p7_checkpointing *from = &self->checkpointing;
  const int64_t iterations = from->label.earlier_iterations + from->start.iteration;
  p7_report_set(self->run->report, "resumed_from_iteration", json_integer(iterations));
  p7_report_set(self->run->report, "iterations", json_integer(iterations));
}

/* For a line that sets a count of iterations beside a time. */
static const char *remark(bool resumed, p7_status status) {
  return status == P7_STOPPED ? (resumed ? ", resumed and cut short" : ", cut short")
         : resumed            ? ", resumed"
                              : "";
}

static void record_step(rounds *self, const p7_summary *summary, p7_status status) {
  p7_run *run = self->run;
  const p7_outcome *outcome = p7_solver_outcome(run->solver);
  const int64_t earlier = self->checkpointing.label.earlier_iterations;
  const bool shared = self->columns.count && json_array_size(p7_report_get(run->report, "steps"));
  const double setup_seconds = summary->setup_seconds - self->setup_seconds;
  self->setup_seconds = summary->setup_seconds;
  const int64_t timed = summary->iterations - outcome->krylov.resumed_from;
  json_t *report = run->report, *round = last_round(self);
  if (self->checkpointing.start.step == self->step)
    record_resumption(self); /* the solve may have passed over the newest checkpoint */
  p7_record_setup(run);
  p7_record_solve(run);
  p7_record_fallbacks(run);
  if (!*run->options.rhs)
    p7_report_set(report, "config.rhs", json_string(p7_problem_rhs_word(self->problem).text));

  p7_report_set(report, "iterations", json_integer(earlier + summary->iterations));
  p7_report_set(round, "iterations", json_integer(earlier + summary->iterations));
  p7_report_set(round, "timed_iterations",
                json_integer(p7_report_integer(round, "timed_iterations") + timed));
  p7_report_set(round, "relative_residual", p7_json_real(summary->relative_residual));
  add_seconds(report, round, "setup_seconds", setup_seconds);
  add_seconds(report, round, "solve_seconds", summary->solve_seconds);
  json_array_append_new(p7_report_get(report, "steps"),
                        json_pack("{si ss sb sI sI so sf sf sI}", "step", self->step, "status",
                                  p7_status_word(status).text, "reused", outcome->reused || shared,
                                  "iterations", (json_int_t)summary->iterations, "timed_iterations",
                                  (json_int_t)timed, "relative_residual",
                                  p7_json_real(summary->relative_residual), "setup_seconds",
                                  setup_seconds, "solve_seconds", summary->solve_seconds,
                                  "held_bytes", (json_int_t)p7_solver_memory(run->solver).used));
  if (self->columns.count)
    p7_say(run, "Column %4d  solve %.4f s, %lld iterations, residual %.3e%s", self->step + 1,
           summary->solve_seconds, (long long)timed, summary->relative_residual,
           remark(timed < summary->iterations, status));
  else if (run->options.steps > 1)
    p7_say(run, "Step %4d  %s %.4f s, solve %.4f s, %lld iterations%s", self->step,
           outcome->reused ? "refresh" : " set-up", setup_seconds, summary->solve_seconds,
           (long long)timed, remark(timed < summary->iterations, status));
}

static bool has_result(p7_status status) {
  return status == P7_OK || status == P7_NOT_CONVERGED;
}

/* The solve just made and --extra-solves more, as solveFromFiles makes and prints them. */
static p7_status repeat_solve(rounds *self, int extra) {
  p7_run *run = self->run;
  p7_problem *problem = self->problem;
  json_t *seconds = json_array();
  p7_report_set(last_round(self), "extra_solve_seconds", seconds);
  for (int k = 0;; k++) {
    p7_summary summary;
    p7_solver_query(run->solver, &summary);
    if (k > 0)
      json_array_append_new(seconds, json_real(summary.solve_seconds));
    const double norm = *run->options.exact
                            ? p7_problem_error(problem, self->x) *
                                  sqrt((double)(problem->unknowns - problem->census.solid_cells))
                            : NAN;
    p7_amgx_lines_solve(run, &summary, norm,
                        isnan(norm) ? NAN : p7_problem_largest_error(problem, self->x));
    if (k == extra)
      return p7_solver_conclude(run->solver);
    p7_problem_fill_guess(problem, self->x);
    const p7_status status = p7_solver_solve(run->solver, P7_MEMORY_DEVICE, self->b, self->x);
    if (status)
      return status;
  }
}

static p7_status solve(rounds *self) {
  p7_run *run = self->run;
  p7_krylov_hooks hooks = p7_checkpointing_hooks(&self->checkpointing);
  hooks.progress = print_progress;
  p7_solver_set_hooks(run->solver, &hooks, sizeof hooks);
  const p7_status status = p7_solver_solve(run->solver, P7_MEMORY_DEVICE, self->b, self->x);
  if (!has_result(status) &&
      !(status == P7_STOPPED && p7_solver_outcome(run->solver)->krylov.history))
    return status;
  p7_summary summary;
  p7_solver_query(run->solver, &summary);
  record_step(self, &summary, status);
  self->first = false;
  self->answered = run->solved = true;
  const int extra = run->options.extra_solves;
  if (status || (extra == P7_AUTO && !*run->options.case_name))
    return status;
  return repeat_solve(self, extra == P7_AUTO ? 10 : extra);
}

/* A resumed run first sets up the step that its hierarchy was built for, to go on bit for bit. */
static p7_status begin_steps(rounds *self) {
  p7_run *run = self->run;
  const p7_checkpoint_label *label = &self->checkpointing.label;
  p7_solver_drop(run->solver);
  self->b = self->x = NULL;
  self->answered = false;
  self->reuse = label->built_step < label->step && !self->columns.count;
  p7_status status = P7_OK;
  if (self->columns.count) {
    p7_columns_begin(&self->columns, &self->checkpointing);
    status = p7_solver_conclude(run->solver);
  }
  if (self->problem->on_grid && !self->stencil)
    status = p7_solver_declare_grid(run->solver, &self->problem->grid);
  if (status || !self->reuse)
    return status;
  status = p7_problem_hand_over(self->problem, (int)label->built_step, self->stencil, false);
  if (!status)
    status = p7_solver_setup(run->solver);
  p7_solver_set_rebuild_criterion(run->solver, (p7_rebuild_criterion){label->fresh_rate, false});
  return status;
}

/* The other right-hand sides are still solved after one has not converged, unless a checkpoint is
 * to go on with it. The report has the worst of them. */
static p7_status end_column(rounds *self, p7_status status) {
  p7_run *run = self->run;
  p7_columns *columns = &self->columns;
  if (!has_result(status) || !self->answered) {
    if (status == P7_BAD_INPUT && self->x)
      p7_fail(run->world, status, "right-hand side %d: %s", self->step + 1,
              p7_solver_message(run->solver));
    return status;
  }
  p7_context_set_phase(self->problem->ctx, P7_PHASE_OUTPUT);
  p7_columns_keep(columns, &self->checkpointing, self->x);
  p7_report_set(run->report, "relative_residual", p7_json_real(columns->worst_residual));
  p7_report_set(last_round(self), "relative_residual", p7_json_real(columns->worst_residual));
  p7_report_set(run->report, "error_estimate", p7_json_real(columns->worst_error));
  const bool is_last = self->step == columns->count - 1 || (status && *run->options.checkpoint);
  status = p7_solver_conclude(run->solver);
  if (status || !is_last || !columns->unconverged)
    return status;
  p7_fail(run->world, P7_NOT_CONVERGED, "%d of %d right-hand sides %s not solved; %s",
          columns->unconverged + columns->count - 1 - self->step, columns->count,
          columns->unconverged + columns->count - 1 - self->step > 1 ? "are" : "is",
          columns->first_failure);
  return P7_NOT_CONVERGED;
}

static p7_status run_steps(rounds *self) {
  p7_run *run = self->run;
  p7_status status = begin_steps(self);
  for (self->step = (int)self->checkpointing.label.step; !status; self->step++) {
    status = set_up(self);
    if (!status)
      status = solve(self);
    if (self->columns.count)
      status = end_column(self, status);
    if (status || self->step == p7_problem_steps(self->problem) - 1)
      break;
    p7_checkpointing_next_step(&self->checkpointing,
                               p7_solver_outcome(run->solver)->krylov.iterations);
  }
  p7_record_fallbacks(run);
  /* In this phase no stop cuts the records short. */
  p7_context_set_phase(self->problem->ctx, P7_PHASE_OUTPUT);
  return status;
}

/* A rate needs all the work that was asked for, and all of its time. */
static void record_rate(rounds *self, p7_status status, bool resumed) {
  json_t *report = self->run->report;
  const bool ran_its_count = status == P7_NOT_CONVERGED &&
                             json_is_true(p7_report_get(report, "config.fixed-iterations")) &&
                             p7_solver_outcome(self->run->solver)->krylov.iterations ==
                                 p7_report_integer(report, "config.max-iters");
  const double systems = (double)json_array_size(p7_report_get(report, "steps"));
  const double rate =
      systems * p7_report_real(report, "unknowns") /
      (p7_report_real(report, "setup_seconds") + p7_report_real(report, "solve_seconds"));
  p7_report_set(report, "unknowns_per_second",
                p7_json_real(!resumed && (!status || ran_its_count) ? rate : NAN));
}

/* Under --duration round 0 is the warm-up, and the rounds are printed ever more rarely. */
static void print_round(const rounds *self, const char *comment) {
  const p7_options *options = &self->run->options;
  const json_t *round = last_round(self);
  const int number = self->round + (options->duration == 0);
  int stride = 1;
  while (options->duration > 0 && number / stride >= 10)
    stride *= 10;
  if ((options->rounds > 1 || options->duration > 0) && number % stride == 0)
    p7_say(self->run, "Round %3d  set-up %.4f s, solve %.4f s, %lld iterations%s%s", number,
           p7_report_real(round, "setup_seconds"), p7_report_real(round, "solve_seconds"),
           (long long)p7_report_integer(round, "timed_iterations"), comment,
           number ? "" : ", warm-up");
}

static p7_status run_round(rounds *self) {
  p7_run *run = self->run;
  p7_solver_clear_timers(run->solver);
  json_array_clear(p7_report_get(run->report, "steps"));
  json_array_append_new(p7_report_get(run->report, "rounds"), json_object());
  const p7_status status = run_steps(self);
  p7_run_note(run, status);
  const bool resumed = p7_moment_is_before((p7_moment){0, 0}, self->checkpointing.start);
  record_rate(self, status, resumed);
  p7_record_memory(run);
  p7_amgx_lines_round(run, status);
  json_t *all = p7_report_get(run->report, "rounds");
  if (json_object_size(last_round(self)) == 0) {
    json_array_remove(all, json_array_size(all) - 1);
    return status;
  }
  print_round(self, remark(resumed, status));
  p7_series_note_round(&self->series, has_result(status) ? self->x : NULL, resumed);
  return status;
}

static void run_rounds(rounds *self) {
  p7_run *run = self->run;
  if (self->checkpointing.resuming)
    record_resumption(self);
  if (run->options.duration == 0)
    self->round = (int)P7_MIN(self->checkpointing.label.round, run->options.rounds - 1);
  p7_series_begin(&self->series, run, self->problem);
  p7_status status = run_round(self);
  /* A timing goes on without convergence; a checkpoint is not written over by another round. */
  while (!p7_series_is_over(&self->series, self->round++) &&
         (*run->options.checkpoint ? !status : has_result(status))) {
    p7_recover(run->world);
    p7_checkpointing_next_round(&self->checkpointing);
    status = run_round(self);
  }
  p7_series_end(&self->series);
  p7_deliver(run, &self->columns, &self->checkpointing, self->x, self->answered);
  run->progressed = self->checkpointing.progressed;
  p7_solver_set_hooks(run->solver, NULL, 0);
  p7_record_timers(run);
}

void p7_rounds_run(p7_run *run, p7_problem *problem) {
  rounds self = {.run = run,
                 .problem = problem,
                 .first = true,
                 .stencil = p7_options_has(&run->options, "precond", "structured")};
  p7_columns_open(&self.columns, problem);
  p7_checkpointing_open(&self.checkpointing, problem);
  if (!p7_run_note(run, p7_solver_conclude(run->solver)))
    run_rounds(&self);
  p7_checkpointing_close(&self.checkpointing);
  p7_columns_close(&self.columns);
}
