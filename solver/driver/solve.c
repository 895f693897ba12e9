#include "solver/driver/solve.h"

#include "solver/driver/iterate.h"
#include "solver/driver/refine.h"
#include "solver/driver/setup.h"

#include <float.h>

/* Where the aim is out of reach, x is still returned as converged with a measured error up to the
 * first of these. A mere bound must meet the second: it leaves out the conditioning of the mesh. */
static const double TOLERABLE_ERROR = 1e-2, TOLERABLE_BOUND = 1e-5;
/* The correctly rounded solution may have a residual this far below the rounding floor. */
static const double BEST_ROUNDING = 1.0 / 50;
/* A refreshed hierarchy is rebuilt once it converges at less than this share of its first rate: a
 * set-up then costs less than the iterations lost in a few steps. */
static const double REBUILD_BELOW = 0.75;
/* A shorter solve says too little about the rate. */
enum { FEWEST_TELLING_ITERATIONS = 3 };
/* An x that is still in doubt after so many verifications counts as stagnation. */
enum { MOST_PASSES = 3 };

void p7_engine_note_convergence(p7_engine *engine, const p7_krylov_result *result) {
  if (result->iterations < FEWEST_TELLING_ITERATIONS)
    return;
  const double rate = log10(result->initial_norm / result->final_norm) / (double)result->iterations;
  if (engine->outcome.reused && engine->rebuild.fresh_rate > 0)
    engine->rebuild.met = rate < REBUILD_BELOW * engine->rebuild.fresh_rate;
  else
    engine->rebuild.fresh_rate = rate;
}

/* The run's own estimates do not see rows that are lighter than any coupling, nor an error whose
 * residual is lost in rounding. */
static bool is_in_doubt(const p7_engine *engine, const p7_krylov_record *record) {
  const p7_error_estimate *error = &record->error;
  if (p7_is_at_rounding_floor(record))
    return !engine->asked.krylov.single_vectors &&
           record->target / record->now.norm * record->now.l2 >
               BEST_ROUNDING * record->rounding_floor;
  if (record->result.ending != P7_ENDING_CONVERGED || error->aim >= 1)
    return false;
  const double light_rows = fmax(engine->op->stiffness / engine->lightest_row, 1);
  const double lost = engine->op->multiply_accurately ? DBL_EPSILON * engine->contrast : 0;
  return fmax(fmax(error->seen, error->hidden * light_rows), lost / error->allowance) > error->aim;
}

/* The verdict on a refined x is that of a Krylov run, which only takes its true residual unless
 * that has risen above the target. Returns true if x needs no further look. */
static bool verify(p7_engine *engine, p7_krylov_task *task, p7_krylov_record *record) {
  p7_krylov_result *result = &record->result;
  const double aim = p7_error_aim(&task->settings, record->target / record->rhs_norm);
  const int64_t before = result->iterations;
  const p7_refinement refined = p7_engine_refine(engine, task, record, aim);
  const int64_t after = result->iterations;
  const bool accurate =
      refined.ending == P7_ENDING_CONVERGED ||
      (refined.ending != P7_ENDING_STOPPED &&
       refined.error <= fmax(aim, refined.measured ? TOLERABLE_ERROR : TOLERABLE_BOUND));
  if (!p7_ok(engine->ctx))
    return true;
  if (after > before) {
    p7_krylov_task check = *task;
    check.residual_only = true;
    check.memory = NULL;
    p7_krylov_forget_best(engine->ctx, record);
    if (accurate && engine->ready)
      p7_engine_iterate(engine, &check, record);
    else
      p7_krylov_check(engine->ctx, &check, record);
  }
  if (result->iterations > after)
    return false;
  result->error_estimate = fmin(refined.error, 1);
  if (!accurate)
    result->ending = refined.ending < P7_ENDING_STAGNATION ? refined.ending : P7_ENDING_STAGNATION;
  record->ill_conditioned = refined.measured;
  return true;
}

void p7_engine_solve(p7_engine *engine, p7_krylov_task task) {
  p7_context *ctx = engine->ctx;
  p7_krylov_record record = {.result = {.relative_residual = NAN, .error_estimate = NAN}};
  task.settings = engine->asked.krylov;
  task.op = engine->op;
  task.memory = engine->outcome.memory;
  p7_engine_iterate(engine, &task, &record);
  if (record.result.ending == P7_ENDING_CONVERGED)
    p7_engine_note_convergence(engine, &record.result);
  bool settled = false;
  for (int pass = 0; !settled && p7_ok(ctx) && is_in_doubt(engine, &record); pass++) {
    settled = pass == MOST_PASSES || verify(engine, &task, &record);
    if (pass == MOST_PASSES)
      record.result.ending = P7_ENDING_STAGNATION;
  }
  p7_krylov_conclude(ctx, &task, &record);
  if (ctx->failure.status == P7_STOPPED && record.result.history)
    record.result.ending = P7_ENDING_STOPPED;
  engine->outcome.krylov = record.result;
  if (!p7_ok(ctx) && ctx->failure.status != P7_STOPPED)
    p7_engine_forget_fallbacks(engine);
}
