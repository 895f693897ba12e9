/* Pairwise aggregation. A pass matches points along their heaviest strong edges, across ranks too,
 *
 *   w_ij = |a_ij| / max(|a_ii|, |a_jj|),
 *
 * and leftovers join a neighbouring pair. Each further pass does that to P^T A P. Notay, "An
 * aggregation-based algebraic multigrid method", Electron. Trans. Numer. Anal. 37, 2010; the
 * parallel matching is that of Naumov et al., "AmgX", SIAM J. Sci. Comput. 37, 2015. */
#include "solver/amg/classical/strength.h"
#include "solver/amg/coarsen.h"
#include "solver/amg/pairwise_kernels.h"
#include "solver/backend/backend.h"
#include "solver/linalg/global_rows.h"
#include "solver/linalg/merge.h"
#include "solver/linalg/product.h"

/* As AMGX's max_matching_iterations. */
enum { MATCHING_ROUNDS = 15 };
/* Notay's value. */
static const double STRENGTH_THRESHOLD = 0.25;

static void match_points(p7_context *ctx, const p7_matrix *a, const p7_pair_args *pairs) {
  const int32_t n = a->rows.count;
  for (int round = 0; round < MATCHING_ROUNDS; round++) {
    p7_launch(ctx, &p7_pair_forget_kernel, (int64_t)n + a->halo.ghosts, pairs);
    p7_launch(ctx, &p7_pair_offer_kernel, n, pairs);
    if (p7_all_max(ctx, p7_sum_take(ctx)) == 0)
      return;
    p7_halo_merge_maxima(ctx, &a->halo, pairs->best, n);
    p7_halo_extend(ctx, &a->halo, pairs->best, n, sizeof *pairs->best);
    p7_launch(ctx, &p7_pair_accept_kernel, n, pairs);
    p7_halo_merge_flags(ctx, &a->halo, pairs->matched, n);
    p7_halo_extend(ctx, &a->halo, pairs->matched, n, sizeof *pairs->matched);
  }
}

/* Gives every matched or lone point its aggregate. */
static p7_range number_aggregates(p7_context *ctx, const p7_matrix *a, p7_pair_args *pairs) {
  const int32_t n = a->rows.count;
  p7_launch(ctx, &p7_pair_found_kernel, n, pairs);
  const p7_range aggregates = p7_range_create(ctx, (int32_t)p7_scan(ctx, pairs->start, n));
  pairs->first_aggregate = aggregates.first;
  p7_launch(ctx, &p7_pair_name_kernel, (int64_t)n + a->halo.ghosts, pairs);
  p7_launch(ctx, &p7_pair_tell_kernel, n, pairs);
  p7_halo_merge_maxima(ctx, &a->halo, pairs->aggregate, n);
  p7_halo_extend(ctx, &a->halo, pairs->aggregate, n, sizeof *pairs->aggregate);
  p7_launch(ctx, &p7_pair_ask_kernel, n, pairs);
  p7_halo_extend(ctx, &a->halo, pairs->aggregate, n, sizeof *pairs->aggregate);
  return aggregates;
}

static void pair_once(p7_context *ctx, const p7_matrix *a, bool keep_isolated, p7_matrix *p) {
  const int32_t n = a->rows.count;
  const int64_t points = (int64_t)n + a->halo.ghosts;
  const int64_t mark = p7_scratch_mark(ctx);
  p7_pair_args pairs = {.matrix = a->local,
                        .strong = p7_strength_create(ctx, a, STRENGTH_THRESHOLD, 1),
                        .first = a->rows.first,
                        .ghost_id = a->halo.ghost_id,
                        .ghosts = a->halo.ghosts,
                        .keep_isolated = keep_isolated};
  pairs.magnitude = P7_SCRATCH(ctx, points, double);
  pairs.best = P7_SCRATCH(ctx, points, int64_t);
  pairs.matched = P7_ZEROS(ctx, P7_USE_SCRATCH, points, uint8_t);
  pairs.aggregate = P7_SCRATCH(ctx, points, int64_t);
  pairs.start = P7_SCRATCH(ctx, (int64_t)n + 1, int64_t);
  p7_launch(ctx, &p7_pair_begin_kernel, n, &pairs);
  p7_halo_extend(ctx, &a->halo, pairs.magnitude, n, sizeof *pairs.magnitude);
  match_points(ctx, a, &pairs);
  const p7_range aggregates = number_aggregates(ctx, a, &pairs);
  p7_launch(ctx, &p7_pair_join_kernel, n, &pairs);
  p7_free(ctx, pairs.best);
  p7_free(ctx, pairs.magnitude);
  p7_global_rows rows = p7_global_rows_from_counts(ctx, pairs.start, n, false);
  pairs.column = rows.column;
  p7_launch(ctx, &p7_pair_store_kernel, n, &pairs);
  p7_matrix_from_global_rows(ctx, p, P7_USE_TRANSFER, &rows, aggregates);
  p7_scratch_rewind(ctx, mark);
}

/* Replaces p by p * next: a pattern too. */
static void compose(p7_context *ctx, p7_matrix *p, const p7_matrix *next) {
  p7_matrix product = {0};
  p7_matrix_multiply(ctx, P7_SPGEMM_OWN, p, next, &product);
  p7_free(ctx, product.local.rest.value.exact);
  product.local.rest.value.exact = NULL;
  p7_matrix_destroy(ctx, p);
  *p = product;
}

void p7_pairwise_coarsen(p7_context *ctx, const p7_settings *settings, const p7_matrix *a,
                         p7_matrix *p) {
  pair_once(ctx, a, false, p);
  for (int pass = 1; pass < settings->amg.pairwise_passes && p->columns.total > 2; pass++) {
    p7_matrix transposed = {0}, coarse = {0}, next = {0};
    p7_matrix_transpose(ctx, p, &transposed);
    p7_matrix_galerkin(ctx, P7_SPGEMM_OWN, &transposed, a, p, &coarse, NULL);
    p7_matrix_destroy(ctx, &transposed);
    pair_once(ctx, &coarse, true, &next);
    p7_matrix_destroy(ctx, &coarse);
    compose(ctx, p, &next);
    p7_matrix_destroy(ctx, &next);
  }
}
