/* Classical coarsening: strong connections, a splitting into coarse and fine points, and
 * interpolation from the coarse ones. Ruge and Stueben, "Algebraic multigrid", in Multigrid
 * Methods, SIAM, 1987. */
#include "solver/amg/coarsen.h"

#include "solver/amg/classical/interpolate.h"
#include "solver/amg/classical/split.h"
#include "solver/amg/classical/strength.h"

void p7_classical_coarsen(p7_context *ctx, const p7_settings *settings, int level,
                          const p7_matrix *a, p7_matrix *p) {
  const p7_amg_settings *amg = &settings->amg;
  const int64_t mark = p7_scratch_mark(ctx);
  const p7_sparse strong = p7_strength_create(ctx, a, amg->strength_threshold, amg->max_row_sum);
  const p7_splitting splitting = p7_splitting_create(ctx, amg->selector, a, &strong);
  /* Overshooting the size at which coarsening stops would cost accuracy and save nothing. */
  if (level < amg->aggressive_levels &&
      p7_splitting_thin(ctx, amg->selector, &splitting, amg->coarse_rows))
    p7_interpolate_multipass(ctx, &splitting, amg->interpolation_width, p);
  else
    p7_interpolate_extended(ctx, &splitting, amg->interpolation_width, p);
  p7_scratch_rewind(ctx, mark);
}
