#include "solver/base/comm.h"

#include "solver/base/transport.h"

#include <string.h>

int p7_sum_tree_width(int ranks) {
  int width = 1;
  while (width <= ranks / 2)
    width *= 2;
  return width;
}

static void add(double *sums, const double *terms, int count) {
  for (int k = 0; k < count; k++)
    sums[k] += terms[k];
}

void p7_sum_in_order(double *terms, int ranks, int count) {
  const size_t row = (size_t)count;
  const int width = p7_sum_tree_width(ranks);
  add(terms, terms + (size_t)width * row, (ranks - width) * count);
  for (int step = 1; step < width; step *= 2)
    for (int rank = 0; rank < width; rank += 2 * step)
      add(terms + (size_t)rank * row, terms + (size_t)(rank + step) * row, count);
}

/* The same order by recursive doubling: Thakur, Rabenseifner and Gropp, "Optimization of collective
 * communication operations in MPICH", IJHPCA 2005. MPI_Allreduce promises no order. */
static void sum_by_doubling(const p7_context *ctx, double *values, int count) {
  double other[P7_MAX_FUSED_SUMS + 1];
  const int width = p7_sum_tree_width(ctx->ranks), twin = ctx->rank ^ width;
  if (ctx->rank >= width) {
    MPI_Send(values, count, MPI_DOUBLE, twin, P7_TAG_SUM, ctx->comm);
    MPI_Recv(values, count, MPI_DOUBLE, twin, P7_TAG_SUM, ctx->comm, MPI_STATUS_IGNORE);
    return;
  }
  if (twin < ctx->ranks) {
    MPI_Recv(other, count, MPI_DOUBLE, twin, P7_TAG_SUM, ctx->comm, MPI_STATUS_IGNORE);
    add(values, other, count);
  }
  for (int step = 1; step < width; step *= 2) {
    MPI_Sendrecv(values, count, MPI_DOUBLE, ctx->rank ^ step, P7_TAG_SUM, other, count, MPI_DOUBLE,
                 ctx->rank ^ step, P7_TAG_SUM, ctx->comm, MPI_STATUS_IGNORE);
    add(values, other, count);
  }
  if (twin < ctx->ranks)
    MPI_Send(values, count, MPI_DOUBLE, twin, P7_TAG_SUM, ctx->comm);
}

static void count_reduction(p7_context *ctx, double start) {
  p7_tally *tally = p7_timers_current(ctx);
  tally->seconds[P7_WORK_REDUCTION] += MPI_Wtime() - start;
  tally->reductions++;
}

/* Long sums are left to MPI, which then adds them alike under every transport. */
static void reduce_timed(p7_context *ctx, void *values, int count, MPI_Datatype type, MPI_Op op) {
  const double start = MPI_Wtime();
  if (type == MPI_DOUBLE && op == MPI_SUM && count <= P7_MAX_FUSED_SUMS + 1)
    sum_by_doubling(ctx, values, count);
  else if (ctx->ranks > 1)
    MPI_Allreduce(MPI_IN_PLACE, values, count, type, op, ctx->comm);
  count_reduction(ctx, start);
}

static bool sum_over_transport(p7_context *ctx, double *values, int count) {
  if (!p7_has_peers(ctx) || !ctx->transport || !ctx->transport->sum) {
    reduce_timed(ctx, values, count, MPI_DOUBLE, MPI_SUM);
    return true;
  }
  const double start = MPI_Wtime();
  const bool summed = ctx->transport->sum(ctx, values, count);
  count_reduction(ctx, start);
  return summed;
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
    if (sum_over_transport(ctx, message, count + 1) && message[count] == 0) {
      memcpy(values, message, bytes);
      return true;
    }
    p7_agree(ctx);
  }
  memset(values, 0, bytes);
  return false;
}

p7_membership p7_alone_begin(p7_context *ctx) {
  const p7_membership membership = {ctx->comm, ctx->rank, ctx->ranks, ctx->agreed, ctx->log};
  ctx->log = ctx->rank == 0 ? ctx->log : NULL;
  ctx->comm = MPI_COMM_SELF;
  ctx->rank = 0;
  ctx->ranks = 1;
  return membership;
}

void p7_alone_end(p7_context *ctx, p7_membership membership) {
  ctx->comm = membership.comm;
  ctx->rank = membership.rank;
  ctx->ranks = membership.ranks;
  ctx->agreed = membership.agreed;
  ctx->log = membership.log;
}

bool p7_comm_is_usable(MPI_Comm comm) {
  int started = 0;
  int ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  return started && !ended && comm != MPI_COMM_NULL;
}
