/* One axis of a grid, and which of its points survive repeated halving.
 *
 * A halving keeps the odd points. A periodic axis of odd length keeps one more, which leaves one
 * short interval; that alternates between two places, so that the next halving mends it. */
#ifndef P7_STRUCTURED_AXIS_H
#define P7_STRUCTURED_AXIS_H

#include "solver/base/faces.h"

/* Twice a coordinate must fit an int. */
enum { P7_MAX_AXIS_CELLS = 1 << 29 };

typedef struct {
  int finest; /* cells before any halving */
  int halvings;
  p7_boundary boundary;
  int parts;   /* of the process grid */
  int stride;  /* every stride-th part holds the cells of those that follow it too */
  bool looped; /* its only holder sends itself the halos across the periodic ends */
} p7_axis;

P7_INLINE int p7_axis_cells(p7_axis axis) {
  return axis.boundary == P7_PERIODIC ? ((axis.finest - 1) >> axis.halvings) + 1
                                      : axis.finest >> axis.halvings;
}

/* A periodic axis of one cell couples it to nothing. */
P7_INLINE p7_boundary p7_axis_boundary(p7_axis axis) {
  return axis.boundary == P7_PERIODIC && p7_axis_cells(axis) == 1 ? P7_NEUMANN : axis.boundary;
}

/* The even point that the next halving keeps, from which on it keeps even points; else the end. */
P7_INLINE int p7_axis_extra(p7_axis axis) {
  const int cells = p7_axis_cells(axis);
  if (axis.boundary != P7_PERIODIC || cells % 2 == 0)
    return cells;
  return axis.halvings % 2 ? 0 : cells - 1;
}

/* The point that becomes point `coarse` in the next halving. */
P7_INLINE int p7_axis_kept(p7_axis axis, int coarse) {
  return 2 * coarse + (2 * coarse < p7_axis_extra(axis));
}

/* How many of the points before `point` the next halving keeps. */
P7_INLINE int p7_axis_kept_before(p7_axis axis, int point) {
  return (point + (point > p7_axis_extra(axis))) / 2;
}

P7_INLINE bool p7_axis_keeps(p7_axis axis, int point) {
  return p7_axis_kept_before(axis, point + 1) > p7_axis_kept_before(axis, point);
}

/* The first point of a part, or the end. */
P7_INLINE int p7_axis_cut(p7_axis axis, int part) {
  int point = (int)((int64_t)P7_MIN(part, axis.parts) * axis.finest / axis.parts);
  const int halvings = axis.halvings;
  for (axis.halvings = 0; axis.halvings < halvings; axis.halvings++)
    point = p7_axis_kept_before(axis, point);
  return point;
}

/* The point that one up to a period beyond the ends of a periodic axis stands for. */
P7_INLINE int p7_axis_image(p7_axis axis, int point) {
  const int cells = p7_axis_cells(axis), period = axis.boundary == P7_PERIODIC ? cells : 0;
  return point + (point < 0 ? period : point >= cells ? -period : 0);
}

/* A point's interpolation weight of the value below it, from its couplings to the two sides. A kept
 * point has 1, but the extra one 0: so no kept point contributes to its kept neighbour. */
P7_INLINE double p7_interpolation_weight(p7_axis axis, int point, double below, double above) {
  if (p7_axis_keeps(axis, point))
    return point != p7_axis_extra(axis);
  if ((point == 0 || point == p7_axis_cells(axis) - 1) &&
      P7_FACE(axis.boundary, point != 0) == P7_NEUMANN)
    return point != 0;
  return below + above > 0 ? below / (below + above) : 0.5;
}

/* Where a point lies on the finest grid. Points -1 and `cells` stand for where the solution is 0,
 * the mirror image in a Neumann face, or the periodic image. */
P7_INLINE double p7_axis_position(p7_axis axis, int point) {
  const int cells = p7_axis_cells(axis), side = point < 0 ? -1 : point >= cells;
  const int hold = side != 0 ? p7_face_hold(axis.boundary, side > 0) : 0;
  if (hold > 0)
    return side < 0 ? -1.0 / hold : axis.finest - 1 + 1.0 / hold;
  point -= axis.boundary == P7_PERIODIC ? side * cells : side;
  while (axis.halvings-- > 0)
    point = p7_axis_kept(axis, point);
  if (side == 0 || axis.boundary == P7_PERIODIC)
    return point + (double)side * axis.finest;
  return (side < 0 ? -1 : 2.0 * axis.finest - 1) - point;
}

/* What a fine point takes of the kept point on one side of it; 0 unless it is a dropped point. */
P7_INLINE double p7_linear_share(p7_axis axis, int point, bool of_low) {
  point = p7_axis_image(axis, point);
  const int cells = p7_axis_cells(axis), source = p7_axis_image(axis, point + (of_low ? -1 : 1));
  if (point < 0 || point >= cells || source < 0 || source >= cells || p7_axis_keeps(axis, point))
    return 0;
  const double here = p7_axis_position(axis, point);
  const double low =
      p7_interpolation_weight(axis, point, 1 / (here - p7_axis_position(axis, point - 1)),
                              1 / (p7_axis_position(axis, point + 1) - here));
  return of_low ? low : 1 - low;
}

#endif
