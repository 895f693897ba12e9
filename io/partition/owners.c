#include "io/partition/owners.h"

#include "io/matrix/exchange.h"
#include "io/partition/graph.h"
#include "io/partition/node_rows.h"

/* With fewer rows on a rank, most couplings leave it under any partition. */
enum { LEAST_ROWS = 64 };
/* A compact piece of a 3-D mesh, with m vertices of d neighbours each, has about the share
 * (d / m)^(1/3) of its edges cut. An order is poor if it cuts several times that, or a share that
 * comes near the half which a random order cuts on two ranks. */
static const double POOR_FACTOR = 3, POOR_SHARE = 0.3;
/* A graph without small cuts gains too little to give up the file's order. */
static const double WORTHWHILE = 0.75;

static bool is_poor(const p7_context *ctx, int64_t vertices, int64_t arcs, int64_t cut) {
  const double compact = cbrt((double)arcs * ctx->ranks / (double)vertices / (double)vertices);
  return (double)cut > (double)arcs * fmin(POOR_FACTOR * compact, POOR_SHARE);
}

/* One pass over the entries, which is all that a file in a good order pays. */
static bool entries_lie_poorly(p7_context *ctx, const p7_matrix_contents *contents) {
  const int64_t first = contents->split[ctx->rank], end = contents->split[ctx->rank + 1];
  int64_t count[2] = {0, 0}; /* off the diagonal; in other ranks' columns */
  for (const p7_batch *batch = contents->pile.top; batch; batch = batch->next)
    for (const p7_triplet *t = batch->item; t < batch->item + batch->count; t++) {
      const int64_t column = t->key < 0 ? t->row : p7_key_column(t->key);
      count[0] += column != t->row;
      count[1] += column < first || column >= end;
    }
  p7_all_reduce(ctx, count, 2, MPI_INT64_T, MPI_SUM);
  return is_poor(ctx, contents->rows, count[0], count[1]);
}

static void spread_to_rows(p7_context *ctx, const p7_matrix_contents *contents,
                           const p7_graph *graph, const int64_t *part, int64_t *owner) {
  const int64_t first = contents->split[ctx->rank], rows = contents->split[ctx->rank + 1] - first;
  const int64_t node_rows = contents->rows / graph->split[ctx->ranks];
  for (int64_t i = 0; i < rows; i++)
    owner[i] = (first + i) / node_rows;
  p7_ask_owners(ctx, graph->split, owner, rows, p7_answer_element, part);
}

/* Returns what stood in the way, or NULL. */
static const char *partition(p7_context *ctx, const p7_matrix_contents *contents,
                             const p7_partition_request *request, int64_t *owner,
                             p7_partition_outcome *outcome) {
  int node_rows = request->node_rows(ctx, request->user, (int)contents->block);
  if (node_rows == 0)
    node_rows = p7_node_rows_guess(ctx, contents);
  const int64_t vertices = contents->rows / node_rows;
  if (vertices > INT32_MAX)
    return "the matrix has over 2^31 nodes";
  if (contents->rows % node_rows || vertices < ctx->ranks)
    return NULL;
  const p7_graph graph = p7_graph_of_matrix(ctx, contents, node_rows);
  const int64_t arcs = p7_all_sum(ctx, p7_ok(ctx) ? graph.start[graph.vertices] : 0);
  const int64_t before = p7_graph_cut(ctx, &graph, NULL);
  if (request->always ? arcs == 0 : !is_poor(ctx, vertices, arcs, before))
    return NULL;
  int64_t *part = P7_SCRATCH_HOST(ctx, graph.vertices, int64_t);
  const char *obstacle = p7_agree(ctx) ? request->partitioner(ctx, &graph, part) : NULL;
  if (obstacle || !p7_ok(ctx))
    return obstacle;
  outcome->cut_before = (double)before / (double)arcs;
  outcome->cut_after = (double)p7_graph_cut(ctx, &graph, part) / (double)arcs;
  outcome->by_graph = request->always || outcome->cut_after < WORTHWHILE * outcome->cut_before;
  if (outcome->by_graph)
    spread_to_rows(ctx, contents, &graph, part, owner);
  return NULL;
}

p7_partition_outcome p7_owners_by_graph(p7_context *ctx, const p7_matrix_contents *contents,
                                        const p7_partition_request *request, int64_t *owner) {
  p7_partition_outcome outcome = {0};
  if (!request->partitioner || ctx->ranks == 1)
    return outcome;
  if (!request->always &&
      (contents->rows / ctx->ranks < LEAST_ROWS || !entries_lie_poorly(ctx, contents)))
    return outcome;
  if (!p7_agree(ctx))
    return outcome;
  const double begun = MPI_Wtime();
  const int64_t mark = p7_scratch_mark(ctx);
  const char *obstacle = partition(ctx, contents, request, owner, &outcome);
  p7_scratch_rewind(ctx, mark);
  if (!p7_agree(ctx) && !request->always && p7_context_status(ctx) == P7_OUT_OF_MEMORY) {
    p7_recover(ctx);
    outcome = (p7_partition_outcome){0};
    obstacle = "there is not enough memory to partition its graph";
  }
  if (obstacle && request->always)
    p7_fail(ctx, P7_BAD_INPUT, "--partition graph: %s", obstacle);
  else if (obstacle && p7_ok(ctx))
    p7_log(ctx, P7_LOG_WARNING,
           "the order of the file's rows makes the ranks exchange much data, but %s; --partvec "
           "can give each row its rank",
           obstacle);
  outcome.seconds = MPI_Wtime() - begun;
  return outcome;
}
