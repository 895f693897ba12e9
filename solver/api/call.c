/* The frame of every collective call. */
#include "solver/api/state.h"
#include "solver/backend/backend.h"
#include "solver/backend/caller.h"

bool p7_call_begin(p7_solver *solver, p7_phase phase) {
  if (!solver->open)
    return false;
  if (solver->placement.on_gpu && !solver->in_job)
    solver->caller = p7_caller_save();
  p7_backend_select(&solver->ctx);
  solver->ctx.phase = phase;
  solver->ctx.level = 0;
  solver->mark = p7_scratch_mark(&solver->ctx);
  return true;
}

static void share_summary(p7_solver *solver) {
  const p7_outcome *outcome = &solver->engine.outcome;
  int64_t nonzeros = 0;
  for (int level = 0; level < outcome->level_count; level++)
    nonzeros += outcome->levels[level].nonzeros;
  solver->summary.levels = outcome->level_count;
  solver->summary.operator_complexity =
      (double)nonzeros / (double)P7_MAX(outcome->levels[0].nonzeros, 1);
  solver->summary.setup_seconds = solver->engine.setup_seconds;
  const p7_budget *budget = &solver->ctx.arena.compute;
  int64_t bytes[2] = {budget->cap, budget->peak};
  MPI_Allreduce(MPI_IN_PLACE, bytes, 2, MPI_INT64_T, MPI_MAX, solver->ctx.comm);
  solver->summary.arena_bytes = bytes[0];
  solver->summary.peak_bytes = bytes[1];
  if (solver->team.has_idle_ranks)
    MPI_Bcast(&solver->summary, sizeof solver->summary, MPI_BYTE, 0, solver->team.comm);
}

/* Figures for what would fit come from the memory model, which lies above the solver because it
 * runs one. */
static void add_remedies(p7_solver *solver) {
  const p7_precond tried = solver->engine.effective.precond;
  const bool offer_jacobi = !solver->has_grid && solver->engine.op && tried != P7_PRECOND_JACOBI &&
                            tried != P7_PRECOND_NONE;
  p7_failure_add(
      &solver->failure, P7_REMEDIES "%s more ranks with memory of their own; a larger --arena%s",
      solver->has_grid ? " a smaller grid;" : "", offer_jacobi ? "; --precond jacobi" : "");
}

p7_status p7_call_end(p7_solver *solver) {
  p7_context *ctx = &solver->ctx;
  const bool ok = p7_team_agree(&solver->team);
  solver->failure = ctx->failure;
  if (!ok) {
    p7_scratch_rewind(ctx, solver->mark);
    p7_forget_failure(&solver->ctx);
  }
  if (solver->failure.status == P7_OUT_OF_MEMORY)
    add_remedies(solver);
  share_summary(solver);
  p7_caller_restore(solver->caller);
  solver->caller = NULL;
  return solver->failure.status;
}

p7_status p7_call(p7_solver *solver, p7_phase phase, void (*work)(p7_solver *solver)) {
  if (!p7_call_begin(solver, phase))
    return solver->failure.status;
  if (solver->placement.computes)
    work(solver);
  return p7_call_end(solver);
}

p7_status p7_solver_conclude(p7_solver *solver) {
  if (!p7_call_begin(solver, solver->ctx.phase))
    return solver->failure.status;
  solver->mark = 0;
  return p7_call_end(solver);
}
