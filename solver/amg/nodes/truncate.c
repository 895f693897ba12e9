/* A light block P_IJ is handed to the aggregate K that node I lies in. With R_J the coarse modes on
 * J, which are triangular,
 *
 *   P_IK += P_IJ R_J R_K^-1,
 *
 * so that P still reproduces the modes. On tetrahedra this halves the prolongator, at the same
 * number of iterations. */
#include "solver/amg/nodes/truncate.h"

#include "solver/amg/nodes/truncate_kernels.h"
#include "solver/backend/backend.h"

/* Of the sum of the norms of a row's blocks. */
static const double LEAST_NORM = 0.05;
/* Of a diagonal entry of R_J over that of R_K. An aggregate that is nearly a line cannot stand in
 * for the rotation about it. */
static const double MOST_GAIN = 10;

void p7_modes_truncate(p7_context *ctx, p7_block_matrix *p, const int32_t *own,
                       const double *coarse_mode) {
  const int64_t mark = p7_scratch_mark(ctx);
  const p7_block_shape shape = p->local.shape;
  const int32_t aggregates = p->nodes.columns.count;
  const int area = shape.width * shape.width;
  double *factor = P7_SCRATCH(ctx, ((int64_t)aggregates + p->nodes.halo.ghosts) * area, double);
  P7_LAUNCH(ctx, p7_truncate_factors, (int64_t)aggregates * area, factor, coarse_mode, aggregates,
            shape.width);
  p7_halo_extend(ctx, &p->nodes.halo, factor, aggregates, (size_t)area * sizeof(double));
  p7_truncate_args args = {
      .from = p->local,
      .to = {.shape = shape,
             .start = P7_NEW(ctx, P7_USE_TRANSFER, (int64_t)shape.rows + 1, int64_t)},
      .own = own,
      .factor = factor,
      .kept = P7_SCRATCH(ctx, p->local.positions, uint8_t),
      .least_norm = LEAST_NORM,
      .most_gain = MOST_GAIN};
  p7_launch(ctx, &p7_truncate_choose_kernel, shape.rows, &args);
  args.to.positions = p7_scan(ctx, args.to.start, shape.rows);
  args.to.column = P7_NEW(ctx, P7_USE_TRANSFER, args.to.positions, int32_t);
  args.to.value.exact =
      P7_NEW(ctx, P7_USE_TRANSFER, args.to.positions * p7_block_area(&shape), double);
  p7_launch(ctx, &p7_truncate_copy_kernel, (int64_t)shape.rows * shape.height, &args);
  p7_block_matrix_replace(ctx, p, args.to);
  p7_scratch_rewind(ctx, mark);
}
