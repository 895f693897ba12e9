#include "solver/backend/kernel.h"

typedef struct {
  const double *coordinates;
  double *mode; /* zeroed */
  int64_t rows;
  int block_size, dimension, rotations;
} p7_rigid_modes_args;

/* A constant for each unknown, then the rotation in each plane (u, v): d_u = -x_v, d_v = x_u. */
P7_KERNEL(p7_rigid_modes) {
  const int unknown = (int)(i % a->block_size);
  const double *x = a->coordinates + i / a->block_size * a->dimension;
  a->mode[unknown * a->rows + i] = 1;
  for (int u = 0; u < a->rotations; u++) {
    const int v = (u + 1) % a->dimension;
    if (unknown == u || unknown == v)
      a->mode[(a->block_size + u) * a->rows + i] = unknown == u ? -x[v] : x[u];
  }
}
