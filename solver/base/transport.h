/* The interface between the algorithms and the network. A transport carries the halo updates, the
 * exchanges of set-up and the solve's sums. It only moves bytes, and sums are added in the order of
 * p7_sum_in_order, so the results do not depend on the transport. Agreement is always MPI's. */
#ifndef P7_BASE_TRANSPORT_H
#define P7_BASE_TRANSPORT_H

#include "solver/base/context.h"

P7_BEGIN_C

typedef struct {
  int rank;
  size_t offset, bytes; /* within the channel's `send` or `receive` */
} p7_message;

/* One exchange between neighbours. Messages between two ranks match in the order of their lists.
 * With `to_all` there are none: `receive` gets the `send` of every rank, in the order of the ranks.
 */
typedef struct {
  void *send, *receive; /* device: fill the first, read the second */
  size_t send_bytes, receive_bytes;
  p7_message *messages; /* the receives, then the sends */
  int receives, sends;
  bool to_all;

  void *host_send, *host_receive; /* MPI's: staging, if it is not given device memory */
  MPI_Request *requests;
  int request_count;
} p7_channel;

/* Entries that a transport does not need are NULL. A rank that has failed still runs begin, finish
 * and sum, so that the others are not left waiting. */
typedef struct p7_transport {
  const char *name;
  p7_space space;      /* of a channel's buffers */
  int64_t later_bytes; /* of the card, that it may take after its start-up test */

  /* Collective. They make and end ctx->link; `close` follows if `open` has made it, even
   * after a failure. */
  void (*open)(p7_context *ctx);
  void (*close)(p7_context *ctx);

  /* Local. Prepares a channel for repeated exchanges, and releases it. */
  void (*attach)(p7_context *ctx, p7_channel *channel);
  void (*detach)(p7_context *ctx, p7_channel *channel);
  /* `begin` sends what the work queued so far leaves in `send`. Work queued after `finish` finds
   * `receive` filled, and work between the two overlaps the messages. Neither promises that the
   * host has waited. One channel is under way at a time. */
  void (*begin)(p7_context *ctx, p7_channel *channel);
  void (*finish)(p7_context *ctx, p7_channel *channel);
  /* Collective, and agrees first. One exchange between any device buffers, without `attach`. */
  void (*move)(p7_context *ctx, p7_channel *channel);

  /* Collective. Sums host values over the ranks; false if the transport has broken down. With NULL
   * here, MPI adds them. */
  bool (*sum)(p7_context *ctx, double *values, int count);
  /* Local. Precedes each wait for the device. It returns when no exchange is queued there any more,
   * even if a peer's GPU has died. */
  void (*await)(p7_context *ctx);
  /* Local. A rank that has failed and cannot keep step ends the transport for all. */
  void (*abandon)(p7_context *ctx);
  /* Sends the launches that follow to the exchanges' own queue, or to the main one again. */
  void (*divert)(p7_context *ctx, bool aside);
  bool queued; /* exchanges are work on the device, for which the host does not wait */
} p7_transport;

/* Also for the calls in which CUDA waits of itself: frees, and copies of pageable memory. */
static inline void p7_transport_await(p7_context *ctx) {
  if (ctx->link && ctx->transport->await)
    ctx->transport->await(ctx);
}

P7_END_C
#endif
