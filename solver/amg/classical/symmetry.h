/* Tells whether a_ki can be read as a_ik, which spares extended+i a search through row k. */
#ifndef P7_AMG_CLASSICAL_SYMMETRY_H
#define P7_AMG_CLASSICAL_SYMMETRY_H

#include "solver/linalg/matrix.h"

typedef struct {
  bool symmetric;      /* up to rounding */
  const double *scale; /* sign(a_ii) / sqrt(|a_ii|), ghosts included, in scratch */
} p7_symmetry;

/* Collective. */
p7_symmetry p7_symmetry_probe(p7_context *ctx, const p7_matrix *a);

#endif
