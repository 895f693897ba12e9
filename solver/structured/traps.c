/* Halving serves a level if the smoother can fix the error at the dropped points once it is 0 at
 * the kept ones. That fails on an island of large k without a kept point, in a blind pore, and
 * along a line of cells that are strongly coupled only with each other. A random walk along the
 * weights stays trapped there, while elsewhere it meets a kept point in about ten steps. This is
 * compatible relaxation, measured on a sample: Brandt, "General highly accurate algebraic
 * coarsening", Electron. Trans. Numer. Anal. 10, 2000. */
#include "solver/structured/traps.h"

#include "solver/structured/traps_kernels.h"

/* A Chebyshev polynomial of degree m reaches as far as a walk of m^2 steps. The Krylov method makes
 * up for walks that are this many times longer, at some 15 iterations more. */
enum { REACH = 32, LONGEST_WALK = 1024 };
/* Fewer trapped walks than both of these cost the Krylov method less than algebraic multigrid
 * would. On the finest level lognormal:2 traps 0.03% and lognormal:3 traps 1.5%. */
static const double TOLERABLE_SHARE = 0.003;
enum { TOLERABLE_WALKS = 3 };
/* Each trap that holds a walk this many times longer costs iterations of its own, and one in the
 * sample stands for many. Coarse levels have few: the Galerkin product blurs the contrast. */
enum { DEEP = 4 };

typedef struct {
  double begun, trapped;
} walks;

static walks walk(p7_context *ctx, p7_precision precision, const p7_grid_stage *level, int halved,
                  int steps) {
  const p7_axis *axes = level->layout.axes;
  double sums[2];
  P7_LAUNCH_REAL(ctx, precision, p7_traps_walk, p7_sample_count(p7_layout_cells(&level->layout)),
                 .axes = {axes[0], axes[1], axes[2]}, .weights = level->weights, .halved = halved,
                 .steps = P7_MIN(steps, LONGEST_WALK));
  p7_sums_take(ctx, sums, 2);
  p7_all_reduce(ctx, sums, 2, MPI_DOUBLE, MPI_SUM);
  return (walks){sums[0], sums[1]};
}

bool p7_grid_stage_has_traps(p7_context *ctx, p7_precision precision, const p7_grid_stage *level,
                             p7_grid_couplings survey) {
  const int reach = REACH * level->degree * level->degree;
  /* Where k alone varies, a walk escapes in about as many steps as the contrast. */
  if (!p7_weights_are_flow(level->weights.kind) && survey.contrast < reach)
    return false;
  const walks found = walk(ctx, precision, level, survey.axes, reach);
  if (found.trapped > fmax(TOLERABLE_SHARE * found.begun, TOLERABLE_WALKS))
    return true;
  return found.trapped > 0 && level->level == 0 &&
         walk(ctx, precision, level, survey.axes, DEEP * reach).trapped > 0;
}
