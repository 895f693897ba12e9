#include "solver/structured/layout.h"

#include "solver/structured/chebyshev.h"

/* A pass over a smaller box is shorter than the latency of its halo. */
enum { FEWEST_CELLS_PER_RANK = 8192 };
/* Every rank holds a level of 7 points that has at most so many cells, or this part of
 * a rank's finest box: to compute all of it then costs about as much as two exchanges. Where boxes
 * would otherwise be gathered, which takes five, the level may be one halving larger. */
enum { REPLICATED_CELLS = 16384, REPLICATED_PART = 64, RATHER_THAN_GATHERED = 8 };
/* An axis is halved if its coupling is this part of the strongest. A halving quarters a coupling,
 * so that below a half, to leave the axis alone brings the two closer; this is a little less. */
static const double STRONG_FRACTION = 0.4;

p7_layout p7_layout_of(const p7_grid *grid, bool self_halos) {
  p7_layout layout = {0};
  for (int d = 0; d < 3; d++)
    layout.axes[d] =
        (p7_axis){.finest = (int)grid->cells[d],
                  .boundary = grid->boundary[d],
                  .parts = grid->parts[d],
                  .stride = 1,
                  .looped = self_halos && grid->boundary[d] == P7_PERIODIC && grid->cells[d] > 1};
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

static bool is_split(p7_axis axis) {
  return holders_along(axis) > 1 || axis.looped;
}

bool p7_layout_is_spread(const p7_layout *layout) {
  return is_split(layout->axes[0]) || is_split(layout->axes[1]) || is_split(layout->axes[2]);
}

typedef struct {
  int least, most;
} box_lengths;

static box_lengths lengths_along(p7_axis axis) {
  box_lengths lengths = {P7_MAX_AXIS_CELLS, 0};
  for (int part = 0; part < axis.parts; part += axis.stride) {
    const int length = p7_axis_cut(axis, part + axis.stride) - p7_axis_cut(axis, part);
    lengths = (box_lengths){P7_MIN(lengths.least, length), P7_MAX(lengths.most, length)};
  }
  return lengths;
}

int64_t p7_layout_largest_box(const p7_layout *layout) {
  const p7_axis *axes = layout->axes;
  return (int64_t)lengths_along(axes[0]).most * lengths_along(axes[1]).most *
         lengths_along(axes[2]).most;
}

p7_brick p7_layout_brick(const p7_layout *layout, int rank) {
  p7_brick brick = {0};
  if (!layout->everywhere && p7_layout_holder(layout, rank) != rank)
    return brick;
  for (int d = 0; d < 3; d++) {
    const p7_axis axis = layout->axes[d];
    const int part = rank % axis.parts;
    const bool periodic = axis.boundary == P7_PERIODIC;
    brick.first[d] = p7_axis_cut(axis, part);
    brick.size[d] = p7_axis_cut(axis, part + axis.stride) - brick.first[d];
    brick.wraps[d] = periodic && !is_split(axis);
    brick.remote[d][0] = !brick.wraps[d] && (periodic || part > 0);
    brick.remote[d][1] = !brick.wraps[d] && (periodic || part + axis.stride < axis.parts);
    rank /= axis.parts;
  }
  return brick;
}

p7_brick p7_brick_overlapping(p7_brick brick, int depth) {
  for (int d = 0; d < 3; d++) {
    brick.first[d] -= depth * brick.remote[d][0];
    brick.size[d] += depth * (brick.remote[d][0] + brick.remote[d][1]);
    brick.remote[d][0] = brick.remote[d][1] = false;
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
    if (p7_axis_cells(layout->axes[d]) > 1 && !(strength[d] < STRONG_FRACTION * strongest))
      axes |= 1 << d;
  return axes;
}

int p7_layout_uniform_axes(const p7_layout *layout, const double weight[3]) {
  double strength[3];
  for (int d = 0; d < 3; d++)
    strength[d] = ldexp(weight[d], -2 * layout->axes[d].halvings);
  return p7_layout_strong_axes(layout, strength);
}

/* A halving leaves every box of two or more points at least one. A loop needs two. */
static bool can_halve(p7_axis axis) {
  return lengths_along(axis).least >= 2 + axis.looped;
}

static int gather_along(p7_layout *layout, int axes) {
  for (int d = 0; d < 3; d++)
    if (axes >> d & 1) {
      layout->axes[d].stride *= holders_along(layout->axes[d]) > 1 ? 2 : 1;
      layout->axes[d].looped = false;
    }
  return P7_MOVE_GATHER;
}

int p7_layout_advance(p7_layout *layout, int *pending) {
  for (int d = 2; d >= 0; d--) {
    if (!(*pending >> d & 1))
      continue;
    if (!can_halve(layout->axes[d]))
      return gather_along(layout, 1 << d);
    layout->axes[d].halvings++;
    *pending &= ~(1 << d);
    return d;
  }
  if (!p7_layout_is_spread(layout) ||
      p7_layout_cells(layout) / p7_layout_holders(layout) >= FEWEST_CELLS_PER_RANK)
    return P7_MOVE_NONE;
  return gather_along(layout, P7_ALL_AXES);
}

static bool is_worth_replicating(const p7_layout *layout, int ranks, bool thin) {
  const p7_axis *axes = layout->axes;
  const double box = (double)axes[0].finest * axes[1].finest * axes[2].finest / ranks;
  const double most =
      fmax(REPLICATED_CELLS, ceil(box / REPLICATED_PART)) * (thin ? RATHER_THAN_GATHERED : 1);
  return p7_layout_holders(layout) == ranks && (double)p7_layout_cells(layout) <= most;
}

int p7_layout_advance_together(p7_layout *layout, int *pending, int ranks, bool faces) {
  int thin = 0;
  for (int d = 0; d < 3; d++) {
    const p7_axis axis = layout->axes[d];
    if (*pending
            ? (*pending >> d & 1) && !can_halve(axis)
            : is_split(axis) && lengths_along(axis).least < P7_OVERLAP(P7_TENSOR_DEGREE, faces))
      thin |= 1 << d;
  }
  if (!*pending && p7_layout_is_spread(layout) && is_worth_replicating(layout, ranks, thin)) {
    for (int d = 0; d < 3; d++) {
      layout->axes[d].parts = layout->axes[d].stride = 1;
      layout->axes[d].looped = false;
    }
    layout->everywhere = true;
    return P7_MOVE_REPLICATE;
  }
  if (thin)
    return gather_along(layout, thin);
  if (!*pending)
    return P7_MOVE_NONE;
  for (int d = 0; d < 3; d++)
    layout->axes[d].halvings += *pending >> d & 1;
  *pending = 0;
  return P7_MOVE_HALVE_TOGETHER;
}
