/* Time, messages and kernel traffic of one rank, by phase and level. */
#ifndef P7_BASE_TIMERS_H
#define P7_BASE_TIMERS_H

#include "solver/base/context.h"

P7_BEGIN_C

/* The tally of the context's current phase and level. */
p7_tally *p7_timers_current(p7_context *ctx);
void p7_timers_add_kernel(p7_context *ctx, const char *name, double seconds);
/* Adds the time since `begun`, a value of MPI_Wtime. */
void p7_timers_add_halo(p7_context *ctx, double begun);
/* The counts of the current phase, over all levels. The seconds are left out. */
p7_tally p7_timers_counts(const p7_context *ctx);
void p7_timers_clear(p7_timers *timers);

P7_END_C
#endif
