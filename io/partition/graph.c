#include "io/partition/graph.h"

#include "io/matrix/exchange.h"

#include <stdlib.h>
#include <string.h>

/* A hub has this many times the mean number of neighbours. */
enum { HUB_FACTOR = 32 };
/* The weight of a vertex with the mean number of entries. */
enum { MEAN_WEIGHT = 8 };

/* One end of an edge, on its way to the rank of `vertex`. */
typedef struct {
  int64_t vertex;
  int32_t neighbour;
  int32_t entries; /* of the vertex's own rows that it stands for */
} arc;

typedef struct {
  const p7_batch *batch;
  int64_t at;
} pile_cursor;

/* Both arcs of the next entries; a run of entries in one block gives one pair. */
static int64_t next_arcs(pile_cursor *cursor, int node_rows, arc *arcs) {
  int64_t count = 0;
  while (cursor->batch && count < P7_BATCH_SIZE) {
    const p7_triplet *t = &cursor->batch->item[cursor->at];
    if (++cursor->at == cursor->batch->count)
      *cursor = (pile_cursor){cursor->batch->next, 0};
    if (t->key < 0)
      continue;
    const int64_t from = t->row / node_rows, to = p7_key_column(t->key) / node_rows;
    if (count > 0 && arcs[count - 2].vertex == from && arcs[count - 2].neighbour == to) {
      arcs[count - 2].entries++;
      continue;
    }
    arcs[count++] = (arc){from, (int32_t)to, 1};
    arcs[count++] = (arc){to, (int32_t)from, 0};
  }
  return count;
}

/* Without `neighbour` it counts each vertex's arcs in `start` and its entries in `weight`. With it,
 * it fills each list from the back. */
static void deliver_arcs(p7_context *ctx, const p7_pile *pile, int node_rows, p7_graph *graph) {
  arc *arcs = P7_SCRATCH_HOST(ctx, P7_MIN(2 * pile->count, P7_BATCH_SIZE), arc);
  pile_cursor cursor = {pile->top, 0};
  while (p7_all_sum(ctx, cursor.batch != NULL) > 0) {
    int64_t received = 0;
    const int64_t count = next_arcs(&cursor, node_rows, arcs);
    arc *mine = p7_send_to_owners(ctx, graph->split, arcs, count, sizeof *arcs, &received);
    for (int64_t k = 0; k < received; k++) {
      const int64_t v = mine[k].vertex - graph->split[ctx->rank];
      const bool is_edge = mine[k].vertex != mine[k].neighbour;
      if (!graph->neighbour) {
        graph->start[v] += is_edge;
        graph->weight[v] += mine[k].entries;
      } else if (is_edge) {
        graph->neighbour[--graph->start[v]] = mine[k].neighbour;
      }
    }
    p7_free(ctx, mine);
  }
  p7_free(ctx, arcs);
}

static int compare_vertices(const void *left, const void *right) {
  const int32_t a = *(const int32_t *)left, b = *(const int32_t *)right;
  return (a > b) - (a < b);
}

enum { DROPPED = -1 };

static void drop_repeats(p7_context *ctx, p7_graph *graph) {
  for (int64_t v = 0; p7_poll_at(ctx, v) && v < graph->vertices; v++) {
    int32_t *list = graph->neighbour + graph->start[v];
    const int64_t count = graph->start[v + 1] - graph->start[v];
    qsort(list, (size_t)count, sizeof *list, compare_vertices);
    for (int64_t k = count - 1; k > 0; k--)
      if (list[k] == list[k - 1])
        list[k] = DROPPED;
  }
}

/* Closes the gaps, and gives back their memory. */
static void compact(p7_context *ctx, p7_graph *graph) {
  if (!p7_ok(ctx))
    return;
  int64_t kept = 0;
  for (int64_t v = 0, at = 0; v < graph->vertices; v++) {
    graph->start[v] = kept;
    for (; at < graph->start[v + 1]; at++)
      if (graph->neighbour[at] != DROPPED)
        graph->neighbour[kept++] = graph->neighbour[at];
  }
  graph->start[graph->vertices] = kept;
  int32_t *fitted = P7_SCRATCH_HOST(ctx, kept, int32_t);
  if (fitted)
    memcpy(fitted, graph->neighbour, (size_t)kept * sizeof *fitted);
  p7_free(ctx, graph->neighbour);
  graph->neighbour = fitted;
}

/* Shows `visit` each arc, with the values that its two ends have in `value`. */
typedef void (*arc_visitor)(void *user, int64_t at, int64_t own, int64_t other);

