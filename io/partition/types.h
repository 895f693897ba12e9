/* What is asked of a partition of a matrix's graph, and what became of it. */
#ifndef P7_IO_PARTITION_TYPES_H
#define P7_IO_PARTITION_TYPES_H

#include "solver/poisson7_extended.h"

/* An undirected graph without loops, in host memory. Rank r holds the vertices from split[r] to
 * split[r + 1], and each edge is listed at both of its ends. */
typedef struct {
  int64_t *split;
  int64_t vertices; /* on this rank */
  int64_t *start;
  int32_t *neighbour;
  int64_t *weight; /* of each vertex; small and positive */
} p7_graph;

/* Collective. Gives each of this rank's vertices a rank, so that the ranks get about equal weights
 * and few edges are cut. Returns NULL, or on all ranks the reason why it could not. */
typedef const char *(*p7_partitioner)(p7_context *ctx, const p7_graph *graph, int64_t *part);

#define P7_PARTITION_WORDS "auto|consecutive|graph"
typedef enum { P7_PARTITION_AUTO, P7_PARTITION_CONSECUTIVE, P7_PARTITION_GRAPH } p7_partition_kind;

/* Zeroed, it asks for consecutive rows. */
typedef struct {
  p7_partitioner partitioner;
  bool always; /* rather than only for a file whose order is of no use */
  /* Collective, and called only if there is a graph to build. The rows of a node, or 0 if the
   * caller does not know. `block` is the file's. */
  int (*node_rows)(p7_context *ctx, const void *user, int block);
  const void *user;
} p7_partition_request;

typedef struct {
  bool by_graph;
  /* The shares of the graph's edges that join two ranks, with consecutive rows and with the
   * partitioner's parts. 0 unless the partitioner ran. */
  double cut_before, cut_after;
  double seconds;
} p7_partition_outcome;

#endif
