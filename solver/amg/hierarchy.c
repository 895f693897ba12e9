/* The set-up of algebraic multigrid: on each level a prolongator P from the entries of A, then
 *
 *   R = P^T,   A_next = R A P,
 *
 * until the level is small or will not coarsen. Stueben, "A review of algebraic multigrid",
 * J. Comput. Appl. Math. 128, 2001. */
#include "solver/amg/hierarchy.h"

#include "solver/amg/aggregation.h"
#include "solver/amg/coarsen.h"
#include "solver/amg/fold.h"
#include "solver/amg/gather.h"
#include "solver/amg/nodes.h"
#include "solver/amg/nodes/levels.h"
#include "solver/amg/nodes/modes.h"
#include "solver/amg/replica.h"
#include "solver/amg/self_halos.h"
#include "solver/linalg/vector.h"

/* Coarsening that keeps more of the rows than this has stalled: the levels would together
 * be over six times the first. */
static const double MOST_KEPT = 0.85;
/* A GPU's product with fewer entries takes the time of its launch, in any storage. */
static const double FEWEST_PACKED_ON_GPU = 4e5;
/* A block sums a piece of the restriction in a fraction of a millisecond. So few further pieces are
 * not worth a second product, nor can a diagonal that varies by less than LEAST_HUB lead to them.
 */
enum { LONGEST_PIECE = 1024, FEWEST_PIECES = 8, LEAST_HUB = 100 };

static p7_level *level_create(p7_context *ctx, int depth, int rank_stride) {
  p7_level *level = P7_NEW_HOST(ctx, P7_USE_MATRIX, 1, p7_level);
  if (level)
    *level = (p7_level){
        .depth = depth, .rank_stride = rank_stride, .step = 1, .matrix = &level->coarse_matrix};
  return level;
}

/* Under coarsening by node, `coarse` gets the next level's nodes. */
static void choose_transfers(p7_context *ctx, const p7_hierarchy *h, p7_level *level,
                             p7_nodes *coarse) {
  const p7_settings *settings = &h->settings;
  if (level->nodes.modes)
    p7_nodes_coarsen(ctx, settings, level, coarse);
  else if (settings->amg.selector == P7_SELECTOR_PMIS || settings->amg.selector == P7_SELECTOR_HMIS)
    p7_classical_coarsen(ctx, settings, level->depth, level->matrix, &level->prolongation.matrix);
  else
    p7_aggregation_coarsen(ctx, h, level);
}

static void pack(p7_context *ctx, const p7_hierarchy *h, p7_matrix *m) {
  const bool small = ctx->rows_scale * (double)m->local.rest.entries < FEWEST_PACKED_ON_GPU;
  if (!h->settings.vendor_spmv && !(ctx->gpu_layout && small))
    p7_matrix_pack(ctx, m);
}

static void prepare_transfer(p7_context *ctx, const p7_hierarchy *h, p7_transfer *transfer) {
  pack(ctx, h, &transfer->matrix);
  p7_transfer_prepare(ctx, transfer, h->base.precision, h->settings.vendor_spmv);
}

/* A hub of a graph has a large diagonal, and a large aggregate. */
static bool may_have_hubs(const p7_context *ctx, const p7_hierarchy *h, const p7_level *level) {
  const p7_matrix_facts *facts = &h->system->facts;
  return ctx->gpu_layout && h->settings.spgemm == P7_SPGEMM_OWN && !level->relay &&
         !level->nodes.modes && facts->magnitude_max > LEAST_HUB * facts->magnitude_min;
}

/* Adds the transfers and an empty next level, unless this level is the last. A relay has its
 * prolongator already, onto the ranks of that stride. */
