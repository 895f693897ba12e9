#include "solver/adapters/amgx/maps.h"

#include <string.h>

bool p7x_lists_begin(p7x_call *call, p7x_lists *lists, int ranks) {
  lists->count = p7x_calloc(call, ranks, sizeof(int));
  lists->start = p7x_calloc(call, ranks, sizeof(int));
  return p7x_ok(call);
}

bool p7x_lists_lay_out(p7x_call *call, p7x_lists *lists, int ranks) {
  for (int rank = 0; p7x_ok(call) && rank < ranks; rank++) {
    lists->start[rank] = lists->total;
    p7x_require(call, !__builtin_add_overflow(lists->total, lists->count[rank], &lists->total),
                "the maps have over 2^31 - 1 entries");
  }
  lists->index = p7x_calloc(call, lists->total, sizeof(int));
  return p7x_ok(call);
}

bool p7x_lists_exchange(p7x_call *call, const p7x_lists *lists, p7x_lists *arrived, int ranks) {
  p7x_lists_begin(call, arrived, ranks);
  if (!p7x_agree(call))
    return false;
  MPI_Alltoall(lists->count, 1, MPI_INT, arrived->count, 1, MPI_INT, call->comm);
  p7x_lists_lay_out(call, arrived, ranks);
  if (p7x_agree(call))
    MPI_Alltoallv(lists->index, lists->count, lists->start, MPI_INT, arrived->index, arrived->count,
                  arrived->start, MPI_INT, call->comm);
  return p7x_ok(call);
}

void p7x_lists_destroy(p7x_lists *lists) {
  free(lists->count);
  free(lists->start);
  free(lists->index);
  *lists = (p7x_lists){0};
}

void p7x_maps_destroy(p7x_maps *maps) {
  p7x_lists_destroy(&maps->send);
  p7x_lists_destroy(&maps->receive);
}

/* `first` has each rank's first row. A column that no map fills keeps the id -1. */
static void enter_ghosts(p7x_call *call, const p7x_lists *receive, const p7x_lists *arrived,
                         int ranks, const int64_t *first, p7_block_csr *csr) {
  int64_t *id = p7x_calloc(call, receive->total, sizeof *id);
  if (!id)
    return;
  memset(id, -1, (size_t)receive->total * sizeof *id);
  for (int rank = 0; rank < ranks; rank++) {
    if (arrived->count[rank] != receive->count[rank])
      P7X_REFUSE(call, "rank %d sends %d rows where the receive map of rank %d has %d", rank,
                 arrived->count[rank], p7_context_rank(call->ctx), receive->count[rank]);
    for (int k = receive->start[rank]; k < receive->start[rank] + receive->count[rank]; k++) {
      const int64_t ghost = (int64_t)receive->index[k] - csr->rows;
      if (p7x_require(
              call, ghost >= 0 && ghost < receive->total && id[ghost] < 0,
              "the receive maps must name each halo column once, counted from the number of rows"))
        id[ghost] = first[rank] + arrived->index[k];
    }
  }
  csr->ghosts = receive->total;
  csr->ghost_id = P7_NEW(call->ctx, P7_USE_HALO, csr->ghosts, int64_t);
  p7_import(call->ctx, csr->ghosts, csr->ghost_id, P7_INDEX64, id, P7_INDEX64);
  free(id);
}

void p7x_maps_name_ghosts(p7x_call *call, const p7x_maps *maps, int ranks, int64_t first,
                          p7_block_csr *csr) {
  for (int k = 0; k < maps->send.total; k++)
    p7x_require(call, maps->send.index[k] >= 0 && maps->send.index[k] < csr->rows,
                "a send map names a row that the rank does not have");
  int64_t *firsts = p7x_calloc(call, ranks, sizeof *firsts);
  p7x_lists arrived = {0};
  if (p7x_lists_exchange(call, &maps->send, &arrived, ranks)) {
    MPI_Allgather(&first, 1, MPI_INT64_T, firsts, 1, MPI_INT64_T, call->comm);
    enter_ghosts(call, &maps->receive, &arrived, ranks, firsts, csr);
  }
  p7x_lists_destroy(&arrived);
  free(firsts);
}
