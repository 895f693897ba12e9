#include "app/acceptance/series.h"

#include "app/acceptance/outliers.h"
#include "app/acceptance/per_rank.h"
#include "app/report.h"
#include "io/checksum.h"

#include <inttypes.h>
#include <math.h>

/* A rank that turns slow has little weight in the mean, since fewer rounds are run from then on. So
 * the rounds that end after this share of the run are judged by themselves too. */
static const double late_share = 0.75;
/* Ranks have unequal surfaces and neighbours, and a short time says less than a long one. */
static const double whole_limit = 1.5, late_limit = 2;
/* What another process may take from a sound rank once. */
static const double chance_seconds = 0.3;
/* What a launch and a wait for the GPU may take on one host more than on another. */
static const double probe_allowance = 5e-5;
enum { FEWEST_PROBES = 5 }; /* among which one has met no disturbance */

static bool is_watched(const p7_series *self) {
  return self->run->options.duration > 0 || self->run->options.diagnose;
}

static void start_timing(p7_series *self) {
  self->timing = true;
  p7_sensors_start(self->sensors);
  self->begun = MPI_Wtime();
}

void p7_series_begin(p7_series *series, p7_run *run, const p7_problem *problem) {
  *series = (p7_series){.run = run, .problem = problem, .probe_seconds = NAN};
  if (is_watched(series))
    series->sensors = p7_sensors_open(P7_NVML_LIBRARY, p7_own_binding(run)->uuid);
  if (run->options.duration == 0)
    start_timing(series);
}

/* On the CPU, the kernels' time on the finest level, which all ranks share alike. A GPU's kernels
 * are not timed, so there it is the round's time less the waits for other ranks. */
static double compute_seconds(const p7_solver *solver, const json_t *round) {
  double kernels = 0, waits = 0;
  for (p7_phase phase = P7_PHASE_SETUP; phase <= P7_PHASE_SOLVE; phase++) {
    kernels += p7_solver_tally(solver, phase, 0)->seconds[P7_WORK_COMPUTE];
    const p7_tally *tally = NULL;
    for (int level = 0; (tally = p7_solver_tally(solver, phase, level)); level++)
      waits += tally->seconds[P7_WORK_HALO] + tally->seconds[P7_WORK_REDUCTION];
  }
  const double all =
      p7_report_real(round, "setup_seconds") + p7_report_real(round, "solve_seconds");
  return p7_solver_placement(solver)->on_gpu ? fmax(all - waits, 0) : kernels;
}

static void note_time(p7_series *self, const json_t *round) {
  const p7_options *options = &self->run->options;
  const double seconds = compute_seconds(self->run->solver, round);
  self->course.seconds = MPI_Wtime() - self->begun;
  p7_all_reduce(self->problem->ctx, &self->course.seconds, 1, MPI_DOUBLE, MPI_MAX);
  self->compute.seconds += seconds;
  self->compute.rounds++;
  const double share = options->duration > 0 ? self->course.seconds / options->duration
                                             : (double)self->compute.rounds / options->rounds;
  self->late_compute.seconds += share > late_share ? seconds : 0;
  self->late_compute.rounds += share > late_share;
}

/* NCCL's waits are on the GPU, where they pass for computing and hide the slow rank. This pass over
 * x waits for no other rank, so its best time late in the run tells how fast the GPU then is. */
static uint64_t checksum_and_probe(p7_series *self, const double *x) {
  const double begun = MPI_Wtime();
  const uint64_t checksum =
      p7_checksum_device_array(self->problem->ctx, x, p7_ordering_rows(&self->problem->ordering));
  if (self->late_compute.rounds > 0 && p7_solver_placement(self->run->solver)->on_gpu)
    self->probe_seconds = fmin(self->probe_seconds, MPI_Wtime() - begun);
  return checksum;
}

