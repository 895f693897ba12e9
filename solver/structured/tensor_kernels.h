/* The set-up for constant coefficients: linear elements on the points that are left, with lumped
 * masses. */
#include "solver/structured/axis.h"

#include "solver/backend/stencil.h"
#include "solver/structured/tensor_tables.h"
#include "solver/structured/weights.h"

typedef struct {
  p7_axis axes[3];
  p7_weights weights;
} p7_tensor_fill_args;

P7_REAL_KERNEL(p7_tensor_fill) {
  const p7_brick *brick = &a->weights.brick;
  const int d = (i >= p7_tensor_start(brick->size, 1)) + (i >= p7_tensor_start(brick->size, 2));
  const int entry = (int)(i - p7_tensor_start(brick->size, d));
  const bool mass = entry > brick->size[d];
  const p7_axis axis = a->axes[d];
  const int point =
      p7_axis_image(axis, brick->first[d] + (mass ? entry - brick->size[d] - 1 : entry));
  const double length = p7_axis_position(axis, point + mass) - p7_axis_position(axis, point - 1);
  const p7_boundary low = P7_FACE(p7_axis_boundary(axis), 0),
                    high = P7_FACE(p7_axis_boundary(axis), 1);
  const int cells = p7_axis_cells(axis);
  const bool closed = (point == 0 && low == P7_NEUMANN) || (point == cells && high == P7_NEUMANN);
  /* The cell beside a wall counts whole, as it does on the finest level. */
  const int walls = (point == 0 && low == P7_WALL) + (point == cells - 1 && high == P7_WALL);
  ((p7_real *)a->weights.values)[i] = (p7_real)(mass     ? length / 2 + 0.25 * walls
                                                : closed ? 0
                                                         : a->weights.axis[d].wide / length);
}

typedef struct {
  p7_axis axes[3]; /* of the fine grid */
  p7_brick own;    /* the rank's fine cells */
  p7_brick fine;   /* the box of the fine vectors */
  p7_brick coarse; /* the box of the vector that is interpolated */
  p7_tensor_tables tables;
} p7_tensor_tabulate_args;

/* A point beyond a side that faces another rank stays there: it is a ghost. */
P7_INLINE int p7_tensor_coordinate(const p7_brick *brick, int d, int point) {
  const int at = point - brick->first[d], size = brick->size[d];
  if (brick->wraps[d])
    return (at + size) % size;
  return P7_MIN(P7_MAX(at, -brick->remote[d][0]), size - 1 + brick->remote[d][1]);
}

P7_REAL_KERNEL(p7_tensor_tabulate) {
  const p7_tensor_tables *t = &a->tables;
  const int d = (i >= t->start[1]) + (i >= t->start[2]), entry = (int)i - t->start[d];
  const p7_axis axis = a->axes[d];
  const bool halved = t->halved >> d & 1;
  const int first = a->own.first[d], end = first + a->own.size[d];
  const int coarse = entry + (halved ? p7_axis_kept_before(axis, first) : first);
  const int kept = halved ? p7_axis_kept(axis, coarse) : coarse;
  const int dropped = coarse > 0 ? p7_axis_kept(axis, coarse - 1) + 1 : 0;
  const bool drops = halved && dropped >= first && dropped < end && !p7_axis_keeps(axis, dropped);
  const int index[P7_INDEX_ROWS] = {p7_tensor_coordinate(&a->fine, d, kept - halved),
                                    p7_tensor_coordinate(&a->fine, d, kept),
                                    p7_tensor_coordinate(&a->fine, d, kept + halved),
                                    p7_tensor_coordinate(&a->coarse, d, coarse - halved),
                                    p7_tensor_coordinate(&a->coarse, d, coarse),
                                    (drops ? dropped : kept) - a->fine.first[d],
                                    (kept < end ? kept : dropped) - a->fine.first[d]};
  const bool collects = halved && kept < end;
  const double share[P7_SHARE_ROWS] = {collects ? p7_linear_share(axis, kept - 1, false) : 0,
                                       collects ? p7_linear_share(axis, kept + 1, true) : 0,
                                       drops ? p7_linear_share(axis, dropped, true) : 0,
                                       drops ? p7_linear_share(axis, dropped, false) : 1};
  for (int row = 0; row < P7_INDEX_ROWS; row++)
    t->index[p7_tensor_entry(t, row, d, entry)] = index[row];
  for (int row = 0; row < P7_SHARE_ROWS; row++)
    ((p7_real *)t->share)[p7_tensor_entry(t, row, d, entry)] = (p7_real)share[row];
}

