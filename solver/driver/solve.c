/* A right-hand side's way in, and its solution's way out. */
#include "solver/backend/backend.h"
#include "solver/driver/history.h"
#include "solver/driver/rows_kernels.h"
#include "solver/driver/state.h"

#include <inttypes.h>

/* A refreshed hierarchy is rebuilt once it converges at less than this share of its first rate. */
static const double worn_below = 0.75;
enum { KERNEL_ALIGNMENT = 64 };

void p7_provide_vectors(p7_solver *solver) {
  p7_context *ctx = &solver->ctx;
  p7_make_ready(solver);
  while (p7_ok(ctx) && !solver->b) {
    solver->b = P7_NEW(ctx, P7_USE_VECTORS, solver->rows, double);
    solver->x = P7_NEW(ctx, P7_USE_VECTORS, solver->rows, double);
    if (p7_agree(ctx))
      return;
    p7_discard_vectors(solver);
    if (p7_fall_back(solver))
      p7_make_ready(solver);
  }
}

p7_status p7_solver_vectors(p7_solver *solver, double **b, double **x) {
  *b = *x = NULL;
  if (!p7_call_begin(solver, P7_PHASE_SOLVE))
    return solver->failure.status;
  if (solver->placement.computes)
    p7_provide_vectors(solver);
  *b = solver->b;
  *x = solver->x;
  return p7_call_end(solver);
}

static void judge_wear(p7_solver *solver) {
  const p7_krylov_result *result = &solver->outcome.krylov;
  if (result->iterations < 3)
    return;
  const double rate = log10(result->initial_norm / result->final_norm) / (double)result->iterations;
  if (solver->outcome.reused && solver->rebuild.fresh_rate > 0)
    solver->rebuild.met = rate < worn_below * solver->rebuild.fresh_rate;
  else
    solver->rebuild.fresh_rate = rate;
}

/* No x changes the residual of an empty row. */
static void check_empty_rows(p7_solver *solver, const double *b) {
  p7_context *ctx = &solver->ctx;
  double *last = P7_ZEROS(ctx, P7_USE_SCRATCH, 1, double);
  double sums[2];
  P7_LAUNCH(ctx, p7_empty_rows, solver->rows, .m = solver->system.matrix.local, .b = b,
            .last = last);
  p7_sums_take(ctx, sums, 2);
  const int64_t row = (int64_t)p7_read_double(ctx, last, 0) - 1;
  p7_free(ctx, last);
  p7_all_reduce(ctx, sums, 2, MPI_DOUBLE, MPI_SUM);
  if (row >= 0 && sqrt(sums[0] / sums[1]) > solver->asked.krylov.tolerance)
    p7_fail(ctx, P7_BAD_INPUT,
            "the system has no solution: row %" PRId64
            " of the matrix (counted from 1) is empty, but its right-hand side is not 0",
            p7_team_caller_row(&solver->team, row) + 1);
  p7_agree(ctx);
}

static void solve_timed(p7_solver *solver, const double *b, double *x) {
  p7_context *ctx = &solver->ctx;
  p7_outcome *outcome = &solver->outcome;
  p7_summary *summary = &solver->summary;
  const double setup_before = summary->setup_seconds;
  const double begun = MPI_Wtime();
  p7_trace_push(ctx, "solve");
  if (!solver->is_grid && solver->system.facts.has_empty_rows)
    check_empty_rows(solver, b);
  if (!ctx->agreed)
    outcome->krylov = p7_iterate(solver, &solver->asked.krylov, &solver->hooks, b, x);
  if (p7_ok(ctx)) {
    judge_wear(solver);
    if (solver->traits.uneven && !solver->admitted)
      p7_polish(solver, b, x);
  }
  p7_synchronize(ctx);
  p7_trace_pop(ctx);
  double seconds = MPI_Wtime() - begun - (summary->setup_seconds - setup_before);
  p7_agree(ctx);
  MPI_Allreduce(&seconds, &summary->solve_seconds, 1, MPI_DOUBLE, MPI_MAX, ctx->comm);
  summary->iterations = outcome->krylov.iterations;
  if (outcome->krylov.history)
    summary->relative_residual = outcome->krylov.relative_residual;
}

static void solve_staged(p7_solver *solver, p7_memory memory, const double *b, double *x) {
  p7_context *ctx = &solver->ctx;
  p7_team *team = &solver->team;
  if (solver->placement.computes)
    p7_provide_vectors(solver);
  if (!p7_team_agree(team))
    return;
  p7_team_gather(team, P7_PER_ROW, memory, b, solver->b);
  p7_team_gather(team, P7_PER_ROW, memory, x, solver->x);
  if (team->has_idle_ranks && solver->placement.computes) {
    p7_check_values(solver, solver->b, false, "the right-hand side");
    p7_check_values(solver, solver->x, false, "the first guess");
  }
  if (!p7_team_agree(team))
    return;
  if (solver->placement.computes)
    solve_timed(solver, solver->b, solver->x);
  p7_team_agree(team);
  const p7_failure verdict = ctx->failure;
  if (verdict.status != P7_OK && verdict.status != P7_NOT_CONVERGED && verdict.status != P7_STOPPED)
    return;
  p7_forget_failure(solver);
  p7_team_scatter(team, memory, solver->x, x);
  if (p7_team_agree(team))
    p7_fail_again(ctx, &verdict);
}

bool p7_must_stage(p7_solver *solver, p7_memory memory, const double *in, const double *out) {
  const p7_team *team = &solver->team;
  if (solver->stage >= P7_STAGE_GIVEN && team->count[team->rank][P7_PER_ROW] > 0 &&
      (!in || !out || in == out))
    p7_fail(&solver->ctx, P7_BAD_INPUT, "rank %d must give two different arrays as b and x",
            team->rank);
  const bool aligned = ((uintptr_t)in | (uintptr_t)out) % KERNEL_ALIGNMENT == 0;
  const bool in_place = !solver->placement.on_gpu || (memory == P7_MEMORY_DEVICE && aligned);
  return team->has_idle_ranks || !p7_all_true(&solver->ctx, in_place);
}

p7_status p7_solver_solve(p7_solver *solver, p7_memory memory, const double *b, double *x) {
  if (!p7_call_begin(solver, P7_PHASE_SOLVE))
    return solver->failure.status;
  p7_context *ctx = &solver->ctx;
  p7_free(ctx, solver->outcome.krylov.history);
  solver->outcome.krylov = (p7_krylov_result){0};
  solver->summary.iterations = 0;
  solver->summary.solve_seconds = 0;
  solver->summary.relative_residual = NAN;
  if (p7_must_stage(solver, memory, b, x)) {
    solve_staged(solver, memory, b, x);
  } else {
    p7_make_ready(solver);
    if (p7_ok(ctx))
      solve_timed(solver, b, x);
  }
  return p7_call_end(solver);
}
