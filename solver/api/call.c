/* The frame of every collective call. */
#include "solver/api/advice.h"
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

static bool can_offer_jacobi(const p7_solver *solver) {
  const p7_precond tried = solver->engine.effective.precond;
  return !solver->has_grid && solver->engine.op && tried != P7_PRECOND_JACOBI &&
         tried != P7_PRECOND_NONE;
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
    p7_advise(&solver->failure, solver->has_grid, can_offer_jacobi(solver));
  share_summary(solver);
  p7_caller_restore(solver->caller);
  solver->caller = NULL;
  return solver->failure.status;
}

p7_status p7_solver_conclude(p7_solver *solver) {
  if (!p7_call_begin(solver, solver->ctx.phase))
    return solver->failure.status;
  solver->mark = 0;
  return p7_call_end(solver);
}