static void visit_arcs(p7_context *ctx, const p7_graph *graph, const int64_t *value,
                       arc_visitor visit, void *user) {
  const int64_t arcs = p7_ok(ctx) ? graph->start[graph->vertices] : 0;
  int64_t *other = P7_SCRATCH_HOST(ctx, P7_MIN(arcs, P7_BATCH_SIZE), int64_t);
  for (int64_t done = 0, v = 0; p7_all_sum(ctx, arcs - done) > 0;) {
    const int64_t count = P7_MIN(arcs - done, P7_BATCH_SIZE);
    for (int64_t k = 0; k < count; k++)
      other[k] = graph->neighbour[done + k];
    p7_ask_owners(ctx, graph->split, other, count, p7_answer_element, value);
    for (int64_t k = 0; p7_ok(ctx) && k < count; k++, done++) {
      while (done == graph->start[v + 1])
        v++;
      visit(user, done, value[v], other[k]);
    }
  }
  p7_free(ctx, other);
}

static void drop_at_hub(void *neighbour, int64_t at, int64_t own, int64_t other) {
  if (own || other)
    ((int32_t *)neighbour)[at] = DROPPED;
}

static void isolate_hubs(p7_context *ctx, p7_graph *graph) {
  int64_t *is_hub = P7_SCRATCH_HOST(ctx, graph->vertices, int64_t);
  const int64_t arcs = p7_all_sum(ctx, is_hub ? graph->start[graph->vertices] : 0);
  int64_t hubs = 0;
  for (int64_t v = 0; p7_ok(ctx) && is_hub && v < graph->vertices; v++) {
    const int64_t most = HUB_FACTOR * (1 + arcs / graph->split[ctx->ranks]);
    is_hub[v] = graph->start[v + 1] - graph->start[v] > most;
    hubs += is_hub[v];
  }
  if (p7_all_sum(ctx, hubs) > 0) {
    visit_arcs(ctx, graph, is_hub, drop_at_hub, graph->neighbour);
    compact(ctx, graph);
  }
  p7_free(ctx, is_hub);
}

static void scale_weights(p7_context *ctx, p7_graph *graph) {
  int64_t entries = 0;
  for (int64_t v = 0; p7_ok(ctx) && v < graph->vertices; v++)
    entries += graph->weight[v];
  entries = p7_all_sum(ctx, entries);
  for (int64_t v = 0; p7_ok(ctx) && v < graph->vertices; v++) {
    const double ratio =
        (double)graph->weight[v] * (double)graph->split[ctx->ranks] / (double)P7_MAX(entries, 1);
    graph->weight[v] = P7_MAX(lround(MEAN_WEIGHT * fmin(ratio, HUB_FACTOR)), 1);
  }
}

p7_graph p7_graph_of_matrix(p7_context *ctx, const p7_matrix_contents *contents, int node_rows) {
  p7_graph graph = {.split = p7_split_evenly(ctx, contents->rows / node_rows)};
  if (graph.split)
    graph.vertices = graph.split[ctx->rank + 1] - graph.split[ctx->rank];
  graph.start = P7_SCRATCH_HOST(ctx, graph.vertices + 1, int64_t);
  graph.weight = P7_SCRATCH_HOST(ctx, graph.vertices, int64_t);
  if (!p7_agree(ctx) || !graph.split)
    return graph;
  memset(graph.start, 0, (size_t)(graph.vertices + 1) * sizeof *graph.start);
  memset(graph.weight, 0, (size_t)graph.vertices * sizeof *graph.weight);
  deliver_arcs(ctx, &contents->pile, node_rows, &graph);
  for (int64_t v = 0; v < graph.vertices; v++)
    graph.start[v + 1] += graph.start[v];
  graph.neighbour = P7_SCRATCH_HOST(ctx, graph.start[graph.vertices], int32_t);
  deliver_arcs(ctx, &contents->pile, node_rows, &graph);
  drop_repeats(ctx, &graph);
  compact(ctx, &graph);
  isolate_hubs(ctx, &graph);
  scale_weights(ctx, &graph);
  return graph;
}

static void count_if_cut(void *cut, int64_t at, int64_t own, int64_t other) {
  (void)at;
  *(int64_t *)cut += own != other;
}

int64_t p7_graph_cut(p7_context *ctx, const p7_graph *graph, const int64_t *part) {
  int64_t cut = 0;
  if (part)
    visit_arcs(ctx, graph, part, count_if_cut, &cut);
  else if (p7_ok(ctx))
    for (int64_t at = 0; at < graph->start[graph->vertices]; at++)
      cut += graph->neighbour[at] < graph->split[ctx->rank] ||
             graph->neighbour[at] >= graph->split[ctx->rank + 1];
  return p7_all_sum(ctx, cut);
}
