#include "solver/linalg/channel.h"

#include "solver/backend/backend.h"

static void add_requests(p7_context *ctx, p7_channel *channel, const p7_peers *peers, void *buffer,
                         size_t size, bool sending) {
  for (int k = 0; k < peers->count && p7_ok(ctx); k++) {
    const p7_message m = p7_peers_message(ctx, peers, k, buffer, size);
    MPI_Request *request = &channel->requests[channel->request_count++];
    if (sending)
      MPI_Send_init(m.data, m.count, m.type, peers->rank[k], P7_TAG_CHANNEL, ctx->comm, request);
    else
      MPI_Recv_init(m.data, m.count, m.type, peers->rank[k], P7_TAG_CHANNEL, ctx->comm, request);
  }
}

void p7_channel_create(p7_context *ctx, p7_channel *channel, const p7_peers *to,
                       const p7_peers *from, size_t size) {
  *channel = (p7_channel){0};
  if (!p7_ok(ctx) || to->count + from->count == 0)
    return;
  const int64_t sent = p7_peers_items(to);
  const int64_t received = p7_peers_items(from);
  channel->send_bytes = (size_t)sent * size;
  channel->receive_bytes = (size_t)received * size;
  channel->send_count = to->count;
  const bool staged = ctx->device && !ctx->direct_halos;
  const p7_space space = staged ? P7_SPACE_DEVICE : P7_SPACE_EXPOSED;
  channel->send = p7_alloc(ctx, space, P7_USE_HALO, sent, size);
  channel->receive = p7_alloc(ctx, space, P7_USE_HALO, received, size);
  if (staged) {
    channel->host_send = p7_alloc(ctx, P7_SPACE_PINNED, P7_USE_HALO, sent, size);
    channel->host_receive = p7_alloc(ctx, P7_SPACE_PINNED, P7_USE_HALO, received, size);
  }
  channel->requests = P7_NEW_HOST(ctx, P7_USE_HALO, to->count + from->count, MPI_Request);
  add_requests(ctx, channel, from, staged ? channel->host_receive : channel->receive, size, false);
  add_requests(ctx, channel, to, staged ? channel->host_send : channel->send, size, true);
}

void p7_channel_destroy(p7_context *ctx, p7_channel *channel) {
  for (int k = 0; k < channel->request_count; k++)
    MPI_Request_free(&channel->requests[k]);
  p7_free(ctx, channel->requests);
  p7_free(ctx, channel->host_receive);
  p7_free(ctx, channel->host_send);
  p7_free(ctx, channel->receive);
  p7_free(ctx, channel->send);
  *channel = (p7_channel){0};
}

/* One by one, since MPI_Startall may start them in any order. */
static void start_requests(p7_channel *channel) {
  for (int k = 0; k < channel->request_count; k++)
    MPI_Start(&channel->requests[k]);
}

/* A GPU's messages start in p7_channel_finish, when the kernels that overlap them are queued. */
void p7_channel_begin(p7_context *ctx, p7_channel *channel) {
  if (channel->request_count == 0 || ctx->agreed)
    return;
  if (ctx->device)
    p7_fence(ctx);
  else
    start_requests(channel);
}

void p7_channel_finish(p7_context *ctx, p7_channel *channel) {
  if (channel->request_count == 0 || ctx->agreed)
    return;
  if (ctx->device) /* the wait for earlier kernels is not the halo's time */
    p7_fence_copy(ctx, NULL, NULL, 0);
  const double begun = MPI_Wtime();
  if (channel->host_send)
    p7_fence_copy(ctx, channel->host_send, channel->send, channel->send_bytes);
  if (ctx->device)
    start_requests(channel);
  MPI_Waitall(channel->request_count, channel->requests, p7_no_statuses());
  if (channel->host_receive)
    p7_fence_copy(ctx, channel->receive, channel->host_receive, channel->receive_bytes);
  p7_timers_add_messages(ctx, channel->send_count, (int64_t)channel->send_bytes,
                         MPI_Wtime() - begun);
}
