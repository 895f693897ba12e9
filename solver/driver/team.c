#include "solver/driver/team.h"

#include "solver/backend/backend.h"
#include "solver/base/comm.h"

#include <time.h>

enum { STAGING_BYTES = 4 << 20, ITEM_BYTES = 8, TAG_TURN = 1, TAG_DATA = 2 };

void p7_team_create(p7_team *team, p7_context *ctx, const p7_placement *placement) {
  const int64_t ranks = placement->ranks;
  *team = (p7_team){.ctx = ctx, .placement = placement};
  team->count = p7_alloc(ctx, P7_SPACE_HOST, P7_USE_HALO, ranks, sizeof *team->count);
  team->caller_first = P7_NEW_HOST(ctx, P7_USE_HALO, ranks + 1, int64_t);
  team->solver_first = P7_NEW_HOST(ctx, P7_USE_HALO, ranks, int64_t);
}

void p7_team_seat(p7_team *team, MPI_Comm comm) {
  team->comm = comm;
  MPI_Comm_rank(comm, &team->rank);
  MPI_Comm_size(comm, &team->ranks);
  team->has_guests = team->ranks > team->placement->computing_ranks;
}

void p7_team_destroy(p7_team *team) {
  if (team->ferry)
    p7_backend_close(team->ferry);
  team->ferry = NULL;
}

void p7_sleep_until(MPI_Request *request, bool (*wakes)(void *user), void *user) {
  struct timespec pause = {.tv_nsec = 10000};
  for (;;) {
    int done = 0;
    MPI_Test(request, &done, MPI_STATUS_IGNORE);
    if (done || (wakes && wakes(user)))
      return;
    nanosleep(&pause, NULL);
    pause.tv_nsec = P7_MIN(2 * pause.tv_nsec, 1000000);
  }
}

bool p7_team_agree(p7_team *team) {
  p7_context *ctx = team->ctx;
  const bool ok = p7_agree(ctx);
  if (!team->has_guests)
    return ok;
  int first_failed = ok ? team->ranks : team->rank;
  MPI_Request request;
  MPI_Iallreduce(MPI_IN_PLACE, &first_failed, 1, MPI_INT, MPI_MIN, team->comm, &request);
  p7_sleep_until(&request, NULL, NULL);
  if (first_failed == team->ranks)
    return true;
  MPI_Bcast(&ctx->failure, sizeof ctx->failure, MPI_BYTE, first_failed, team->comm);
  ctx->agreed = true;
  return false;
}

static int leader_of(const p7_team *team, int rank) {
  return team->has_guests ? team->placement->seats[rank].leader : rank;
}

bool p7_team_leads(const p7_team *team, int rank) {
  return leader_of(team, rank) == team->rank;
}

static void number_rows(p7_team *team) {
  int64_t next = 0;
  team->caller_first[0] = 0;
  for (int leader = 0; leader < team->ranks; leader++) {
    team->caller_first[leader + 1] = team->caller_first[leader] + team->count[leader][P7_PER_ROW];
    if (leader_of(team, leader) != leader)
      continue;
    for (int rank = leader; rank < (team->has_guests ? team->ranks : leader + 1); rank++)
      if (leader_of(team, rank) == leader) {
        team->solver_first[rank] = next;
        next += team->count[rank][P7_PER_ROW];
      }
  }
}

void p7_team_count(p7_team *team, int64_t rows, int64_t entries) {
  if (team->has_guests && !team->staging)
    team->staging = P7_NEW_HOST(team->ctx, P7_USE_HALO, STAGING_BYTES, char);
  if (!p7_team_agree(team))
    return;
  const int64_t own[P7_MEASURES] = {rows, entries};
  MPI_Allgather(own, P7_MEASURES, MPI_INT64_T, team->count, P7_MEASURES, MPI_INT64_T, team->comm);
  number_rows(team);
}

int64_t p7_team_total(const p7_team *team, p7_measure measure) {
  int64_t total = 0;
  for (int rank = team->rank; rank < team->ranks; rank++)
    if (p7_team_leads(team, rank) &&
        __builtin_add_overflow(total, team->count[rank][measure], &total))
      return INT64_MAX;
  return total;
}

