#include "app/job.h"

#include "app/acceptance/diagnose.h"
#include "app/acceptance/findings.h"
#include "app/advice.h"
#include "app/console.h"
#include "app/dry_run.h"
#include "app/find_max.h"
#include "app/paths.h"
#include "app/problem.h"
#include "app/report.h"
#include "app/request.h"
#include "app/solve.h"
#include "app/stop.h"

static void measure_triad(p7_run *run) {
  p7_context *ctx = p7_solver_context(run->solver);
  int64_t bytes = 0;
  const double rate = p7_triad_bandwidth(ctx, &bytes), total = rate * p7_context_ranks(ctx);
  p7_solver_clear_peaks(run->solver);
  if (!p7_ok(ctx))
    return;
  p7_report_set(run->report, "triad",
                json_pack("{so so sI}", "bytes_per_second", p7_json_real(total),
                          "rank_bytes_per_second", p7_json_real(rate), "array_bytes",
                          (json_int_t)bytes));
  p7_say(run, "Triad    %.1f GB/s in all, %.1f GB/s per rank, on arrays of %s", 1e-9 * total,
         1e-9 * rate, p7_bytes(bytes).text);
}

static void do_the_work(p7_run *run) {
  const p7_options *options = &run->options;
  if (options->find_max) {
    p7_find_max(run);
  } else if (options->dry_run) {
    p7_dry_run(run, options);
  } else if (options->grid.cells[0]) {
    p7_grid grid = p7_request_grid(run->world, options, p7_context_ranks(run->world));
    p7_problem_partition(&grid, p7_solver_placement(run->solver)->computing_ranks);
    p7_solve_problem(run, &grid);
    if (p7_context_status(run->world) == P7_OUT_OF_MEMORY)
      p7_advise_on_grid(run, &grid);
  } else if (*options->matrix) {
    p7_solve_problem(run, NULL);
  }
}

static void explain_stop(p7_run *run, p7_stop_cause cause) {
  const char *advice = "with --checkpoint DIR, --resume could go on from there";
  const bool futile = *run->options.checkpoint && cause.is_deadline && !run->progressed;
  if (futile)
    advice = "the limit allows no progress, because every run must first read its input and set "
             "up: raise it before the next --resume";
  else if (*run->options.checkpoint)
    advice = "run again with --resume";
  p7_report_set(run->report, "limit_too_short", json_boolean(futile));
  p7_recover(run->world);
  p7_fail(run->world, P7_STOPPED, "stopped by %s after %lld iterations; %s", cause.name,
          (long long)p7_report_integer(run->report, "iterations"), advice);
}

p7_status p7_job_run(p7_solver *solver, void *user) {
  p7_run *run = user;
  p7_context *ctx = p7_solver_context(solver);
  p7_stop_watch(solver, run->options.time_limit);
  if (!run->options.dry_run)
    p7_paths_probe(ctx, &run->options);
  if (run->options.triad)
    measure_triad(run);
  if (run->options.diagnose && !run->options.dry_run) {
    p7_diagnose(run);
    p7_findings_diagnosis(run);
  }
  if (!p7_run_note(run, p7_solver_conclude(solver)))
    do_the_work(run);
  const p7_stop_cause cause = p7_stop_unwatch();
  if (p7_context_status(run->world) == P7_STOPPED && cause.name)
    explain_stop(run, cause);
  return p7_context_status(run->world);
}
