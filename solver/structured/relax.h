/* One smoothing step or residual at one cell, in the cycle's precision. */
#ifndef P7_STRUCTURED_RELAX_H
#define P7_STRUCTURED_RELAX_H

#include "solver/structured/look_ahead.h"

typedef p7_real p7_math;
#include "solver/structured/flux.h"

/* out = keep u - back old + (constant + step / D) (f - gain A u). The variant is the kind of
 * weights. Uniform ones have their constant D in `constant`. The sum is f . out. */
typedef struct {
  p7_walk walk;
  p7_weights weights;
  p7_field u;
  const void *f, *old;
  void *out;
  p7_scalar keep, back, constant, step, gain;
} p7_relax_args;

/* Only the single cell of a singular problem has D = 0, and its step is 0. This keeps the quotient
 * a number without a branch, and is still a normal float. */
#define P7_TINY_DIAGONAL 1e-35

P7_INLINE p7_real p7_relax_factor(const p7_relax_args *a, p7_real diagonal) {
  return p7_quotient(p7_scalar_value(a->step), diagonal + (p7_real)P7_TINY_DIAGONAL);
}

/* A solid cell, or a coarse one that stands for nothing. No residual of it goes to the next level.
 */
P7_INLINE p7_real p7_relax_empty_row(const p7_relax_args *a, p7_cell cell, p7_real f) {
  return cell.variant == P7_WEIGHTS_FLOW && p7_scalar_value(a->step) != 0 ? f : 0;
}

P7_INLINE p7_found p7_relax_find(const p7_relax_args *a, p7_cell cell) {
  const bool finest = cell.variant <= P7_WEIGHTS_FLOW; /* has no `back`; only it has the sum */
  const p7_real f = ((const p7_real *)a->f)[cell.index];
  const p7_flux flux = p7_flux_at(&a->weights, cell.variant, &a->u, cell);
  p7_real value = p7_scalar_value(a->keep) * flux.centre, factor = p7_scalar_value(a->constant);
  if (cell.variant != P7_WEIGHTS_UNIFORM)
    factor += p7_relax_factor(a, flux.diagonal);
  if (!finest)
    value -= p7_scalar_value(a->back) * ((const p7_real *)a->old)[cell.index];
  value += factor * (f - p7_scalar_value(a->gain) * flux.product);
  if (p7_weights_are_flow(cell.variant))
    value = flux.diagonal > 0 ? value : p7_relax_empty_row(a, cell, f);
  return p7_found_pair(value, finest ? f * value : 0);
}

P7_INLINE double p7_relax_put(const p7_relax_args *a, p7_cell cell, p7_found found) {
  ((p7_real *)a->out)[cell.index] = found.value;
  return found.other;
}

P7_INLINE void p7_relax_begin_row(const p7_relax_args *a, int j, int k) {
  p7_look_ahead(&a->walk, j, k, a->out, sizeof(p7_real), 0);
  p7_look_ahead(&a->walk, j, k, a->f, sizeof(p7_real), 0);
  p7_look_ahead(&a->walk, j, k, a->u.data, sizeof(p7_real), 1);
  p7_look_ahead(&a->walk, j, k, a->weights.resistance.data, sizeof(p7_real), 1);
}

/* out = step u / D: with f in the place of u, the step from 0. */
typedef p7_relax_args p7_relax_start_args;

P7_INLINE p7_found p7_relax_start_find(const p7_relax_args *a, p7_cell cell) {
  const p7_flux flux = p7_flux_at(&a->weights, cell.variant, &a->u, cell);
  const p7_real value = p7_relax_factor(a, flux.diagonal) * flux.centre;
  return p7_found_pair(!p7_weights_are_flow(cell.variant) || flux.diagonal > 0 ? value : 0, 0);
}

P7_INLINE double p7_relax_start_put(const p7_relax_args *a, p7_cell cell, p7_found found) {
  return p7_relax_put(a, cell, found);
}

#endif