int64_t p7_team_caller_row(const p7_team *team, int64_t row) {
  int rank = team->rank;
  for (; !p7_team_leads(team, rank) || row >= team->count[rank][P7_PER_ROW]; rank++)
    if (p7_team_leads(team, rank))
      row -= team->count[rank][P7_PER_ROW];
  return team->caller_first[rank] + row;
}

/* The context that can reach the caller's arrays. A guest opens its GPU only when it must. */
static p7_context *carrier_of(p7_team *team, p7_memory memory) {
  const p7_placement *placement = team->placement;
  if (placement->computes || !placement->on_gpu || memory == P7_MEMORY_HOST)
    return team->ctx;
  if (!team->ferry) {
    team->ferry = P7_NEW_HOST(team->ctx, P7_USE_HALO, 1, p7_context);
    if (!team->ferry)
      return team->ctx;
    p7_context_init(team->ferry, MPI_COMM_SELF);
    team->ferry->rank = placement->rank;
    p7_backend_open_cuda(team->ferry, placement->seats[placement->rank].device);
  }
  p7_backend_select(team->ferry);
  return team->ferry;
}

/* Either array may lie on the host or on the device. */
static void carry(p7_team *team, p7_memory memory, void *to, const void *from, size_t bytes) {
  if (bytes == 0)
    return;
  p7_context *carrier = carrier_of(team, memory);
  p7_upload(carrier, to, from, bytes);
  if (p7_ok(team->ctx) && !p7_ok(carrier)) {
    team->ctx->failure = carrier->failure;
    p7_team_destroy(team);
    p7_free(team->ctx, carrier);
  }
}

void p7_team_peek(p7_team *team, p7_memory memory, void *to, const void *from, size_t bytes) {
  memset(to, 0, bytes);
  carry(team, memory, to, from, bytes);
}

/* Streams the array at `items` to `peer` or from it, through the staging buffer. */
static void stream(p7_team *team, int peer, bool sends, p7_memory memory, char *items,
                   size_t bytes) {
  for (size_t done = 0; done < bytes; done += STAGING_BYTES) {
    const size_t piece = P7_MIN(bytes - done, (size_t)STAGING_BYTES);
    if (sends) {
      carry(team, memory, team->staging, items + done, piece);
      MPI_Send(team->staging, (int)piece, MPI_BYTE, peer, TAG_DATA, team->comm);
    } else {
      MPI_Recv(team->staging, (int)piece, MPI_BYTE, peer, TAG_DATA, team->comm, MPI_STATUS_IGNORE);
      carry(team, memory, items + done, team->staging, piece);
    }
  }
}

/* A leader calls its guests one by one; each sleeps until its turn. */
static void exchange(p7_team *team, p7_measure measure, bool inward, p7_memory memory, char *own,
                     char *all) {
  const int leader = leader_of(team, team->rank);
  size_t bytes = (size_t)team->count[team->rank][measure] * ITEM_BYTES;
  if (leader != team->rank) {
    MPI_Request turn;
    MPI_Irecv(NULL, 0, MPI_BYTE, leader, TAG_TURN, team->comm, &turn);
    p7_sleep_until(&turn, NULL, NULL);
    stream(team, leader, inward, memory, own, bytes);
    return;
  }
  carry(team, memory, inward ? all : own, inward ? own : all, bytes);
  for (int guest = leader + 1; guest < team->ranks; guest++)
    if (p7_team_leads(team, guest)) {
      all += bytes;
      bytes = (size_t)team->count[guest][measure] * ITEM_BYTES;
      MPI_Send(NULL, 0, MPI_BYTE, guest, TAG_TURN, team->comm);
      stream(team, guest, !inward, P7_MEMORY_DEVICE, all, bytes);
    }
}

void p7_team_gather(p7_team *team, p7_measure measure, p7_memory memory, const void *own,
                    void *all) {
  exchange(team, measure, true, memory, (char *)own, all);
}

void p7_team_scatter(p7_team *team, p7_memory memory, const double *all, double *own) {
  exchange(team, P7_PER_ROW, false, memory, (char *)own, (char *)all);
}
