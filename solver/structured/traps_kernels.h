/* Random walks along the weights of a level. */
#include "solver/backend/stencil.h"

typedef p7_real p7_math;
#include "solver/structured/flux.h"
#include "solver/structured/sample.h"

typedef struct {
  p7_axis axes[3];
  p7_weights weights;
  int halved; /* the axes */
  int steps;
} p7_traps_walk_args;

P7_INLINE bool p7_traps_is_kept(const p7_traps_walk_args *a, const int at[3]) {
  bool kept = true;
  P7_UNROLL for (int d = 0; d < 3; d++) kept &=
      !(a->halved >> d & 1) || p7_axis_keeps(a->axes[d], a->weights.brick.first[d] + at[d]);
  return kept;
}

/* Draws a direction in proportion to the positive weights. The shift counts for the centre. Returns
 * -1 in an empty row. */
P7_INLINE int p7_traps_draw(const p7_weights *w, int kind, p7_cell cell, double chance) {
  p7_real below[P7_DIRECTIONS], total = 0;
  P7_UNROLL for (int direction = 0, step[3]; direction < P7_DIRECTIONS; direction++) {
    p7_direction_steps(direction, step);
    const p7_real weight =
        direction == P7_CENTRE ? p7_shift_at(w, cell) : p7_any_weight(w, kind, cell, step);
    below[direction] = total += P7_MAX(weight, 0);
  }
  const double drawn = chance * total;
  int direction = 0;
  P7_UNROLL for (int k = 0; k < P7_DIRECTIONS - 1; k++) direction += below[k] <= drawn;
  return total > 0 ? direction : -1;
}

/* Counts the walks that begin, and those that are still under way after all steps. A walk ends at a
 * point that the next level keeps, at a wall, by the shift, and where it leaves the rank's box. */
P7_REAL_SUM_KERNEL(p7_traps_walk, 2) {
  const p7_weights *w = &a->weights;
  int at[3], step[3];
  if (!p7_sample_cell(a->axes, &w->brick, i, at))
    return;
  for (int taken = 0; taken < a->steps; taken++) {
    const p7_cell cell = p7_setup_cell(&w->brick, at);
    const double chance = p7_hash_unit(p7_hash(p7_hash((uint64_t)i) + (uint64_t)taken));
    const int direction =
        p7_weights_are_stored(w->kind) ? p7_traps_draw(w, P7_WEIGHTS_STORED, cell, chance)
        : w->kind == P7_WEIGHTS_FLOW   ? p7_traps_draw(w, P7_WEIGHTS_FLOW, cell, chance)
                                       : p7_traps_draw(w, P7_WEIGHTS_CELLS, cell, chance);
    sum[0] += taken == 0 && direction >= 0;
    if (direction < 0 || direction == P7_CENTRE || p7_traps_is_kept(a, at))
      return;
    p7_direction_steps(direction, step);
    const p7_place place = p7_brick_neighbour(&w->brick, cell, step);
    if (place.wall || place.direction != P7_CENTRE)
      return;
    P7_UNROLL for (int d = 0; d < 3; d++) at[d] = place.at[d];
  }
  sum[1] += 1;
}
