/* A rank's cores: which they are, how many threads they carry and whether they are near its GPU.
 * All calls are local. */
#ifndef P7_BACKEND_TOPOLOGY_H
#define P7_BACKEND_TOPOLOGY_H

#include "solver/backend/inventory.h"

P7_BEGIN_C

enum { P7_MAX_CORES = 4096 };

typedef struct {
  char list[P7_CORES_SIZE];
  p7_nearness near;
  int allowed;            /* cores that the host's cpuset allows, bound to or not */
  int held[P7_MAX_CORES]; /* 1 at the lowest hardware thread of each core that the rank may use */
} p7_cores;

/* `bus_id` is the GPU's, or NULL. */
void p7_cores_survey(p7_context *ctx, const char *bus_id, p7_cores *cores);
/* How near the rank's cores are to each GPU. Leaves `near` alone if hwloc cannot tell. */
void p7_cores_judge(const p7_inventory *inventory, p7_nearness *near);
/* The rank's share of its cores, where claims[c] ranks hold core c: at least 1, and otherwise at
 * most `limit`. */
int p7_cores_share(const p7_cores *cores, const int claims[P7_MAX_CORES], double limit);

P7_END_C
#endif
