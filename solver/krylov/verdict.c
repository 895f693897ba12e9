/* Which iterate a solve returns, and what it says about how it ended. */
#include "solver/backend/backend.h"
#include "solver/krylov/krylov.h"

#include <inttypes.h>
#include <stdio.h>

/* A residual that ends this far above the first one has diverged, whatever ended the run. */
static const double EVIDENT_GROWTH = 1e3;
/* Where rounding alone leaves more than this of b, x is huge, and no tolerance makes it right. */
static const double LARGEST_USEFUL_TOLERANCE = 1e-2;

static bool has_grown(const p7_krylov_record *record) {
  return record->now.norm > EVIDENT_GROWTH * record->now.initial;
}

void p7_krylov_take_best(p7_context *ctx, const p7_krylov_task *task, p7_krylov_record *record) {
  const p7_best_iterate *best = &record->best;
  const size_t bytes = (size_t)task->op->rows * sizeof *task->x;
  if (record->now.norm <= best->norm)
    return;
  if (best->x)
    p7_copy(ctx, task->x, best->x, bytes);
  else
    p7_fill_bytes(ctx, task->x, 0, bytes);
  record->now.norm = best->norm;
  record->now.l2 = best->l2;
  record->result.relative_residual = best->l2 / record->rhs_l2;
  record->result.final_norm = best->norm * record->now.unit;
}

void p7_krylov_forget_best(p7_context *ctx, p7_krylov_record *record) {
  p7_free(ctx, record->best.x);
  record->best = (p7_best_iterate){.norm = record->rhs_norm, .l2 = record->rhs_l2};
}

static void name_cause(const p7_krylov_record *record, char *text, size_t size) {
  const p7_ending ending = record->result.ending;
  if (!isfinite(record->now.l2))
    snprintf(text, size, "divergence to values that are not finite (NaN or Inf)");
  else if (ending == P7_ENDING_BREAKDOWN)
    snprintf(text, size, "breakdown (%s is %s)", record->breakdown,
             isfinite(record->breakdown_value) ? "zero" : "NaN or Inf");
  else if (ending == P7_ENDING_LIMIT)
    snprintf(text, size, "%siteration limit", has_grown(record) ? "divergence up to the " : "");
  else if (ending == P7_ENDING_DIVERGENCE || (has_grown(record) && !record->given_up))
    snprintf(text, size, "divergence");
  else
    snprintf(text, size, "stagnation");
}

static const char *advice(const p7_krylov_task *task, const p7_krylov_record *record) {
  const p7_ending ending = record->result.ending;
  if (ending == P7_ENDING_LIMIT && !has_grown(record))
    return "raise --max-iters to go on";
  if (ending == P7_ENDING_STAGNATION && task->settings.single_vectors)
    return "x is rounded to single precision: raise --tol, or use -mode dDDI";
  if (record->ill_conditioned)
    return "the system is too ill-conditioned for double precision";
  if (ending == P7_ENDING_STAGNATION && record->now.l2 <= record->rounding_floor)
    return record->now.l2 < LARGEST_USEFUL_TOLERANCE * record->rhs_l2
               ? "rounding allows no better accuracy: raise --tol"
               : "the system is singular, or too ill-conditioned for double precision";
  return "try another --solver or --precond";
}

void p7_krylov_explain(const p7_krylov_task *task, const p7_krylov_record *record, bool with_advice,
                       char *message) {
  const p7_krylov_result *result = &record->result;
  const double reached = record->now.l2 / record->rhs_l2;
  const double asked = reached * (record->target / record->now.norm);
  char cause[128];
  name_cause(record, cause, sizeof cause);
  char accuracy[256] = "";
  if (record->now.norm <= record->target)
    snprintf(accuracy, sizeof accuracy,
             ", with a relative residual of %.3e but an estimated relative error in x of %.1e",
             reached, result->error_estimate);
  else if (isfinite(reached))
    snprintf(accuracy, sizeof accuracy, ", with a relative residual of %.3e where %.3e was asked",
             reached, asked);
  snprintf(message, P7_MESSAGE_SIZE, "%s: %s ended after %" PRId64 " iteration%s%s%s%s", cause,
           record->method_name, result->iterations, result->iterations == 1 ? "" : "s", accuracy,
           with_advice ? "; " : "", with_advice ? advice(task, record) : "");
}

static void refuse(p7_context *ctx, const p7_krylov_task *task, p7_krylov_record *record) {
  p7_krylov_result *result = &record->result;
  char message[P7_MESSAGE_SIZE];
  p7_krylov_explain(task, record, true, message);
  const bool keeps_last = result->ending == P7_ENDING_LIMIT || task->settings.fixed_iterations;
  const bool goes_back = !keeps_last && !(record->now.norm <= record->best.norm);
  if (has_grown(record) && !record->given_up && result->ending != P7_ENDING_BREAKDOWN)
    result->ending = P7_ENDING_DIVERGENCE;
  if (goes_back)
    p7_krylov_take_best(ctx, task, record);
  p7_synchronize(ctx);
  p7_fail(ctx, P7_NOT_CONVERGED, "%s", message);
  if (goes_back)
    p7_failure_add(&ctx->failure, ". x is the best iterate checked, with a residual of %.3e",
                   result->relative_residual);
}

void p7_krylov_conclude(p7_context *ctx, const p7_krylov_task *task, p7_krylov_record *record) {
  const p7_krylov_result *result = &record->result;
  if (p7_ok(ctx) && result->ending == P7_ENDING_STOPPED)
    p7_fail(ctx, P7_STOPPED, "stopped at iteration %" PRId64 ", relative residual %.3e",
            result->iterations, result->relative_residual);
  else if (p7_ok(ctx) && result->ending != P7_ENDING_CONVERGED)
    refuse(ctx, task, record);
  p7_krylov_forget_best(ctx, record);
  p7_agree(ctx);
}
