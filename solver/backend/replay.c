#include "solver/backend/replay.h"

#include "solver/backend/table.h"
#include "solver/base/transport.h"

/* Checking and profiling wait after each launch, and so does MPI before each exchange. */
static bool can_record(const p7_context *ctx) {
  return ctx->device && !ctx->checking && !ctx->timers.profile &&
         (ctx->transport->queued || !p7_has_peers(ctx));
}

static void add_counts(p7_tally *to, int sign, const p7_tally *from) {
  for (int level = 0; level < P7_MAX_LEVELS; level++) {
    to[level].messages += sign * from[level].messages;
    to[level].message_bytes += sign * from[level].message_bytes;
    to[level].reductions += sign * from[level].reductions;
    to[level].exchanges += sign * from[level].exchanges;
  }
}

static void record(p7_context *ctx, p7_replay *replay, void (*work)(void *), void *user) {
  p7_tally *tally = ctx->timers.tally[ctx->phase];
  memset(replay->counts, 0, sizeof replay->counts);
  add_counts(replay->counts, -1, tally);
  if (ctx->backend->record(ctx)) {
    work(user);
    replay->recorded = ctx->backend->keep_recording(ctx, replay->slot);
  }
  replay->refused = !replay->recorded;
  add_counts(replay->counts, 1, tally);
  add_counts(tally, -1, replay->counts);
}

void p7_replay_prepare(p7_context *ctx, p7_replay *replay, void (*work)(void *user), void *user) {
  if (p7_ok(ctx) && !replay->recorded && !replay->refused && can_record(ctx))
    record(ctx, replay, work, user);
}

void p7_replay_run(p7_context *ctx, p7_replay *replay, void (*work)(void *user), void *user) {
  p7_replay_prepare(ctx, replay, work, user);
  if (!p7_ok(ctx) || !replay->recorded) {
    work(user);
    return;
  }
  ctx->backend->replay(ctx, replay->slot);
  add_counts(ctx->timers.tally[ctx->phase], 1, replay->counts);
}
