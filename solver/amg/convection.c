/* Aggregation for convection. A value depends on those upstream and bears on those downstream, so
 * with F the strong part of A and T the tentative prolongator,
 *
 *   P = (I - DAMPING D^-1 F) T,   R^T = (I - DAMPING D^-1 F^T) T.
 *
 * R A P then keeps the upwind character, which P^T A P would lose, and the two agree where the
 * matrix is symmetric. Aggregates follow the couplings of F and F^T alike, along the streamlines.
 * Sala and Tuminaro, "A new Petrov-Galerkin smoothed aggregation preconditioner for nonsymmetric
 * linear systems", SIAM J. Sci. Comput. 31, 2008. */
#include "solver/amg/coarsen.h"
#include "solver/amg/convection_kernels.h"
#include "solver/amg/row_weights.h"
#include "solver/backend/backend.h"
#include "solver/linalg/product.h"

/* Pure convection would want 1, and diffusion 2/3. */
static const double DAMPING = 0.8;

static void take_strong_part(p7_context *ctx, const p7_matrix *a, double threshold, p7_matrix *f) {
  const int32_t n = a->rows.count;
  p7_strong_part_args args = {a->local, threshold, {.start = P7_SCRATCH(ctx, n + 1LL, int64_t)}};
  p7_launch(ctx, &p7_strong_part_kernel, n, &args);
  args.out = p7_csr_from_counts(ctx, args.out.start, n, true);
  p7_launch(ctx, &p7_strong_part_kernel, n, &args);
  p7_matrix_assemble(ctx, f, P7_USE_TRANSFER, &args.out, a->columns, a->halo.ghost_id,
                     a->halo.ghosts);
}

/* F + F^T, but with the two terms of an entry side by side, which the search for roots allows. */
static void join_both_ways(p7_context *ctx, const p7_matrix *f, const p7_matrix *back,
                           p7_matrix *graph) {
  const int32_t n = f->rows.count;
  const int64_t ghosts = (int64_t)f->halo.ghosts + back->halo.ghosts;
  int64_t *id = P7_SCRATCH(ctx, ghosts, int64_t);
  if (id) {
    p7_copy(ctx, id, f->halo.ghost_id, (size_t)f->halo.ghosts * sizeof *id);
    p7_copy(ctx, id + f->halo.ghosts, back->halo.ghost_id, (size_t)back->halo.ghosts * sizeof *id);
  }
  p7_both_ways_args args = {
      back->local, f->local.rest, {.start = P7_SCRATCH(ctx, n + 1LL, int64_t)}, f->halo.ghosts};
  p7_launch(ctx, &p7_both_ways_kernel, n, &args);
  args.out = p7_csr_from_counts(ctx, args.out.start, n, true);
  p7_launch(ctx, &p7_both_ways_kernel, n, &args);
  p7_matrix_assemble(ctx, graph, P7_USE_TRANSFER, &args.out, f->columns, id, ghosts);
  p7_free(ctx, id);
}

static void smooth_with(p7_context *ctx, p7_smoothing smoothing, const p7_matrix *f,
                        p7_aggregates aggregates, p7_matrix *p) {
  int64_t *copy = P7_SCRATCH(ctx, (int64_t)f->rows.count + f->halo.ghosts, int64_t);
  p7_copy(ctx, copy, aggregates.of_row, (size_t)f->rows.count * sizeof *copy);
  p7_prolongator_smooth(ctx, smoothing, f, (p7_aggregates){copy, aggregates.range}, p);
}

void p7_convective_coarsen(p7_context *ctx, p7_smoothing smoothing, bool is_system,
                           const p7_matrix *a, p7_matrix *p, p7_matrix *r) {
  p7_matrix f = {0}, back = {0}, graph = {0}, test = {0};
  const double *weights = is_system ? p7_row_weights_find(ctx, a) : NULL;
  take_strong_part(ctx, a, smoothing.threshold, &f);
  p7_rows_apply_weights(ctx, weights, &f);
  p7_matrix_transpose(ctx, &f, &back);
  join_both_ways(ctx, &f, &back, &graph);
  const p7_aggregates aggregates = p7_mis2_aggregate(ctx, smoothing.threshold, 0, false, &graph);
  p7_matrix_destroy(ctx, &graph);
  smoothing.damping = DAMPING;
  smooth_with(ctx, smoothing, &f, aggregates, p);
  p7_matrix_destroy(ctx, &f);
  smoothing.keeps_constant = true;
  smooth_with(ctx, smoothing, &back, aggregates, &test);
  p7_free(ctx, aggregates.of_row);
  p7_matrix_destroy(ctx, &back);
  p7_rows_apply_weights(ctx, weights, &test);
  p7_free(ctx, weights);
  p7_matrix_transpose(ctx, &test, r);
  p7_matrix_destroy(ctx, &test);
}
