#include "solver/backend/connect.h"

#include "solver/backend/transport_trial.h"
#include "solver/backend/transports.h"
#include "solver/base/comm.h"

#include <stdio.h>
#include <stdlib.h>

#ifndef P7_HAVE_CUDA
const p7_transport *p7_nccl_load(const char **absence) {
  *absence = "this build has no CUDA back end";
  return NULL;
}
#endif

/* NULL, with the reason, unless every rank can use NCCL. NCCL refuses ranks that share a GPU,
 * except in tests that give each its own NCCL_HOSTID. */
static const p7_transport *find_nccl(p7_context *ctx, p7_halo_choice choice, int sharers,
                                     const char **absence) {
  const bool disguised = choice == P7_HALOS_NCCL && getenv("NCCL_HOSTID");
  if (!p7_all_true(ctx, sharers == 1 || disguised)) {
    *absence = "ranks share a GPU";
    return NULL;
  }
  const p7_transport *nccl = p7_nccl_load(absence);
  if (p7_all_true(ctx, nccl != NULL))
    return nccl;
  if (nccl)
    *absence = "some ranks cannot load libnccl.so.2";
  return NULL;
}

static void connect_fastest(p7_context *ctx, p7_mpi_choice mpi, int sharers, char *reason) {
  const p7_transport *transports[3] = {&p7_host_transport};
  int count = 1;
  if (mpi.direct)
    transports[count++] = &p7_direct_transport;
  const char *absence = NULL;
  const p7_transport *nccl = find_nccl(ctx, P7_HALOS_AUTO, sharers, &absence);
  if (nccl)
    transports[count++] = nccl;
  char times[P7_MESSAGE_SIZE] = "";
  if (count > 1)
    p7_transport_try(ctx, transports, count, times);
  snprintf(reason, P7_MESSAGE_SIZE, "%s%.100s%s%s%s%s",
           count > 1 ? "the fastest in the start-up test (" : "", times, count > 1 ? "); " : "",
           mpi.reason, nccl ? "" : "; NCCL was not tried: ", nccl ? "" : absence);
}

void p7_connect(p7_context *ctx, p7_halo_choice choice, p7_gpu_access access, int sharers,
                char reason[P7_MESSAGE_SIZE]) {
  int facts[] = {(int)p7_mpi_awareness(), (int)access}; /* the most cautious answer holds for all */
  p7_all_reduce(ctx, facts, P7_COUNT_OF(facts), MPI_INT, MPI_MIN);
  const p7_mpi_choice mpi =
      p7_transport_choose(ctx, choice, (p7_awareness)facts[0], (p7_gpu_access)facts[1]);
  snprintf(reason, P7_MESSAGE_SIZE, "%s", mpi.reason);
  const p7_transport *asked = mpi.direct ? &p7_direct_transport : &p7_host_transport;
  const char *absence = NULL;
  if (choice == P7_HALOS_AUTO && ctx->self_halos && p7_nccl_load(&absence)) {
    choice = P7_HALOS_NCCL;
    snprintf(reason, P7_MESSAGE_SIZE, "--self-halos measures it");
  }
  if (choice == P7_HALOS_NCCL) {
    asked = find_nccl(ctx, choice, sharers, &absence);
    if (!asked)
      p7_fail(ctx, P7_BAD_INPUT, "--halos nccl cannot be used: %s", absence);
  }
  if (!p7_agree(ctx))
    return;
  if (!p7_has_peers(ctx))
    ctx->transport = asked;
  else if (choice == P7_HALOS_AUTO)
    connect_fastest(ctx, mpi, sharers, reason);
  else if (choice != P7_HALOS_HOST)
    p7_transport_try(ctx, &asked, 1, (char[P7_MESSAGE_SIZE]){0});
  p7_agree(ctx);
}
