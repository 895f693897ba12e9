#include "solver/amg/nodes/levels.h"

#include "solver/amg/aggregation.h"
#include "solver/amg/coarsen.h"
#include "solver/amg/nodes.h"
#include "solver/amg/nodes/levels_kernels.h"
#include "solver/amg/nodes/modes.h"
#include "solver/backend/backend.h"
#include "solver/linalg/pack_blocks.h"
#include "solver/linalg/vector.h"

/* A coarse level with less than this part of the system's entries is cheap to smooth. */
static const double CHEAP_LEVEL = 0.42;
/* By level: from here on, inverting the nodes' blocks saves more iterations than its launches cost.
 * It saves a fifth on tetrahedra or with several materials, and nothing on a box of cubes. */
static const double LEAST_EXCESS[] = {0.004, 0.04};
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
  const double threshold =
      p7_aggregation_threshold(amg, 0); /* lowering it gives bodies too few nodes */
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

void p7_nodes_open_level(p7_context *ctx, const p7_hierarchy *h, p7_level *level) {
  const p7_amg_settings *amg = &h->settings.amg;
  const bool symmetric = h->system->symmetric;
  if (amg->direct_coarse &&
      level->matrix->rows.total <= P7_MIN(amg->coarse_rows, P7_MAX_DIRECT_ROWS))
    return;
  const bool may_invert = symmetric && level->depth < P7_COUNT_OF(LEAST_EXCESS);
  level->fine = p7_node_level_create(ctx, level->matrix, level->nodes.block_size,
                                     may_invert ? LEAST_EXCESS[level->depth] : INFINITY);
  level->fine.radius = symmetric ? p7_spectral_radius(ctx, level->matrix, level->fine.weights) : 0;
}

void p7_nodes_coarsen(p7_context *ctx, const p7_settings *settings, p7_level *level,
                      p7_nodes *coarse) {
  const p7_amg_settings *amg = &settings->amg;
  const bool smoothed = level->depth >= amg->plain_levels;
  level->step = p7_aggregation_step(amg, level->depth);
  const p7_node_level *fine = &level->fine;
  double *norm;
  const p7_matrix graph = p7_node_graph(ctx, fine, &norm);
  p7_matrix aggregates = {0};
  aggregate(ctx, settings, level->depth, &graph, &aggregates);
  p7_free(ctx, norm);
  if (aggregates.columns.total > 0) {
    p7_block_matrix p = p7_modes_fit(ctx, fine, &level->nodes, &aggregates, coarse);
    if (smoothed)
      p7_modes_smooth(ctx, fine, coarse,
                      level->fine.radius > 0 ? level->fine.radius
                                             : p7_matrix_survey(ctx, level->matrix).gershgorin,
                      &p);
    store_transfers(ctx, settings, level, &p);
  }
  p7_matrix_destroy(ctx, &aggregates);
}

/* A floating body shrinks to one node, whose block is what rounding left of zero. Dividing by that
 * would ruin the cycle. */
static void anchor_bodies(p7_context *ctx, const p7_hierarchy *h, const p7_node_level *fine,
                          const p7_block_matrix *r, const p7_block_matrix *coarse) {
  const int size = r->local.shape.width;
  const int32_t owned = r->nodes.columns.count;
  double *scaling = P7_SCRATCH(ctx, ((int64_t)owned + r->nodes.halo.ghosts) * size, double);
  p7_copy(ctx, scaling, fine->scaling, (size_t)owned * (size_t)size * sizeof *scaling);
  p7_halo_extend(ctx, &r->nodes.halo, scaling, owned, (size_t)size * sizeof(double));
  const double least = p7_least_pivot(h->base.precision, h->system->op.singular);
  P7_LAUNCH(ctx, p7_bodies_anchor, (int64_t)r->local.shape.rows * r->local.shape.height,
            coarse->local, r->local, scaling, least,
            least * MOST_GROWTH * h->system->facts.magnitude_max);
  p7_free(ctx, scaling);
}

/* A row of a smoothed prolongator for modes is long, so storing A P saves most of the work. */
void p7_nodes_form_next(p7_context *ctx, const p7_hierarchy *h, p7_level *level) {
  const int size = level->nodes.block_size, modes = level->nodes.modes;
  const p7_node_level *fine = &level->fine;
  p7_block_matrix p = p7_block_matrix_of(ctx, &level->prolongation.matrix, size, modes);
  p7_block_matrix product = p7_block_matrix_multiply(ctx, &fine->a, &p);
  p7_block_matrix_destroy(ctx, &p);
  p7_block_matrix r = p7_block_matrix_of(ctx, &level->restriction.matrix, modes, size);
  p7_block_matrix coarse = p7_block_matrix_multiply(ctx, &r, &product);
  p7_block_matrix_destroy(ctx, &product);
  anchor_bodies(ctx, h, fine, &r, &coarse);
  p7_block_matrix_destroy(ctx, &r);
  (keeps_blocks(ctx, level) ? p7_block_matrix_to_blocks : p7_block_matrix_to_csr)(
      ctx, &coarse, level->restriction.matrix.rows, P7_USE_MATRIX, level->next->matrix);
}

static bool is_automatic(const p7_smoother_settings *smoother) {
  return smoother->kind == P7_SMOOTHER_AUTO && smoother->lambda_max <= 0 &&
         smoother->lambda_min <= 0;
}

/* The second level doubles the degree if that is cheap; later ones gain nothing by it. Where the
 * spectral radius is known the smoother divides by the diagonal: the l1 norms of a system's rows
 * overrate the spectrum about twice. */
p7_smoother_settings p7_nodes_smoother(const p7_hierarchy *h, const p7_level *level) {
  p7_smoother_settings smoother = h->settings.smoother;
  const bool cheap =
      (double)level->matrix->nonzeros < CHEAP_LEVEL * (double)h->system->matrix.nonzeros;
  if (smoother.kind == P7_SMOOTHER_AUTO && level->depth == 1 && cheap)
    smoother.degree *= 2;
  if (is_automatic(&smoother) && level->fine.radius > 0) {
    smoother.kind = P7_SMOOTHER_CHEBYSHEV;
    smoother.lambda_max = RADIUS_MARGIN * level->fine.radius;
  }
  return smoother;
}

bool p7_nodes_create_smoother(p7_context *ctx, const p7_hierarchy *h, p7_level *level) {
  p7_node_weights w = level->fine.weights;
  if (w.span <= 1 || !is_automatic(&h->settings.smoother))
    return false;
  const int64_t count = (int64_t)p7_count_nodes(level->matrix->rows, w.span) * w.span * w.span;
  w.value = p7_vector_new(ctx, P7_USE_SMOOTHER, h->base.precision, count);
  p7_vector_convert(ctx, count, h->base.precision, w.value, 1 / h->base.scale, P7_DOUBLE,
                    level->fine.weights.value);
  const p7_smoother_settings settings = p7_nodes_smoother(h, level);
  p7_smoother_create_by_node(&level->smoother, &settings, w, &level->a);
  return true;
}
