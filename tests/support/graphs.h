/* Small matrices for the tests of coarsening. Every rank holds all of one, dense, on the host, in
 * the arena's scratch. */
#ifndef P7_TESTS_GRAPHS_H
#define P7_TESTS_GRAPHS_H

#include "solver/base/settings.h"
#include "solver/linalg/matrix.h"
#include "tests/support/harness.h"

typedef struct {
  int rows, columns;
  double *value;
} p7_graph;

static inline double *p7_graph_row(const p7_graph *g, int i) {
  return g->value + (int64_t)i * g->columns;
}

p7_graph p7_graph_zeros(p7_context *ctx, int rows, int columns);
/* Adds the Laplacian of one edge. */
void p7_graph_connect(const p7_graph *g, int i, int j, double weight);
/* The 7-point matrix of a cube with Dirichlet faces. */
p7_graph p7_graph_cube(p7_context *ctx, int side, const double axis_weight[3]);

enum {
  P7_GRAPH_UNSYMMETRIC = 1, /* in values and in pattern */
  P7_GRAPH_ROUGH = 2,       /* positive couplings, negated rows, isolated rows, dominant rows */
  P7_GRAPH_KINDS = 4
};
/* Unless it is rough, its rows add up to zero and none is without couplings. */
p7_graph p7_graph_random(p7_context *ctx, int rows, int kind, uint64_t seed);

/* Collective. Shares the rows out unevenly; of three or more ranks, the last may get none. */
p7_matrix p7_graph_scatter(p7_context *ctx, const p7_graph *g, bool last_rank_empty);
p7_graph p7_graph_gather(p7_context *ctx, const p7_matrix *m);

typedef void p7_graph_coarsener(p7_context *ctx, const p7_settings *settings, const p7_matrix *a,
                                p7_matrix *p);

/* Collective. The prolongator of g. */
p7_graph p7_graph_coarsen(p7_context *ctx, p7_graph_coarsener *coarsen, const p7_settings *settings,
                          const p7_graph *g);
/* Collective. Asserts that all ranks together get what one CPU rank gets alone. */
void p7_graph_assert_partition_free(p7_context *ctx, p7_graph_coarsener *coarsen,
                                    const p7_settings *settings, const p7_graph *g);
/* Collective. Fails each allocation in turn on one rank, and asserts that nothing leaks. */
void p7_graph_assert_unwinds(p7_context *ctx, p7_graph_coarsener *coarsen,
                             const p7_settings *settings, const p7_graph *g);

#endif
