/* Signals and deadlines. They belong to the process, so this module's state is static. */
#ifndef P7_APP_STOP_H
#define P7_APP_STOP_H

#include "solver/poisson7_extended.h"

/* Catches SIGUSR1, SIGTERM and SIGINT; the first call starts the clock of --time-limit. Call it
 * first in main, and again after MPI has started, since MPICH takes SIGUSR1 for itself. */
void p7_stop_install(void);
/* The `wants_stop` of p7_solver_run. */
bool p7_stop_signalled(void *unused);

/* Local, at the start of the job. From now on a signal to any rank, the time limit (seconds; 0 for
 * none) or SLURM_JOB_END_TIME fails the solver's context with P7_STOPPED in any agreement before
 * the solve phase. A solve is stopped by the hooks of app/checkpointing.h. */
void p7_stop_watch(p7_solver *solver, double time_limit);

/* Local. True if this rank should stop, given the time that stopping takes. */
bool p7_stop_is_due(double seconds_needed);

/* Local. True once a stop has waited long enough for another process. Works without a watch. */
bool p7_stop_is_overdue(void);
/* Local. While this is set, a stop fails the context in any phase, and so cuts a write short.
 * Otherwise only Ctrl-C, or a launcher that is about to kill, does that. */
void p7_stop_at_once(bool at_once);

typedef struct {
  const char *name; /* "SIGUSR1", "the time limit" and so on; NULL if nothing stopped the run */
  bool is_deadline;
} p7_stop_cause;

/* Collective over the computing ranks, at the end of the job, whatever its outcome. Ends the watch.
 */
p7_stop_cause p7_stop_unwatch(void);

#endif
