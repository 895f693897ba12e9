/* Work that is recorded once and then replayed with one launch: a CUDA graph, NCCL's exchanges
 * included. Where nothing can be recorded, the work simply runs each time. */
#ifndef P7_BACKEND_REPLAY_H
#define P7_BACKEND_REPLAY_H

#include "solver/base/context.h"

/* It starts zeroed but for the slot. Set `recorded` to false when the work has changed. */
typedef struct {
  int slot; /* below P7_REPLAY_SLOTS; a recording replaces the last one in its slot */
  bool recorded, refused;
  p7_tally counts[P7_MAX_LEVELS]; /* what one run of the work adds to the timers */
} p7_replay;

/* Local. `work` must only queue launches, copies and exchanges, the same ones each time: it may not
 * wait, download or allocate. */
void p7_replay_run(p7_context *ctx, p7_replay *replay, void (*work)(void *user), void *user);
/* Local. Records the work ahead of its first run, for example while the device is busy. */
void p7_replay_prepare(p7_context *ctx, p7_replay *replay, void (*work)(void *user), void *user);

#endif
