/* The two transports over MPI. They differ only in the buffers that MPI is given. MPI knows no
 * streams, so the host waits for the device before each exchange. */
#include "solver/backend/backend.h"
#include "solver/backend/transports.h"
#include "solver/base/comm.h"

enum {
  MEBIBYTE = 1 << 20,
  WINDOW_BYTES = 32 * MEBIBYTE,       /* each way; holds the rows along all faces of a large box */
  UCX_STAGING_BYTES = 512 * MEBIBYTE, /* the most that UCX takes of the card for its own copies */
  IDLE_BLOCK_BYTES = 128 * MEBIBYTE   /* exposed blocks are rounded up, and kept when freed */
};

/* MPI counts in an int, so long messages go in wide units. */
static size_t unit_of(const p7_message *m) {
  return m->bytes % 8 == 0 ? 8 : m->bytes % 4 == 0 ? 4 : 1;
}

/* Makes a persistent request for each message. */
static void make_requests(p7_context *ctx, p7_channel *channel, char *send, char *receive, int tag,
                          p7_use use) {
  const int messages = channel->receives + channel->sends;
  channel->requests = P7_NEW_HOST(ctx, use, messages, MPI_Request);
  for (int k = 0; k < messages && p7_ok(ctx); k++) {
    const p7_message *m = &channel->messages[k];
    const size_t unit = unit_of(m);
    const int count = p7_local_count(ctx, (int64_t)(m->bytes / unit), "values in one message");
    MPI_Datatype type = unit == 8 ? MPI_UINT64_T : unit == 4 ? MPI_UINT32_T : MPI_BYTE;
    MPI_Request *request = &channel->requests[channel->request_count++];
    if (k < channel->receives)
      MPI_Recv_init(receive + m->offset, count, type, m->rank, tag, ctx->comm, request);
    else
      MPI_Send_init(send + m->offset, count, type, m->rank, tag, ctx->comm, request);
  }
}

/* One by one, since MPI_Startall may start them in any order. */
static void start_requests(p7_channel *channel) {
  for (int k = 0; k < channel->request_count; k++)
    MPI_Start(&channel->requests[k]);
}

static void wait_for_requests(p7_channel *channel) {
  MPI_Waitall(channel->request_count, channel->requests, p7_no_statuses());
}

static void gather_from_all(const p7_context *ctx, const p7_channel *channel) {
  const bool staged = channel->host_send;
  const int bytes = (int)channel->send_bytes;
  MPI_Allgather(staged ? channel->host_send : channel->send, bytes, MPI_BYTE,
                staged ? channel->host_receive : channel->receive, bytes, MPI_BYTE, ctx->comm);
}

static void attach_direct(p7_context *ctx, p7_channel *channel) {
  make_requests(ctx, channel, channel->send, channel->receive, P7_TAG_CHANNEL, P7_USE_HALO);
}

static void attach_host(p7_context *ctx, p7_channel *channel) {
  if (!ctx->device) {
    attach_direct(ctx, channel);
    return;
  }
  channel->host_send = p7_alloc(ctx, P7_SPACE_PINNED, P7_USE_HALO, 1, channel->send_bytes);
  channel->host_receive = p7_alloc(ctx, P7_SPACE_PINNED, P7_USE_HALO, 1, channel->receive_bytes);
  make_requests(ctx, channel, channel->host_send, channel->host_receive, P7_TAG_CHANNEL,
                P7_USE_HALO);
}

static void detach(p7_context *ctx, p7_channel *channel) {
  for (int k = 0; k < channel->request_count; k++)
    MPI_Request_free(&channel->requests[k]);
  p7_free(ctx, channel->requests);
  p7_free(ctx, channel->host_receive);
  p7_free(ctx, channel->host_send);
}

/* A GPU's messages start in `finish`, when the kernels that overlap them are queued. */
static void begin(p7_context *ctx, p7_channel *channel) {
  if (ctx->device)
    p7_fence(ctx);
  else
    start_requests(channel);
}

