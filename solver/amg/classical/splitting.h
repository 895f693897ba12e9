/* A splitting of points into coarse and fine ones. */
#ifndef P7_AMG_CLASSICAL_SPLITTING_H
#define P7_AMG_CLASSICAL_SPLITTING_H

#include "solver/amg/classical/points.h"
#include "solver/linalg/matrix.h"

/* Points, what each depends on, and what has been decided. */
typedef struct {
  const p7_matrix *matrix; /* gives the rows and the halo */
  p7_sparse strong;
  uint8_t *state; /* P7_POINT_..., ghosts included */
} p7_splitting;

#endif
