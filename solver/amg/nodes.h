/* What the driver and the set-up ask of a system's matrix. Calls are collective. */
#ifndef P7_AMG_NODES_H
#define P7_AMG_NODES_H

#include "solver/amg/node_weights.h"
#include "solver/linalg/system.h"

/* The block size that the entries show, or 1. It is meant for a symmetric matrix. */
int p7_block_size_recognise(p7_context *ctx, const p7_matrix *a);

/* Scratch: |a_ii|^(-1/2), or 0 without a diagonal, for the rank's rows and then its ghosts. */
double *p7_diagonal_scaling(p7_context *ctx, const p7_matrix *a);

/* An estimate from below of the spectral radius of W A, for a symmetric A. W is in double
 * precision, and each of its blocks is definite. */
double p7_spectral_radius(p7_context *ctx, const p7_matrix *a, p7_node_weights w);

#endif
