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

/* Local. Brackets the writing of an HDF5 file: first its path, then NULL. Ctrl-C, or a launcher
 * that is about to kill, then cuts a long write short and leaves no partial file. */
void p7_stop_guard(const char *path);

/* Collective over the computing ranks, at the end of the job, whatever its outcome. Ends the watch
 * and gives what stopped the run: "SIGUSR1", "the time limit" and so on; NULL if nothing did. */
const char *p7_stop_unwatch(void);

#endif
