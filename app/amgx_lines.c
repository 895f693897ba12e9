#include "app/amgx_lines.h"

#include "app/console.h"
#include "app/report.h"

#include <math.h>
#include <string.h>

static const double gigabyte = 1024.0 * 1024 * 1024; /* as AMGX counts it */

static json_t *list_of(const char *lines) {
  json_t *list = json_array();
  for (; *lines; lines = strchr(lines, '\n') + 1)
    json_array_append_new(list, json_stringn(lines, strcspn(lines, "\n")));
  return list;
}

json_t *p7_amgx_lines_json(const p7_amgx_config *config) {
  return json_pack("{so so so}", "config", json_loads(config->effective, 0, NULL), "notes",
                   list_of(config->notes), "without_effect", list_of(config->without_effect));
}

bool p7_amgx_lines_print_config(FILE *file, const void *config) {
  return fputs(((const p7_amgx_config *)config)->effective, file) != EOF;
}

/* Lines that must be heard go to standard error when the run is muted. */
static void print_list(const p7_run *run, const char *title, const char *key, bool must_be_heard) {
  const json_t *lines = p7_report_get(run->report, key);
  for (size_t k = 0; k < json_array_size(lines); k++) {
    const char *line = json_string_value(json_array_get(lines, k));
    if (must_be_heard && run->muted && p7_context_rank(run->world) == 0)
      fprintf(stderr, "%s %s\n", title, line);
    p7_say(run, "%s %s", title, line);
  }
}

void p7_amgx_lines_config(const p7_run *run) {
  if (run->options.single_matrix && !p7_options_has(&run->options, "precond", "structured"))
    p7_say(run, "Note: the matrix's entries are rounded to single precision; storage and "
                "arithmetic stay double");
  if (p7_options_has(&run->options, "single-vectors", "yes"))
    p7_say(run, "Note: b and x are rounded to single precision, and the residual is the rounded "
                "x's; without --tol, a relative tolerance is at least 1e-6, and no less than that "
                "rounding leaves");
  print_list(run, "Note:", "amgx.notes", false);
  print_list(run, "Without effect:", "amgx.without_effect", true);
  if (run->amgx.prints.config)
    p7_say(run, "%s", run->amgx.effective);
}

static double level_gigabytes(const json_t *report, int64_t level) {
  const json_t *table = p7_report_get(report, "memory.levels");
  for (size_t k = 0; k < json_array_size(table); k++)
    if (p7_report_integer(json_array_get(table, k), "level") == level)
      return p7_report_real(json_array_get(table, k), "total") / gigabyte;
  return 0;
}

static void print_grid(const p7_run *run) {
  const json_t *report = run->report, *levels = p7_report_get(report, "levels");
  double all_rows = 0, all_gigabytes = 0;
  p7_say(run, "AMG Grid:\n         Number of Levels: %zu", json_array_size(levels));
  p7_say(run, "            LVL         ROWS               NNZ  PARTS    SPRSTY       Mem (GB)");
  for (size_t l = 0; l < json_array_size(levels); l++) {
    const json_t *level = json_array_get(levels, l);
    const double rows = p7_report_real(level, "rows"), nonzeros = p7_report_real(level, "nonzeros");
    const double gigabytes = level_gigabytes(report, (int64_t)l);
    p7_say(run, "%12zu(%c) %12.0f %17.0f %6d %9.3g %14.3g", l,
           p7_solver_placement(run->solver)->on_gpu ? 'D' : 'H', rows, nonzeros,
           (int)p7_report_integer(level, "ranks"), nonzeros / rows / rows, gigabytes);
    all_rows += rows;
    all_gigabytes += gigabytes;
  }
  p7_say(run, "         Grid Complexity: %g", all_rows / p7_report_real(report, "unknowns"));
  p7_say(run, "         Operator Complexity: %g", p7_report_real(report, "operator_complexity"));
  p7_say(run, "         Total Memory Usage: %g GB", all_gigabytes);
}

static void print_residuals(const p7_run *run, const p7_krylov_result *result) {
  const double *history = result->history;
  const double memory = p7_report_real(run->report, "memory.peak_bytes") / gigabyte;
  const double reduction = result->initial_norm > 0 ? result->final_norm / result->initial_norm : 0;
  p7_say(run, "           iter      Mem Usage (GB)       residual           rate");
  p7_say(run, "            Ini %19.6g %14.6e", memory, result->initial_norm);
  for (int64_t k = 0; history && k < result->iterations; k++)
    p7_say(run, "%15lld %19.6g %14.6e %14.4f", (long long)k, memory,
           result->initial_norm * history[k + 1] / history[0], history[k + 1] / history[k]);
  p7_say(run, "         Total Iterations: %lld", (long long)result->iterations);
  p7_say(run, "         Avg Convergence Rate: \t\t%.4f",
         pow(reduction, 1 / (double)P7_MAX(result->iterations, 1)));
  p7_say(run, "         Final Residual: \t\t%.6e", result->final_norm);
  p7_say(run, "         Total Reduction in Residual: \t%.6e", reduction);
  p7_say(run, "         Maximum Memory Usage: \t\t%.3f GB", memory);
}

static void print_timings(const p7_run *run) {
  const double setup = p7_report_real(run->report, "setup_seconds"),
               solve = p7_report_real(run->report, "solve_seconds");
  p7_say(run, "Total Time: %g\n    setup: %g s\n    solve: %g s", setup + solve, setup, solve);
  const json_t *rounds = p7_report_get(run->report, "rounds");
  const json_t *last = json_array_get(rounds, json_array_size(rounds) - 1);
  p7_say(run, "    solve(per iteration): %g s",
         solve / (double)P7_MAX(p7_report_integer(last, "timed_iterations"), 1));
}

void p7_amgx_lines_round(const p7_run *run, p7_status status) {
  const p7_amgx_prints *prints = &run->amgx.prints;
  if (!run->amgx.effective || status == P7_STOPPED)
    return;
  if (status != P7_OK && status != P7_NOT_CONVERGED) {
    p7_say(run, "***Solver Failed");
    return;
  }
  if (prints->grid_stats && json_array_size(p7_report_get(run->report, "levels")) > 0)
    print_grid(run);
  if (prints->solve_stats)
    print_residuals(run, &p7_solver_outcome(run->solver)->krylov);
  if (prints->timings)
    print_timings(run);
  p7_say(run, "***Solver %s", status ? "Did Not Converge" : "Converged");
}

void p7_amgx_lines_solve(const p7_run *run, const p7_summary *summary, double norm,
                         double largest) {
  p7_say(run, "\tSolve Time: %f", summary->solve_seconds);
  if (!isnan(norm))
    p7_say(run, "\t2-Norm: %g\n\tMax-Norm: %g", norm, largest);
  p7_say(run, "\tIterations %lld", (long long)summary->iterations);
}
