/* A right-hand side's way in, and its solution's way out. */
#include "solver/driver/solve.h"
#include "solver/api/state.h"
#include "solver/backend/backend.h"
#include "solver/driver/setup.h"

enum { KERNEL_ALIGNMENT = 64 };

/* Allocates solver->b and solver->x if they are missing, with a lower-memory plan if need be. */
static void provide_vectors(p7_solver *solver) {
  p7_context *ctx = &solver->ctx;
  p7_make_ready(solver);
  while (p7_ok(ctx) && !solver->b) {
    solver->b = P7_NEW(ctx, P7_USE_VECTORS, solver->rows, double);
    solver->x = P7_NEW(ctx, P7_USE_VECTORS, solver->rows, double);
    if (p7_agree(ctx))
      return;
    p7_discard_vectors(solver);
    if (p7_engine_recover(&solver->engine))
      p7_make_ready(solver);
    else
      p7_engine_forget_fallbacks(&solver->engine);
  }
}

p7_status p7_solver_vectors(p7_solver *solver, double **b, double **x) {
  const p7_status status = p7_call(solver, P7_PHASE_SOLVE, provide_vectors);
  *b = solver->b;
  *x = solver->x;
  return status;
}

static void solve_timed(p7_solver *solver, const double *b, double *x) {
  p7_context *ctx = &solver->ctx;
  p7_engine *engine = &solver->engine;
  const double begun = MPI_Wtime() - engine->setup_seconds; /* fallbacks' set-ups are left out */
  p7_trace_push(ctx, "solve");
  p7_engine_solve(engine, (p7_krylov_task){.b = b, .x = x, .hooks = solver->hooks});
  p7_synchronize(ctx);
  p7_trace_pop(ctx);
  double seconds = MPI_Wtime() - engine->setup_seconds - begun;
  p7_agree(ctx);
  MPI_Allreduce(&seconds, &solver->summary.solve_seconds, 1, MPI_DOUBLE, MPI_MAX, ctx->comm);
  solver->summary.iterations = engine->outcome.krylov.iterations;
  solver->summary.relative_residual = engine->outcome.krylov.relative_residual;
}

static void solve_staged(p7_solver *solver, p7_memory memory, const double *b, double *x) {
  p7_context *ctx = &solver->ctx;
  p7_team *team = &solver->team;
  if (solver->placement.computes)
    provide_vectors(solver);
  if (!p7_team_agree(team))
    return;
  p7_team_gather(team, P7_PER_ROW, memory, b, solver->b);
  p7_team_gather(team, P7_PER_ROW, memory, x, solver->x);
  if (solver->has_solids) {
    p7_stencil_clear_solids(ctx, solver->stencil, solver->b);
    p7_stencil_clear_solids(ctx, solver->stencil, solver->x);
  }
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
  p7_forget_failure(&solver->ctx);
  p7_team_scatter(team, memory, solver->x, x);
  if (p7_team_agree(team)) {
    ctx->failure = verdict;
    ctx->agreed = verdict.status != P7_OK;
  }
}

bool p7_must_stage(p7_solver *solver, p7_memory memory, const double *in, const double *out) {
  const p7_team *team = &solver->team;
  if (solver->stage >= P7_STAGE_GIVEN && team->count[team->rank][P7_PER_ROW] > 0 &&
      (!in || !out || in == out))
    p7_fail(&solver->ctx, P7_BAD_INPUT, "rank %d must give two different arrays as b and x",
            team->rank);
  const bool aligned = ((uintptr_t)in | (uintptr_t)out) % KERNEL_ALIGNMENT == 0;
  if (team->has_idle_ranks || !solver->placement.on_gpu)
    return team->has_idle_ranks;
  double misplaced = memory != P7_MEMORY_DEVICE || !aligned;
  return !p7_all_sum_fused(&solver->ctx, &misplaced, 1) || misplaced > 0;
}

p7_status p7_solver_solve(p7_solver *solver, p7_memory memory, const double *b, double *x) {
  if (!p7_call_begin(solver, P7_PHASE_SOLVE))
    return solver->failure.status;
  p7_context *ctx = &solver->ctx;
  p7_free(ctx, solver->engine.outcome.krylov.history);
  solver->engine.outcome.krylov = (p7_krylov_result){0};
  solver->summary.iterations = 0;
  solver->summary.solve_seconds = 0;
  solver->summary.relative_residual = NAN;
  if (p7_must_stage(solver, memory, b, x) || solver->has_solids) {
    solve_staged(solver, memory, b, x);
  } else {
    p7_make_ready(solver);
    if (p7_ok(ctx))
      solve_timed(solver, b, x);
  }
  return p7_call_end(solver);
}
