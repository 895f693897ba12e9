/* The solve phase's neighbour exchange: persistent requests over fixed buffers, overlapped with
 * kernels. It allocates nothing and does not agree. */
#ifndef P7_LINALG_CHANNEL_H
#define P7_LINALG_CHANNEL_H

#include "solver/linalg/halo.h"

typedef struct {
  void *send, *receive;           /* device: fill the first, read the second */
  void *host_send, *host_receive; /* staging, if MPI cannot take device memory */
  size_t send_bytes, receive_bytes;
  MPI_Request *requests;
  int request_count, send_count;
} p7_channel;

/* Local. Items have `size` bytes. A rank may stand in a list several times, or be this rank: the
 * messages between two ranks match in the order of their lists. */
void p7_channel_create(p7_context *ctx, p7_channel *channel, const p7_peers *to,
                       const p7_peers *from, size_t size);
void p7_channel_destroy(p7_context *ctx, p7_channel *channel);

/* Launch the kernels that fill `send`, begin, launch work that needs no ghosts, finish. */
void p7_channel_begin(p7_context *ctx, p7_channel *channel);
void p7_channel_finish(p7_context *ctx, p7_channel *channel);

#endif
