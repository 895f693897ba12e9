/* The heartbeats between the watchdog's threads. Each rank sends one to rank 0, and the next only
 * when that has answered with its own. So rank 0 hears all ranks, and all hear rank 0. No call
 * waits, but for the first. */
#ifndef P7_APP_WATCHDOG_HEARTBEAT_H
#define P7_APP_WATCHDOG_HEARTBEAT_H

#include "solver/poisson7_extended.h"

typedef struct {
  int rank; /* -1 before MPI has started */
  char host[P7_HOST_SIZE];
  char awaited[48]; /* empty unless it waits for another rank */
  p7_phase phase;
  double seconds; /* since its last step */
  double stalled; /* the same, but time in which it may be at work counts for less */
  bool last;      /* it has reached the end of the run */
} p7_heartbeat;

typedef struct {
  p7_heartbeat heard, sent;
  double heard_at;
} p7_contact;

typedef struct {
  MPI_Comm comm;
  int rank, count;      /* count: of the contacts, which is all ranks on rank 0 and else 1 */
  p7_contact *contacts; /* by rank */
  bool awaits_answer;
} p7_heartbeats;

/* Collective over all ranks. False on all if any is not `able`, or has no memory. */
bool p7_heartbeats_open(p7_heartbeats *self, bool able);
/* Takes in what has come by `now`, and sends `own` where one is due. True when the last heartbeats
 * have gone both ways, so that nothing is left in MPI. */
bool p7_heartbeats_exchange(p7_heartbeats *self, const p7_heartbeat *own, double now);
void p7_heartbeats_close(p7_heartbeats *self);

#endif
