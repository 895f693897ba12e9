/* A team's data on its way between the caller's arrays and the leaders' devices. */
#include "solver/backend/backend.h"
#include "solver/base/comm.h"
#include "solver/redistribution/team.h"

enum { ITEM_BYTES = 8 };

/* The context that can reach the caller's arrays. A non-computing rank opens its GPU only when it
 * must. */
static p7_context *copier_of(p7_team *team, p7_memory memory) {
  const p7_placement *placement = team->placement;
  if (placement->computes || !placement->on_gpu || memory == P7_MEMORY_HOST)
    return team->ctx;
  if (!team->staging_context) {
    team->staging_context = P7_NEW_HOST(team->ctx, P7_USE_HALO, 1, p7_context);
    if (!team->staging_context)
      return team->ctx;
    p7_context_init(team->staging_context, MPI_COMM_SELF);
    team->staging_context->caller_rank = placement->rank;
    p7_backend_open_cuda(team->staging_context, placement->bindings[placement->rank].device);
  }
  p7_backend_select(team->staging_context);
  return team->staging_context;
}

/* Either array may lie on the host or on the device. */
static void copy(p7_team *team, p7_memory memory, void *to, const void *from, size_t bytes) {
  if (bytes == 0 || to == from)
    return;
  p7_context *copier = copier_of(team, memory);
  p7_upload(copier, to, from, bytes);
  if (p7_ok(team->ctx) && !p7_ok(copier)) {
    team->ctx->failure = copier->failure;
    p7_team_destroy(team);
    p7_free(team->ctx, copier);
  }
}

void p7_team_peek(p7_team *team, p7_memory memory, void *to, const void *from, size_t bytes) {
  memset(to, 0, bytes);
  copy(team, memory, to, from, bytes);
}

/* Streams the array at `items` to `peer` or from it, through the staging buffer. */
static void stream(p7_team *team, int peer, bool sends, p7_memory memory, char *items,
                   size_t bytes) {
  for (size_t done = 0; done < bytes; done += P7_STAGING_BYTES) {
    const size_t piece = P7_MIN(bytes - done, (size_t)P7_STAGING_BYTES);
    if (sends) {
      copy(team, memory, team->staging, items + done, piece);
      MPI_Send(team->staging, (int)piece, MPI_BYTE, peer, P7_TAG_HANDOVER, team->comm);
    } else {
      MPI_Recv(team->staging, (int)piece, MPI_BYTE, peer, P7_TAG_HANDOVER, team->comm,
               MPI_STATUS_IGNORE);
      copy(team, memory, items + done, team->staging, piece);
    }
  }
}

/* An array has `items` items of `bytes` bytes for every `per` rows or entries. */
typedef struct {
  p7_measure measure;
  int items, per, bytes;
} extent;

static size_t bytes_of(const p7_team *team, int rank, extent size) {
  return (size_t)(team->count[rank][size.measure] / size.per * size.items * size.bytes);
}

/* A leader calls its other ranks one by one; each sleeps until its turn. */
static void exchange(p7_team *team, extent size, bool inward, p7_memory memory, char *own,
                     char *all) {
  const int leader = p7_team_leader(team, team->rank);
  size_t bytes = bytes_of(team, team->rank, size);
  if (leader != team->rank) {
    MPI_Request turn;
    MPI_Irecv(NULL, 0, MPI_BYTE, leader, P7_TAG_TURN, team->comm, &turn);
    p7_sleep_until(&turn, NULL, NULL);
    stream(team, leader, inward, memory, own, bytes);
    return;
  }
  copy(team, memory, inward ? all : own, inward ? own : all, bytes);
  for (int member = leader + 1; member < team->ranks; member++)
    if (p7_team_leads(team, member)) {
      all += bytes;
      bytes = bytes_of(team, member, size);
      MPI_Send(NULL, 0, MPI_BYTE, member, P7_TAG_TURN, team->comm);
      stream(team, member, !inward, P7_MEMORY_DEVICE, all, bytes);
    }
}

void p7_team_gather(p7_team *team, p7_measure measure, p7_memory memory, const void *own,
                    void *all) {
  p7_team_gather_sized(team, measure, ITEM_BYTES, memory, own, all);
}

void p7_team_gather_sized(p7_team *team, p7_measure measure, int item_bytes, p7_memory memory,
                          const void *own, void *all) {
  exchange(team, (extent){measure, 1, 1, item_bytes}, true, memory, (char *)own, all);
}

void p7_team_gather_nodes(p7_team *team, int block_size, int items, p7_memory memory,
                          const double *own, double *all) {
  exchange(team, (extent){P7_PER_ROW, items, block_size, ITEM_BYTES}, true, memory, (char *)own,
           (char *)all);
}

void p7_team_scatter(p7_team *team, p7_memory memory, const double *all, double *own) {
  exchange(team, (extent){P7_PER_ROW, 1, 1, ITEM_BYTES}, false, memory, (char *)own, (char *)all);
}
