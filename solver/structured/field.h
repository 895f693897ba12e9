/* Reading a rank's box of values and the layer of cells around it. */
#ifndef P7_STRUCTURED_FIELD_H
#define P7_STRUCTURED_FIELD_H

#include "solver/backend/stencil.h"

/* The 27 directions to a cell's neighbours and itself, x fastest. */
enum { P7_DIRECTIONS = 27, P7_CENTRE = 13 };

P7_INLINE int p7_direction_step(int direction, int axis) {
  return (axis == 0 ? direction : axis == 1 ? direction / 3 : direction / 9) % 3 - 1;
}

P7_INLINE void p7_direction_steps(int direction, int step[3]) {
  P7_UNROLL for (int d = 0; d < 3; d++) step[d] = p7_direction_step(direction, d);
}

P7_INLINE int p7_direction_of(const int step[3]) {
  return P7_CENTRE + step[0] + 3 * step[1] + 9 * step[2];
}

/* A rank's box. Beyond each side lies another rank, the box's other end, or else a wall. An x-y
 * plane has fewer than 2^31 cells, which keeps most index arithmetic in 32 bits. */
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
  int wall;
} p7_place;

/* `at` may be one step outside the box along the axes whose bits are set in `unsure`. Without
 * `ghosts`, another rank counts as a wall, and there is no branch to keep a loop from vectorising.
 */
P7_INLINE p7_place p7_brick_find(const p7_brick *brick, const int at[3], int unsure, bool ghosts) {
  p7_place place;
  int step[3];
  place.wall = 0;
  P7_UNROLL for (int d = 0; d < 3; d++) {
    const int last = brick->size[d] - 1, wraps = brick->wraps[d];
    const int side = unsure >> d & 1 ? (at[d] > last) - (at[d] < 0) : 0;
    const bool remote = ghosts && side != 0 && brick->remote[d][side > 0];
    step[d] = remote ? side : 0;
    place.extent[d] = remote ? 1 : last + 1;
    place.at[d] = remote ? 0 : at[d] - side * (1 + wraps * last);
    place.wall |= side & !remote & !wraps;
  }
  place.direction = p7_direction_of(step);
  return place;
}

P7_INLINE const void *p7_field_item(const p7_field *field, p7_place place, int64_t size) {
  const char *box = place.direction == P7_CENTRE
                        ? (const char *)field->data
                        : (const char *)field->ghosts + field->ghost_start[place.direction] * size;
  const char *plane = box + (int64_t)place.at[2] * (place.extent[0] * place.extent[1]) * size;
  return plane + (place.at[0] + place.extent[0] * place.at[1]) * size;
}

#define P7_FIELD_VALUE(type, field, place)                                                         \
  (*(const type *)p7_field_item(field, place, sizeof(type)))

P7_INLINE p7_place p7_brick_neighbour(const p7_brick *brick, p7_cell cell, const int step[3]) {
  int at[3], moved = 0;
  P7_UNROLL for (int d = 0; d < 3; d++) {
    at[d] = cell.at[d] + step[d];
    moved |= (step[d] != 0) << d;
  }
  return p7_brick_find(brick, at, moved & ~cell.inner, cell.shell);
}

P7_INLINE p7_place p7_brick_own(const p7_brick *brick, p7_cell cell) {
  return p7_brick_find(brick, cell.at, 0, false);
}

/* The place of `cell` with its coordinate along `axis` replaced. */
P7_INLINE p7_place p7_brick_along(const p7_brick *brick, p7_cell cell, int axis, int coordinate) {
  int at[3];
  P7_UNROLL for (int d = 0; d < 3; d++) at[d] = d == axis ? coordinate : cell.at[d];
  return p7_brick_find(brick, at, 1 << axis & ~cell.inner, cell.shell);
}

#endif
