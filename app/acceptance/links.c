/* Ping-pong along the edges of a hypercube: in stage k, all pairs of ranks whose numbers differ in
 * bit k exchange messages at once. P ranks need ceil(log2 P) stages, and every rank meets near and
 * far partners. */
#include "app/acceptance/links.h"

#include "app/acceptance/per_rank.h"
#include "app/report.h"

#include <math.h>
#include <string.h>

enum {
  TRIPS = 20,            /* the best counts, which leaves out connecting and other processes */
  LARGE_BYTES = 4 << 20, /* takes far longer than the latency on any network */
  TAG = 1
};

/* The seconds of one way. */
static double ping_pong(p7_context *ctx, int partner, char *buffer, int bytes) {
  MPI_Comm comm = p7_context_comm(ctx);
  const bool serves = p7_context_rank(ctx) < partner;
  double best = INFINITY;
  for (int trip = 0; trip < TRIPS; trip++) {
    const double begun = MPI_Wtime();
    if (serves)
      MPI_Send(buffer, bytes, MPI_BYTE, partner, TAG, comm);
    MPI_Recv(buffer, bytes, MPI_BYTE, partner, TAG, comm, MPI_STATUS_IGNORE);
    if (!serves)
      MPI_Send(buffer, bytes, MPI_BYTE, partner, TAG, comm);
    best = fmin(best, (MPI_Wtime() - begun) / 2);
  }
  /* Only the server's clock spans whole trips. */
  MPI_Sendrecv(&(double){best}, serves, MPI_DOUBLE, partner, TAG, &best, !serves, MPI_DOUBLE,
               partner, TAG, comm, MPI_STATUS_IGNORE);
  return best;
}

/* The number among all ranks of the computing rank `index`. */
static int launched_rank(const p7_placement *placement, int index) {
  int rank = 0;
  while (placement->bindings[rank].leader != rank || index-- > 0)
    rank++;
  return rank;
}

static json_t *measure_link(const p7_run *run, int partner, char *buffer, int bytes) {
  p7_context *ctx = p7_solver_context(run->solver);
  const p7_placement *placement = p7_solver_placement(run->solver);
  const int other = launched_rank(placement, partner);
  const double latency = ping_pong(ctx, partner, buffer, 1);
  const double rate = bytes / ping_pong(ctx, partner, buffer, bytes);
  return json_pack("{s[ii] sb so so}", "ranks", placement->rank, other, "same_host",
                   !strcmp(placement->bindings[other].host, p7_own_binding(run)->host),
                   "latency_seconds", p7_json_real(latency), "bytes_per_second",
                   p7_json_real(rate));
}

void p7_links_measure(p7_run *run) {
  p7_context *ctx = p7_solver_context(run->solver);
  const int rank = p7_context_rank(ctx), ranks = p7_context_ranks(ctx);
  if (ranks == 1)
    return;
  int64_t bytes = P7_MIN(LARGE_BYTES, p7_solver_memory(run->solver).cap / 2);
  p7_all_reduce(ctx, &bytes, 1, MPI_INT64_T, MPI_MIN);
  const bool direct = p7_solver_placement(run->solver)->direct_halos;
  char *buffer = p7_alloc(ctx, direct ? P7_SPACE_EXPOSED : P7_SPACE_HOST, P7_USE_HALO, bytes, 1);
  if (buffer && !direct) /* untouched pages would all be one */
    memset(buffer, 1, (size_t)bytes);
  json_t *links = json_array();
  double network = NAN;
  for (int64_t bit = 1; bit < ranks && p7_agree(ctx); bit *= 2) {
    const int partner = rank ^ (int)bit;
    if (partner >= ranks)
      continue;
    json_t *link = measure_link(run, partner, buffer, (int)bytes);
    if (json_is_false(p7_report_get(link, "same_host")))
      network = fmax(network, p7_report_real(link, "bytes_per_second"));
    if (rank < partner)
      json_array_append(links, link);
    json_decref(link);
  }
  p7_free(ctx, buffer);
  p7_per_rank_gather(
      run, json_pack("{so so}", "links", links, "network_bytes_per_second", p7_json_real(network)));
  const json_t *per_rank = p7_report_get(run->report, "per_rank");
  for (size_t k = 0; k < json_array_size(per_rank); k++) {
    json_t *entry = json_array_get(per_rank, k);
    json_array_extend(p7_report_get(run->report, "links"), p7_report_get(entry, "links"));
    json_object_del(entry, "links");
  }
}
