/* A CPU's own prefetching loses track of a stencil's many streams, so each row of a box kernel asks
 * for a later one. */
#ifndef P7_STRUCTURED_LOOK_AHEAD_H
#define P7_STRUCTURED_LOOK_AHEAD_H

#include "solver/backend/prefetch.h"
#include "solver/backend/stencil.h"

/* `planes` is 1 for an array of which the neighbours are read too, else 0. Accepts NULL. */
P7_INLINE void p7_look_ahead(const p7_walk *walk, int j, int k, const void *array, size_t size,
                             int planes) {
  enum { CELLS_AHEAD = 1024 };
  if (array)
    p7_prefetch(array, (size_t)P7_MIN(walk->size[0], CELLS_AHEAD), size,
                (size_t)p7_flatten(walk->size, 0, j, k + planes) + CELLS_AHEAD);
}

#endif
