#include "solver/backend/alarm.h"

#include "solver/base/comm.h"

#include <stdlib.h>

void p7_alarm_open(p7_context *ctx, p7_alarm *alarm) {
  *alarm = (p7_alarm){.sends = calloc((size_t)ctx->ranks, sizeof(MPI_Request))};
  MPI_Comm_dup(ctx->comm, &alarm->comm);
  if (!alarm->sends)
    p7_fail(ctx, P7_OUT_OF_MEMORY, "out of host memory on rank %d at the start", ctx->caller_rank);
}

static p7_failure receive(p7_alarm *alarm) {
  p7_failure failure;
  MPI_Recv(&failure, sizeof failure, MPI_BYTE, MPI_ANY_SOURCE, 0, alarm->comm, MPI_STATUS_IGNORE);
  alarm->heard++;
  return failure;
}

void p7_alarm_close(p7_alarm *alarm) {
  int raisers = alarm->raised.status != P7_OK;
  MPI_Allreduce(MPI_IN_PLACE, &raisers, 1, MPI_INT, MPI_SUM, alarm->comm);
  while (alarm->heard < raisers)
    receive(alarm);
  int ranks = 0;
  MPI_Comm_size(alarm->comm, &ranks);
  if (alarm->raised.status != P7_OK)
    MPI_Waitall(ranks, alarm->sends, p7_no_statuses());
  MPI_Comm_free(&alarm->comm);
  free(alarm->sends);
}

void p7_alarm_raise(p7_context *ctx, p7_alarm *alarm) {
  if (alarm->raised.status != P7_OK || p7_ok(ctx))
    return;
  alarm->raised = ctx->failure;
  int ranks = 0; /* the context may be acting alone */
  MPI_Comm_size(alarm->comm, &ranks);
  for (int rank = 0; rank < ranks; rank++)
    MPI_Isend(&alarm->raised, sizeof alarm->raised, MPI_BYTE, rank, 0, alarm->comm,
              &alarm->sends[rank]);
}

bool p7_alarm_heard(p7_context *ctx, p7_alarm *alarm) {
  int arrived = 0;
  MPI_Iprobe(MPI_ANY_SOURCE, 0, alarm->comm, &arrived, MPI_STATUS_IGNORE);
  if (arrived) {
    const p7_failure failure = receive(alarm);
    if (p7_ok(ctx))
      ctx->failure = failure;
  }
  return alarm->heard > 0;
}
