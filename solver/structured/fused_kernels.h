/* The tables of a fused level. */
#include "solver/backend/sweeps.h"
#include "solver/structured/axis.h"
#include "solver/structured/weights.h"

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
