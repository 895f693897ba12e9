/* Which GPU each rank takes, as a function of what the ranks see. All calls are local. */
#ifndef P7_BACKEND_BINDING_H
#define P7_BACKEND_BINDING_H

#include "solver/backend/inventory.h"

P7_BEGIN_C

typedef struct {
  int host; /* equal among the ranks of one host */
  int count;
  p7_uuid gpus[P7_MAX_VISIBLE_GPUS];     /* by this rank's device numbers */
  p7_nearness near[P7_MAX_VISIBLE_GPUS]; /* of its cores to each */
} p7_view;

typedef struct {
  int device;
  int leader;        /* the rank that computes for this one */
  int sharers;       /* computing ranks on its GPU */
  bool hidden_peers; /* another rank of its host takes a GPU that it does not see */
} p7_binding;

/* The device of the rank at `place` among `ranks` that see the same `devices`. Places wrap around
 * where `ranks` is 0, for unknown. */
int p7_binding_deal(long place, long ranks, int devices);

/* Binds `rank`; every rank of its host must see a GPU. Without a map, ranks that see the same list
 * are dealt over it in consecutive groups, and then moved until no GPU of the host could be spared
 * a rank by one with two fewer. Ranks then trade GPUs for nearer ones. Fails on a bad map. */
p7_binding p7_binding_choose(p7_context *ctx, const p7_view *views, int ranks, int rank,
                             const p7_platform_settings *settings);

P7_END_C
#endif
