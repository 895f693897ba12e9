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

#endif
