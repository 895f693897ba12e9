/* The grid's operator, in double precision for vectors of either precision. */
#include "solver/backend/stencil.h"
#include "solver/backend/step_length.h"
#include "solver/structured/look_ahead.h"

typedef double p7_math;
#include "solver/structured/flux.h"

typedef struct {
  double *k, *maxima;
} p7_stencil_invert_args;

/* Finds the largest k and the largest resistance on the way. */
P7_MAX_KERNEL(p7_stencil_invert, 2) {
  p7_raise(&max[0], a->k[i]);
  a->k[i] = 1 / a->k[i];
  p7_raise(&max[1], a->k[i] < INFINITY ? a->k[i] : 0);
}

typedef struct {
  const double *resistance; /* NULL for k = 1 */
  double unit;
  double *m;
} p7_stencil_magnitude_args;

/* A harmonic mean is below twice either k, so this bounds a row's magnitude within a factor of 2.
 */
P7_KERNEL(p7_stencil_magnitude) {
  a->m[i] = a->resistance ? a->unit / a->resistance[i] : a->unit;
}

/* The variant of the following kernels is the kind of weights. */
typedef struct {
  p7_walk walk;
  p7_weights weights;
  p7_field x;
  double *y;
} p7_stencil_multiply_args;

P7_INLINE p7_found p7_stencil_multiply_find(const p7_stencil_multiply_args *a, p7_cell cell) {
  const p7_flux flux = p7_flux_at(&a->weights, cell.variant, &a->x, cell);
  return p7_found_pair(flux.product, flux.centre);
}

P7_INLINE double p7_stencil_multiply_put(const p7_stencil_multiply_args *a, p7_cell cell,
                                         p7_found product) {
  a->y[cell.index] = product.value;
  return product.value * product.other;
}

P7_LEAN_BOX(p7_stencil_multiply)
P7_REAL_BOX_KERNEL(p7_stencil_multiply, 3, variant == P7_WEIGHTS_UNIFORM ? 4 : 2)

/* x . A x alone, face by face, which takes half the weights. A face between two cells of the box
 * gives weight (x_a - x_b)^2, with the difference in the precision of x. */
typedef p7_stencil_multiply_args p7_stencil_energy_args, p7_stencil_lower_energy_args;

/* Of a face towards another rank, only the term x_a weight (x_a - x_b) is this rank's. */
P7_INLINE double p7_face_energy(const p7_stencil_energy_args *a, p7_cell cell, int axis, int side) {
  const p7_weights *w = &a->weights;
  const int step[3] = {(axis == 0) * side, (axis == 1) * side, (axis == 2) * side};
  const p7_place place = p7_brick_neighbour(&w->brick, cell, step);
  const p7_real centre = P7_FIELD_VALUE(p7_real, &a->x, p7_brick_own(&w->brick, cell));
  const double change = centre - (p7_real)(1 - place.wall) * P7_FIELD_VALUE(p7_real, &a->x, place);
  const int hold = cell.variant == P7_WEIGHTS_UNIFORM && place.wall ? p7_hold_towards(w, step) : 1;
  return hold * p7_weight(w, cell.variant, cell, step) * change *
         (place.direction == P7_CENTRE ? change : centre);
}

/* Each cell has its upper faces. */
P7_INLINE double p7_stencil_energy_find(const p7_stencil_energy_args *a, p7_cell cell) {
  const p7_weights *w = &a->weights;
  const double centre = ((const p7_real *)a->x.data)[cell.index];
  double energy =
      p7_face_energy(a, cell, 0, 1) + p7_face_energy(a, cell, 1, 1) + p7_face_energy(a, cell, 2, 1);
  if (cell.variant == P7_WEIGHTS_FLOW)
    energy += (p7_shift_at(w, cell) + p7_is_solid(w, cell.variant, cell)) * centre * centre;
  return energy;
}

P7_INLINE double p7_stencil_energy_put(const p7_stencil_energy_args *a, p7_cell cell, double term) {
  (void)a, (void)cell;
  return term;
}

P7_REAL_BOX_KERNEL(p7_stencil_energy, 3,
                   variant == P7_WEIGHTS_UNIFORM ? 8
                   : variant == P7_WEIGHTS_CELLS ? 4
                                                 : 2)

/* The lower faces of the box, over the shell of the walk. */
P7_REAL_SUM_KERNEL(p7_stencil_lower_energy, 1) {
  const p7_cell cell = p7_shell_cell(&a->walk, i, a->walk.variant);
  P7_UNROLL for (int d = 0; d < 3; d++) {
    if (cell.at[d] == 0 && !a->weights.brick.wraps[d])
      sum[0] += p7_face_energy(a, cell, d, -1);
  }
}

typedef struct {
  p7_walk walk;
  p7_weights weights;
  p7_field p;
  double *x, *r;
  void *scaled;
  const p7_step_length *length;
} p7_stencil_advance_args;

P7_INLINE p7_found p7_stencil_advance_find(const p7_stencil_advance_args *a, p7_cell cell) {
  const double r = a->r[cell.index], x = a->x[cell.index];
  const p7_flux flux = p7_flux_at(&a->weights, cell.variant, &a->p, cell);
  const double alpha = p7_step_length_read(a->length).alpha;
  return p7_found_pair(p7_step_along(r, -alpha, flux.product),
                       p7_step_along(x, alpha, flux.centre));
}

P7_INLINE double p7_stencil_advance_put(const p7_stencil_advance_args *a, p7_cell cell,
                                        p7_found moved) {
  a->x[cell.index] = moved.other;
  a->r[cell.index] = moved.value;
  ((p7_real *)a->scaled)[cell.index] =
      (p7_real)(p7_step_length_read(a->length).scale * moved.value);
  return moved.value * moved.value;
}

P7_INLINE void p7_stencil_advance_begin_row(const p7_stencil_advance_args *a, int j, int k) {
  p7_look_ahead(&a->walk, j, k, a->x, sizeof(double), 0);
  p7_look_ahead(&a->walk, j, k, a->r, sizeof(double), 0);
  p7_look_ahead(&a->walk, j, k, a->scaled, sizeof(p7_real), 0);
  p7_look_ahead(&a->walk, j, k, a->p.data, sizeof(p7_real), 1);
  p7_look_ahead(&a->walk, j, k, a->weights.resistance.data, sizeof(double), 1);
}

P7_IN_PLACE_BOX(p7_stencil_advance)
P7_REAL_BOX_KERNEL_BY_ROWS(p7_stencil_advance, 3, variant == P7_WEIGHTS_UNIFORM ? 4 : 2,
                           p7_stencil_advance_begin_row)
