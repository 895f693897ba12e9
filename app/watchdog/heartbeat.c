#include "app/watchdog/heartbeat.h"

#include <stdlib.h>
#include <unistd.h>

enum { TAG = 1 };

bool p7_heartbeats_open(p7_heartbeats *self, bool able) {
  MPI_Comm_rank(MPI_COMM_WORLD, &self->rank);
  MPI_Comm_size(MPI_COMM_WORLD, &self->count);
  self->count = self->rank == 0 ? self->count : 1;
  self->contacts = able ? calloc((size_t)self->count, sizeof *self->contacts) : NULL;
  int everywhere = self->contacts != NULL;
  MPI_Allreduce(MPI_IN_PLACE, &everywhere, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
  if (!everywhere) {
    free(self->contacts);
    self->contacts = NULL;
    return false;
  }
  MPI_Comm_dup(MPI_COMM_WORLD, &self->comm);
  /* A rank may freeze before its first heartbeat. */
  p7_contact own = {.heard.rank = self->rank};
  gethostname(own.heard.host, sizeof own.heard.host - 1);
  MPI_Gather(&own, sizeof own, MPI_BYTE, self->contacts, sizeof own, MPI_BYTE, 0, self->comm);
  MPI_Bcast(self->contacts, sizeof own, MPI_BYTE, 0, self->comm);
  return true;
}

/* The answer tells that the buffer is free again. */
static void send(p7_heartbeats *self, int to, const p7_heartbeat *own) {
  MPI_Request request;
  self->contacts[to].sent = *own;
  MPI_Isend(&self->contacts[to].sent, sizeof *own, MPI_BYTE, to, TAG, self->comm, &request);
  MPI_Request_free(&request);
}

/* MPI may need a probe or two to bring a message in. */
static bool has_arrived(const p7_heartbeats *self, MPI_Status *status) {
  enum { PROBES = 8 };
  int arrived = 0;
  for (int k = 0; k < PROBES && !arrived; k++)
    MPI_Iprobe(MPI_ANY_SOURCE, TAG, self->comm, &arrived, status);
  return arrived;
}

bool p7_heartbeats_exchange(p7_heartbeats *self, const p7_heartbeat *own, double now) {
  MPI_Status status;
  while (has_arrived(self, &status)) {
    p7_contact *contact = &self->contacts[status.MPI_SOURCE];
    MPI_Recv(&contact->heard, sizeof *own, MPI_BYTE, status.MPI_SOURCE, TAG, self->comm,
             MPI_STATUS_IGNORE);
    contact->heard_at = now;
    self->awaits_answer = false;
    if (self->rank == 0)
      send(self, status.MPI_SOURCE, own);
  }
  if (self->rank == 0) {
    self->contacts[0] = (p7_contact){.heard = *own, .heard_at = now};
    for (int rank = 0; rank < self->count; rank++)
      if (!self->contacts[rank].heard.last)
        return false;
    return true;
  }
  if (!self->awaits_answer && self->contacts[0].sent.last)
    return true;
  if (!self->awaits_answer)
    send(self, 0, own);
  self->awaits_answer = true;
  return false;
}

void p7_heartbeats_close(p7_heartbeats *self) {
  if (self->contacts)
    MPI_Comm_free(&self->comm);
  free(self->contacts);
  self->contacts = NULL;
}
