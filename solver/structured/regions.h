/* Parts of a rank's box, each going to or coming from one rank, laid end to end in a buffer. */
#ifndef P7_STRUCTURED_REGIONS_H
#define P7_STRUCTURED_REGIONS_H

#include "solver/structured/field.h"

typedef struct {
  int box[3];
  int count;
  int rank[P7_DIRECTIONS], first[P7_DIRECTIONS][3], size[P7_DIRECTIONS][3];
  int64_t start[P7_DIRECTIONS + 1];
} p7_regions;

P7_INLINE int64_t p7_regions_items(const p7_regions *regions) {
  return regions->start[regions->count];
}

/* The region that has an item. */
P7_INLINE int p7_regions_find(const p7_regions *regions, int64_t item) {
  int k = 0; /* a bisection of fixed length, which has no branch */
  P7_UNROLL for (int step = 16; step > 0; step /= 2) {
    const int later = P7_MIN(k + step, regions->count);
    k = regions->start[later] <= item ? later : k;
  }
  return k;
}

/* The cell of the box that an item of region k stands for. */
P7_INLINE int64_t p7_regions_cell(const p7_regions *regions, int k, int64_t item) {
  const int *first = regions->first[k];
  int at[3];
  p7_unflatten(regions->size[k], item - regions->start[k], at);
  return p7_flatten(regions->box, first[0] + at[0], first[1] + at[1], first[2] + at[2]);
}

#endif
