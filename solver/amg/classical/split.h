/* The choice of coarse points as an independent set of a directed graph. Calls are collective. */
#ifndef P7_AMG_CLASSICAL_SPLIT_H
#define P7_AMG_CLASSICAL_SPLIT_H

#include "solver/amg/classical/splitting.h"
#include "solver/base/settings.h"

/* Splits the rows of `a`; the states are in scratch. No two coarse points but hubs depend on each
 * other, and a fine point depends on a coarse one unless nothing depends on it. */
p7_splitting p7_splitting_create(p7_context *ctx, p7_selector selector, const p7_matrix *a,
                                 const p7_sparse *strong);

/* Aggressive coarsening: makes fine those coarse points that reach a remaining one over one or two
 * strong connections. Changes nothing, and returns false, if fewer than `least` would remain. */
bool p7_splitting_thin(p7_context *ctx, p7_selector selector, const p7_splitting *splitting,
                       int64_t least);

#endif
