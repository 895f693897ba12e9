/* A singular block that is cut off from the rest, such as a closed cavity, shrinks to one coarse
 * row. Its diagonal is then what rounding left of zero, and dividing by that ruins the cycle. */
#include "solver/amg/anchor_kernels.h"
#include "solver/amg/level.h"
#include "solver/linalg/vector.h"

void p7_level_anchor_next(p7_context *ctx, const p7_hierarchy *h, p7_level *level) {
  const p7_precision precision = h->base.precision;
  p7_uncoupled_args args = {.coarse = level->next->matrix->local.rest,
                            .fine = level->matrix->local,
                            .scale = h->base.scale,
                            .least = p7_least_pivot(precision, h->system->op.singular)};
  p7_launch(ctx, &p7_uncoupled_count_kernel, args.coarse.rows, &args);
  if (p7_all_sum(ctx, (int64_t)p7_sum_take(ctx)) == 0)
    return;
  void *fine = p7_vector_new(ctx, P7_USE_SCRATCH, precision, args.fine.rows);
  void *coarse = p7_vector_new(ctx, P7_USE_SCRATCH, precision, args.coarse.rows);
  P7_LAUNCH_REAL(ctx, precision, p7_uncoupled_measure, args.fine.rows, .fine = args.fine,
                 .diagonal = fine, .scale = args.scale);
  if (p7_agree(ctx))
    p7_spmv_axpby(ctx, &level->restriction.spmv, coarse, 0, NULL, 1, fine);
  P7_LAUNCH_REAL(ctx, precision, p7_uncoupled_anchor, args.coarse.rows, .coarse = args.coarse,
                 .diagonal = coarse, .scale = args.scale, .least = args.least);
  p7_free(ctx, coarse);
  p7_free(ctx, fine);
}
