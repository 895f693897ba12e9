#include "solver/amg/nodes/levels.h"

#include "solver/amg/aggregation.h"
#include "solver/amg/coarsen.h"
#include "solver/amg/nodes/levels_kernels.h"
#include "solver/amg/nodes/modes.h"
#include "solver/backend/backend.h"
#include "solver/linalg/pack_blocks.h"

/* A coarse level with less than this part of the system's entries is cheap to smooth. */
static const double CHEAP_LEVEL = 0.42;
/* The modes have a norm of 1, so no level's diagonal is far above the system's largest. */
static const double MOST_GROWTH = 10;
/* The estimate of a spectral radius is from below, and Chebyshev's interval must reach above it. */
static const double RADIUS_MARGIN = 1.1;

static void aggregate(p7_context *ctx, const p7_settings *settings, int depth,
                      const p7_matrix *graph, p7_matrix *p) {
  const p7_amg_settings *amg = &settings->amg;
  if (amg->selector == P7_SELECTOR_PAIRWISE) {
    p7_pairwise_coarsen(ctx, settings, graph, p);
    return;
  }
  const double threshold = p7_aggregation_threshold(amg, depth);
  const bool confined = p7_amg_confines(amg, depth, (double)graph->rows.total,
                                        (double)p7_all_sum(ctx, graph->halo.ghosts));
  const p7_aggregates aggregates = p7_mis2_aggregate(ctx, threshold, 0, confined, graph);
  p7_prolongator_from_aggregates(ctx, aggregates.of_row, graph->rows.count, aggregates.range, p);
}

/* Then the matrices that are made from it stay in blocks too. Others go through CSR, which the
 * calls that move rows between ranks need. */
static bool keeps_blocks(const p7_context *ctx, const p7_level *level) {
  return ctx->ranks == 1 && level->matrix->local.form == P7_FORM_BLOCKS;
}

void p7_nodes_pack(p7_context *ctx, const p7_settings *settings, p7_matrix *m, int height,
                   int width) {
  if (!settings->vendor_spmv && !ctx->self_halos)
    p7_matrix_pack_blocks(ctx, m, height, width);
}

/* Destroys p. */
static void store_transfers(p7_context *ctx, const p7_settings *settings, p7_level *level,
                            p7_block_matrix *p) {
  p7_matrix *prolongation = &level->prolongation.matrix, *restriction = &level->restriction.matrix;
  if (keeps_blocks(ctx, level)) {
    p7_block_matrix r = p7_block_matrix_transpose(ctx, p);
    p7_block_matrix_to_blocks(ctx, p, level->matrix->rows, P7_USE_TRANSFER, prolongation);
    p7_block_matrix_to_blocks(ctx, &r, prolongation->columns, P7_USE_TRANSFER, restriction);
    return;
  }
  p7_block_matrix_to_csr(ctx, p, level->matrix->rows, P7_USE_TRANSFER, prolongation);
  p7_matrix_transpose(ctx, prolongation, restriction);
  p7_nodes_pack(ctx, settings, prolongation, level->nodes.block_size, level->nodes.modes);
  p7_nodes_pack(ctx, settings, restriction, level->nodes.modes, level->nodes.block_size);
}

void p7_nodes_coarsen(p7_context *ctx, const p7_settings *settings, p7_level *level,
                      p7_nodes *coarse) {
  const p7_amg_settings *amg = &settings->amg;
  const bool smoothed = level->depth >= amg->plain_levels;
  level->step = p7_aggregation_step(amg, level->depth);
  p7_node_level fine = p7_node_level_create(ctx, level->matrix, level->nodes.block_size);
  double *norm;
  const p7_matrix graph = p7_node_graph(ctx, &fine, &norm);
  p7_matrix aggregates = {0};
  aggregate(ctx, settings, level->depth, &graph, &aggregates);
  p7_free(ctx, norm);
  if (aggregates.columns.total > 0) {
    p7_block_matrix p = p7_modes_fit(ctx, &fine, &level->nodes, &aggregates, coarse);
    if (smoothed)
      p7_modes_smooth(
          ctx, &fine, coarse,
          level->radius > 0 ? level->radius : p7_matrix_survey(ctx, level->matrix).gershgorin, &p);
    store_transfers(ctx, settings, level, &p);
  }
  p7_matrix_destroy(ctx, &aggregates);
  p7_node_level_destroy(ctx, &fine);
}

