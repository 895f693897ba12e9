/* Where the rows or columns of a matrix lie in a grid with periodic faces. */
#ifndef P7_LINALG_PLACES_H
#define P7_LINALG_PLACES_H

#include "solver/base/portable.h"

/* A place packs three positions, each in steps of 1 / P7_PERIOD of its axis. */
enum { P7_PLACE_BITS = 10, P7_PERIOD = 1 << P7_PLACE_BITS, P7_FACES = 6 };

typedef struct {
  int32_t cells[3];
  double steps[3];       /* for each cell; 0 along an axis that does not wrap */
  const uint32_t *place; /* device; NULL for the cells themselves, x fastest */
} p7_places;

P7_INLINE uint32_t p7_place_of(const p7_places *places, int32_t index) {
  if (places->place)
    return places->place[index];
  uint32_t place = 0;
  for (int d = 0; d < 3; index /= places->cells[d++])
    place |= (uint32_t)(places->steps[d] * (index % places->cells[d])) << (d * P7_PLACE_BITS);
  return place;
}

/* The first face that the shortest way from one place to another crosses, or -1. */
P7_INLINE int p7_face_between(uint32_t from, uint32_t to) {
  for (int d = 0; d < 3; d++, from /= P7_PERIOD, to /= P7_PERIOD) {
    const int way = (int)(to % P7_PERIOD) - (int)(from % P7_PERIOD);
    if (way > P7_PERIOD / 2 || way < -P7_PERIOD / 2)
      return 2 * d + (way < 0);
  }
  return -1;
}

#endif
