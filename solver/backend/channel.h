/* Exchanges between neighbours, over the context's transport. */
#ifndef P7_BACKEND_CHANNEL_H
#define P7_BACKEND_CHANNEL_H

#include "solver/base/transport.h"

/* Neighbour k exchanges the items from start[k] to start[k + 1]. Host arrays. A rank may stand in a
 * list several times, or be this rank: the messages between two ranks match in the order of their
 * lists. */
typedef struct {
  int count;
  int *rank;
  int64_t *start;
} p7_peers;

int64_t p7_peers_items(const p7_peers *peers);

/* Set-up; collective, and agrees first. Moves device items of `size` bytes. */
void p7_peers_move(p7_context *ctx, const p7_peers *to, const p7_peers *from, const void *source,
                   void *target, size_t size);

/* Local. Makes the fixed buffers of an exchange that the solve phase repeats. */
void p7_channel_create(p7_context *ctx, p7_channel *channel, const p7_peers *to,
                       const p7_peers *from, size_t size);
/* The same for an exchange in which each rank sends `bytes` to all ranks, itself included. */
void p7_channel_create_to_all(p7_context *ctx, p7_channel *channel, size_t bytes);
void p7_channel_destroy(p7_context *ctx, p7_channel *channel);

/* Launch the kernels that fill `send`, begin, launch work that needs no ghosts, finish. These
 * allocate nothing and do not agree. */
void p7_channel_begin(p7_context *ctx, p7_channel *channel);
void p7_channel_finish(p7_context *ctx, p7_channel *channel);

/* Optional, around `begin`. If the first returns true, the launches between the two run in order
 * with the exchange, and beside those that come before `finish`. They must not add to sums. */
bool p7_channel_step_aside(p7_context *ctx, const p7_channel *channel);
void p7_channel_step_back(p7_context *ctx, bool aside);

#endif
