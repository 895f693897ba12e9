/* The grid's operator, in double precision for vectors of either precision. */
#include "solver/backend/stencil.h"

typedef double p7_math;
#include "solver/structured/flux.h"

typedef struct {
  double *k, *largest;
} p7_stencil_invert_args;

P7_KERNEL(p7_stencil_invert) {
  p7_atomic_max_abs(a->largest, a->k[i]);
  a->k[i] = 1 / a->k[i];
}

/* The variant is the kind of weights, plus P7_STORES_PRODUCT. */
enum { P7_STORES_PRODUCT = 2 };

typedef struct {
  p7_walk walk;
  p7_weights weights;
  p7_field x;
  double *y;
} p7_stencil_multiply_args;

P7_INLINE double p7_stencil_multiply_find(const p7_stencil_multiply_args *a, p7_cell cell) {
  return p7_flux_at(&a->weights, cell.variant % P7_STORES_PRODUCT, &a->x, cell).product;
}

P7_INLINE double p7_stencil_multiply_put(const p7_stencil_multiply_args *a, p7_cell cell,
                                         double product) {
  const double energy = product * ((const p7_real *)a->x.data)[cell.index];
  if (cell.variant >= P7_STORES_PRODUCT)
    a->y[cell.index] = product;
  return energy;
}

P7_REAL_BOX_KERNEL(p7_stencil_multiply, 4, 4)

typedef struct {
  p7_walk walk;
  p7_weights weights;
  p7_field p;
  double *x, *r;
  void *scaled;
  double alpha, scale;
} p7_stencil_advance_args;

P7_INLINE double p7_stencil_advance_find(const p7_stencil_advance_args *a, p7_cell cell) {
  return a->r[cell.index] - a->alpha * p7_flux_at(&a->weights, cell.variant, &a->p, cell).product;
}

P7_INLINE double p7_stencil_advance_put(const p7_stencil_advance_args *a, p7_cell cell, double r) {
  a->x[cell.index] += a->alpha * ((const p7_real *)a->p.data)[cell.index];
  a->r[cell.index] = r;
  ((p7_real *)a->scaled)[cell.index] = (p7_real)(a->scale * r);
  return r * r;
}

P7_REAL_BOX_KERNEL(p7_stencil_advance, 2, 2)
