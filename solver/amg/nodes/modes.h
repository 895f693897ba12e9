/* Prolongators that reproduce a near-null space. Calls are collective. */
#ifndef P7_AMG_NODES_MODES_H
#define P7_AMG_NODES_MODES_H

#include "solver/amg/nodes/node_graph.h"
#include "solver/linalg/system.h"

/* Local. Sets the modes of those rows: a constant for each unknown, then the rotations. The nodes
 * that the rows touch have `dimension` coordinates each. */
void p7_modes_set_rigid(p7_context *ctx, const p7_nodes *nodes, p7_range rows, int dimension,
                        const double *coordinates);

/* The tentative prolongator. It takes over `aggregates`, which has a 1 for each node in its
 * aggregate's column. `coarse` gets the next level's nodes, with their modes in scratch. */
p7_block_matrix p7_modes_fit(p7_context *ctx, const p7_node_level *level, const p7_nodes *nodes,
                             p7_matrix *aggregates, p7_nodes *coarse);

/* Replaces p by its product with one Jacobi step, less the light blocks; `radius` is that of W
 * A. */
void p7_modes_smooth(p7_context *ctx, const p7_node_level *level, const p7_nodes *coarse,
                     double radius, p7_block_matrix *p);

/* Scratch: r times each of the modes. */
double *p7_modes_restrict(p7_context *ctx, const p7_matrix *r, const p7_nodes *nodes);

#endif
