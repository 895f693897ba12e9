/* Where some rows weigh far more than others, as penalty rows do, |b - A x| can meet the tolerance
 * while the light rows are still unsolved. Iterative refinement then goes on, until the residual is
 * small with every row divided by its diagonal too. */
#include "solver/driver/history.h"
#include "solver/driver/rows_kernels.h"
#include "solver/driver/state.h"
#include "solver/linalg/vector.h"

enum { MAX_ROUNDS = 6, SLACK = 100 };
/* A scaled residual above this, and above the slack, is no solution. */
static const double USELESS_FROM = 1e-5;

static p7_krylov_settings goal_of(const p7_solver *solver, double tolerance) {
  p7_krylov_settings goal = solver->asked.krylov;
  goal.tolerance = tolerance;
  goal.max_iterations -= (int)solver->outcome.krylov.iterations;
  return goal;
}

typedef struct {
  double plain, scaled; /* relative residuals: as it is, and with rows divided by their diagonal */
  double against_x;     /* the scaled residual over x, if that is larger than the scaled b */
} shortfall;

/* Leaves in r the residual of the rows that are not yet solved to rounding. */
static shortfall measure(p7_solver *solver, const double *b, const double *x, double *r) {
  p7_context *ctx = &solver->ctx;
  p7_operator *op = &solver->system.op;
  const p7_sparse *m = &solver->system.matrix.local;
  double sums[P7_OPEN_SUMS];
  if (!p7_agree(ctx))
    return (shortfall){0};
  op->multiply(ctx, op, P7_DOUBLE, x, r, false);
  P7_LAUNCH(ctx, p7_open_residual, op->rows, .m = *m, .b = b, .x = x, .r = r);
  p7_sums_take(ctx, sums, P7_OPEN_SUMS);
  p7_all_reduce(ctx, sums, P7_OPEN_SUMS, MPI_DOUBLE, MPI_SUM);
  if (op->singular && solver->traits.symmetric) /* r must sum to 0: the heavy rows see to that */
    P7_LAUNCH(ctx, p7_take_by_weight, op->rows, .m = *m, .r = r,
              .share = sums[P7_OPEN_SUM_OF_R] / sums[P7_OPEN_TRACE]);
  const double scaled = sums[P7_OPEN_SCALED_R];
  return (shortfall){sqrt(sums[P7_OPEN_R] / sums[P7_OPEN_B]), sqrt(scaled / sums[P7_OPEN_SCALED_B]),
                     sqrt(scaled / fmax(sums[P7_OPEN_SCALED_B], sums[P7_OPEN_X]))};
}

/* One correction, which is kept if it gained anything. False if it did not converge. */
static bool correct(p7_solver *solver, shortfall left, double *x, const double *r, double *e) {
  p7_context *ctx = &solver->ctx;
  const double tolerance = solver->asked.krylov.tolerance;
  const p7_krylov_settings goal = goal_of(solver, fmax(tolerance, tolerance / left.scaled));
  if (goal.max_iterations <= 0)
    return false;
  p7_fill_bytes(ctx, e, 0, (size_t)solver->rows * sizeof *e);
  p7_krylov_result result = p7_iterate(solver, &goal, NULL, r, e);
  const bool converged = p7_ok(ctx);
  const bool gained = result.history && result.relative_residual < 1;
  const bool has_no_solution = ctx->failure.status == P7_BAD_INPUT && solver->system.op.singular;
  if (ctx->failure.status == P7_NOT_CONVERGED || has_no_solution)
    p7_forget_failure(solver);
  p7_history_append(ctx, &solver->outcome.krylov, &result, left.plain);
  if (gained)
    p7_vector_combine(ctx, P7_DOUBLE, solver->rows, x, 1, e, 1);
  return converged;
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

static void judge(p7_solver *solver, bool refines, double scaled) {
  static const char finding[] = "rows with a small diagonal are solved only to";
  p7_context *ctx = &solver->ctx;
  const bool missed = scaled > SLACK * solver->asked.krylov.tolerance;
  const bool at_limit = goal_of(solver, 0).max_iterations <= 0;
  if (missed && refines && (at_limit || scaled > USELESS_FROM)) {
    p7_fail(ctx, P7_NOT_CONVERGED,
            "%s: %s %.1e, although the others meet the tolerance; scale the rows alike, or raise "
            "--max-iters",
            at_limit ? "iteration limit" : "stagnation", finding, scaled);
    p7_agree(ctx);
  } else if (missed && (refines || scaled > USELESS_FROM)) {
    p7_log(ctx, P7_LOG_WARNING, "%s %.1e: x may be far off there; scale the rows alike", finding,
           scaled);
  }
}

void p7_polish(p7_solver *solver, const double *b, double *x) {
  p7_context *ctx = &solver->ctx;
  const p7_krylov_settings *asked = &solver->asked.krylov;
  const bool refines = asked->stop_rule == P7_STOP_RHS && !asked->fixed_iterations;
  double *r = P7_NEW(ctx, P7_USE_KRYLOV, solver->rows, double);
  double *e = refines ? P7_NEW(ctx, P7_USE_KRYLOV, solver->rows, double) : NULL;
  shortfall left = measure(solver, b, x, r);
  int rounds = 0;
  for (bool go_on = refines; go_on && left.scaled > SLACK * asked->tolerance;) {
    go_on = correct(solver, left, x, r, e) && rounds + 1 < MAX_ROUNDS;
    left = measure(solver, b, x, r);
    rounds++;
  }
  p7_free(ctx, r);
  p7_free(ctx, e);
  if (rounds > 0)
    verify(solver, b, x);
  if (p7_ok(ctx))
    judge(solver, refines, left.against_x);
}