/* A floating body shrinks to one node, whose block is what rounding left of zero. Dividing by that
 * would ruin the cycle. */
static void anchor_bodies(p7_context *ctx, const p7_hierarchy *h, const p7_node_level *fine,
                          const p7_block_matrix *r, const p7_block_matrix *coarse) {
  const int size = r->local.shape.width;
  const int32_t owned = r->nodes.columns.count;
  double *scaling = P7_SCRATCH(ctx, ((int64_t)owned + r->nodes.halo.ghosts) * size, double);
  p7_copy(ctx, scaling, fine->scaling, (size_t)owned * (size_t)size * sizeof *scaling);
  p7_halo_extend_nodes(ctx, &r->nodes.halo, scaling, owned, size);
  const double least = p7_least_pivot(h->base.precision, h->system->op.singular);
  P7_LAUNCH(ctx, p7_bodies_anchor, (int64_t)r->local.shape.rows * r->local.shape.height,
            coarse->local, r->local, scaling, least,
            least * MOST_GROWTH * h->system->facts.magnitude_max);
  p7_free(ctx, scaling);
}

/* A row of a smoothed prolongator for modes is long, so storing A P saves most of the work. */
void p7_nodes_form_next(p7_context *ctx, const p7_hierarchy *h, p7_level *level) {
  const int size = level->nodes.block_size, modes = level->nodes.modes;
  p7_node_level fine = p7_node_level_create(ctx, level->matrix, size);
  p7_block_matrix p = p7_block_matrix_of(ctx, &level->prolongation.matrix, size, modes);
  p7_block_matrix product = p7_block_matrix_multiply(ctx, &fine.a, &p);
  p7_block_matrix_destroy(ctx, &p);
  p7_block_matrix r = p7_block_matrix_of(ctx, &level->restriction.matrix, modes, size);
  p7_block_matrix coarse = p7_block_matrix_multiply(ctx, &r, &product);
  p7_block_matrix_destroy(ctx, &product);
  anchor_bodies(ctx, h, &fine, &r, &coarse);
  p7_block_matrix_destroy(ctx, &r);
  p7_node_level_destroy(ctx, &fine);
  (keeps_blocks(ctx, level) ? p7_block_matrix_to_blocks : p7_block_matrix_to_csr)(
      ctx, &coarse, level->restriction.matrix.rows, P7_USE_MATRIX, level->next->matrix);
}

/* The second level doubles the degree if that is cheap; later ones gain nothing by it. Where the
 * spectral radius is known the smoother divides by the diagonal: the l1 norms of a system's rows
 * overrate the spectrum about twice. */
p7_smoother_settings p7_nodes_smoother(const p7_hierarchy *h, const p7_level *level) {
  p7_smoother_settings smoother = h->settings.smoother;
  if (smoother.kind != P7_SMOOTHER_AUTO)
    return smoother;
  const bool cheap =
      (double)level->matrix->nonzeros < CHEAP_LEVEL * (double)h->system->matrix.nonzeros;
  if (level->depth == 1 && cheap)
    smoother.degree *= 2;
  if (level->radius > 0 && smoother.lambda_max <= 0 && smoother.lambda_min <= 0) {
    smoother.kind = P7_SMOOTHER_CHEBYSHEV;
    smoother.lambda_max = RADIUS_MARGIN * level->radius;
  }
  return smoother;
}
