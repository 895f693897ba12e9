/* Coarsening by node, for systems with several unknowns per node or a given near-null space. Calls
 * are collective. A node's rows may lie on two ranks. */
#ifndef P7_AMG_NODES_H
#define P7_AMG_NODES_H

#include "solver/linalg/system.h"

/* The block size that the entries of a symmetric matrix show, or 1. */
int p7_block_size_recognise(p7_context *ctx, const p7_matrix *a);

/* Scratch: |a_ii|^(-1/2), or 0 without a diagonal, for the rank's rows and then its ghosts. */
double *p7_diagonal_scaling(p7_context *ctx, const p7_matrix *a);

/* An estimate from below of the spectral radius of D^-1 A, for a symmetric A. */
double p7_spectral_radius(p7_context *ctx, const p7_matrix *a);

/* `member` gets a 1 for each row in its node's column. `graph` has the couplings between nodes,
 * signed like those of a Laplacian. */
void p7_node_graph(p7_context *ctx, const p7_matrix *a, int block_size, p7_matrix *member,
                   p7_matrix *graph);

/* The tentative prolongator `p` for the pattern `aggregates`, which has a 1 for each row in its
 * aggregate's column. `coarse` gets the next level's nodes, with their modes in scratch. */
void p7_modes_fit(p7_context *ctx, const p7_matrix *a, const p7_nodes *nodes,
                  const p7_matrix *aggregates, p7_matrix *p, p7_nodes *coarse);

/* Scratch: r times each of the modes. */
double *p7_modes_restrict(p7_context *ctx, const p7_matrix *r, const p7_nodes *nodes);

/* Replaces p by its product with one Jacobi step on a; `radius` is that of D^-1 A. */
void p7_modes_smooth(p7_context *ctx, const p7_matrix *a, double radius, p7_matrix *p);

#endif