static void finish(p7_context *ctx, p7_channel *channel) {
  if (ctx->device) /* the wait for earlier kernels is not the halo's time */
    p7_fence_copy(ctx, NULL, NULL, 0);
  const double begun = MPI_Wtime();
  if (channel->host_send)
    p7_fence_copy(ctx, channel->host_send, channel->send, channel->send_bytes);
  if (ctx->device)
    start_requests(channel);
  wait_for_requests(channel);
  if (channel->to_all)
    gather_from_all(ctx, channel);
  if (channel->host_receive)
    p7_fence_copy(ctx, channel->receive, channel->host_receive, channel->receive_bytes);
  p7_timers_add_halo(ctx, begun);
}

static void exchange_once(p7_context *ctx, p7_channel *channel, void *send, void *receive) {
  make_requests(ctx, channel, send, receive, P7_TAG_MOVE, P7_USE_SCRATCH);
  if (p7_agree(ctx)) {
    const double begun = MPI_Wtime();
    start_requests(channel);
    wait_for_requests(channel);
    p7_timers_add_halo(ctx, begun);
  }
  detach(ctx, channel);
}

static void move_host(p7_context *ctx, p7_channel *channel) {
  if (!ctx->device || channel->sends + channel->receives == 0) {
    exchange_once(ctx, channel, channel->send, channel->receive);
    return;
  }
  void *send = p7_alloc(ctx, P7_SPACE_HOST, P7_USE_SCRATCH, 1, channel->send_bytes);
  void *receive = p7_alloc(ctx, P7_SPACE_HOST, P7_USE_SCRATCH, 1, channel->receive_bytes);
  p7_download(ctx, send, channel->send, channel->send_bytes);
  exchange_once(ctx, channel, send, receive);
  p7_upload(ctx, channel->receive, receive, channel->receive_bytes);
}

/* MPI cannot map the arena's pool, so set-up's data pass through a window that it can: ctx->link.
 * A rank whose data do not fit uses host buffers, which MPI lets it mix with its peers' windows. */
static void move_direct(p7_context *ctx, p7_channel *channel) {
  if (P7_MAX(channel->send_bytes, channel->receive_bytes) > WINDOW_BYTES) {
    move_host(ctx, channel);
    return;
  }
  char *send = ctx->link, *receive = send + WINDOW_BYTES;
  p7_copy(ctx, send, channel->send, channel->send_bytes);
  p7_synchronize(ctx);
  exchange_once(ctx, channel, send, receive);
  p7_copy(ctx, channel->receive, receive, channel->receive_bytes);
}

static void open_window(p7_context *ctx) {
  ctx->link = ctx->arena.source.take(ctx, P7_SPACE_EXPOSED, 2 * (size_t)WINDOW_BYTES);
  if (!ctx->link)
    p7_fail(ctx, P7_OUT_OF_MEMORY, "out of memory on rank %d (%s) for MPI's buffers",
            ctx->caller_rank, ctx->device_name);
}

static void close_window(p7_context *ctx) {
  ctx->arena.source.give(ctx, P7_SPACE_EXPOSED, ctx->link, 2 * (size_t)WINDOW_BYTES);
}

const p7_transport p7_host_transport = {.name = "host",
                                        .space = P7_SPACE_DEVICE,
                                        .attach = attach_host,
                                        .detach = detach,
                                        .begin = begin,
                                        .finish = finish,
                                        .move = move_host};

const p7_transport p7_direct_transport = {.name = "direct",
                                          .space = P7_SPACE_EXPOSED,
                                          .later_bytes = UCX_STAGING_BYTES + IDLE_BLOCK_BYTES,
                                          .open = open_window,
                                          .close = close_window,
                                          .attach = attach_direct,
                                          .detach = detach,
                                          .begin = begin,
                                          .finish = finish,
                                          .move = move_direct};
