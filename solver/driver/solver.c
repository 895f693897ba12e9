/* A solver's life, the frame of every call, and what can be asked of it. */
#include "solver/backend/backend.h"
#include "solver/backend/caller.h"
#include "solver/driver/advice.h"
#include "solver/driver/state.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static bool is_mpi_running(void) {
  int started = 0;
  int ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  return started && !ended;
}

static void open_solver(p7_solver *solver, p7_log_function log, void *log_user) {
  p7_context *ctx = &solver->ctx;
  p7_context_init(ctx, solver->comm);
  ctx->log = log;
  ctx->log_user = log_user;
  if (p7_placement_open(&solver->placement, ctx, &solver->asked.platform) != P7_OK)
    return;
  if (!solver->placement.computes)
    ctx->log = NULL;
  p7_team_create(&solver->team, ctx, &solver->placement);
  p7_team_attach(&solver->team, solver->comm);
  solver->open = p7_team_agree(&solver->team);
  solver->summary.memory = solver->placement.on_gpu ? P7_MEMORY_DEVICE : P7_MEMORY_HOST;
}

p7_status p7_solver_create(MPI_Comm comm, const p7_settings *settings, p7_log_function log,
                           void *log_user, p7_solver **created) {
  *created = NULL;
  if (!is_mpi_running() || comm == MPI_COMM_NULL)
    return P7_BAD_INPUT;
  p7_solver *solver = calloc(1, sizeof *solver);
  int everywhere = solver != NULL;
  MPI_Allreduce(MPI_IN_PLACE, &everywhere, 1, MPI_INT, MPI_LAND, comm);
  if (!solver || !everywhere) {
    free(solver);
    return P7_OUT_OF_MEMORY;
  }
  *created = solver;
  solver->asked = settings ? p7_settings_complete(settings) : p7_settings_default();
  solver->effective = solver->asked;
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

void p7_forget_failure(p7_solver *solver) {
  p7_recover(&solver->ctx);
  p7_sum_take(&solver->ctx);
  solver->ctx.level = 0;
}

static void share_summary(p7_solver *solver) {
  const p7_budget *budget = &solver->ctx.arena.compute;
  int64_t bytes[2] = {budget->cap, budget->peak};
  MPI_Allreduce(MPI_IN_PLACE, bytes, 2, MPI_INT64_T, MPI_MAX, solver->ctx.comm);
  solver->summary.arena_bytes = bytes[0];
  solver->summary.peak_bytes = bytes[1];
  if (solver->team.has_idle_ranks)
    MPI_Bcast(&solver->summary, sizeof solver->summary, MPI_BYTE, 0, solver->team.comm);
}

static bool can_offer_jacobi(const p7_solver *solver) {
  const p7_precond precond = solver->asked.precond;
  return !solver->admitted && !p7_plan_is_open(&solver->asked) && precond != P7_PRECOND_JACOBI &&
         precond != P7_PRECOND_NONE && solver->stage >= P7_STAGE_PREPARED;
}

p7_status p7_call_end(p7_solver *solver) {
  p7_context *ctx = &solver->ctx;
  const bool ok = p7_team_agree(&solver->team);
  solver->failure = ctx->failure;
  if (!ok) {
    p7_scratch_rewind(ctx, solver->mark);
    p7_forget_failure(solver);
  }
  if (solver->failure.status == P7_OUT_OF_MEMORY)
    p7_advise(&solver->failure, solver->admitted, can_offer_jacobi(solver));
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
  return &solver->outcome;
}

p7_preconditioner *p7_solver_preconditioner(p7_solver *solver) {
  return solver->preconditioner;
}

void p7_solver_note_fallback(p7_solver *solver, const char *format, ...) {
  p7_outcome *outcome = &solver->outcome;
  char text[P7_FALLBACK_SIZE];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  for (int k = 0; k < outcome->fallback_count; k++)
    if (!strcmp(outcome->fallbacks[k], text))
      return;
  p7_log(&solver->ctx, P7_LOG_WARNING, "fallback: %s", text);
  if (outcome->fallback_count < P7_MAX_FALLBACKS)
    memcpy(outcome->fallbacks[outcome->fallback_count++], text, sizeof text);
}