static void coarsen(p7_context *ctx, const p7_hierarchy *h, p7_level *level, int stride) {
  const p7_amg_settings *amg = &h->settings.amg;
  const int64_t rows = level->matrix->rows.total;
  p7_matrix *p = &level->prolongation.matrix;
  p7_nodes coarse = {0};
  if (!level->relay) {
    if (rows <= amg->coarse_rows || level->depth + 1 >= P7_MIN(amg->max_levels, P7_MAX_LEVELS))
      return;
    choose_transfers(ctx, h, level, &coarse);
    if (p->columns.total == 0 || (double)p->columns.total > MOST_KEPT * (double)rows) {
      p7_matrix_destroy(ctx, p);
      p7_matrix_destroy(ctx, &level->restriction.matrix);
      return;
    }
  }
  if (level->relay || !(level->nodes.modes || level->two_sided || level->boxed))
    p7_matrix_transpose(ctx, p, &level->restriction.matrix);
  if (level->relay && level->nodes.modes) {
    coarse = level->nodes;
    coarse.mode = p7_modes_restrict(ctx, &level->restriction.matrix, &level->nodes);
  }
  if (may_have_hubs(ctx, h, level))
    p7_pieces_cut(ctx, &level->restriction.matrix, LONGEST_PIECE, FEWEST_PIECES, &level->pieces);
  prepare_transfer(ctx, h, &level->prolongation);
  prepare_transfer(ctx, h, &level->restriction);
  level->next = level_create(ctx, level->depth + !level->relay, P7_MAX(stride, level->rank_stride));
  if (level->next) {
    level->next->nodes = coarse;
    level->next->copies = level->copies;
  }
}

static void form_next_matrix(p7_context *ctx, const p7_hierarchy *h, p7_level *level) {
  if (level->nodes.modes && !level->relay)
    p7_nodes_form_next(ctx, h, level);
  else if (level->pieces.sum.rows.total > 0)
    p7_pieces_multiply(ctx, &level->pieces, level->matrix, &level->prolongation.matrix,
                       level->next->matrix);
  else
    p7_matrix_galerkin(ctx, h->settings.spgemm, &level->restriction.matrix, level->matrix,
                       &level->prolongation.matrix, level->next->matrix, &level->shape);
}

static void prepare_operators(p7_context *ctx, p7_hierarchy *h, p7_level *level) {
  const p7_settings *settings = &h->settings;
  const p7_precision precision = h->base.precision;
  const bool first = level == h->first;
  p7_matrix *m = level->matrix;
  if (!level->next && settings->amg.direct_coarse && m->rows.total <= P7_MAX_DIRECT_ROWS) {
    p7_inverse_create(ctx, &level->direct, m, h->base.scale, precision, h->system->op.singular);
  } else if (!p7_nodes_create_smoother(ctx, h, level)) {
    const p7_matrix_facts facts = first ? h->system->facts : p7_matrix_survey(ctx, m);
    const p7_smoother_settings smoother = p7_level_choose_smoother(h, level);
    p7_smoother_create(ctx, &level->smoother, &smoother, m, &facts, h->base.scale, precision,
                       &level->a);
  }
  if (!first && precision == P7_SINGLE)
    p7_matrix_narrow(ctx, m, h->base.scale);
  p7_spmv_plan_create(ctx, &level->a,
                      first && p7_system_is_wrapped(h->system) ? &h->system->wrapped : m, precision,
                      h->base.scale, settings->vendor_spmv);
}

static void allocate_vectors(p7_context *ctx, const p7_hierarchy *h, p7_level *level) {
  const p7_amg_settings *amg = &h->settings.amg;
  const bool coarse = level != h->first;
  const bool smooths = level->next && !level->relay;
  void **vectors[3 + 2 * P7_WORK_VECTORS] = {coarse ? &level->b : NULL, coarse ? &level->x : NULL,
                                             &level->spare};
  for (int k = 0; k < P7_WORK_VECTORS && smooths; k++) {
    vectors[3 + 2 * k] = coarse && amg->cycle == P7_CYCLE_K ? &level->krylov[k] : NULL;
    vectors[4 + 2 * k] = amg->correction != P7_CORRECTION_FIXED ? &level->correction[k] : NULL;
  }
  for (int k = 0; k < P7_COUNT_OF(vectors); k++)
    if (vectors[k])
      *vectors[k] =
          p7_vector_new(ctx, P7_USE_VECTORS, h->base.precision, level->matrix->rows.count);
}

static void record_level(p7_context *ctx, p7_hierarchy *h, const p7_level *level) {
  const p7_matrix *m = level->matrix;
  const int holders = (int)p7_all_sum(ctx, m->rows.count > 0);
  h->base.level_count = level->depth + 1;
  h->base.levels[level->depth] = (p7_level_facts){.rows = m->rows.total,
                                                  .nonzeros = m->nonzeros,
                                                  .ranks = P7_MAX(holders, level->copies),
                                                  .storage = p7_sparse_form_name(&m->local)};
}

