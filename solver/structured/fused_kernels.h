/* The operators of fused levels. */
#include "solver/backend/sweeps.h"
#include "solver/structured/axis.h"

#include "solver/backend/stencil.h"

typedef float p7_math;
#include "solver/structured/flux.h"

typedef struct {
  p7_weights weights;
  p7_axis axis;
  int d;
  p7_sweeps_point *rows; /* with the margins */
} p7_fused_tabulate_args;

P7_INLINE p7_sweeps_point p7_uniform_row(const p7_fused_tabulate_args *a, int at) {
  const int point = a->weights.brick.first[a->d] + at, last = a->axis.finest - 1;
  const unsigned char *hold = a->weights.hold[a->d];
  const bool ends = a->axis.boundary != P7_PERIODIC;
  const float weight = a->weights.axis[a->d].narrow;
  const int faces = (ends && point == 0 ? hold[0] : 1) + (ends && point == last ? hold[1] : 1);
  const p7_sweeps_point row = {weight, weight, weight * (float)faces, 1}, wall = {0, 0, 1, 0};
  return ends && (point < 0 || point > last) ? wall : row;
}

P7_INLINE p7_sweeps_point p7_tensor_row(const p7_fused_tabulate_args *a, int at) {
  const p7_brick *brick = &a->weights.brick;
  const int size = brick->size[a->d], image = (at % size + size) % size;
  const float *edge = (const float *)a->weights.values + p7_tensor_start(brick->size, a->d) + image;
  const float per_mass = 1 / edge[size + 1], below = per_mass * edge[0], above = per_mass * edge[1];
  const p7_sweeps_point row = {below, above, below + above, per_mass}, wall = {0, 0, 1, 0};
  return image == at || brick->wraps[a->d] ? row : wall;
}

P7_KERNEL(p7_fused_tabulate) {
  const int at = (int)i - P7_SWEEPS_MARGIN;
  a->rows[i] = a->weights.kind == P7_WEIGHTS_UNIFORM ? p7_uniform_row(a, at) : p7_tensor_row(a, at);
}

typedef struct {
  p7_weights weights;
  int size[3]; /* of the padded box */
  p7_sweeps_cell *cells;
} p7_fused_pack_args;

/* With an axis for `wall`, it gives the cell below this one, beyond that wall. */
P7_INLINE p7_sweeps_cell p7_packed_cell(const p7_weights *w, p7_cell cell, int wall) {
  float upper[3], diagonal = 0;
  P7_UNROLL for (int d = 0; d < 3; d++) {
    const float lower = p7_face_weight(w, P7_WEIGHTS_CELLS, cell, 2 * d);
    upper[d] = p7_face_weight(w, P7_WEIGHTS_CELLS, cell, 2 * d + 1);
    diagonal += lower + upper[d];
    upper[d] = wall < 0 ? upper[d] : wall == d ? lower : 0;
  }
  const p7_sweeps_cell packed = {p7_sweeps_word(upper[0], upper[1]),
                                 p7_sweeps_word(upper[2], wall < 0 ? p7_quotient(1, diagonal) : 0)};
  return packed;
}

/* Other ranks' cells are left for an exchange to fill in. */
P7_KERNEL(p7_fused_pack) {
  const p7_brick *brick = &a->weights.brick;
  int at[3], wall = -1;
  bool deep = true, empty = false;
  p7_unflatten(a->size, i, at);
  P7_UNROLL for (int d = 0; d < 3; d++) {
    const int size = brick->size[d];
    at[d] -= P7_SWEEPS;
    at[d] += brick->wraps[d] ? size * ((at[d] < 0) - (at[d] >= size)) : 0;
    empty |= at[d] < -1 || at[d] >= size || (at[d] < 0 && wall >= 0);
    wall = at[d] < 0 ? d : wall;
    at[d] = P7_MAX(at[d], 0);
    deep &= at[d] > 0 && at[d] < size - 1;
  }
  const p7_sweeps_cell none = {0, 0};
  a->cells[i] =
      deep    ? p7_packed_cell(&a->weights, p7_cell_at(brick->size, at[0], at[1], at[2], 0, 7), -1)
      : empty ? none
              : p7_packed_cell(&a->weights, p7_setup_cell(brick, at), wall);
}
