/* A job of the computing ranks alone. Every idle rank sends its leader exactly one message: during
 * the job if it wants a stop, else afterwards. */
#include "solver/api/state.h"
#include "solver/backend/backend.h"

static p7_status sleep_through_job(p7_solver *solver, bool (*wants_stop)(void *user), void *user) {
  const int leader = solver->placement.bindings[solver->placement.rank].leader;
  int status = P7_OK;
  MPI_Request requests[2];
  MPI_Ibcast(&status, 1, MPI_INT, 0, solver->comm, &requests[0]);
  p7_sleep_until(&requests[0], wants_stop, user);
  MPI_Isend(NULL, 0, MPI_BYTE, leader, P7_TAG_STOP, solver->comm, &requests[1]);
  p7_sleep_until(&requests[1], NULL, NULL);
  p7_sleep_until(&requests[0], NULL, NULL);
  return (p7_status)status;
}

p7_status p7_solver_run(p7_solver *solver, p7_status (*job)(p7_solver *solver, void *user),
                        bool (*wants_stop)(void *user), void *user) {
  if (!solver->open)
    return solver->failure.status;
  if (!solver->placement.computes)
    return sleep_through_job(solver, wants_stop, user);
  p7_team *team = &solver->team;
  p7_backend_select(&solver->ctx);
  p7_team_attach(team, solver->ctx.comm);
  solver->in_job = true;
  int status = (int)job(solver, user);
  solver->in_job = false;
  p7_team_attach(team, solver->comm);

  MPI_Request request;
  MPI_Ibcast(&status, 1, MPI_INT, 0, solver->comm, &request);
  p7_sleep_until(&request, NULL, NULL);
  for (int rank = team->rank + 1; rank < team->ranks; rank++)
    if (p7_team_leads(team, rank))
      MPI_Recv(NULL, 0, MPI_BYTE, rank, P7_TAG_STOP, solver->comm, MPI_STATUS_IGNORE);
  return (p7_status)status;
}

bool p7_solver_stop_wanted(p7_solver *solver) {
  int wanted = 0;
  if (solver->placement.computing_ranks < solver->placement.ranks)
    MPI_Iprobe(MPI_ANY_SOURCE, P7_TAG_STOP, solver->comm, &wanted, MPI_STATUS_IGNORE);
  return wanted;
}
