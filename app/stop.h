/* Signals and deadlines. They belong to the process, so this module's state is static. */
#ifndef P7_APP_STOP_H
#define P7_APP_STOP_H

#include "solver/base/context.h"

/* The first call of main, before MPI starts: catches SIGUSR1, SIGTERM and SIGINT, and starts the
 * clock of --time-limit. */
void p7_stop_install(void);

/* Collective over `world`, as soon as the ranks are bound and before idle ones begin to wait; an
 * idle rank passes NULL for ctx. From now on a signal to any rank, the time limit (seconds; 0 for
 * none) or SLURM_JOB_END_TIME fails ctx with P7_STOPPED in any agreement before the solve phase. A
 * solve is stopped by the hooks of app/checkpointing.h. */
void p7_stop_open(MPI_Comm world, p7_context *ctx, double time_limit);
/* Collective over `world`, after idle ranks have been woken. */
void p7_stop_close(void);

/* Local. True if this rank should stop, given the time that stopping takes. */
bool p7_stop_is_due(double seconds_needed);

/* Collective over ctx, also after an agreed failure. What stopped the run: "SIGUSR1", "the time
 * limit" and so on; NULL if nothing did. */
const char *p7_stop_cause(const p7_context *ctx);

#endif
