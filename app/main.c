/* poisson7: its phases, from the command line to the report. This is the only code that exits, but
 * for the watchdog. */
#include "app/acceptance/environment.h"
#include "app/acceptance/findings.h"
#include "app/amgx_lines.h"
#include "app/arguments.h"
#include "app/console.h"
#include "app/job.h"
#include "app/manual.h"
#include "app/paths.h"
#include "app/record.h"
#include "app/report.h"
#include "app/request.h"
#include "app/stop.h"
#include "app/summary.h"
#include "app/watchdog/watchdog.h"
#include "io/mpi_start.h"

#include <stdlib.h>

/* The options are read first, since the watchdog must run before MPI starts. */
static bool start(p7_run *run, int argc, char **argv) {
  p7_context *early = p7_context_create(MPI_COMM_NULL, NULL, NULL);
  if (!early)
    return false;
  p7_request_read(early, &run->options, argc, argv);
  p7_report_set(run->report, "environment", p7_environment_json(argc, argv));
  p7_transport_prepare();
  const bool self_halos = p7_options_has(&run->options, "self-halos", "yes");
  const int provided = p7_mpi_start(p7_watchdog_start(run), self_halos);
  p7_stop_install();
  run->world = p7_context_create(MPI_COMM_WORLD, p7_console_log, run);
  if (!run->world)
    MPI_Abort(MPI_COMM_WORLD, P7_OUT_OF_MEMORY);
  /* Without halos one stream does all the work, and CUDA's other queues only delay its start. */
  if (p7_context_ranks(run->world) == 1 && !self_halos)
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);
  if (!p7_ok(early))
    p7_fail(run->world, p7_context_status(early), "%s", p7_context_message(early));
  p7_context_destroy(early);
  p7_report_set(run->report, "ranks", json_integer(p7_context_ranks(run->world)));
  p7_watchdog_connect(run, provided);
  return true;
}

static void check_request(p7_run *run) {
  p7_context *world = run->world;
  p7_options *options = &run->options;
  run->muted = options->quiet;
  if (p7_context_rank(world) == 0)
    p7_paths_check(run);
  p7_request_check(world, options);
  if (p7_agree(world))
    p7_request_complete(world, options, &run->amgx);
  if (p7_agree(world) && p7_context_rank(world) == 0)
    p7_paths_save_request(run, false);
  if (options->find_max && !options->dry_run)
    p7_settings_set(options->settings, "no-fallback", "yes");
  p7_report_set(run->report, "config", p7_json_config(options, options->settings));
  if (run->amgx.effective)
    p7_report_set(run->report, "amgx", p7_amgx_lines_json(&run->amgx));
}

static void compute(p7_run *run) {
  if (!p7_run_note(run,
                   p7_request_open(run->world, &run->options, p7_console_log, run, &run->solver))) {
    p7_record_placement(run);
    p7_watchdog_keep_report(run);
    p7_summary_placement(run);
    p7_amgx_lines_config(run);
    p7_solver_run(run->solver, p7_job_run, p7_stop_signalled, run);
    p7_summary_costs(run);
    p7_summary_times(run);
    p7_findings_verdict(run);
  }
  p7_solver_destroy(run->solver);
  run->solver = NULL;
}

static void describe_success(const p7_run *run, char *message) {
  const json_t *report = run->report;
  if (run->options.dry_run && run->options.find_max)
    snprintf(message, P7_MESSAGE_SIZE,
             "dry run: by the model, the largest n x n x n grid has n = %lld",
             (long long)p7_report_integer(report, "find_max.n"));
  else if (run->options.dry_run)
    snprintf(message, P7_MESSAGE_SIZE, "dry run: a peak of %s is predicted",
             p7_bytes(p7_report_integer(report, "memory.predicted_bytes")).text);
  else if (!run->solved)
    snprintf(message, P7_MESSAGE_SIZE, "done; no solve was asked for");
  else if (run->options.find_max)
    snprintf(message, P7_MESSAGE_SIZE, "the largest n x n x n grid that solves has n = %lld",
             (long long)p7_report_integer(report, "find_max.n"));
  else
    snprintf(message, P7_MESSAGE_SIZE,
             "converged in %lld iterations to a relative residual of %.3e",
             (long long)p7_report_integer(report, "iterations"),
             p7_report_real(report, "relative_residual"));
}

static void describe_failure(const p7_run *run, char *message) {
  const int64_t limit = p7_report_integer(run->report, "config.max-iters");
  char advice[256] = "";
  if (p7_context_status(run->world) == P7_NOT_CONVERGED && run->amgx.effective &&
      json_array_size(p7_report_get(run->report, "residual_history")) > (size_t)limit)
    snprintf(
        advice, sizeof advice,
        "; the config's limit yields to --max-iters N or -amg \"config_version=2,%s:max_iters=N\"",
        run->amgx.scope);
  snprintf(message, 2 * P7_MESSAGE_SIZE, "%s%s", p7_context_message(run->world), advice);
}

/* Rank 0's part. A report that cannot be written makes the run fail. */
static p7_status conclude(p7_run *run) {
  const p7_status status = p7_context_status(run->world);
  const bool worked = run->solved || (status != P7_BAD_INPUT && status != P7_ERROR);
  char message[2 * P7_MESSAGE_SIZE];
  (status ? describe_failure : describe_success)(run, message);
  p7_report_set(run->report, "status",
                json_string(status || run->solved ? p7_status_word(status).text : "dry_run"));
  p7_report_set(run->report, "message", p7_json_text(message));
  fprintf(status ? stderr : stdout, "poisson7: %s\n", message);
  p7_recover(run->world);
  p7_report_set(run->report, "warnings", json_incref(run->warnings));
  if (worked)
    p7_paths_save_request(run, true);
  if (run->reportable)
    p7_paths_write_report(run->world, run->options.json, run->report, worked);
  if (p7_ok(run->world))
    return status;
  fprintf(stderr, "poisson7: %s\n", p7_context_message(run->world));
  return P7_ERROR;
}

/* What needs no MPI. True if the command line asks for nothing more. */
static bool answer_at_once(int argc, char **argv) {
  char unheard[P7_MESSAGE_SIZE] = "";
  p7_options line;
  p7_options_init(&line);
  p7_arguments_apply(&line, argc - 1, argv + 1, false, unheard);
  p7_options_destroy(&line);
  if (p7_manual_answer(&line))
    return true;
  p7_paths_remove_report(line.json);
  return false;
}

int main(int argc, char **argv) {
  p7_stop_install();
  setvbuf(stdout, NULL, _IOLBF, 0);
  if (answer_at_once(argc, argv))
    return fflush(stdout) || ferror(stdout) ? P7_ERROR : P7_OK;
  p7_run run = {.report = p7_report_create(), .warnings = json_array()};
  if (!start(&run, argc, argv))
    return P7_OUT_OF_MEMORY;
  check_request(&run);
  p7_watchdog_keep_report(&run);
  if (p7_agree(run.world))
    compute(&run);
  p7_console_gather_warnings(&run);
  int status = p7_context_rank(run.world) == 0 ? (int)conclude(&run) : 0;
  fflush(stdout);
  MPI_Bcast(&status, 1, MPI_INT, 0, MPI_COMM_WORLD);
  json_decref(run.report);
  json_decref(run.warnings);
  p7_amgx_config_destroy(&run.amgx);
  p7_options_destroy(&run.options);
  p7_context_destroy(run.world);
  p7_watchdog_disconnect();
  MPI_Finalize();
  p7_watchdog_stop();
  return status;
}
