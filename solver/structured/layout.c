#include "solver/structured/layout.h"

/* A pass over a smaller box is shorter than the latency of its halo. */
enum { FEWEST_CELLS_PER_RANK = 8192 };
/* An axis is halved if its coupling is this part of the strongest. A halving quarters a coupling,
 * so that below a half, to leave the axis alone brings the two closer; this is a little less. */
static const double strong_fraction = 0.4;

p7_layout p7_layout_of(const p7_grid *grid) {
  p7_layout layout;
  for (int d = 0; d < 3; d++)
    layout.axes[d] = (p7_axis){.finest = (int)grid->cells[d],
                               .boundary = grid->boundary[d],
                               .parts = grid->parts[d],
                               .stride = 1};
  return layout;
}

int64_t p7_layout_cells(const p7_layout *layout) {
  const p7_axis *axes = layout->axes;
  return (int64_t)p7_axis_cells(axes[0]) * p7_axis_cells(axes[1]) * p7_axis_cells(axes[2]);
}

int64_t p7_layout_nonzeros(const p7_layout *layout, bool diagonals) {
  const int64_t cells = p7_layout_cells(layout);
  int64_t star = cells, cube = 1;
  for (int d = 0; d < 3; d++) {
    const int64_t n = p7_axis_cells(layout->axes[d]);
    const int64_t couplings = 2 * (layout->axes[d].boundary == P7_PERIODIC && n > 2 ? n : n - 1);
    star += cells / n * couplings;
    cube *= diagonals ? n + couplings : 1;
  }
  return diagonals ? cube : star;
}

static int holders_along(p7_axis axis) {
  return (int)p7_divide_up(axis.parts, axis.stride);
}

int p7_layout_holders(const p7_layout *layout) {
  const p7_axis *axes = layout->axes;
  return holders_along(axes[0]) * holders_along(axes[1]) * holders_along(axes[2]);
}

/* The first point of a part, or the end. */
static int cut(p7_axis axis, int part) {
  int point = (int)((int64_t)P7_MIN(part, axis.parts) * axis.finest / axis.parts);
  const int halvings = axis.halvings;
  for (axis.halvings = 0; axis.halvings < halvings; axis.halvings++)
    point = p7_axis_kept_before(axis, point);
  return point;
}

p7_brick p7_layout_brick(const p7_layout *layout, int rank) {
  p7_brick brick = {0};
  if (p7_layout_holder(layout, rank) != rank)
    return brick;
  for (int d = 0; d < 3; d++) {
    const p7_axis axis = layout->axes[d];
    const int part = rank % axis.parts;
    const bool periodic = axis.boundary == P7_PERIODIC;
    brick.first[d] = cut(axis, part);
    brick.size[d] = cut(axis, part + axis.stride) - brick.first[d];
    brick.wraps[d] = periodic && holders_along(axis) == 1;
    brick.remote[d][0] = !brick.wraps[d] && (periodic || part > 0);
    brick.remote[d][1] = !brick.wraps[d] && (periodic || part + axis.stride < axis.parts);
    rank /= axis.parts;
  }
  return brick;
}

int p7_layout_neighbour(const p7_layout *layout, int rank, const int step[3]) {
  int neighbour = 0;
  for (int d = 0, unit = 1; d < 3; d++) {
    const p7_axis axis = layout->axes[d];
    const int holders = holders_along(axis), holder = rank / unit % axis.parts / axis.stride;
    neighbour += (holder + step[d] + holders) % holders * axis.stride * unit;
    unit *= axis.parts;
  }
  return neighbour;
}

int p7_layout_holder(const p7_layout *layout, int rank) {
  return p7_layout_neighbour(layout, rank, (const int[3]){0});
}

int p7_layout_strong_axes(const p7_layout *layout, const double strength[3]) {
  double strongest = 0;
  for (int d = 0; d < 3; d++)
    if (p7_axis_cells(layout->axes[d]) > 1)
      strongest = fmax(strongest, strength[d]);
  int axes = 0;
  for (int d = 0; d < 3; d++)
    if (p7_axis_cells(layout->axes[d]) > 1 && !(strength[d] < strong_fraction * strongest))
      axes |= 1 << d;
  return axes;
}

int p7_layout_uniform_axes(const p7_layout *layout, const double weight[3]) {
  double strength[3];
  for (int d = 0; d < 3; d++)
    strength[d] = ldexp(weight[d], -2 * layout->axes[d].halvings);
  return p7_layout_strong_axes(layout, strength);
}

/* A halving leaves every box of two or more points at least one. */
static bool can_halve(p7_axis axis) {
  for (int part = 0; part < axis.parts; part += axis.stride)
    if (cut(axis, part + axis.stride) - cut(axis, part) < 2)
      return false;
  return true;
}

int p7_layout_advance(p7_layout *layout, int *pending) {
  for (int d = 2; d >= 0; d--) {
    if (!(*pending >> d & 1))
      continue;
    if (!can_halve(layout->axes[d])) {
      layout->axes[d].stride *= 2;
      return P7_MOVE_GATHER;
    }
    layout->axes[d].halvings++;
    *pending &= ~(1 << d);
    return d;
  }
  const int holders = p7_layout_holders(layout);
  if (holders == 1 || p7_layout_cells(layout) / holders >= FEWEST_CELLS_PER_RANK)
    return P7_MOVE_NONE;
  for (int d = 0; d < 3; d++)
    layout->axes[d].stride *= holders_along(layout->axes[d]) > 1 ? 2 : 1;
  return P7_MOVE_GATHER;
}
