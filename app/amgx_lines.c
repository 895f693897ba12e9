#include "app/amgx_lines.h"

#include "app/console.h"
#include "app/report.h"
#include "io/amgx_summary.h"

#include <math.h>
#include <string.h>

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

static void print_grid(const p7_run *run, const p7_amgx_printer *printer) {
  int64_t bytes[P7_MAX_LEVELS] = {0};
  const json_t *table = p7_report_get(run->report, "memory.levels");
  for (size_t k = 0; k < json_array_size(table); k++) {
    const json_t *level = json_array_get(table, k);
    bytes[p7_report_integer(level, "level")] = p7_report_integer(level, "total");
  }
  p7_amgx_print_grid(printer, run->solver, bytes);
}

static void print_timings(const p7_run *run, const p7_amgx_printer *printer) {
  const json_t *rounds = p7_report_get(run->report, "rounds");
  const json_t *last = json_array_get(rounds, json_array_size(rounds) - 1);
  p7_amgx_print_timings(printer, p7_report_real(run->report, "setup_seconds"),
                        p7_report_real(run->report, "solve_seconds"),
                        p7_report_integer(last, "timed_iterations"));
}

void p7_amgx_lines_round(const p7_run *run, p7_status status) {
  const p7_amgx_prints *prints = &run->amgx.prints;
  if (!run->amgx.effective || status == P7_STOPPED)
    return;
  if (status != P7_OK && status != P7_NOT_CONVERGED) {
    p7_say(run, "***Solver Failed");
    return;
  }
  const p7_amgx_printer printer = {p7_console_log, (void *)run};
  if (prints->grid_stats && json_array_size(p7_report_get(run->report, "levels")) > 0)
    print_grid(run, &printer);
  if (prints->solve_stats)
    p7_amgx_print_residuals(&printer, &p7_solver_outcome(run->solver)->krylov,
                            p7_report_integer(run->report, "memory.peak_bytes"));
  if (prints->timings)
    print_timings(run, &printer);
  p7_say(run, "***Solver %s", status ? "Did Not Converge" : "Converged");
}

void p7_amgx_lines_solve(const p7_run *run, const p7_summary *summary, double norm,
                         double largest) {
  p7_say(run, "\tSolve Time: %f", summary->solve_seconds);
  if (!isnan(norm))
    p7_say(run, "\t2-Norm: %g\n\tMax-Norm: %g", norm, largest);
  p7_say(run, "\tIterations %lld", (long long)summary->iterations);
}
