#include "solver/structured/bottom.h"

#include "solver/structured/bottom_kernels.h"

/* One block of a GPU passes over this many cells in less time than it takes to start a kernel. */
enum { MOST_CELLS = 2048 };

static p7_bottom_level describe(const p7_structured *self, const p7_grid_stage *stage) {
  p7_bottom_level level = {.degree = stage->degree,
                           .weights = stage->weights.values,
                           .faces = stage->weights.faces,
                           .f = stage->f,
                           .u = stage->u,
                           .tables = stage->tables};
  memcpy(level.size, stage->own.size, sizeof level.size);
  memcpy(level.wraps, stage->own.wraps, sizeof level.wraps);
  for (int k = 0; k < stage->degree && !p7_grid_stage_is_null(self, stage); k++)
    level.step[k] = p7_scalar_of(p7_chebyshev_step(stage->degree, k).step);
  return level;
}

bool p7_structured_bottom(p7_context *ctx, const p7_structured *self, const p7_grid_stage *stage) {
  if (!p7_weights_are_lumped(stage->weights.kind) || p7_layout_is_spread(&stage->layout) ||
      stage->degree == 0 || p7_layout_cells(&stage->layout) > MOST_CELLS ||
      self->base.level_count - stage->level > P7_BOTTOM_LEVELS)
    return false;
  p7_bottom_cycle_args args = {.spare = self->spare};
  for (; stage; stage = stage->next)
    args.levels[args.count++] = describe(self, stage);
  p7_launch(ctx, P7_KERNEL_OF(p7_bottom_cycle, self->base.precision), 1, &args);
  return true;
}
