/* Union-find by many threads at once. A parent has a smaller index than its child. */
#ifndef P7_LINALG_FOREST_H
#define P7_LINALG_FOREST_H

#include "solver/backend/kernel.h"

P7_INLINE int64_t p7_forest_root(int64_t *parent, int64_t node) {
  for (int64_t above; (above = p7_atomic_read(&parent[node])) != node; node = above) {
    const int64_t higher = p7_atomic_read(&parent[above]);
    if (higher != above)
      p7_atomic_swap_if(&parent[node], above, higher);
  }
  return node;
}

/* Hangs the later of two roots below the earlier one. */
P7_INLINE void p7_forest_unite(int64_t *parent, int64_t one, int64_t other) {
  for (;;) {
    one = p7_forest_root(parent, one);
    other = p7_forest_root(parent, other);
    const int64_t later = P7_MAX(one, other);
    other = P7_MIN(one, other);
    if (later == other || (one = p7_atomic_swap_if(&parent[later], later, other)) == later)
      return;
  }
}

#endif
