/* What callers in other languages need beside the C calls. */
#include "solver/api/state.h"

#include <inttypes.h>

p7_status p7_solver_create_fortran(int64_t comm, const p7_settings *settings, p7_log_function log,
                                   void *log_user, p7_solver **solver) {
  MPI_Comm known = p7_comm_is_usable(MPI_COMM_WORLD) ? MPI_Comm_f2c((MPI_Fint)comm) : MPI_COMM_NULL;
  /* Open MPI answers an unknown handle with a null pointer. */
  return p7_solver_create(known ? known : MPI_COMM_NULL, settings, log, log_user, solver);
}

void p7_solver_check_length(p7_solver *solver, const char *name, int64_t length, int64_t count,
                            p7_extent extent) {
  const p7_team *team = &solver->team;
  if (!solver->open || count < 1 || (extent != P7_IN_ALL && solver->stage < P7_STAGE_GIVEN))
    return;
  const int64_t rows = team->count[team->rank][P7_PER_ROW];
  const int64_t block_size = solver->engine.nodes.block_size;
  const int64_t needed = extent == P7_IN_ALL ? count
                         : extent == P7_FOR_EACH_ROW
                             ? count * rows
                             : count * (rows / (block_size ? block_size : count));
  if (length < needed)
    p7_fail(&solver->ctx, P7_BAD_INPUT,
            "on rank %d, %s has %" PRId64 " elements but needs %" PRId64, team->rank, name, length,
            needed);
}