/* Of x and of the residuals on the way to it, as each rank has them. */
static void compare(p7_series *self, json_t *round, const double *x) {
  p7_context *ctx = self->problem->ctx;
  const p7_krylov_result *result = &p7_solver_outcome(self->run->solver)->krylov;
  const uint64_t own = p7_checksum_pair(
      checksum_and_probe(self, x),
      p7_checksum_array(result->history, result->history ? result->iterations + 1 : 0));
  const uint64_t checksum =
      p7_checksum_combine(ctx, p7_checksum_pair((uint64_t)p7_context_rank(ctx), own));
  if (!p7_ok(ctx))
    return;
  p7_report_set(round, "checksum", json_sprintf("%016" PRIx64, checksum));
  if (!self->has_reference)
    self->reference = checksum;
  self->has_reference = true;
  if (checksum != self->reference && self->course.differing++ == 0)
    self->first_differing = self->compute.rounds;
}

void p7_series_note_round(p7_series *series, const double *x, bool resumed) {
  p7_run *run = series->run;
  json_t *rounds = p7_report_get(run->report, "rounds");
  const size_t last = json_array_size(rounds) - 1;
  json_t *round = json_array_get(rounds, last);
  if (x && series->timing)
    note_time(series, round);
  if (run->options.duration == 0)
    return;
  series->course.unconverged += p7_context_status(run->world) == P7_NOT_CONVERGED;
  if (x && !resumed)
    compare(series, round, x);
  if (x && !series->timing)
    p7_report_set(run->report, "warm_up", json_incref(round));
  if (!x || !series->timing)
    json_array_remove(rounds, last);
  if (!series->timing)
    start_timing(series);
}

bool p7_series_is_over(const p7_series *series, int round) {
  const p7_options *options = &series->run->options;
  return options->duration > 0 ? series->course.seconds >= options->duration
                               : round >= options->rounds - 1;
}

static void record_ranks(p7_series *self) {
  p7_run *run = self->run;
  const p7_problem *problem = self->problem;
  const double rounds = (double)self->compute.rounds, late = (double)self->late_compute.rounds;
  const int64_t work =
      problem->on_grid ? p7_ordering_rows(&problem->ordering) : problem->file.entries;
  p7_per_rank_gather(
      run, json_pack("{sI so so so so*}", "work", (json_int_t)work, "compute_seconds",
                     p7_json_real(self->compute.seconds / rounds), "late_compute_seconds",
                     p7_json_real(self->late_compute.seconds / late), "probe_seconds",
                     p7_json_real(self->probe_seconds), "gpu",
                     p7_sensors_stop(self->sensors,
                                     self->compute.rounds * p7_problem_steps(self->problem))));
}

static void find_outliers(const p7_series *self) {
  const p7_run *run = self->run;
  const double rounds = (double)self->compute.rounds, late = (double)self->late_compute.rounds;
  const p7_gauge gauges[] = {{"compute_seconds", "work", "its computing in the timed rounds",
                              whole_limit, chance_seconds / rounds, false},
                             {"late_compute_seconds", "work",
                              "its computing in the last quarter of the run", late_limit,
                              chance_seconds / late, false}};
  json_t *outliers = p7_report_get(run->report, "outliers");
  const json_t *per_rank = p7_report_get(run->report, "per_rank");
  for (int k = 0; k < (late < rounds ? 2 : 1); k++)
    p7_outliers_by_gauge(outliers, per_rank, &gauges[k]);
  const p7_gauge probe = {
      "probe_seconds", "work",          "its GPU's pass over x in the last quarter of the run",
      whole_limit,     probe_allowance, false};
  if (self->problem->on_grid && late >= FEWEST_PROBES) /* a grid's work is the length of x */
    p7_outliers_by_gauge(outliers, per_rank, &probe);
  p7_outliers_by_sensors(outliers, per_rank);
}

void p7_series_end(p7_series *series) {
  p7_run *run = series->run;
  record_ranks(series);
  if (is_watched(series))
    find_outliers(series);
  p7_sensors_close(series->sensors);
  p7_run_note(run, p7_solver_conclude(run->solver));
  if (run->options.duration == 0)
    return;
  series->course.finished = p7_series_is_over(series, 0);
  if (p7_context_rank(run->world) == 0)
    p7_merit_record(run, &series->course);
  if (!series->course.differing)
    return;
  p7_recover(run->world);
  p7_fail(run->world, P7_ERROR,
          "%lld of %lld rounds differ from the warm-up, the first being round %lld; rounds repeat "
          "bit for bit, so this points to faulty hardware",
          (long long)series->course.differing, (long long)series->compute.rounds,
          (long long)series->first_differing);
}
