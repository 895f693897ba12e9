#include "solver/amg/nodes/levels.h"

#include "solver/amg/coarsen.h"
#include "solver/amg/nodes.h"

/* A smoothed prolongator spreads the next level's couplings over more, and weaker, entries. */
static const double SPREAD_THRESHOLD = 0.5;
/* Keeps an entry that lies on the threshold strong, however the matrix is scaled and rounded. */
static const double TIE = 1 - 1e-10;
/* The part of a tentative prolongator's overcorrection that a smoothed one still gains from. */
static const double SMOOTHED_OVERCORRECTION = 0.3;
/* A coarse level with less than this part of the system's entries is cheap to smooth. */
static const double CHEAP_LEVEL = 0.08;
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
      amg->strength_threshold * (depth > amg->plain_levels ? SPREAD_THRESHOLD : 1) * TIE;
  const bool confined = p7_amg_confines(amg, depth, (double)graph->rows.total,
                                        (double)p7_all_sum(ctx, graph->halo.ghosts));
  const p7_aggregates aggregates = p7_mis2_aggregate(ctx, threshold, confined, graph);
  p7_prolongator_from_aggregates(ctx, aggregates.of_row, graph->rows.count, aggregates.range, p);
}

void p7_nodes_coarsen(p7_context *ctx, const p7_settings *settings, p7_level *level,
                      p7_nodes *coarse) {
  const p7_amg_settings *amg = &settings->amg;
  const bool smoothed = level->depth >= amg->plain_levels;
  level->step =
      smoothed ? 1 + SMOOTHED_OVERCORRECTION * (amg->overcorrection - 1) : amg->overcorrection;
  p7_matrix *p = &level->prolongation.matrix;
  p7_matrix member = {0}, graph = {0}, of_nodes = {0}, of_rows = {0};
  p7_node_graph(ctx, level->matrix, level->nodes.block_size, &member, &graph);
  aggregate(ctx, settings, level->depth, &graph, &of_nodes);
  p7_matrix_destroy(ctx, &graph);
  if (of_nodes.columns.total > 0) {
    p7_matrix_multiply(ctx, P7_SPGEMM_OWN, &member, &of_nodes, &of_rows);
    p7_modes_fit(ctx, level->matrix, &level->nodes, &of_rows, p, coarse);
  }
  p7_matrix_destroy(ctx, &member);
  p7_matrix_destroy(ctx, &of_nodes);
  p7_matrix_destroy(ctx, &of_rows);
  if (smoothed && p->columns.total > 0)
    p7_modes_smooth(
        ctx, level->matrix,
        level->radius > 0 ? level->radius : p7_matrix_survey(ctx, level->matrix).gershgorin, p);
}

/* A row of a smoothed prolongator for modes is long, so storing A P saves most of the work. */
void p7_nodes_form_next(p7_context *ctx, const p7_hierarchy *h, p7_level *level) {
  const p7_spgemm spgemm = h->settings.spgemm;
  const p7_matrix *r = &level->restriction.matrix, *p = &level->prolongation.matrix;
  if (level->depth < h->settings.amg.plain_levels) {
    p7_matrix_galerkin(ctx, spgemm, r, level->matrix, p, level->next->matrix, &level->shape);
    return;
  }
  p7_matrix product = {0};
  p7_matrix_multiply(ctx, spgemm, level->matrix, p, &product);
  product.use = P7_USE_MATRIX;
  p7_matrix_multiply(ctx, spgemm, r, &product, level->next->matrix);
  p7_matrix_destroy(ctx, &product);
}

/* Costly coarse levels halve the degree, and cheap ones double it. Where the spectral radius is
 * known the smoother divides by the diagonal: the l1 norms of a system's rows overrate the spectrum
 * about twice. */
p7_smoother_settings p7_nodes_smoother(const p7_hierarchy *h, const p7_level *level) {
  p7_smoother_settings smoother = h->settings.smoother;
  if (smoother.kind != P7_SMOOTHER_AUTO)
    return smoother;
  const bool cheap =
      (double)level->matrix->nonzeros < CHEAP_LEVEL * (double)h->system->matrix.nonzeros;
  if (level != h->first)
    smoother.degree = cheap ? 2 * smoother.degree : (smoother.degree + 1) / 2;
  if (level->radius > 0 && smoother.lambda_max <= 0 && smoother.lambda_min <= 0) {
    smoother.kind = P7_SMOOTHER_CHEBYSHEV;
    smoother.lambda_max = RADIUS_MARGIN * level->radius;
  }
  return smoother;
}
