/* The graph of a matrix that has just been read. Calls are collective, and results are scratch. */
#ifndef P7_IO_PARTITION_GRAPH_H
#define P7_IO_PARTITION_GRAPH_H

#include "io/matrix/formats.h"
#include "io/partition/types.h"

/* A vertex for every `node_rows` rows, weighted by its entries, and an edge wherever A or its
 * transpose couples two of them. Hubs, such as the row of a constraint, get no edges: no partition
 * can keep those short. The vertices must number less than 2^31. */
p7_graph p7_graph_of_matrix(p7_context *ctx, const p7_matrix_contents *contents, int node_rows);

/* The edges that join different parts, counted at both ends. A NULL `part` stands for the ranks
 * that hold the vertices now. */
int64_t p7_graph_cut(p7_context *ctx, const p7_graph *graph, const int64_t *part);

#endif
