#include "solver/base/comm.h"

#include <string.h>

static void reduce_timed(p7_context *ctx, void *values, int count, MPI_Datatype type, MPI_Op op) {
  const double start = MPI_Wtime();
  if (ctx->ranks > 1)
    MPI_Allreduce(MPI_IN_PLACE, values, count, type, op, ctx->comm);
  p7_tally *tally = p7_timers_current(ctx);
  tally->seconds[P7_WORK_REDUCTION] += MPI_Wtime() - start;
  tally->reductions++;
}

MPI_Status *p7_no_statuses(void) {
  return MPI_STATUSES_IGNORE;
}

bool p7_conclude(p7_context *ctx, MPI_Comm comm, int first_failed, int ranks) {
  if (first_failed == ranks)
    return true;
  MPI_Bcast(&ctx->failure, sizeof ctx->failure, MPI_BYTE, first_failed, comm);
  ctx->agreed = true;
  return false;
}

bool p7_agree(p7_context *ctx) {
  if (ctx->agreed)
    return false;
  p7_poll(ctx);
  int first_failed = p7_ok(ctx) ? ctx->ranks : ctx->rank;
  reduce_timed(ctx, &first_failed, 1, MPI_INT, MPI_MIN);
  return p7_conclude(ctx, ctx->comm, first_failed, ctx->ranks);
}

void p7_all_reduce(p7_context *ctx, void *values, int count, MPI_Datatype type, MPI_Op op) {
  if (p7_agree(ctx)) {
    reduce_timed(ctx, values, count, type, op);
  } else if (values) {
    int size = 0;
    MPI_Type_size(type, &size);
    memset(values, 0, (size_t)count * (size_t)size);
  }
}

int64_t p7_all_sum(p7_context *ctx, int64_t value) {
  p7_all_reduce(ctx, &value, 1, MPI_INT64_T, MPI_SUM);
  return value;
}

double p7_all_max(p7_context *ctx, double value) {
  p7_all_reduce(ctx, &value, 1, MPI_DOUBLE, MPI_MAX);
  return value;
}

bool p7_all_true(p7_context *ctx, bool value) {
  return p7_all_sum(ctx, value) == ctx->ranks;
}

p7_range p7_range_create(p7_context *ctx, int32_t count) {
  const int64_t mine = count;
  const int64_t total = p7_all_sum(ctx, mine);
  if (!p7_ok(ctx))
    return (p7_range){0};
  int64_t end = 0;
  MPI_Scan(&mine, &end, 1, MPI_INT64_T, MPI_SUM, ctx->comm);
  return (p7_range){.first = end - mine, .total = total, .count = count};
}

bool p7_all_sum_fused(p7_context *ctx, double *values, int count) {
  double message[P7_MAX_FUSED_SUMS + 1];
  const size_t bytes = (size_t)count * sizeof *values;
  if (!ctx->agreed) {
    memcpy(message, values, bytes);
    message[count] = p7_ok(ctx) ? 0 : 1;
    reduce_timed(ctx, message, count + 1, MPI_DOUBLE, MPI_SUM);
    if (message[count] == 0) {
      memcpy(values, message, bytes);
      return true;
    }
    p7_agree(ctx);
  }
  memset(values, 0, bytes);
  return false;
}

bool p7_comm_is_usable(MPI_Comm comm) {
  int started = 0;
  int ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  return started && !ended && comm != MPI_COMM_NULL;
}
