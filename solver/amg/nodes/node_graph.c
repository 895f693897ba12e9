/* The coupling of nodes I and J is the Frobenius norm of their block, after scaling to a unit
 * diagonal so that the unknowns' units do not matter:
 *
 *   g_IJ^2 = sum over i in I and j in J of a_ij^2 / |a_ii a_jj|.
 *
 * Vanek, Mandel and Brezina, "Algebraic multigrid by smoothed aggregation for second and fourth
 * order elliptic problems", Computing 56, 1996. */
#include "solver/amg/coarsen.h"
#include "solver/amg/nodes.h"
#include "solver/amg/nodes/node_graph_kernels.h"
#include "solver/backend/backend.h"
#include "solver/linalg/product.h"

/* A node belongs to the rank that has its first row. */
static void list_members(p7_context *ctx, p7_range rows, int block_size, p7_matrix *member) {
  const int64_t first = p7_divide_up(rows.first, block_size);
  const p7_range nodes = {first, rows.total / block_size,
                          (int32_t)(p7_divide_up(rows.first + rows.count, block_size) - first)};
  int64_t *node = P7_SCRATCH(ctx, rows.count, int64_t);
  P7_LAUNCH(ctx, p7_node_of_row, rows.count, node, rows.first, block_size);
  p7_prolongator_from_aggregates(ctx, node, rows.count, nodes, member);
}

void p7_node_graph(p7_context *ctx, const p7_matrix *a, int block_size, p7_matrix *member,
                   p7_matrix *graph) {
  const int64_t mark = p7_scratch_mark(ctx);
  p7_matrix members = {0};
  list_members(ctx, a->rows, block_size, member);
  p7_matrix_transpose(ctx, member, &members);
  const double *scaling = p7_diagonal_scaling(ctx, a);
  const p7_matrix squares = p7_matrix_scratch_copy(ctx, a);
  P7_LAUNCH(ctx, p7_node_squares, a->rows.count, squares.local.rest, scaling);
  p7_matrix_galerkin(ctx, P7_SPGEMM_OWN, &members, &squares, member, graph, NULL);
  P7_LAUNCH(ctx, p7_node_norms, graph->rows.count, .csr = graph->local.rest);
  p7_matrix_destroy(ctx, &members);
  p7_scratch_rewind(ctx, mark);
}
