/* The set-up of coarse levels that have a weight for each face. */
#include "solver/structured/axis.h"

#include "solver/backend/stencil.h"

typedef p7_real p7_math;
#include "solver/structured/flux.h"

P7_INLINE p7_real p7_in_series(p7_real a, p7_real b) {
  return a * p7_quotient(b, a + b + (p7_real)(a + b == 0));
}

/* A cell's roughness is the arithmetic over the harmonic mean of k on its faces: about the energy
 * of a linear function there, over the least that its surroundings allow. The sum is of fourth
 * powers, so that a few very rough cells count. The variant is 0 on the finest level, else 1. */
typedef struct {
  p7_walk walk;
  p7_weights weights;
} p7_roughness_args;

P7_INLINE p7_real p7_roughness_find(const p7_roughness_args *a, p7_cell cell) {
  const int kind = cell.variant ? P7_WEIGHTS_FACES : P7_WEIGHTS_CELLS;
  const int unit_kind = cell.variant ? P7_WEIGHTS_TENSOR : P7_WEIGHTS_UNIFORM;
  p7_real sum = 0, inverses = 0, count = 0;
  P7_UNROLL for (int face = 0; face < 6; face++) {
    const p7_real weight = p7_face_weight(&a->weights, kind, cell, face);
    const p7_real unit = p7_face_weight(&a->weights, unit_kind, cell, face);
    const p7_real open = weight > 0 && unit > 0;
    sum += p7_quotient(open * weight, unit + (1 - open));
    inverses += p7_quotient(open * unit, weight + (1 - open));
    count += open;
  }
  return p7_quotient(sum * inverses, P7_MAX(count * count, 1));
}

P7_INLINE double p7_roughness_put(const p7_roughness_args *a, p7_cell cell, p7_real roughness) {
  (void)a;
  (void)cell;
  const double square = (double)roughness * roughness;
  return square * square;
}

P7_REAL_BOX_KERNEL(p7_roughness, 2, 2)

typedef struct {
  p7_axis axis;
  int first, side;
  bool halved, folds; /* a periodic axis shrinks to one cell */
  void *factors;
} p7_half_factors_args;

/* A kept point gives its weight on that side, twice if no point is dropped there. A dropped point
 * beside the wall gives its two weights in series, and undoes the restriction's share of them. */
P7_REAL_KERNEL(p7_half_factors) {
  const p7_axis axis = a->axis;
  const int point = p7_axis_image(axis, a->first + (int)i);
  const int other = p7_axis_image(axis, point + 2 * a->side - 1);
  const int end = axis.boundary == P7_PERIODIC ? -1 : a->side * (p7_axis_cells(axis) - 1);
  const bool kept = !a->halved || p7_axis_keeps(axis, point);
  const int halves = point == end ? 1 : !a->halved || p7_axis_keeps(axis, other) ? 2 : other != end;
  const double share = !kept && point == end ? p7_linear_share(axis, point, a->side) : 0;
  p7_real *factors = (p7_real *)a->factors + 2 * i;
  factors[0] = (p7_real)(kept && !a->folds ? halves : 0);
  factors[1] = (p7_real)(share > 0 ? 1 / share : 0);
}

/* A vector whose restriction is the conductance from each coarse point to the middle of the way to
 * the next on one side, or all the way to a wall. The variant is the axis, plus 3 on coarse levels.
 */
typedef struct {
  p7_walk walk;
  p7_weights weights;
  int side;
  const void *factors;
  p7_scalar most; /* that a weight counts for */
  void *out;
} p7_half_faces_args;

P7_INLINE p7_real p7_half_faces_find(const p7_half_faces_args *a, p7_cell cell) {
  const int d = cell.variant % 3, kind = cell.variant < 3 ? P7_WEIGHTS_CELLS : P7_WEIGHTS_FACES;
  const p7_real most = p7_scalar_value(a->most);
  const p7_real lower = P7_MIN(p7_face_weight(&a->weights, kind, cell, 2 * d), most);
  const p7_real upper = P7_MIN(p7_face_weight(&a->weights, kind, cell, 2 * d + 1), most);
  const p7_real *factors = (const p7_real *)a->factors + 2 * cell.at[d];
  return factors[0] * (a->side ? upper : lower) + factors[1] * p7_in_series(lower, upper);
}

P7_INLINE double p7_half_faces_put(const p7_half_faces_args *a, p7_cell cell, p7_real half) {
  ((p7_real *)a->out)[cell.index] = half;
  return 0;
}

P7_REAL_BOX_KERNEL(p7_half_faces, 6, 4)

/* Stores the halves on the cells' upper sides; those on the lower sides then join them in series.
 * The variant is the axis, plus 3 for the upper sides. */
typedef struct {
  p7_walk walk;
  p7_weights weights;
  const void *halves;
} p7_faces_join_args;

P7_INLINE p7_real p7_faces_join_find(const p7_faces_join_args *a, p7_cell cell) {
  const p7_real half = ((const p7_real *)a->halves)[cell.index];
  const int d = cell.variant % 3;
  if (cell.variant >= 3)
    return half;
  const p7_place below = p7_brick_along(&a->weights.brick, cell, d, cell.at[d] - 1);
  const p7_real *faces = (const p7_real *)a->weights.faces;
  return below.wall
             ? half
             : p7_in_series(half, faces[p7_face_index(a->weights.brick.size, below.at, d, 1)]);
}

P7_INLINE double p7_faces_join_put(const p7_faces_join_args *a, p7_cell cell, p7_real weight) {
  const p7_brick *brick = &a->weights.brick;
  const int d = cell.variant % 3, side = cell.variant / 3;
  p7_real *faces = (p7_real *)a->weights.faces;
  faces[p7_face_index(brick->size, cell.at, d, side)] = weight;
  if (side == 0 && brick->wraps[d]) { /* the first face is the last one too */
    const p7_place below = p7_brick_along(brick, cell, d, cell.at[d] - 1);
    faces[p7_face_index(brick->size, below.at, d, 1)] = weight;
  }
  return 0;
}

P7_REAL_BOX_KERNEL(p7_faces_join, 6, 4)