/* The tables of p7_tensor_prolong_shell, with an entry for each point of the box `fine`. */
typedef p7_tensor_tabulate_args p7_tensor_tabulate_points_args;

P7_REAL_KERNEL(p7_tensor_tabulate_points) {
  const p7_tensor_tables *t = &a->tables;
  const int d = (i >= t->start[1]) + (i >= t->start[2]), entry = (int)i - t->start[d];
  const p7_axis axis = a->axes[d];
  const int point = p7_axis_image(axis, a->fine.first[d] + entry);
  const bool halved = t->halved >> d & 1, dropped = halved && !p7_axis_keeps(axis, point);
  const int high = halved ? p7_axis_kept_before(axis, point) : point;
  p7_real *share = (p7_real *)t->share;
  t->index[p7_tensor_entry(t, P7_COARSE_LOW, d, entry)] =
      p7_tensor_coordinate(&a->coarse, d, high - dropped);
  t->index[p7_tensor_entry(t, P7_COARSE_HIGH, d, entry)] =
      p7_tensor_coordinate(&a->coarse, d, high);
  share[p7_tensor_entry(t, P7_SHARE_OF_LOW, d, entry)] =
      (p7_real)(dropped ? p7_linear_share(axis, point, true) : 0);
  share[p7_tensor_entry(t, P7_SHARE_OF_HIGH, d, entry)] =
      (p7_real)(dropped ? p7_linear_share(axis, point, false) : 1);
}

/* Adds the interpolation of a whole coarse grid to the shell of `walk`. */
typedef struct {
  p7_walk walk;
  p7_tensor_tables tables;
  int source[3];
  const void *from, *base;
  void *to;
} p7_tensor_prolong_shell_args;

P7_REAL_KERNEL(p7_tensor_prolong_shell) {
  const p7_tensor_tables *t = &a->tables;
  const p7_cell cell = p7_shell_cell(&a->walk, i, 0);
  int at[3][2];
  p7_real share[3][2], sum = 0;
  P7_UNROLL for (int k = 0; k < 6; k++) {
    const int d = k / 2, side = k % 2;
    at[d][side] = t->index[p7_tensor_entry(t, P7_COARSE_LOW + side, d, cell.at[d])];
    share[d][side] =
        ((const p7_real *)t->share)[p7_tensor_entry(t, P7_SHARE_OF_LOW + side, d, cell.at[d])];
  }
  P7_UNROLL for (int line = 0; line < 4; line++) {
    const p7_real *row =
        (const p7_real *)a->from + p7_flatten(a->source, 0, at[1][line % 2], at[2][line / 2]);
    sum += share[1][line % 2] * share[2][line / 2] *
           (share[0][0] * row[at[0][0]] + share[0][1] * row[at[0][1]]);
  }
  ((p7_real *)a->to)[cell.index] = ((const p7_real *)a->base)[cell.index] + sum;
}

/* Where each cell of a grid lies among the boxes of all ranks, which are `slot` items apart. */
typedef struct {
  p7_axis axes[3];
  int slot;
  int32_t *source;
} p7_tensor_map_boxes_args;

P7_KERNEL(p7_tensor_map_boxes) {
  int first[3], size[3], cells[3], at[3];
  for (int d = 0, rank = (int)(i / a->slot); d < 3; rank /= a->axes[d++].parts) {
    first[d] = p7_axis_cut(a->axes[d], rank % a->axes[d].parts);
    size[d] = p7_axis_cut(a->axes[d], rank % a->axes[d].parts + 1) - first[d];
    cells[d] = p7_axis_cells(a->axes[d]);
  }
  p7_unflatten(size, i % a->slot, at);
  if (at[2] < size[2])
    a->source[p7_flatten(cells, first[0] + at[0], first[1] + at[1], first[2] + at[2])] = (int32_t)i;
}
