#include "solver/redistribution/team.h"

#include "solver/backend/backend.h"
#include "solver/base/comm.h"

#include <time.h>

void p7_team_create(p7_team *team, p7_context *ctx, const p7_placement *placement) {
  const int64_t ranks = placement->ranks;
  *team = (p7_team){.ctx = ctx, .placement = placement};
  team->count = p7_alloc(ctx, P7_SPACE_HOST, P7_USE_HALO, ranks, sizeof *team->count);
  team->caller_first = P7_NEW_HOST(ctx, P7_USE_HALO, ranks + 1, int64_t);
  team->solver_first = P7_NEW_HOST(ctx, P7_USE_HALO, ranks, int64_t);
}

void p7_team_attach(p7_team *team, MPI_Comm comm) {
  team->comm = comm;
  MPI_Comm_rank(comm, &team->rank);
  MPI_Comm_size(comm, &team->ranks);
  team->has_idle_ranks = team->ranks > team->placement->computing_ranks;
}

void p7_team_destroy(p7_team *team) {
  if (team->staging_context)
    p7_backend_close(team->staging_context);
  team->staging_context = NULL;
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
  if (!team->has_idle_ranks)
    return ok;
  int first_failed = ok ? team->ranks : team->rank;
  MPI_Request request;
  MPI_Iallreduce(MPI_IN_PLACE, &first_failed, 1, MPI_INT, MPI_MIN, team->comm, &request);
  p7_sleep_until(&request, NULL, NULL);
  return p7_conclude(ctx, team->comm, first_failed, team->ranks);
}

int p7_team_leader(const p7_team *team, int rank) {
  return team->has_idle_ranks ? team->placement->bindings[rank].leader : rank;
}

bool p7_team_leads(const p7_team *team, int rank) {
  return p7_team_leader(team, rank) == team->rank;
}

static void number_rows(p7_team *team) {
  int64_t next = 0;
  team->caller_first[0] = 0;
  for (int leader = 0; leader < team->ranks; leader++) {
    team->caller_first[leader + 1] = team->caller_first[leader] + team->count[leader][P7_PER_ROW];
    if (p7_team_leader(team, leader) != leader)
      continue;
    for (int rank = leader; rank < (team->has_idle_ranks ? team->ranks : leader + 1); rank++)
      if (p7_team_leader(team, rank) == leader) {
        team->solver_first[rank] = next;
        next += team->count[rank][P7_PER_ROW];
      }
  }
}

void p7_team_count(p7_team *team, int64_t rows, int64_t entries) {
  if (team->has_idle_ranks && !team->staging)
    team->staging = P7_NEW_HOST(team->ctx, P7_USE_HALO, P7_STAGING_BYTES, char);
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
