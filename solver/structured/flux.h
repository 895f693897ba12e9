/* Evaluates weights and applies them, in the type p7_math that the including file defines. Arrays
 * of weights hold p7_math, vectors p7_real. */
#ifndef P7_STRUCTURED_FLUX_H
#define P7_STRUCTURED_FLUX_H

#include "solver/structured/weights.h"

/* What the box kernels carry from `find` to `put`. */
typedef struct {
  p7_math value, other;
} p7_found;

P7_INLINE p7_found p7_found_pair(p7_math value, p7_math other) {
  const p7_found found = {value, other};
  return found;
}

P7_INLINE p7_math p7_scalar_value(p7_scalar scalar) {
  return sizeof(p7_math) == sizeof(float) ? scalar.narrow : (p7_math)scalar.wide;
}

P7_INLINE int p7_step_axis(const int step[3]) {
  return step[0] ? 0 : step[1] ? 1 : 2;
}

P7_INLINE int p7_hold_towards(const p7_weights *w, const int step[3]) {
  return w->hold[p7_step_axis(step)][step[0] + step[1] + step[2] > 0];
}

/* For a positive, normal b. A GPU's exact division has a branch that would hold up the loads behind
 * it; its estimate, refined twice for doubles, is within 2 ulp. */
P7_INLINE p7_math p7_quotient(p7_math a, p7_math b) {
#ifdef __CUDA_ARCH__
  if (sizeof b == sizeof(float)) {
    float inverse;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"((float)b));
    return a * inverse;
  }
  double inverse;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(inverse) : "d"((double)b));
  inverse += inverse * (1 - b * inverse);
  return (p7_math)(a * (inverse + inverse * (1 - b * inverse)));
#else
  return a / b;
#endif
}

/* `keep ? value : 0`. A CPU's compiler would move the loads of `value` under the condition, and
 * then fail to vectorise the loop; so there the bits are masked. */
P7_INLINE p7_math p7_kept_if(bool keep, p7_math value) {
#ifdef __CUDACC__
  return keep ? value : 0;
#else
  union {
    p7_math real;
    __typeof__(_Generic(value, float : (uint32_t)0, double : (uint64_t)0)) bits;
  } both = {value};
  both.bits &= -(__typeof__(both.bits))keep;
  return both.real;
#endif
}

