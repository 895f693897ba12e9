/* FOM = unknowns x solves / sum of (set-up + solve seconds), over all whole rounds. The form of the
 * rules follows HPCG's: Dongarra, Heroux and Luszczek, "High-performance conjugate-gradient
 * benchmark", International Journal of High Performance Computing Applications 30, 2016.
 * docs/acceptance.md gives the reason for each. */
#include "app/acceptance/merit.h"

#include "app/report.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

enum { MOST_ASPECT = 4, GPU_SIDE = 256, CPU_SIDE = 96, LEAST_SECONDS = 60 };
static const double loosest_tolerance = 1e-8;

/* The options of the problem that have a rule of their own, or leave the system as it is. Any other
 * one changes the matrix. */
static const char not_of_the_matrix[] = "grid|weak|seed|exact|rhs|x0|single-matrix";

static void P7_PRINTF(3) require(json_t *reasons, bool holds, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  if (!holds)
    json_array_append_new(reasons, json_vsprintf(format, arguments));
  va_end(arguments);
}

/* Among the first group of the table. NULL if there is none. */
static const char *option_that_changes_the_matrix(const p7_options *options) {
  for (int k = 0; k == 0 || !p7_options_own(k)->heading; k++) {
    const char *name = p7_options_own(k)->name;
    if (p7_choice_index(not_of_the_matrix, name, strlen(name)) < 0 &&
        !p7_options_is_default(options, name))
      return name;
  }
  return NULL;
}

/* `config` holds the settings in effect, whether they come from the line, a file or a mode. */
static void check_task(json_t *reasons, const p7_options *options, const json_t *config) {
  const char *changed = option_that_changes_the_matrix(options);
  require(reasons, !changed, "the matrix is not the default one (--%s)", changed ? changed : "");
  const char *rhs = p7_report_text(config, "rhs"); /* an AMGX config can choose it too */
  require(reasons, !*rhs || !strcmp(rhs, "ones"),
          "the right-hand side b is not the default one, all ones");
  require(reasons, !*options->x0, "the first guess is not the default one (--x0)");
  require(reasons, !strcmp(p7_report_text(config, "norm"), "l2"),
          "the norm is not the default one, l2");
  require(reasons,
          !strcmp(p7_report_text(config, "stop-rule"), "rhs") &&
              !json_is_true(p7_report_get(config, "fixed-iterations")),
          "the stop rule is not the default one, a residual relative to b");
  require(reasons,
          !options->single_matrix && !json_is_true(p7_report_get(config, "single-vectors")),
          "the mode is not the default one: the system is rounded to single precision");
  require(reasons, p7_report_real(config, "tol") <= loosest_tolerance,
          "the tolerance %.15g is looser than %g", p7_report_real(config, "tol"),
          loosest_tolerance);
  require(reasons,
          options->extra_solves == P7_AUTO ? !*options->case_name : options->extra_solves == 0,
          "the rounds make extra solves that are not timed (--extra-solves, --case-name)");
}

/* Ranks that share a GPU count once. The sum of a key of theirs, or without one their number. */
static double sum_over_gpus(const json_t *ranks, const char *key) {
  json_t *counted = json_object();
  double sum = json_array_size(ranks) ? 0 : NAN;
  for (size_t k = 0; k < json_array_size(ranks); k++) {
    const json_t *rank = json_array_get(ranks, k);
    if (!json_object_get(counted, p7_report_text(rank, "uuid")))
      sum += key ? p7_report_real(rank, key) : 1;
    json_object_set_new(counted, p7_report_text(rank, "uuid"), json_true());
  }
  json_decref(counted);
  return sum;
}

