/* A solver's life, and what can be asked of it. */
#include "solver/api/state.h"
#include "solver/backend/caller.h"
#include "solver/base/settings_by_name.h"

#include <stdlib.h>

static void open_solver(p7_solver *solver, p7_log_function log, void *log_user) {
  p7_context *ctx = &solver->ctx;
  p7_context_init(ctx, solver->comm);
  ctx->log = log;
  ctx->log_user = log_user;
  if (p7_placement_open(&solver->placement, ctx, &solver->engine.asked.platform) != P7_OK)
    return;
  if (!solver->placement.computes)
    ctx->log = NULL;
  p7_team_create(&solver->team, ctx, &solver->placement);
  p7_team_attach(&solver->team, solver->comm);
  p7_solver_set_row_numbers(solver, NULL, NULL);
  solver->open = p7_team_agree(&solver->team);
  solver->summary.memory = solver->placement.on_gpu ? P7_MEMORY_DEVICE : P7_MEMORY_HOST;
}

p7_status p7_solver_create(MPI_Comm comm, const p7_settings *settings, p7_log_function log,
                           void *log_user, p7_solver **created) {
  *created = NULL;
  if (!p7_comm_is_usable(comm))
    return P7_BAD_INPUT;
  p7_solver *solver = calloc(1, sizeof *solver);
  int everywhere = solver != NULL;
  MPI_Allreduce(MPI_IN_PLACE, &everywhere, 1, MPI_INT, MPI_LAND, comm);
  if (!solver || !everywhere) {
    free(solver);
    return P7_OUT_OF_MEMORY;
  }
  *created = solver;
  solver->engine.ctx = &solver->ctx;
  solver->engine.asked = settings ? p7_settings_complete(settings) : p7_settings_default();
  solver->engine.effective = solver->engine.asked;
  solver->caller = p7_caller_save();
  MPI_Comm_dup(comm, &solver->comm);
  MPI_Comm_set_errhandler(solver->comm, MPI_ERRORS_ARE_FATAL);
  open_solver(solver, log, log_user);
  if (solver->open)
    return p7_call_end(solver);
  p7_caller_restore(solver->caller);
  solver->failure = solver->ctx.failure;
  return solver->failure.status;
}

void p7_solver_destroy(p7_solver *solver) {
  if (!solver)
    return;
  void *caller = p7_caller_save();
  if (solver->open)
    p7_solver_drop(solver);
  p7_team_destroy(&solver->team);
  p7_placement_close(&solver->placement, &solver->ctx);
  MPI_Comm_free(&solver->comm);
  free(solver);
  p7_caller_restore(caller);
}

const char *p7_solver_message(const p7_solver *solver) {
  return solver ? solver->failure.message
                : "there is no solver: MPI is not running, the communicator is null or the host "
                  "is out of memory";
}

void p7_solver_query(const p7_solver *solver, p7_summary *summary) {
  *summary = solver->summary;
}

p7_context *p7_solver_context(p7_solver *solver) {
  return &solver->ctx;
}

const p7_placement *p7_solver_placement(const p7_solver *solver) {
  return &solver->placement;
}

const p7_outcome *p7_solver_outcome(const p7_solver *solver) {
  return &solver->engine.outcome;
}