/* A product that is not fused into a sum, so that the order of the terms does not matter. */
P7_INLINE p7_math p7_rounded_product(p7_math a, p7_math b) {
#ifdef __CUDA_ARCH__
  return sizeof a == sizeof(float) ? __fmul_rn((float)a, (float)b) : (p7_math)__dmul_rn(a, b);
#else
  return a * b;
#endif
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

/* C S / (h_a / 2 k_a + h_b / 2 k_b). A solid cell or a closed face leaves no finite divisor. Both
 * cells get the same bits, which lets an assembled matrix be stored by half. */
P7_INLINE p7_math p7_flow_weight(const p7_weights *w, p7_cell cell, const int step[3]) {
  const int axis = p7_step_axis(step);
  const p7_math own = P7_FIELD_VALUE(p7_math, &w->resistance, p7_brick_own(&w->brick, cell));
  const p7_math other =
      P7_FIELD_VALUE(p7_math, &w->resistance, p7_brick_neighbour(&w->brick, cell, step));
  p7_math area = 2 * p7_scalar_value(w->axis[axis]), path = 0;
  P7_UNROLL for (int d = 0; d < 3; d++) {
    const p7_math *width = (const p7_math *)w->values + p7_widths_start(w->brick.size, d) + 1;
    if (d == axis)
      path = p7_rounded_product(width[cell.at[d]], own) +
             p7_rounded_product(width[cell.at[d] + step[d]], other);
    else
      area *= width[cell.at[d]];
  }
  return p7_kept_if(path < (p7_math)INFINITY, p7_quotient(area, path));
}

/* Without a shift, a CPU reads an array that it needs anyway, as it must load something. */
P7_INLINE p7_math p7_shift_at(const p7_weights *w, p7_cell cell) {
#ifdef __CUDACC__
  return w->shift ? ((const p7_math *)w->shift)[cell.index] : 0;
#else
  const void *weights = w->resistance.data ? w->resistance.data : w->values;
  return p7_kept_if(w->shift, ((const p7_math *)(w->shift ? w->shift : weights))[cell.index]);
#endif
}

P7_INLINE bool p7_is_solid(const p7_weights *w, int kind, p7_cell cell) {
  return kind == P7_WEIGHTS_FLOW &&
         ((const p7_math *)w->resistance.data)[cell.index] == (p7_math)INFINITY;
}

/* The weight from a cell to the neighbour one `step` away, which `kind` must couple. */
P7_INLINE p7_math p7_weight(const p7_weights *w, int kind, p7_cell cell, const int step[3]) {
  if (p7_weights_are_stored(kind))
    return ((const p7_math *)w->values)[p7_stored_index(w->brick.size, cell.at, step)];
  if (kind == P7_WEIGHTS_FLOW)
    return p7_flow_weight(w, cell, step);
  if (kind == P7_WEIGHTS_TENSOR)
    return p7_tensor_weight(w, cell, step);
  const int axis = p7_step_axis(step);
  if (kind == P7_WEIGHTS_FACES)
    return ((const p7_math *)w->faces)[p7_face_index(w->brick.size, cell.at, axis, step[axis] > 0)];
  if (kind == P7_WEIGHTS_UNIFORM)
    return p7_scalar_value(w->axis[axis]);
  const p7_place place = p7_brick_neighbour(&w->brick, cell, step);
  const p7_math weight =
      p7_scalar_value(w->axis[axis]) * (p7_math)(1 + place.wall * (p7_hold_towards(w, step) - 1));
  return p7_quotient(2 * weight,
                     P7_FIELD_VALUE(p7_math, &w->resistance, p7_brick_own(&w->brick, cell)) +
                         P7_FIELD_VALUE(p7_math, &w->resistance, place));
}

/* Face 2 d is a cell's lower one across axis d, and face 2 d + 1 the upper. */
P7_INLINE void p7_face_step(int face, int step[3]) {
  P7_UNROLL for (int d = 0; d < 3; d++) step[d] = (d == face / 2) * (face % 2 * 2 - 1);
}

P7_INLINE p7_math p7_face_weight(const p7_weights *w, int kind, p7_cell cell, int face) {
  int step[3];
  p7_face_step(face, step);
  return p7_weight(w, kind, cell, step);
}

P7_INLINE p7_place p7_face_neighbour(const p7_weights *w, p7_cell cell, int face) {
  int step[3];
  p7_face_step(face, step);
  return p7_brick_neighbour(&w->brick, cell, step);
}

/* For set-up: a cell that looks for walls and ghosts on all sides. */
P7_INLINE p7_cell p7_setup_cell(const p7_brick *brick, const int at[3]) {
  p7_cell cell = p7_cell_at(brick->size, at[0], at[1], at[2], 0, 0);
  cell.shell = true;
  return cell;
}

P7_INLINE p7_cell p7_setup_cell_of(const p7_brick *brick, int64_t index) {
  int at[3];
  p7_unflatten(brick->size, index, at);
  return p7_setup_cell(brick, at);
}

/* For any step, and any kind that varies from cell to cell. */
P7_INLINE p7_math p7_any_weight(const p7_weights *w, int kind, p7_cell cell, const int step[3]) {
  if (!p7_weights_couple(kind, step))
    return 0;
  if (p7_weights_are_stored(kind))
    return p7_weight(w, P7_WEIGHTS_STORED, cell, step);
  return kind == P7_WEIGHTS_FLOW ? p7_flow_weight(w, cell, step)
                                 : p7_weight(w, P7_WEIGHTS_CELLS, cell, step);
}

typedef struct {
  p7_math centre, product; /* u and A u at the cell */
  p7_math diagonal;        /* the sum of the positive weights: no eigenvalue of D^-1 A exceeds 2 */
} p7_flux;

/* Uniform weights are the same towards any face. Beyond a Neumann face u repeats the cell's value,
 * and beyond the kind `wall` it has the opposite one. */
P7_INLINE p7_flux p7_flux_add(p7_flux flux, const p7_weights *w, int kind, const p7_field *u,
                              p7_cell cell, int direction) {
  const int step[3] = {p7_direction_step(direction, 0), p7_direction_step(direction, 1),
                       p7_direction_step(direction, 2)};
  const p7_place place = p7_brick_neighbour(&w->brick, cell, step);
  const int zero = place.wall * (kind == P7_WEIGHTS_UNIFORM ? p7_hold_towards(w, step) : 1);
  const p7_math weight = p7_weight(w, kind, cell, step);
  flux.product += weight * (flux.centre - (p7_real)(1 - zero) * P7_FIELD_VALUE(p7_real, u, place));
  flux.diagonal += p7_weights_are_stored(kind) ? (weight + (p7_math)fabs(weight)) / 2 : weight;
  return flux;
}

P7_INLINE p7_flux p7_flux_at(const p7_weights *w, int kind, const p7_field *u, p7_cell cell) {
  p7_flux flux = {(p7_math)P7_FIELD_VALUE(p7_real, u, p7_brick_own(&w->brick, cell)), 0, 0};
  if (p7_weights_are_flow(kind)) {
    flux.diagonal = p7_shift_at(w, cell);
    flux.product = (flux.diagonal + p7_kept_if(p7_is_solid(w, kind, cell), 1)) * flux.centre;
  }
  if (!p7_weights_are_stored(kind)) {
    P7_UNROLL for (int face = 0; face < 6; face++) {
      const int distance = face < 2 ? 1 : face < 4 ? 3 : 9;
      flux = p7_flux_add(flux, w, kind, u, cell, P7_CENTRE + (face % 2 ? distance : -distance));
    }
  } else {
    P7_UNROLL for (int other = 0; other < P7_DIRECTIONS - 1; other++) {
      flux = p7_flux_add(flux, w, kind, u, cell, other + (other >= P7_CENTRE));
    }
  }
  return flux;
}

#endif