static void check_size(json_t *reasons, const json_t *report) {
  json_int_t n[3] = {1, 1, 1};
  json_unpack(p7_report_get(report, "grid"), "[III]", &n[0], &n[1], &n[2]);
  require(reasons,
          P7_MAX(n[0], P7_MAX(n[1], n[2])) <= MOST_ASPECT * P7_MIN(n[0], P7_MIN(n[1], n[2])),
          "a side of the grid is over %d times another", MOST_ASPECT);
  const json_t *binding = p7_report_get(report, "binding");
  const bool on_gpu = !strcmp(p7_report_text(report, "backend"), "cuda");
  const int64_t side = on_gpu ? GPU_SIDE : CPU_SIDE;
  const int64_t each =
      p7_report_integer(report, "unknowns") /
      (on_gpu ? (int64_t)sum_over_gpus(binding, NULL) : (int64_t)json_array_size(binding));
  require(reasons, each >= side * side * side, "%lld unknowns per %s are fewer than %d^3",
          (long long)each, on_gpu ? "GPU" : "CPU rank", (int)side);
}

static double round_seconds(const json_t *round) {
  return p7_report_real(round, "setup_seconds") + p7_report_real(round, "solve_seconds");
}

static double timed_seconds(const json_t *rounds) {
  double sum = 0;
  for (size_t k = 0; k < json_array_size(rounds); k++)
    sum += round_seconds(json_array_get(rounds, k));
  return sum;
}

static void check_course(json_t *reasons, const p7_run *run, const p7_course *course) {
  const bool lasted = fmin(course->seconds, run->options.duration) >= LEAST_SECONDS;
  const double timed = timed_seconds(p7_report_get(run->report, "rounds"));
  require(reasons, lasted, "the duration is less than %d s", LEAST_SECONDS);
  /* Pauses between the rounds would let the hardware cool. */
  require(reasons, !lasted || timed >= course->seconds / 2,
          "set-up and solve fill less than half of the duration");
  require(reasons, course->finished, "the run was cut short");
  require(reasons, !course->unconverged, "%lld round(s) did not converge",
          (long long)course->unconverged);
  require(reasons, !course->differing, "%lld round(s) differ from the first",
          (long long)course->differing);
  require(reasons, !json_array_size(p7_report_get(run->report, "fallbacks")),
          "the solver took a fallback");
  require(reasons, !run->options.resume, "the run may resume from a checkpoint (--resume)");
}

/* `work` is the unknowns of one round. */
static void record_rates(json_t *figure, const json_t *rounds, double work) {
  const double count = (double)json_array_size(rounds);
  double least = NAN, most = NAN, mean = 0, squares = 0;
  for (size_t k = 0; k < json_array_size(rounds); k++) {
    const double rate = work / round_seconds(json_array_get(rounds, k));
    const double change = rate - mean; /* Welford's recurrence */
    least = fmin(least, rate);
    most = fmax(most, rate);
    mean += change / (double)(k + 1);
    squares += change * (rate - mean);
  }
  p7_report_set(figure, "unknowns_per_second", p7_json_real(count * work / timed_seconds(rounds)));
  p7_report_set(figure, "spread",
                json_pack("{so so so}", "least", p7_json_real(least), "most", p7_json_real(most),
                          "relative_deviation", p7_json_real(sqrt(squares / count) / mean)));
}

void p7_merit_record(p7_run *run, const p7_course *course) {
  json_t *report = run->report, *reasons = json_array();
  const json_t *rounds = p7_report_get(report, "rounds");
  check_task(reasons, &run->options, p7_report_get(report, "config"));
  check_size(reasons, report);
  check_course(reasons, run, course);
  /* NaN unless each GPU has told. */
  const double joules = sum_over_gpus(p7_report_get(report, "per_rank"), "gpu.joules_per_solve");
  json_t *figure = json_pack("{sn sb so sO sO? sI sf so}", "unknowns_per_second", "valid",
                             !json_array_size(reasons), "reasons", reasons, "preconditioner",
                             p7_report_get(report, "config.precond"), "precision",
                             p7_report_get(report, "preconditioner_precision"), "rounds",
                             (json_int_t)json_array_size(rounds), "seconds", course->seconds,
                             "joules_per_solve", p7_json_real(joules));
  const size_t steps =
      P7_MAX((size_t)run->options.steps, json_array_size(p7_report_get(report, "steps")));
  record_rates(figure, rounds, p7_report_real(report, "unknowns") * (double)steps);
  p7_report_set(report, "figure_of_merit", figure);
}
