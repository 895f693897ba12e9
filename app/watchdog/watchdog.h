/* --watchdog: a thread on each rank that ends a hung job, with exit 1 and a report. It belongs to
 * the process, so this module's state is static. The main thread makes these calls, in this order;
 * without --watchdog they start nothing. */
#ifndef P7_APP_WATCHDOG_WATCHDOG_H
#define P7_APP_WATCHDOG_WATCHDOG_H

#include "app/run.h"

/* Local, before MPI starts. Returns the thread level to ask MPI for. */
int p7_watchdog_start(const p7_run *run);
/* Collective over all ranks, straight after MPI has started with the thread level `provided`. Fails
 * through run->world if this rank cannot be watched. */
void p7_watchdog_connect(p7_run *run, int provided);
/* Local, at any time. Copies the report as it is now, for the watchdog to complete after a hang. */
void p7_watchdog_keep_report(const p7_run *run);
/* Collective over all ranks, straight before MPI ends. */
void p7_watchdog_disconnect(void);
/* Local, after MPI has ended. */
void p7_watchdog_stop(void);

#endif
