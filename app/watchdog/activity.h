/* What a thread is doing, for the watchdog's thread to read. It costs a few plain stores. */
#ifndef P7_APP_WATCHDOG_ACTIVITY_H
#define P7_APP_WATCHDOG_ACTIVITY_H

#include "solver/poisson7_extended.h"

#include <stdatomic.h>

typedef struct {
  _Atomic(const char *) awaited; /* such as "a reduction"; NULL unless it waits for another rank */
  atomic_uint steps;             /* counts finished waits and pieces of work */
  atomic_int phase;              /* at the last piece of work */
} p7_activity;

/* The calling thread's. */
p7_activity *p7_activity_own(void);
void p7_activity_wait(const char *awaited);
void p7_activity_end_wait(void);
/* A piece of work is done. */
void p7_activity_work(p7_phase phase);

#endif
