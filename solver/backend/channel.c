#include "solver/backend/channel.h"

#include "solver/base/comm.h"

int64_t p7_peers_items(const p7_peers *peers) {
  return peers->count > 0 ? peers->start[peers->count] : 0;
}

static void list_messages(p7_message *messages, const p7_peers *peers, size_t size) {
  for (int k = 0; k < peers->count; k++)
    messages[k] = (p7_message){.rank = peers->rank[k],
                               .offset = (size_t)peers->start[k] * size,
                               .bytes = (size_t)(peers->start[k + 1] - peers->start[k]) * size};
}

/* A channel without buffers. It has no messages after a failure. */
static p7_channel describe(p7_context *ctx, const p7_peers *to, const p7_peers *from, size_t size,
                           p7_use use) {
  p7_message *messages = P7_NEW_HOST(ctx, use, to->count + from->count, p7_message);
  if (!messages)
    return (p7_channel){0};
  list_messages(messages, from, size);
  list_messages(messages + from->count, to, size);
  return (p7_channel){.send_bytes = (size_t)p7_peers_items(to) * size,
                      .receive_bytes = (size_t)p7_peers_items(from) * size,
                      .messages = messages,
                      .receives = from->count,
                      .sends = to->count};
}

static bool is_open(const p7_channel *channel) {
  return channel->to_all || channel->sends + channel->receives > 0;
}

static void count_exchange(p7_context *ctx, const p7_channel *channel) {
  p7_tally *tally = p7_timers_current(ctx);
  tally->exchanges += is_open(channel);
  tally->messages += channel->sends + channel->to_all;
  tally->message_bytes += (int64_t)channel->send_bytes;
}

void p7_peers_move(p7_context *ctx, const p7_peers *to, const p7_peers *from, const void *source,
                   void *target, size_t size) {
  const int64_t mark = p7_scratch_mark(ctx);
  p7_channel channel = describe(ctx, to, from, size, P7_USE_SCRATCH);
  channel.send = (void *)source;
  channel.receive = target;
  ctx->transport->move(ctx, &channel);
  count_exchange(ctx, &channel);
  p7_scratch_rewind(ctx, mark);
}

static void attach(p7_context *ctx, p7_channel *channel) {
  const p7_transport *transport = ctx->transport;
  channel->send = p7_alloc(ctx, transport->space, P7_USE_HALO, 1, channel->send_bytes);
  channel->receive = p7_alloc(ctx, transport->space, P7_USE_HALO, 1, channel->receive_bytes);
  if (transport->attach)
    transport->attach(ctx, channel);
  if (!p7_ok(ctx))
    p7_channel_destroy(ctx, channel);
}

void p7_channel_create(p7_context *ctx, p7_channel *channel, const p7_peers *to,
                       const p7_peers *from, size_t size) {
  *channel = (p7_channel){0};
  if (!p7_ok(ctx) || to->count + from->count == 0)
    return;
  *channel = describe(ctx, to, from, size, P7_USE_HALO);
  attach(ctx, channel);
}

void p7_channel_create_to_all(p7_context *ctx, p7_channel *channel, size_t bytes) {
  *channel = (p7_channel){
      .to_all = true, .send_bytes = bytes, .receive_bytes = bytes * (size_t)ctx->ranks};
  p7_local_count(ctx, (int64_t)bytes, "bytes in one message");
  attach(ctx, channel);
}

void p7_channel_destroy(p7_context *ctx, p7_channel *channel) {
  if (is_open(channel) && ctx->transport->detach)
    ctx->transport->detach(ctx, channel);
  p7_free(ctx, channel->receive);
  p7_free(ctx, channel->send);
  p7_free(ctx, channel->messages);
  *channel = (p7_channel){0};
}

void p7_channel_begin(p7_context *ctx, p7_channel *channel) {
  if (is_open(channel) && !ctx->agreed)
    ctx->transport->begin(ctx, channel);
}

void p7_channel_finish(p7_context *ctx, p7_channel *channel) {
  if (!is_open(channel) || ctx->agreed)
    return;
  ctx->transport->finish(ctx, channel);
  count_exchange(ctx, channel);
}

/* A profile times each kernel alone. */
bool p7_channel_step_aside(p7_context *ctx, const p7_channel *channel) {
  const bool aside =
      is_open(channel) && p7_ok(ctx) && ctx->transport->divert && !ctx->timers.profile;
  if (aside)
    ctx->transport->divert(ctx, true);
  return aside;
}

void p7_channel_step_back(p7_context *ctx, bool aside) {
  if (aside)
    ctx->transport->divert(ctx, false);
}
