#include "io/partition/scotch.h"

#ifndef P7_HAVE_SCOTCH

const char *p7_scotch_version(void) {
  return NULL;
}

// NOLINTNEXTLINE(readability-non-const-parameter)
const char *p7_scotch_partition(p7_context *ctx, const p7_graph *graph, int64_t *part) {
  (void)ctx, (void)graph, (void)part;
  return "this build has no PT-Scotch";
}

#else

#include "solver/base/comm.h"

#include <malloc.h>
#include <stdio.h>

#include <ptscotch.h>

static const double IMBALANCE = 0.02;

#define QUOTED(number) #number
#define VERSION_TEXT(major, minor, patch) QUOTED(major) "." QUOTED(minor) "." QUOTED(patch)

const char *p7_scotch_version(void) {
  return VERSION_TEXT(SCOTCH_VERSION, SCOTCH_RELEASE, SCOTCH_PATCHLEVEL);
}

typedef struct {
  SCOTCH_Num vertices, edges;
  SCOTCH_Num *start, *neighbour, *weight, *part;
} scotch_arrays;

/* One thread, a fixed seed, and messages taken in a fixed order. */
static bool make_repeatable(SCOTCH_Context *context) {
  if (SCOTCH_contextOptionSetNum(context, SCOTCH_OPTIONNUMDETERMINISTIC, 1) ||
      SCOTCH_contextOptionSetNum(context, SCOTCH_OPTIONNUMRANDOMFIXEDSEED, 1) ||
      SCOTCH_contextRandomClone(context))
    return false;
  SCOTCH_contextRandomSeed(context, 1);
  return !SCOTCH_contextThreadSpawn(context, 1, NULL);
}

static bool partition_in(p7_context *ctx, SCOTCH_Context *context, SCOTCH_Dgraph *graph,
                         SCOTCH_Num *part) {
  SCOTCH_Dgraph bound;
  SCOTCH_Strat strategy;
  SCOTCH_stratInit(&strategy);
  const bool is_bound =
      make_repeatable(context) && !SCOTCH_contextBindDgraph(context, graph, &bound);
  const bool ready = is_bound && !SCOTCH_stratDgraphMapBuild(&strategy, SCOTCH_STRATSPEED,
                                                             ctx->ranks, ctx->ranks, IMBALANCE);
  const bool done =
      p7_all_true(ctx, ready) && !SCOTCH_dgraphPart(&bound, ctx->ranks, &strategy, part);
  if (is_bound)
    SCOTCH_dgraphExit(&bound);
  SCOTCH_stratExit(&strategy);
  return done;
}

/* The library gets a communicator of its own, so that its messages cannot meet ours. */
static bool call_library(p7_context *ctx, const scotch_arrays *a) {
  MPI_Comm comm;
  MPI_Comm_dup(ctx->comm, &comm);
  SCOTCH_Dgraph graph;
  SCOTCH_Context context;
  const bool has_graph = !SCOTCH_dgraphInit(&graph, comm);
  const bool has_context = !SCOTCH_contextInit(&context);
  const bool built =
      p7_all_true(ctx, has_graph && has_context) &&
      !SCOTCH_dgraphBuild(&graph, 0, a->vertices, a->vertices, a->start, NULL, a->weight, NULL,
                          a->edges, a->edges, a->neighbour, NULL, NULL);
  const bool done = p7_all_true(ctx, built) && partition_in(ctx, &context, &graph, a->part);
  if (has_context)
    SCOTCH_contextExit(&context);
  if (has_graph)
    SCOTCH_dgraphExit(&graph);
  MPI_Comm_free(&comm);
  malloc_trim(0);
  return p7_all_true(ctx, done);
}

static scotch_arrays convert(p7_context *ctx, const p7_graph *graph) {
  const int64_t vertices = graph->vertices, edges = graph->start[vertices];
  const scotch_arrays a = {(SCOTCH_Num)vertices,
                           (SCOTCH_Num)edges,
                           P7_SCRATCH_HOST(ctx, vertices + 1, SCOTCH_Num),
                           P7_SCRATCH_HOST(ctx, edges, SCOTCH_Num),
                           P7_SCRATCH_HOST(ctx, vertices, SCOTCH_Num),
                           P7_SCRATCH_HOST(ctx, vertices, SCOTCH_Num)};
  if (!p7_ok(ctx))
    return a;
  for (int64_t v = 0; v <= vertices; v++)
    a.start[v] = (SCOTCH_Num)graph->start[v];
  for (int64_t v = 0; v < vertices; v++)
    a.weight[v] = (SCOTCH_Num)graph->weight[v];
  for (int64_t at = 0; at < edges; at++)
    a.neighbour[at] = graph->neighbour[at];
  return a;
}

/* An estimate of what the library takes with malloc, in its own integers, as measured on meshes and
 * networks. Besides its own part, each rank comes to hold a coarsened copy of the whole graph. */
static int64_t work_space(const p7_context *ctx, const p7_graph *graph, int64_t all_edges) {
  enum { PER_VERTEX = 20, PER_EDGE = 6 };
  const int64_t all_vertices = graph->split[ctx->ranks];
  const int64_t copied = P7_MIN(all_vertices, P7_MIN(2000LL * P7_MAX(ctx->ranks, 5), 100000));
  return PER_VERTEX * (graph->vertices + copied) +
         PER_EDGE * (graph->start[graph->vertices] + copied * (1 + all_edges / all_vertices));
}

const char *p7_scotch_partition(p7_context *ctx, const p7_graph *graph, int64_t *part) {
  if (SCOTCH_numSizeof() != sizeof(SCOTCH_Num))
    return "PT-Scotch's library and header have integers of different sizes";
  const int64_t edges = graph->start[graph->vertices];
  int64_t weight = 0;
  for (int64_t v = 0; v < graph->vertices; v++)
    weight += graph->weight[v];
  const int64_t all_edges = p7_all_sum(ctx, edges), all_weight = p7_all_sum(ctx, weight);
  if (P7_MAX(all_edges, all_weight) > SCOTCH_NUMMAX / 2)
    return "the graph is too large for a PT-Scotch with 32-bit integers";
  const int64_t mark = p7_scratch_mark(ctx);
  const scotch_arrays a = convert(ctx, graph);
  /* This block is never used: it stands in the arena's accounts for the library's memory. */
  P7_SCRATCH_HOST(ctx, work_space(ctx, graph, all_edges), SCOTCH_Num);
  const bool done = p7_agree(ctx) && call_library(ctx, &a);
  for (int64_t v = 0; done && v < graph->vertices; v++)
    part[v] = a.part[v];
  p7_scratch_rewind(ctx, mark);
  return done ? NULL : "PT-Scotch failed";
}

#endif
