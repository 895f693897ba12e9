/* Reading a rank's box of values and the layer of cells around it. */
#ifndef P7_STRUCTURED_FIELD_H
#define P7_STRUCTURED_FIELD_H

#include "solver/backend/stencil.h"

/* The 27 directions to a cell's neighbours and itself, x fastest. */
enum { P7_DIRECTIONS = 27, P7_CENTRE = 13 };

P7_INLINE int p7_direction_step(int direction, int axis) {
  return (axis == 0 ? direction : axis == 1 ? direction / 3 : direction / 9) % 3 - 1;
}

P7_INLINE int p7_direction_of(const int step[3]) {
  return P7_CENTRE + step[0] + 3 * step[1] + 9 * step[2];
}

/* A rank's box. Beyond each side lies another rank, the box's other end, or else a wall. */
typedef struct {
  int first[3], size[3];
  bool remote[3][2], wraps[3];
} p7_brick;

/* The ghosts in each direction are a box of their own. */
typedef struct {
  const void *data, *ghosts;
  int64_t ghost_start[P7_DIRECTIONS];
} p7_field;

/* Where the value of a cell is kept. Beyond a wall this is the nearest cell. */
typedef struct {
  int at[3], extent[3];
  int direction; /* of the ghosts' box, or P7_CENTRE */
  bool wall;
} p7_place;

/* `at` may be one step outside the box along the axes whose bits are set in `unsure`. Without
 * `ghosts`, another rank counts as a wall. */
P7_INLINE p7_place p7_brick_find(const p7_brick *brick, const int at[3], int unsure, bool ghosts) {
  p7_place place;
  int step[3];
  place.wall = false;
  P7_UNROLL for (int d = 0; d < 3; d++) {
    const int last = brick->size[d] - 1;
    const bool below = (unsure >> d & 1) && at[d] < 0, above = (unsure >> d & 1) && at[d] > last;
    const bool remote =
        ghosts && ((below && brick->remote[d][0]) || (above && brick->remote[d][1]));
    step[d] = remote ? above - below : 0;
    place.extent[d] = remote ? 1 : last + 1;
    place.at[d] = remote ? 0 : !(below || above) ? at[d] : below == brick->wraps[d] ? last : 0;
    place.wall |= (below || above) && !remote && !brick->wraps[d];
  }
  place.direction = p7_direction_of(step);
  return place;
}

P7_INLINE const void *p7_field_item(const p7_field *field, p7_place place, size_t size) {
  const int64_t index = p7_flatten(place.extent, place.at[0], place.at[1], place.at[2]);
  if (place.direction == P7_CENTRE)
    return (const char *)field->data + index * (int64_t)size;
  return (const char *)field->ghosts +
         (field->ghost_start[place.direction] + index) * (int64_t)size;
}

#define P7_FIELD_VALUE(type, field, place)                                                         \
  (*(const type *)p7_field_item(field, place, sizeof(type)))

P7_INLINE p7_place p7_brick_neighbour(const p7_brick *brick, p7_cell cell, const int step[3]) {
  int at[3], unsure = 0;
  P7_UNROLL for (int d = 0; d < 3; d++) {
    at[d] = cell.at[d] + step[d];
    unsure |= (step[d] != 0 && d != cell.inner) << d;
  }
  return p7_brick_find(brick, at, unsure, cell.shell);
}

/* The place of `cell` with its coordinate along `axis` replaced. */
P7_INLINE p7_place p7_brick_along(const p7_brick *brick, p7_cell cell, int axis, int coordinate) {
  int at[3];
  P7_UNROLL for (int d = 0; d < 3; d++) at[d] = d == axis ? coordinate : cell.at[d];
  return p7_brick_find(brick, at, (axis != cell.inner) << axis, cell.shell);
}

#endif
