/* The grid's operator, in double precision for vectors of either precision. */
#include "solver/backend/stencil.h"
#include "solver/backend/step_length.h"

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

/* The variant is the kind of weights, plus P7_STORES_PRODUCT. */
enum { P7_STORES_PRODUCT = 3 };

typedef struct {
  p7_walk walk;
  p7_weights weights;
  p7_field x;
  double *y;
} p7_stencil_multiply_args;

P7_INLINE p7_found p7_stencil_multiply_find(const p7_stencil_multiply_args *a, p7_cell cell) {
  const p7_flux flux = p7_flux_at(&a->weights, cell.variant % P7_STORES_PRODUCT, &a->x, cell);
  return p7_found_pair(flux.product, flux.centre);
}

P7_INLINE double p7_stencil_multiply_put(const p7_stencil_multiply_args *a, p7_cell cell,
                                         p7_found product) {
  if (cell.variant >= P7_STORES_PRODUCT)
    a->y[cell.index] = product.value;
  return product.value * product.other;
}

P7_LEAN_BOX(p7_stencil_multiply)
P7_REAL_BOX_KERNEL(p7_stencil_multiply, 6,
                   variant % P7_STORES_PRODUCT == P7_WEIGHTS_UNIFORM ? 4 : 2)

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

P7_REAL_BOX_KERNEL(p7_stencil_advance, 3, variant == P7_WEIGHTS_UNIFORM ? 4 : 2)
