#include "app/acceptance/diagnose.h"

#include "app/acceptance/links.h"
#include "app/acceptance/outliers.h"
#include "app/acceptance/per_rank.h"
#include "app/problem.h"
#include "app/report.h"

#include <math.h>

enum {
  CPU_SIDE = 48, /* of the small problem: about ten solves a second on one core */
  GPU_SIDE = 192,
  ROW_BYTES = 1000, /* ample for it */
  PASSES = 3,       /* a rank is an outlier only if it is one in so many tries */
  CROWD = 8         /* enough ranks to tell how much they differ by chance */
};

/* The mean over this time, and not the best solve, shows a rank that is paused in bursts. */
static const double solving_seconds = 1;
/* Other processes on a host can slow a sound rank by less than this. */
static const double alone_limit = 2;
/* A triad lasts only a few time slices, so on a busy host it varies more than the solve does. */
static const double triad_limit = 3;

/* A solver of this rank alone, with the same device, threads and arena. */
static p7_status open_alone(const p7_run *run, p7_options *options, p7_solver **solver) {
  const p7_rank_binding *own = p7_own_binding(run);
  const struct {
    const char *name;
    long long value;
  } numbers[] = {{"threads", own->threads},
                 {"arena", p7_solver_memory(run->solver).cap},
                 {"gpu-map", own->device}};
  if (!p7_options_init(options))
    return P7_OUT_OF_MEMORY;
  for (int k = 0; k < P7_COUNT_OF(numbers); k++) {
    p7_word text;
    snprintf(text.text, sizeof text.text, "%lld", numbers[k].value);
    if (numbers[k].value >= 0)
      p7_settings_set(options->settings, numbers[k].name, text.text);
  }
  p7_settings_set(options->settings, "backend", own->device < 0 ? "cpu" : "cuda");
  p7_settings_set(options->settings, "halos", "host");
  return p7_solver_create(MPI_COMM_SELF, options->settings, NULL, NULL, solver);
}

/* Adds the time of one set-up and solve. */
static p7_status solve_once(p7_problem *problem, double *seconds) {
  p7_solver *solver = problem->solver;
  double *b = NULL, *x = NULL;
  p7_solver_drop(solver);
  p7_status status = p7_solver_declare_grid(solver, &problem->grid);
  if (status || (status = p7_problem_hand_over(problem, 0, false, false)) ||
      (status = p7_solver_vectors(solver, &b, &x)))
    return status;
  p7_problem_fill_rhs(problem, 0, b);
  p7_fill_bytes(problem->ctx, x, 0, (size_t)problem->unknowns * sizeof *x);
  status = p7_solver_solve(solver, P7_MEMORY_DEVICE, b, x);
  p7_summary summary;
  p7_solver_query(solver, &summary);
  *seconds += summary.setup_seconds + summary.solve_seconds;
  return status;
}

typedef struct {
  double triad, solve; /* bytes and unknowns per second */
} rates;

/* Raises the rates to what this pass measures. The first solve only warms up. */
static p7_status measure(p7_context *all, p7_problem *problem, rates *best) {
  int64_t bytes = 0;
  p7_solver_drop(problem->solver);
  best->triad = fmax(best->triad, p7_triad_bandwidth(problem->ctx, &bytes));
  p7_status status = p7_solver_conclude(problem->solver);
  if (!status)
    status = solve_once(problem, &(double){0});
  if (!p7_agree(all)) /* so that every rank solves beside busy neighbours */
    return P7_OK;
  double seconds = 0, unknowns = 0;
  for (const double begun = MPI_Wtime(); !status && MPI_Wtime() - begun < solving_seconds;) {
    status = solve_once(problem, &seconds);
    unknowns += (double)problem->unknowns;
  }
  best->solve = fmax(best->solve, unknowns / seconds);
  return status;
}

/* Replaces the outliers. True on all ranks if there are any. */
static bool judge(p7_run *run) {
  p7_context *ctx = p7_solver_context(run->solver);
  const bool own_gpu = p7_solver_placement(run->solver)->on_gpu &&
                       !p7_options_has(&run->options, "share-gpu", "yes");
  const bool steady = own_gpu || p7_context_ranks(ctx) >= CROWD;
  const p7_gauge gauges[] = {
      {"alone_unknowns_per_second", NULL, "its solve alone", alone_limit, 0, steady},
      {"triad_bytes_per_second", NULL, "its triad", steady ? alone_limit : triad_limit, 0, own_gpu},
      {"network_bytes_per_second", NULL, "its best link to another host", alone_limit, 0, false}};
  json_t *outliers = json_array();
  for (int k = 0; k < P7_COUNT_OF(gauges); k++)
    p7_outliers_by_gauge(outliers, p7_report_get(run->report, "per_rank"), &gauges[k]);
  int found = (int)json_array_size(outliers);
  p7_report_set(run->report, "outliers", outliers);
  p7_all_reduce(ctx, &found, 1, MPI_INT, MPI_MAX);
  return found > 0;
}

/* The same on all ranks. */
static p7_grid small_grid(const p7_run *run) {
  int64_t cap = p7_solver_memory(run->solver).cap;
  p7_all_reduce(p7_solver_context(run->solver), &cap, 1, MPI_INT64_T, MPI_MIN);
  const int wanted = p7_solver_placement(run->solver)->on_gpu ? GPU_SIDE : CPU_SIDE;
  const int64_t side = (int64_t)fmax(fmin(wanted, cbrt((double)cap / ROW_BYTES)), 1);
  return (p7_grid){.cells = {side, side, side}, .parts = {1, 1, 1}, .weight = {1, 1, 1}};
}

static void test_alone(p7_run *run) {
  p7_context *ctx = p7_solver_context(run->solver);
  const p7_grid grid = small_grid(run);
  p7_options options;
  p7_problem problem = {0};
  p7_solver *alone = NULL;
  p7_status status = open_alone(run, &options, &alone);
  if (!status)
    p7_problem_init(&problem, &options, alone, &grid);
  rates best = {0, 0};
  for (int pass = 0; !status && p7_agree(ctx); pass++) {
    status = measure(ctx, &problem, &best);
    if (status)
      break;
    p7_per_rank_gather(run, json_pack("{so so}", "triad_bytes_per_second", p7_json_real(best.triad),
                                      "alone_unknowns_per_second", p7_json_real(best.solve)));
    if (pass + 1 == PASSES || !judge(run))
      break;
  }
  if (status)
    p7_fail(ctx, status, "rank %d on host %s has failed its test alone: %s",
            p7_context_rank(run->world), p7_own_binding(run)->host, p7_solver_message(alone));
  p7_solver_destroy(alone);
  p7_options_destroy(&options);
}

void p7_diagnose(p7_run *run) {
  test_alone(run);
  p7_links_measure(run);
  judge(run);
  p7_solver_clear_peaks(run->solver);
}
