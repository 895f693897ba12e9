#include "io/amgx_summary.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

static const double gigabyte = 1024.0 * 1024 * 1024; /* as AMGX counts it */

P7_PRINTF(2) static void say(const p7_amgx_printer *printer, const char *format, ...) {
  char line[P7_MESSAGE_SIZE];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(line, sizeof line, format, arguments);
  va_end(arguments);
  printer->say(printer->user, P7_LOG_INFO, line);
}

void p7_amgx_print_grid(const p7_amgx_printer *printer, const p7_solver *solver,
                        const int64_t *bytes) {
  const p7_outcome *outcome = p7_solver_outcome(solver);
  p7_summary summary;
  p7_solver_query(solver, &summary);
  double all_rows = 0, all_gigabytes = 0;
  say(printer, "AMG Grid:\n         Number of Levels: %d", outcome->level_count);
  say(printer, "            LVL         ROWS               NNZ  PARTS    SPRSTY       Mem (GB)");
  for (int l = 0; l < outcome->level_count; l++) {
    const p7_level_facts *level = &outcome->levels[l];
    const double rows = (double)level->rows, nonzeros = (double)level->nonzeros;
    const double gigabytes = (double)bytes[l] / gigabyte;
    say(printer, "%12d(%c) %12.0f %17.0f %6d %9.3g %14.3g", l,
        p7_solver_placement(solver)->on_gpu ? 'D' : 'H', rows, nonzeros, level->ranks,
        nonzeros / rows / rows, gigabytes);
    all_rows += rows;
    all_gigabytes += gigabytes;
  }
  say(printer, "         Grid Complexity: %g", all_rows / (double)summary.unknowns);
  say(printer, "         Operator Complexity: %g", summary.operator_complexity);
  say(printer, "         Total Memory Usage: %g GB", all_gigabytes);
}

void p7_amgx_print_residuals(const p7_amgx_printer *printer, const p7_krylov_result *result,
                             int64_t peak_bytes) {
  const double *history = result->history;
  const double memory = (double)peak_bytes / gigabyte;
  const double reduction = result->initial_norm > 0 ? result->final_norm / result->initial_norm : 0;
  say(printer, "           iter      Mem Usage (GB)       residual           rate");
  say(printer, "            Ini %19.6g %14.6e", memory, result->initial_norm);
  for (int64_t k = 0; history && k < result->iterations; k++)
    say(printer, "%15lld %19.6g %14.6e %14.4f", (long long)k, memory,
        result->initial_norm * history[k + 1] / history[0], history[k + 1] / history[k]);
  say(printer, "         Total Iterations: %lld", (long long)result->iterations);
  say(printer, "         Avg Convergence Rate: \t\t%.4f",
      pow(reduction, 1 / (double)P7_MAX(result->iterations, 1)));
  say(printer, "         Final Residual: \t\t%.6e", result->final_norm);
  say(printer, "         Total Reduction in Residual: \t%.6e", reduction);
  say(printer, "         Maximum Memory Usage: \t\t%.3f GB", memory);
}

void p7_amgx_print_timings(const p7_amgx_printer *printer, double setup, double solve,
                           int64_t iterations) {
  say(printer, "Total Time: %g\n    setup: %g s\n    solve: %g s", setup + solve, setup, solve);
  say(printer, "    solve(per iteration): %g s", solve / (double)P7_MAX(iterations, 1));
}
