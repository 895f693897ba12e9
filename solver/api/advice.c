#include "solver/api/advice.h"

#include <inttypes.h>

/* A stencil is solved with at least b, x, the residual and one direction. A matrix starts as CSR,
 * of which the entries within the box are counted. */
static double least_bytes(const p7_box *box, bool is_stencil) {
  const double rows = (double)box->size[0] * (double)box->size[1] * (double)box->size[2];
  if (is_stencil || rows == 0)
    return 4 * sizeof(double) * rows;
  double entries = rows;
  for (int d = 0; d < 3; d++)
    entries += 2 * (rows - rows / (double)box->size[d]);
  return sizeof(int64_t) * rows + (sizeof(int32_t) + sizeof(double)) * entries;
}

void p7_refuse_hopeless(p7_context *ctx, const p7_grid *grid, bool is_stencil) {
  if (!p7_ok(ctx))
    return;
  const p7_box box = p7_grid_box(grid, ctx->rank);
  const int64_t least = p7_saturate(least_bytes(&box, is_stencil));
  const p7_budget *budget = &ctx->arena.compute;
  if (least <= budget->cap)
    return;
  p7_fail(ctx, P7_OUT_OF_MEMORY,
          "out of memory on rank %d (%s) in phase %s, level 0: wanted at least %s for a grid of "
          "%" PRId64 " x %" PRId64 " x %" PRId64 " with %s in use, %s free of %s allowed",
          ctx->caller_rank, ctx->device_name, p7_phase_name(ctx->phase), p7_bytes(least).text,
          grid->cells[0], grid->cells[1], grid->cells[2], p7_bytes(budget->used).text,
          p7_bytes(p7_arena_room(ctx)).text, p7_bytes(budget->cap).text);
}

void p7_advise(p7_failure *failure, bool is_grid, bool offer_jacobi) {
  p7_failure_add(failure, P7_REMEDIES "%s more ranks with memory of their own; a larger --arena%s",
                 is_grid ? " a smaller grid;" : "", offer_jacobi ? "; --precond jacobi" : "");
}
