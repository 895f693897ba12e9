/* A level's matrix, node by node. Calls are collective unless marked. */
#ifndef P7_AMG_NODES_NODE_GRAPH_H
#define P7_AMG_NODES_NODE_GRAPH_H

#include "solver/amg/node_weights.h"
#include "solver/linalg/block_matrix.h"

typedef struct {
  p7_block_matrix a;
  p7_range rows;           /* of the level */
  double *scaling;         /* |a_ii|^(-1/2) with the sign of a_ii, or 0, for all nodes' unknowns */
  p7_node_weights weights; /* in double precision */
  double radius;           /* of W A, where it is estimated; else 0 */
} p7_node_level;

/* The weights invert the diagonal blocks, which must then be symmetric, if that raises their mean
 * diagonal by more than the part `least_excess`. Otherwise they invert the diagonal. */
p7_node_level p7_node_level_create(p7_context *ctx, const p7_matrix *m, int block_size,
                                   double least_excess);
/* Local. */
void p7_node_level_destroy(p7_context *ctx, p7_node_level *level);

/* Local. The couplings between nodes, signed like those of a Laplacian. The graph borrows all but
 * its values, which are the scratch `norm`. */
p7_matrix p7_node_graph(p7_context *ctx, const p7_node_level *level, double **norm);

#endif
