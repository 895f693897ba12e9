#include "solver/backend/blocks.h"

typedef struct {
  p7_blocks coarse, restriction;
  const double *scaling; /* of the fine unknowns, with the restriction's ghosts */
  double least;
  double safe; /* no diagonal above this has cancelled */
} p7_bodies_anchor_args;

/* Over the coarse rows. A diagonal that has cancelled gets the restriction of the fine one. Modes
 * change sign, so that is taken with the squares of the weights. */
P7_KERNEL(p7_bodies_anchor) {
  const int size = a->restriction.shape.width, r = (int)(i % a->coarse.shape.height);
  const int32_t node = (int32_t)(i / a->coarse.shape.height);
  const p7_block_row own = p7_blocks_row(&a->coarse, node);
  const int32_t found = p7_blocks_find(&a->coarse, own, node, own.count / 2);
  if (found < 0)
    return;
  double *diagonal = a->coarse.value.exact + p7_blocks_place(&a->coarse, own.first + found, r, r);
  if (fabs(*diagonal) > a->safe)
    return;
  const p7_block_row row = p7_blocks_row(&a->restriction, node);
  double parts = 0;
  for (int32_t slot = 0; slot < row.count; slot++) {
    const int64_t at = p7_blocks_position(&a->restriction, row, slot);
    const int64_t other = a->restriction.column[at];
    for (int c = 0; c < size && other >= 0; c++) {
      const double scale = a->scaling[other * size + c];
      const double weight =
          p7_values_get(&a->restriction.value, p7_blocks_place(&a->restriction, at, r, c));
      parts += scale != 0 ? weight * weight / (scale * fabs(scale)) : 0;
    }
  }
  if (fabs(*diagonal) < a->least * fabs(parts))
    *diagonal = parts;
}
