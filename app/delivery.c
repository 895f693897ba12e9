#include "app/delivery.h"

#include "app/report.h"
#include "io/solution.h"

#include <math.h>

static json_t *written_json(const p7_written *written) {
  return json_pack("{sI sI sf so}", "files", (json_int_t)written->files, "bytes",
                   (json_int_t)written->bytes, "seconds", written->seconds, "bytes_per_second",
                   p7_json_real((double)written->bytes / written->seconds));
}

static bool has_diverged(const p7_run *run) {
  return p7_solver_outcome(run->solver)->krylov.ending == P7_ENDING_DIVERGENCE;
}

/* An unconverged x is written too, and says so; a diverged one is of no use to anybody. */
static void write_solution(p7_run *run, const p7_columns *columns, const double *x,
                           p7_written *written) {
  const p7_problem *problem = columns->problem;
  const p7_word status = p7_status_word(p7_context_status(run->world));
  p7_solution_label label = {status.text,
                             p7_context_message(run->world),
                             p7_report_real(run->report, "relative_residual"),
                             p7_report_integer(run->report, "iterations"),
                             {NULL}};
  for (int d = 0; d < 3; d++)
    if (problem->medium.width[d])
      label.nodes[d] = problem->medium.width[d] + problem->grid.cells[d];
  if (!isfinite(label.relative_residual) || (!columns->count && has_diverged(run)))
    p7_log(problem->ctx, P7_LOG_WARNING, "the solve has diverged, so %s is not written",
           run->options.output);
  else if (p7_agree(problem->ctx))
    p7_solution_write(problem->ctx, columns->count ? &columns->ordering : &problem->ordering,
                      run->options.output, &label, columns->count ? columns->x : x, written);
}

/* A solution that could not be written goes into a checkpoint. */
static void rescue(p7_run *run, p7_checkpointing *checkpointing, const double *x) {
  p7_checkpointing_keep_result(checkpointing, x);
  if (!p7_solver_conclude(run->solver))
    p7_log(run->world, P7_LOG_WARNING, "the solution is kept in %s: --resume writes it",
           run->options.checkpoint);
}

void p7_deliver(p7_run *run, const p7_columns *columns, p7_checkpointing *checkpointing,
                const double *x, bool answered) {
  const p7_status status = p7_context_status(run->world);
  const bool has_result = answered && (status == P7_OK || status == P7_NOT_CONVERGED);
  p7_written output = {0};
  if (status == P7_STOPPED)
    p7_checkpointing_stopped(checkpointing, x);
  if (has_result && isfinite(p7_report_real(run->report, "relative_residual"))) {
    if (status && !has_diverged(run))
      p7_checkpointing_keep_result(checkpointing, x);
    p7_report_set(run->report, "error_l2",
                  p7_json_real(columns->count ? p7_columns_error(columns)
                                              : p7_problem_error(columns->problem, x)));
  }
  if (has_result && *run->options.output)
    write_solution(run, columns, x, &output);
  const p7_status delivered = p7_solver_conclude(run->solver);
  if (delivered && status) {
    p7_log(run->world, P7_LOG_WARNING, "%s", p7_context_message(run->world));
    p7_recover(run->world);
  }
  p7_run_note(run, delivered);
  if (delivered && !status && *run->options.checkpoint)
    rescue(run, checkpointing, x);
  if (*run->options.output)
    p7_report_set(run->report, "output", written_json(&output));
  if (*run->options.checkpoint)
    p7_report_set(run->report, "checkpoints", written_json(&checkpointing->written));
}
