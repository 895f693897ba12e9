#include "app/columns.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static size_t rows_of(const p7_columns *self) {
  return (size_t)p7_ordering_rows(&self->problem->ordering);
}

static double *column_of(const p7_columns *self, int column) {
  return self->x + (size_t)column * rows_of(self);
}

static p7_path path_of(const p7_columns *self, const p7_checkpointing *checkpointing, int column) {
  return p7_path_format(self->problem->ctx, "%s/solved-%010d.h5", checkpointing->folder, column);
}

void p7_columns_open(p7_columns *self, p7_problem *problem) {
  p7_context *ctx = problem->ctx;
  *self = (p7_columns){.problem = problem,
                       .count = problem->rhs.columns > 1 ? problem->rhs.columns : 0};
  if (!self->count || !(*problem->options->output || *problem->options->exact))
    return;
  self->x = P7_NEW(ctx, P7_USE_IO, self->count * (int64_t)rows_of(self), double);
  self->ordering = p7_ordering_stack(ctx, &problem->ordering, self->count);
}

void p7_columns_close(p7_columns *self) {
  p7_free(self->problem->ctx, self->x);
  p7_free(self->problem->ctx, self->ordering.list);
}

static void restore(p7_columns *self, const p7_checkpointing *checkpointing, int column) {
  p7_context *ctx = self->problem->ctx;
  const p7_path path = path_of(self, checkpointing, column);
  p7_checkpoint_label label = {0};
  p7_checkpoint_read_label(ctx, path.text, &label);
  if (label.step != column || strcmp(label.problem, checkpointing->label.problem) != 0)
    p7_fail(ctx, P7_BAD_INPUT, "%s is not the solution for right-hand side %d of this problem",
            path.text, column + 1);
  p7_krylov_state state = {.vector_count = 1,
                           .vectors = {{"x", P7_DOUBLE, column_of(self, column)}}};
  if (p7_agree(ctx))
    p7_checkpoint_read(ctx, &self->problem->ordering, path.text, false, &state);
  p7_free(ctx, state.history);
}

void p7_columns_begin(p7_columns *self, const p7_checkpointing *checkpointing) {
  enum { NAN_BYTE = 0xff };
  p7_context *ctx = self->problem->ctx;
  self->unconverged = 0;
  self->worst_residual = self->worst_error = NAN;
  if (!self->x)
    return;
  p7_fill_bytes(ctx, self->x, NAN_BYTE, (size_t)self->count * rows_of(self) * sizeof *self->x);
  for (int column = 0; column < checkpointing->label.step && p7_agree(ctx); column++)
    restore(self, checkpointing, column);
}

void p7_columns_keep(p7_columns *self, p7_checkpointing *checkpointing, const double *x) {
  p7_problem *problem = self->problem;
  const p7_krylov_result *result = &p7_solver_outcome(problem->solver)->krylov;
  const int column = problem->column;
  const bool converged = result->ending == P7_ENDING_CONVERGED;
  if (!converged && self->unconverged++ == 0)
    snprintf(self->first_failure, sizeof self->first_failure, "right-hand side %d: %.900s",
             column + 1, p7_solver_message(problem->solver));
  if (result->ending == P7_ENDING_DIVERGENCE || !isfinite(result->relative_residual))
    return;
  self->worst_residual = fmax(self->worst_residual, result->relative_residual);
  self->worst_error = fmax(self->worst_error, result->error_estimate);
  if (self->x)
    p7_copy(problem->ctx, column_of(self, column), x, rows_of(self) * sizeof *x);
  const p7_krylov_state state = {.vector_count = 1, .vectors = {{"x", P7_DOUBLE, (void *)x}}};
  if (converged && checkpointing->ready && column + 1 < self->count && p7_agree(problem->ctx))
    p7_checkpoint_write(problem->ctx, &problem->ordering, path_of(self, checkpointing, column).text,
                        &checkpointing->label, &state, &checkpointing->written);
}

double p7_columns_error(const p7_columns *self) {
  p7_problem *problem = self->problem;
  double squares = self->x ? 0 : NAN;
  for (int column = 0; self->x && column < self->count; column++) {
    problem->column = column;
    squares += pow(p7_problem_error(problem, column_of(self, column)), 2);
  }
  return sqrt(squares / self->count);
}
