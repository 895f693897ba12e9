/* The cycle's passes: smoothing steps, and transfers along one axis. */
#include "solver/backend/stencil.h"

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

P7_INLINE p7_found p7_relax_find(const p7_relax_args *a, p7_cell cell) {
  const bool finest = cell.variant <= P7_WEIGHTS_CELLS; /* has no `back`; only it has the sum */
  const p7_real f = ((const p7_real *)a->f)[cell.index];
  const p7_flux flux = p7_flux_at(&a->weights, cell.variant, &a->u, cell);
  p7_real value = p7_scalar_value(a->keep) * flux.centre, factor = p7_scalar_value(a->constant);
  if (cell.variant != P7_WEIGHTS_UNIFORM)
    factor += p7_relax_factor(a, flux.diagonal);
  if (!finest)
    value -= p7_scalar_value(a->back) * ((const p7_real *)a->old)[cell.index];
  value += factor * (f - p7_scalar_value(a->gain) * flux.product);
  return p7_found_pair(value, finest ? f * value : 0);
}

P7_INLINE double p7_relax_put(const p7_relax_args *a, p7_cell cell, p7_found found) {
  ((p7_real *)a->out)[cell.index] = found.value;
  return found.other;
}

P7_REAL_BOX_KERNEL(p7_relax, 4, variant == P7_WEIGHTS_STORED ? 1 : 4)

/* out = step u / D: with f in the place of u, the step from 0. */
typedef p7_relax_args p7_relax_start_args;

P7_INLINE p7_found p7_relax_start_find(const p7_relax_args *a, p7_cell cell) {
  const p7_flux flux = p7_flux_at(&a->weights, cell.variant, &a->u, cell);
  return p7_found_pair(p7_relax_factor(a, flux.diagonal) * flux.centre, 0);
}

P7_INLINE double p7_relax_start_put(const p7_relax_args *a, p7_cell cell, p7_found found) {
  return p7_relax_put(a, cell, found);
}

P7_REAL_BOX_KERNEL(p7_relax_start, 4, variant == P7_WEIGHTS_STORED ? 1 : 4)

/* A fine point takes w of the kept point below it and 1 - w of the one above.
 * The variant is the axis, plus P7_INTERPOLATION_VARIES if w is a field and not a table along the
 * axis. */
enum { P7_INTERPOLATION_VARIES = 3 };

typedef struct {
  p7_walk walk;
  p7_brick fine, coarse;
  int offset; /* the box's first kept point */
  p7_field interpolation, from;
  void *to;
  bool adding; /* a prolongation adds to what is there */
} p7_restrict_args;

P7_INLINE p7_real p7_interpolation_at(const p7_restrict_args *a, p7_cell cell, int point) {
  if (cell.variant < P7_INTERPOLATION_VARIES)
    return ((const p7_real *)a->interpolation.data)[point + 1];
  return P7_FIELD_VALUE(p7_real, &a->interpolation,
                        p7_brick_along(&a->fine, cell, cell.variant % 3, point));
}

P7_INLINE int p7_transfer_coordinate(p7_cell cell) {
  return cell.variant % 3 == 0 ? cell.at[0] : cell.variant % 3 == 1 ? cell.at[1] : cell.at[2];
}

P7_INLINE p7_real p7_transfer_source(const p7_restrict_args *a, const p7_brick *brick, p7_cell cell,
                                     int point) {
  const p7_place place = p7_brick_along(brick, cell, cell.variant % 3, point);
  return (p7_real)(1 - place.wall) * P7_FIELD_VALUE(p7_real, &a->from, place);
}

P7_INLINE p7_found p7_restrict_find(const p7_restrict_args *a, p7_cell cell) {
  const int axis = cell.variant % 3, regular = 2 * p7_transfer_coordinate(cell) + a->offset;
  const int point = cell.inner >> axis & 1 ? regular : P7_MIN(regular, a->fine.size[axis] - 1);
  const p7_real below = p7_transfer_source(a, &a->fine, cell, point - 1);
  const p7_real above = p7_transfer_source(a, &a->fine, cell, point + 1);
  const p7_real beside = (1 - p7_interpolation_at(a, cell, point - 1)) * below +
                         p7_interpolation_at(a, cell, point + 1) * above;
  return p7_found_pair(p7_transfer_source(a, &a->fine, cell, point) + beside, 0);
}

P7_INLINE double p7_restrict_put(const p7_restrict_args *a, p7_cell cell, p7_found found) {
  ((p7_real *)a->to)[cell.index] = found.value;
  return 0;
}

P7_REAL_BOX_KERNEL(p7_restrict, 6, 4)

typedef p7_restrict_args p7_prolong_args;

P7_INLINE p7_found p7_prolong_find(const p7_prolong_args *a, p7_cell cell) {
  const int point = p7_transfer_coordinate(cell), twice = point - a->offset;
  const p7_real below = p7_transfer_source(a, &a->coarse, cell, twice >> 1);
  const p7_real above = p7_transfer_source(a, &a->coarse, cell, (twice + 1) >> 1);
  const p7_real value = above + p7_interpolation_at(a, cell, point) * (below - above);
  return p7_found_pair(a->adding ? ((const p7_real *)a->to)[cell.index] + value : value, 0);
}

P7_INLINE double p7_prolong_put(const p7_prolong_args *a, p7_cell cell, p7_found found) {
  return p7_restrict_put(a, cell, found);
}

P7_REAL_BOX_KERNEL(p7_prolong, 6, 8)
