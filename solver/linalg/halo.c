/* A rank finds the owners of its ghosts from the ranks' first rows. The owners learn who asks them
 * by the non-blocking consensus of Hoefler, Siebert and Lumsdaine, "Scalable communication
 * protocols for dynamic sparse data exchange", PPoPP 2010. */
#include "solver/linalg/halo.h"

#include "solver/linalg/halo_kernels.h"
#include "solver/linalg/vector.h"

static void peers_allocate(p7_context *ctx, p7_peers *peers, int count) {
  peers->rank = P7_NEW_HOST(ctx, P7_USE_HALO, count, int);
  peers->start = P7_NEW_HOST(ctx, P7_USE_HALO, count + 1, int64_t);
  if (p7_ok(ctx))
    peers->start[0] = 0;
}

/* Lists the ranks whose items[] is not zero. */
static void peers_from_counts(p7_context *ctx, p7_peers *peers, const int64_t *items) {
  int count = 0;
  for (int rank = 0; rank < ctx->ranks; rank++)
    count += items[rank] > 0;
  peers_allocate(ctx, peers, count);
  for (int rank = 0; rank < ctx->ranks && p7_ok(ctx); rank++)
    if (items[rank] > 0) {
      peers->rank[peers->count] = rank;
      peers->start[peers->count + 1] = peers->start[peers->count] + items[rank];
      peers->count++;
    }
}

/* Tells each owner how many items this rank wants, and learns the same from ranks not known in
 * advance: synchronous sends, then a barrier entered once they have all been received. */
static void announce(p7_context *ctx, const p7_peers *owners, const int64_t *wanted,
                     int64_t *asked) {
  MPI_Request *requests = P7_SCRATCH_HOST(ctx, owners->count, MPI_Request);
  if (!p7_agree(ctx))
    return;
  for (int k = 0; k < owners->count; k++)
    MPI_Issend(&wanted[owners->rank[k]], 1, MPI_INT64_T, owners->rank[k], P7_TAG_PLAN, ctx->comm,
               &requests[k]);
  memset(asked, 0, (size_t)ctx->ranks * sizeof *asked);
  MPI_Request barrier = MPI_REQUEST_NULL;
  for (int sent = 0, done = 0; !done;) {
    int arrived = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, P7_TAG_PLAN, ctx->comm, &arrived, &status);
    if (arrived)
      MPI_Recv(&asked[status.MPI_SOURCE], 1, MPI_INT64_T, status.MPI_SOURCE, P7_TAG_PLAN, ctx->comm,
               MPI_STATUS_IGNORE);
    if (sent) {
      MPI_Test(&barrier, &done, MPI_STATUS_IGNORE);
    } else {
      MPI_Testall(owners->count, requests, &sent, p7_no_statuses());
      if (sent)
        MPI_Ibarrier(ctx->comm, &barrier);
    }
  }
}

static void find_peers(p7_context *ctx, p7_halo *halo, p7_range owned) {
  int64_t *first = P7_SCRATCH_HOST(ctx, ctx->ranks + 1, int64_t);
  int64_t *wanted = P7_SCRATCH_HOST(ctx, ctx->ranks, int64_t);
  int64_t *asked = P7_SCRATCH_HOST(ctx, ctx->ranks, int64_t);
  int64_t *id = P7_SCRATCH_HOST(ctx, halo->ghosts, int64_t);
  p7_download(ctx, id, halo->ghost_id, (size_t)halo->ghosts * sizeof *id);
  if (!p7_agree(ctx))
    return;
  MPI_Allgather(&owned.first, 1, MPI_INT64_T, first, 1, MPI_INT64_T, ctx->comm);
  first[ctx->ranks] = owned.total;
  for (int rank = 0; rank < ctx->ranks; rank++)
    wanted[rank] = p7_lower_bound(id, halo->ghosts, first[rank + 1]) -
                   p7_lower_bound(id, halo->ghosts, first[rank]);
  peers_from_counts(ctx, &halo->from, wanted);
  announce(ctx, &halo->from, wanted, asked);
  if (p7_ok(ctx))
    peers_from_counts(ctx, &halo->to, asked);
}

void p7_halo_create(p7_context *ctx, p7_halo *halo, p7_range owned, const int64_t *ghost_id,
                    int32_t ghosts) {
  *halo = (p7_halo){.ghosts = ghosts};
  if (ctx->ranks == 1) {
    if (ghosts > 0)
      p7_fail(ctx, P7_ERROR, "internal error: a column lies outside its matrix");
    return;
  }
  const int64_t mark = p7_scratch_mark(ctx);
  halo->ghost_id = P7_NEW(ctx, P7_USE_HALO, ghosts, int64_t);
  p7_copy(ctx, halo->ghost_id, ghost_id, (size_t)ghosts * sizeof *ghost_id);
  find_peers(ctx, halo, owned);
  halo->sends = p7_local_count(ctx, p7_peers_items(&halo->to), "halo values");
  halo->send_row = P7_NEW(ctx, P7_USE_HALO, halo->sends, int32_t);
  int64_t *asked_id = P7_SCRATCH(ctx, halo->sends, int64_t);
  p7_halo_move(ctx, halo, P7_TO_OWNERS, halo->ghost_id, asked_id, sizeof *asked_id);
  P7_LAUNCH(ctx, p7_halo_rows, halo->sends, .row = halo->send_row, .id = asked_id,
            .first = owned.first);
  p7_scratch_rewind(ctx, mark);
}

void p7_halo_destroy(p7_context *ctx, p7_halo *halo) {
  p7_free(ctx, halo->ghost_id);
  p7_free(ctx, halo->send_row);
  p7_free(ctx, halo->from.rank);
  p7_free(ctx, halo->from.start);
  p7_free(ctx, halo->to.rank);
  p7_free(ctx, halo->to.start);
  *halo = (p7_halo){0};
}

void p7_halo_move(p7_context *ctx, const p7_halo *halo, p7_direction direction, const void *source,
                  void *target, size_t size) {
  if (direction == P7_TO_GHOSTS)
    p7_peers_move(ctx, &halo->to, &halo->from, source, target, size);
  else
    p7_peers_move(ctx, &halo->from, &halo->to, source, target, size);
}

void p7_halo_extend(p7_context *ctx, const p7_halo *halo, void *array, int32_t owned, size_t size) {
  if (ctx->ranks == 1)
    return;
  void *packed = p7_alloc(ctx, P7_SPACE_DEVICE, P7_USE_SCRATCH, halo->sends, size);
  p7_vector_gather(ctx, halo->sends, size, packed, array, halo->send_row);
  void *tail = p7_ok(ctx) ? (char *)array + (size_t)owned * size : NULL;
  p7_halo_move(ctx, halo, P7_TO_GHOSTS, packed, tail, size);
  p7_free(ctx, packed);
}
