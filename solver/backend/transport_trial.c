#include "solver/backend/transport_trial.h"

#include "solver/backend/backend.h"
#include "solver/backend/channel.h"
#include "solver/backend/transports.h"
#include "solver/base/comm.h"

#include <stdio.h>
#include <string.h>

/* The test imitates an iteration: a large halo update for the fine level, several small ones for
 * the coarse levels, and a sum. Each rank has six neighbours in a ring of all ranks. */
enum {
  NEIGHBOURS = 6,
  LARGE_WORDS = 1 << 15, /* a face of 256 x 256 cells in single precision */
  SMALL_WORDS = 1 << 7,
  SMALL_UPDATES = 4,
  TIMED_ROUNDS = 3 /* the best counts, so one disturbance does not decide */
};

typedef struct {
  int to[NEIGHBOURS], from[NEIGHBOURS];
  int64_t start[NEIGHBOURS + 1];
  p7_channel channel;
} ring;

static void ring_open(p7_context *ctx, ring *r, int64_t words) {
  for (int k = 0; k < NEIGHBOURS; k++) {
    const int distance = 1 + k / 2 * ctx->ranks / NEIGHBOURS; /* near ranks and far ones */
    const int step = k % 2 ? distance : ctx->ranks - distance;
    r->to[k] = (ctx->rank + step) % ctx->ranks;
    r->from[k] = (ctx->rank + ctx->ranks - step) % ctx->ranks;
  }
  for (int k = 0; k <= NEIGHBOURS; k++)
    r->start[k] = k * words;
  p7_channel_create(ctx, &r->channel, &(p7_peers){NEIGHBOURS, r->to, r->start},
                    &(p7_peers){NEIGHBOURS, r->from, r->start}, sizeof(uint64_t));
}

static void update(p7_context *ctx, ring *r) {
  p7_channel_begin(ctx, &r->channel);
  p7_channel_finish(ctx, &r->channel);
}

static uint64_t word_of(int rank, int round, int64_t index) {
  return p7_hash(p7_hash(2 * (uint64_t)rank + (uint64_t)round) + (uint64_t)index);
}

static void fail_wrong(p7_context *ctx) {
  p7_fail(ctx, P7_ERROR, "--halos %s delivered wrong data to rank %d in its start-up test",
          ctx->transport->name, ctx->caller_rank);
}

/* Two rounds, so that stale data show. */
static void check_data(p7_context *ctx, ring *r) {
  const int64_t count = r->start[NEIGHBOURS];
  uint64_t *words = P7_SCRATCH_HOST(ctx, count, uint64_t);
  for (int round = 0; round < 2 && p7_agree(ctx); round++) {
    for (int64_t i = 0; i < count; i++)
      words[i] = word_of(ctx->rank, round, i);
    p7_upload(ctx, r->channel.send, words, r->channel.send_bytes);
    update(ctx, r);
    p7_download(ctx, words, r->channel.receive, r->channel.receive_bytes);
    for (int64_t i = 0; i < count && p7_ok(ctx); i++)
      if (words[i] != word_of(r->from[i / r->start[1]], round, i))
        fail_wrong(ctx);
  }
  p7_free(ctx, words);
}

static void check_sum(p7_context *ctx) {
  double sum = ctx->rank + 1;
  if (p7_all_sum_fused(ctx, &sum, 1) && 2 * sum != ctx->ranks * (ctx->ranks + 1.0))
    fail_wrong(ctx);
}

static double time_iteration(p7_context *ctx, ring *large, ring *small) {
  const double begun = MPI_Wtime();
  update(ctx, large);
  for (int k = 0; k < SMALL_UPDATES; k++)
    update(ctx, small);
  p7_synchronize(ctx);
  check_sum(ctx);
  return p7_all_max(ctx, MPI_Wtime() - begun);
}

/* Of the open transport. Returns the seconds of an iteration, and ends agreed. */
static double test(p7_context *ctx, bool timed) {
  ring large, small;
  ring_open(ctx, &large, LARGE_WORDS);
  ring_open(ctx, &small, SMALL_WORDS);
  check_data(ctx, &large);
  check_data(ctx, &small);
  if (p7_agree(ctx))
    check_sum(ctx);
  double best = INFINITY;
  for (int round = 0; timed && round < TIMED_ROUNDS && p7_agree(ctx); round++)
    best = fmin(best, time_iteration(ctx, &large, &small));
  p7_channel_destroy(ctx, &small.channel);
  p7_channel_destroy(ctx, &large.channel);
  p7_agree(ctx);
  return best;
}

void p7_transport_close(p7_context *ctx) {
  if (ctx->link)
    ctx->transport->close(ctx);
  ctx->transport = &p7_host_transport;
  ctx->link = NULL;
}

typedef struct {
  const p7_transport *transport;
  void *link;
  double seconds;
} entrant;

static void take_up(p7_context *ctx, entrant e) {
  ctx->transport = e.transport;
  ctx->link = e.link;
}

static entrant enter(p7_context *ctx, const p7_transport *transport, bool timed) {
  take_up(ctx, (entrant){.transport = transport});
  if (transport->open)
    transport->open(ctx);
  const double seconds = p7_agree(ctx) ? test(ctx, timed) : INFINITY;
  return (entrant){transport, ctx->link, seconds};
}

static void note(char *verdict, const p7_context *ctx, entrant e) {
  const size_t used = strlen(verdict);
  snprintf(verdict + used, P7_MESSAGE_SIZE - used, p7_ok(ctx) ? "%s%s %.0f us" : "%s%s failed",
           used ? ", " : "", e.transport->name, 1e6 * e.seconds);
}

void p7_transport_try(p7_context *ctx, const p7_transport *const *transports, int count,
                      char verdict[P7_MESSAGE_SIZE]) {
  entrant best = enter(ctx, transports[0], count > 1);
  note(verdict, ctx, best);
  for (int k = 1; k < count && p7_ok(ctx); k++) {
    const entrant next = enter(ctx, transports[k], true);
    note(verdict, ctx, next);
    if (p7_ok(ctx) && next.seconds < best.seconds) {
      take_up(ctx, best);
      best = next;
    }
    p7_transport_close(ctx);
    take_up(ctx, best);
    if (ctx->agreed && ctx->failure.status != P7_STOPPED) {
      p7_log(ctx, P7_LOG_WARNING, "--halos %s is passed over: %s", transports[k]->name,
             ctx->failure.message);
      p7_forget_failure(ctx);
    }
    p7_agree(ctx);
  }
}
