#include "solver/driver/iterate.h"

#include "solver/driver/setup.h"
#include "solver/krylov/krylov_kernels.h"
#include "solver/linalg/vector.h"

/* Single precision has 7 digits. A cycle loses them to a contrast of this size, times the usual
 * conditioning of a mesh, or to a condition number of this size. */
static const double HARD_CONTRAST = 1e4, HARD_CONDITION = 1e6;
/* An x whose residual is above this fraction of b solves nothing, and its rounding means nothing.
 */
static const double USEFUL_RESIDUAL = 0.1;
/* Row sums that passed for zero leave less than this fraction of b. */
static const double ROW_SUM_RESIDUAL = 1e-3;

/* Progress is judged over two cycles of GMRES, more than a sound multigrid needs in all; sooner
 * where single precision is in doubt, since double precision costs little more. */
enum { PATIENCE = 60, SHORT_PATIENCE = 20 };
/* Two cycles under the block preconditioner, whose gain comes late where there is transport. */
enum { SADDLE_PATIENCE = 200 };
/* On waves MINRES gains little until it has found the eigenvalues next to zero, and then all at
 * once. So it gets this share of the iterations. */
static const double PLATEAU_SHARE = 0.95;

/* |A| |M|, by two steps of the power method on the single-precision preconditioner. */
static double estimate_condition(p7_engine *engine) {
  p7_context *ctx = engine->ctx;
  p7_preconditioner *m = engine->preconditioner;
  const int64_t n = engine->op->rows;
  float *v = P7_SCRATCH(ctx, n, float);
  float *z = P7_SCRATCH(ctx, n, float);
  P7_LAUNCH_REAL(ctx, P7_SINGLE, p7_noise, n, .v = v, .first_row = engine->op->first_row);
  double norm = 0;
  for (int step = 0; step < 2 && p7_agree(ctx); step++) {
    m->apply(ctx, m, v, z, false);
    double squares = p7_vector_squares(ctx, P7_SINGLE, n, 1, z);
    p7_all_sum_fused(ctx, &squares, 1);
    norm = sqrt(squares);
    p7_vector_combine(ctx, P7_SINGLE, n, v, 1 / norm, z, 0);
  }
  p7_free(ctx, z);
  p7_free(ctx, v);
  if (ctx->failure.status == P7_OUT_OF_MEMORY)
    p7_forget_failure(ctx);
  return norm * m->scale * engine->op->magnitude;
}

static p7_setback setback_of(p7_engine *engine, p7_setback_kind kind) {
  const bool single = engine->outcome.precision == P7_SINGLE && kind < P7_SETBACK_ROUNDING;
  return (p7_setback){.kind = kind,
                      .refreshed = engine->outcome.reused,
                      .used_cg = p7_method_is_cg(engine->effective.krylov.method),
                      .used_minres = engine->effective.krylov.method == P7_METHOD_MINRES,
                      .single_at_fault = single && !engine->asked.no_fallback &&
                                         (engine->contrast >= HARD_CONTRAST ||
                                          !(estimate_condition(engine) < HARD_CONDITION))};
}

/* A slow run is given up only if there is something else to try. */
static bool gives_up(void *user) {
  p7_engine *engine = user;
  const p7_setback setback = setback_of(engine, P7_SETBACK_TOO_SLOW);
  return p7_policy_next(&engine->asked, &engine->traits, engine->policy, setback).remedy !=
         P7_REMEDY_NONE;
}

bool p7_is_at_rounding_floor(const p7_krylov_record *record) {
  return record->result.ending == P7_ENDING_STAGNATION && !record->given_up &&
         record->now.l2 <= record->rounding_floor &&
         record->result.relative_residual < USEFUL_RESIDUAL;
}

static void run(p7_engine *engine, p7_krylov_task *task, p7_krylov_record *record) {
  const p7_krylov_settings *chosen = &engine->effective.krylov;
  task->settings.method = chosen->method;
  task->settings.restart = chosen->restart;
  task->preconditioner = engine->preconditioner;
  task->may_shrink = !engine->asked.no_fallback;
  const bool in_doubt = engine->outcome.precision == P7_SINGLE && engine->contrast >= HARD_CONTRAST;
  task->patience = in_doubt ? SHORT_PATIENCE : PATIENCE;
  if (engine->effective.precond == P7_PRECOND_SCHUR)
    task->patience = SADDLE_PATIENCE;
  if (engine->traits.indefinite && chosen->method == P7_METHOD_MINRES)
    task->patience = (int)fmax(PATIENCE, PLATEAU_SHARE * task->settings.max_iterations);
  if (engine->traits.may_be_indefinite && engine->asked.krylov.method == P7_METHOD_AUTO)
    task->curvature = ((const p7_system *)engine->op)->facts.diagonal_max;
  task->gives_up = gives_up;
  task->chooser = engine;
  p7_krylov_iterate(engine->ctx, task, record);
  if (p7_ok(engine->ctx) && record->result.restart < chosen->restart)
    p7_engine_note_fallback(engine,
                            "GMRES restarted every %d iterations: a basis of %d did not fit",
                            record->result.restart, chosen->restart);
}

/* Moves to the plan that follows a run without convergence, and to the x that it starts from. */
static bool move_on(p7_engine *engine, const p7_krylov_task *task, p7_krylov_record *record) {
  const p7_krylov_result *result = &record->result;
  if (result->ending < P7_ENDING_STAGNATION || result->iterations >= task->settings.max_iterations)
    return false;
  p7_setback setback = setback_of(engine, record->indefinite                ? P7_SETBACK_INDEFINITE
                                          : record->given_up                ? P7_SETBACK_TOO_SLOW
                                          : p7_is_at_rounding_floor(record) ? P7_SETBACK_ROUNDING
                                                                            : P7_SETBACK_FAILED);
  setback.rate = record->digits_per_iteration;
  setback.nearly_singular = engine->null_space.approximate && !task->weight &&
                            record->best.l2 < ROW_SUM_RESIDUAL * record->rhs_l2;
  char cause[P7_MESSAGE_SIZE];
  p7_krylov_explain(task, record, false, cause);
  if (!p7_ok(engine->ctx) || !p7_engine_fall_back(engine, setback, cause))
    return false;
  /* CG improves the error even while the residual grows. */
  if (!(record->given_up && setback.used_cg && !setback.single_at_fault))
    p7_krylov_take_best(engine->ctx, task, record);
  return true;
}

void p7_engine_iterate(p7_engine *engine, p7_krylov_task *task, p7_krylov_record *record) {
  p7_context *ctx = engine->ctx;
  while (p7_ok(ctx)) {
    run(engine, task, record);
    if (!(p7_ok(ctx) ? move_on(engine, task, record) : p7_engine_recover(engine)))
      break;
    p7_engine_set_up(engine);
  }
  /* If the plans after a failure to converge could not even be set up, that failure stands. */
  const p7_status status = ctx->failure.status;
  if (record->result.ending >= P7_ENDING_STAGNATION &&
      (status == P7_OUT_OF_MEMORY || status == P7_BAD_INPUT))
    p7_forget_failure(ctx);
}