/* Frees what depends on the values, and the vectors. */
static void release_values(p7_context *ctx, p7_level *level) {
  p7_smoother_destroy(ctx, &level->smoother);
  p7_inverse_destroy(ctx, &level->direct);
  p7_spmv_plan_destroy(ctx, &level->a);
  p7_wrapped_destroy(ctx, &level->wrapped);
  p7_matrix_destroy(ctx, &level->coarse_matrix);
  p7_free(ctx, level->b);
  p7_free(ctx, level->x);
  p7_free(ctx, level->spare);
  level->b = level->x = level->spare = NULL;
  for (int k = 0; k < P7_WORK_VECTORS; k++) {
    p7_free(ctx, level->krylov[k]);
    p7_free(ctx, level->correction[k]);
    level->krylov[k] = level->correction[k] = NULL;
  }
}

void p7_hierarchy_drop_values(p7_context *ctx, p7_preconditioner *self) {
  for (p7_level *level = ((p7_hierarchy *)self)->first; level; level = level->next)
    release_values(ctx, level);
}

static void build_level(p7_context *ctx, p7_hierarchy *h, p7_level *level, bool fresh) {
  if (level != h->first && level->nodes.modes)
    p7_nodes_pack(ctx, &h->settings, level->matrix, level->nodes.modes, level->nodes.modes);
  if (level != h->first)
    pack(ctx, h, level->matrix);
  p7_matrix_keep_sums(ctx, level->matrix);
  const int stride =
      fresh && level != h->first ? p7_level_gather(ctx, h, level, &level->prolongation.matrix) : 0;
  level->relay |= stride > 0;
  if (level->nodes.modes && !level->relay)
    p7_nodes_open_level(ctx, h, level);
  if (fresh)
    coarsen(ctx, h, level, stride);
  if (level != h->first || h->system->modes_found)
    p7_free(ctx, level->nodes.mode);
  level->nodes.mode = NULL;
  if (level->next)
    form_next_matrix(ctx, h, level);
  if (level->next && level->boxed)
    p7_level_stiffen_next(ctx, h, level);
  if (level->next && !level->relay && !level->nodes.modes)
    p7_level_anchor_next(ctx, h, level);
  if (!level->relay) {
    record_level(ctx, h, level);
    prepare_operators(ctx, h, level);
    p7_node_level_destroy(ctx, &level->fine);
  }
  p7_matrix_drop_sums(ctx, level->matrix);
  if (level->next && !level->relay)
    p7_level_replicate(ctx, h, level, fresh);
}

static void build_level_alone(p7_context *ctx, p7_hierarchy *h, p7_level *level, bool fresh) {
  const p7_membership membership = p7_alone_begin(ctx);
  build_level(ctx, h, level, fresh);
  p7_alone_end(ctx, membership);
}

void p7_hierarchy_build(p7_context *ctx, p7_hierarchy *h) {
  const bool fresh = !h->first;
  if (fresh)
    h->first = level_create(ctx, 0, 1);
  if (h->first)
    h->first->matrix = &h->system->matrix;
  if (h->first && fresh && p7_amg_coarsens_nodes(&h->settings))
    h->first->nodes = h->system->nodes;
  for (p7_level *level = h->first; level && p7_ok(ctx); level = level->next) {
    ctx->level = level->depth;
    p7_trace_push(ctx, "build a level");
    if (level->copies)
      build_level_alone(ctx, h, level, fresh);
    else
      build_level(ctx, h, level, fresh);
    p7_trace_pop(ctx);
  }
  if (p7_system_is_wrapped(h->system))
    p7_hierarchy_wrap(ctx, h, fresh);
  p7_hierarchy_fold(ctx, h, p7_fold_most_rows(ctx, h));
  for (p7_level *level = h->first; level && p7_ok(ctx); level = level->next) {
    ctx->level = level->depth;
    allocate_vectors(ctx, h, level);
  }
  ctx->level = 0;
  p7_agree(ctx);
}

void p7_hierarchy_clear(p7_context *ctx, p7_hierarchy *h) {
  while (h->first) {
    p7_level *level = h->first;
    h->first = level->next;
    release_values(ctx, level);
    p7_transfer_destroy(ctx, &level->prolongation);
    p7_transfer_destroy(ctx, &level->restriction);
    p7_replica_destroy(ctx, &level->replica);
    p7_pieces_destroy(ctx, &level->pieces);
    p7_free(ctx, level->shape.start);
    p7_free(ctx, level);
  }
}
