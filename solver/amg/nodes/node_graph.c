/* The coupling of nodes I and J is the Frobenius norm of their block, after scaling to a unit
 * diagonal so that the unknowns' units do not matter:
 *
 *   g_IJ^2 = sum over i in I and j in J of a_ij^2 / |a_ii a_jj|.
 *
 * Vanek, Mandel and Brezina, "Algebraic multigrid by smoothed aggregation for second and fourth
 * order elliptic problems", Computing 56, 1996. */
#include "solver/amg/nodes/node_graph.h"

#include "solver/amg/nodes/node_graph_kernels.h"
#include "solver/backend/backend.h"

/* Of the diagonal. An unknown with a smaller pivot is smoothed by itself, lest W magnify rounding.
 */
static const double LEAST_PIVOT = 1e-4;
/* Threads for a row without slices on a GPU. */
enum { LANES = 32 };

static void invert(p7_context *ctx, p7_node_level *level, int span) {
  const p7_block_shape *shape = &level->a.local.shape;
  p7_free(ctx, level->weights.value);
  double *inverse = P7_SCRATCH(ctx, (int64_t)shape->rows * shape->height * span, double);
  level->weights = (p7_node_weights){inverse, span, shape->row_lead, level->rows.count};
  P7_LAUNCH(ctx, p7_node_scale, shape->rows, level->a.local, level->scaling, inverse, span,
            LEAST_PIVOT);
}

/* Returns false if the blocks are too nearly diagonal. */
static bool invert_blocks(p7_context *ctx, p7_node_level *level, double least_excess) {
  invert(ctx, level, level->a.local.shape.height);
  double excess = p7_sum_take(ctx);
  p7_all_reduce(ctx, &excess, 1, MPI_DOUBLE, MPI_SUM);
  return excess > least_excess * (double)level->rows.total;
}

p7_node_level p7_node_level_create(p7_context *ctx, const p7_matrix *m, int block_size,
                                   double least_excess) {
  p7_node_level level = {.a = p7_block_matrix_of(ctx, m, block_size, block_size), .rows = m->rows};
  const p7_matrix *nodes = &level.a.nodes;
  level.scaling =
      P7_SCRATCH(ctx, ((int64_t)nodes->rows.count + nodes->halo.ghosts) * block_size, double);
  if (isinf(least_excess) || block_size == 1 || block_size > P7_LARGEST_INVERTED ||
      !invert_blocks(ctx, &level, least_excess))
    invert(ctx, &level, 1);
  p7_halo_extend(ctx, &nodes->halo, level.scaling, nodes->rows.count,
                 (size_t)block_size * sizeof(double));
  return level;
}

void p7_node_level_destroy(p7_context *ctx, p7_node_level *level) {
  p7_free(ctx, level->scaling);
  p7_free(ctx, level->weights.value);
  p7_block_matrix_destroy(ctx, &level->a);
  *level = (p7_node_level){0};
}

p7_matrix p7_node_graph(p7_context *ctx, const p7_node_level *level, double **norm) {
  const p7_blocks *a = &level->a.local;
  const int lanes = ctx->gpu_layout && a->shape.slice_bits == 0 ? LANES : 1;
  const p7_matrix graph = p7_block_matrix_graph(ctx, &level->a, norm);
  P7_LAUNCH(ctx, p7_node_norms, (int64_t)a->shape.rows * lanes, *a, level->scaling, *norm, lanes);
  return graph;
}
