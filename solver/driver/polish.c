/* Where some rows weigh far more than others, as penalty rows do, |b - A x| can meet the tolerance
 * while the light rows are still unsolved. Iterative refinement then goes on, until the residual is
 * small with every row divided by its diagonal too. */
#include "solver/driver/history.h"
#include "solver/driver/rows_kernels.h"
#include "solver/driver/state.h"
#include "solver/linalg/vector.h"

enum { MAX_ROUNDS = 6, SLACK = 100 };

static p7_krylov_settings goal_of(const p7_solver *solver, double tolerance) {
  p7_krylov_settings goal = solver->asked.krylov;
  goal.tolerance = tolerance;
  goal.max_iterations -= (int)solver->outcome.krylov.iterations;
  return goal;
}

/* One correction. False if none was needed, or none could be found. */
static bool correct(p7_solver *solver, const double *b, double *x, double *r, double *e) {
  p7_context *ctx = &solver->ctx;
  p7_operator *op = &solver->system.op;
  const double tolerance = solver->asked.krylov.tolerance;
  double sums[4];
  op->multiply(ctx, op, P7_DOUBLE, x, r, false);
  P7_LAUNCH(ctx, p7_open_residual, op->rows, .m = solver->system.matrix.local, .b = b, .x = x,
            .r = r);
  p7_vector_dot(ctx, P7_DOUBLE, op->rows, b, b, 3);
  p7_sums_take(ctx, sums, 4);
  p7_all_reduce(ctx, sums, 4, MPI_DOUBLE, MPI_SUM);
  const double excess = sqrt(sums[0] / sums[1]) / (SLACK * tolerance);
  const p7_krylov_settings goal = goal_of(solver, fmax(tolerance, 0.01 / excess));
  if (!(excess > 1) || goal.max_iterations <= 0)
    return false;
  p7_fill_bytes(ctx, e, 0, (size_t)op->rows * sizeof *e);
  p7_krylov_result result = p7_iterate(solver, &goal, NULL, r, e);
  const bool found = p7_ok(ctx);
  if (ctx->failure.status == P7_NOT_CONVERGED) {
    p7_log(ctx, P7_LOG_WARNING, "rows with a small diagonal are solved only to %.1e: %s",
           excess * SLACK * tolerance, ctx->failure.message);
    p7_forget_failure(solver);
  }
  p7_history_append(ctx, &solver->outcome.krylov, &result, sqrt(sums[2] / sums[3]));
  if (found)
    p7_vector_combine(ctx, P7_DOUBLE, op->rows, x, 1, e, 1);
  return p7_agree(ctx) && found;
}

/* The verdict on the corrected x is the Krylov method's, as on any other. */
static void verify(p7_solver *solver, const double *b, double *x) {
  p7_context *ctx = &solver->ctx;
  p7_krylov_result *all = &solver->outcome.krylov;
  const p7_krylov_settings goal = goal_of(solver, solver->asked.krylov.tolerance);
  p7_make_ready(solver);
  if (!p7_ok(ctx))
    return;
  p7_krylov_result result = p7_iterate(solver, &goal, NULL, b, x);
  all->relative_residual = result.relative_residual;
  all->final_norm = result.final_norm;
  p7_history_append(ctx, all, &result, 1);
}

void p7_polish(p7_solver *solver, const double *b, double *x) {
  p7_context *ctx = &solver->ctx;
  double *r = P7_NEW(ctx, P7_USE_KRYLOV, solver->rows, double);
  double *e = P7_NEW(ctx, P7_USE_KRYLOV, solver->rows, double);
  int rounds = 0;
  while (p7_agree(ctx) && rounds < MAX_ROUNDS && correct(solver, b, x, r, e))
    rounds++;
  p7_free(ctx, r);
  p7_free(ctx, e);
  if (rounds > 0)
    verify(solver, b, x);
}
