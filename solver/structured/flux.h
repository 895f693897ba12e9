/* Evaluates weights and applies them, in the type p7_math that the including file defines. Arrays
 * of weights hold p7_math, vectors p7_real. */
#ifndef P7_STRUCTURED_FLUX_H
#define P7_STRUCTURED_FLUX_H

#include "solver/structured/weights.h"

/* Within 2 ulp in single precision on a GPU. */
P7_INLINE p7_math p7_quotient(p7_math a, p7_math b) {
#ifdef __CUDA_ARCH__
  if (sizeof a == sizeof(float))
    return __fdividef((float)a, (float)b);
#endif
  return a / b;
}

P7_INLINE p7_math p7_tensor_weight(const p7_weights *w, p7_cell cell, const int step[3]) {
  p7_math factor[3];
  P7_UNROLL for (int d = 0; d < 3; d++) {
    const p7_math *edges = (const p7_math *)w->values + p7_tensor_start(w->brick.size, d);
    const p7_math *table = step[d] == 0 ? edges + w->brick.size[d] + 1 : edges + (step[d] > 0);
    factor[d] = table[cell.at[d]];
  }
  return factor[0] * factor[1] * factor[2];
}

/* The weight from a cell to the neighbour one `step` away, which `kind` must couple. */
P7_INLINE p7_math p7_weight(const p7_weights *w, int kind, p7_cell cell, const int step[3]) {
  if (kind == P7_WEIGHTS_STORED)
    return ((const p7_math *)w->values)[p7_stored_index(w->brick.size, cell.at, step)];
  if (kind == P7_WEIGHTS_TENSOR)
    return p7_tensor_weight(w, cell, step);
  const int axis = step[0] ? 0 : step[1] ? 1 : 2;
  const p7_place place = p7_brick_neighbour(&w->brick, cell, step);
  const p7_math inside = (p7_math)w->axis[axis], outside = (p7_math)w->wall[axis];
  const p7_math weight = place.wall ? outside : inside;
  if (kind == P7_WEIGHTS_UNIFORM)
    return weight;
  return p7_quotient(2 * weight, ((const p7_math *)w->resistance.data)[cell.index] +
                                     P7_FIELD_VALUE(p7_math, &w->resistance, place));
}

typedef struct {
  p7_math product;  /* (A u)(cell) */
  p7_math diagonal; /* the sum of the positive weights: no eigenvalue of D^-1 A exceeds 2 */
} p7_flux;

P7_INLINE p7_flux p7_flux_at(const p7_weights *w, int kind, const p7_field *u, p7_cell cell) {
  const p7_math centre = ((const p7_real *)u->data)[cell.index];
  p7_flux flux = {0, 0};
  P7_UNROLL for (int direction = 0; direction < P7_DIRECTIONS; direction++) {
    const int step[3] = {p7_direction_step(direction, 0), p7_direction_step(direction, 1),
                         p7_direction_step(direction, 2)};
    if (!p7_weights_couple(kind, step))
      continue;
    const p7_place place = p7_brick_neighbour(&w->brick, cell, step);
    const p7_math weight = p7_weight(w, kind, cell, step);
    flux.product += weight * (centre - (p7_math)!place.wall * P7_FIELD_VALUE(p7_real, u, place));
    flux.diagonal += kind != P7_WEIGHTS_STORED || weight > 0 ? weight : 0;
  }
  return flux;
}

#endif
