/* Tells in one pass over a matrix whether it is symmetric. */
#ifndef P7_LINALG_SYMMETRY_H
#define P7_LINALG_SYMMETRY_H

#include "solver/linalg/matrix.h"

typedef struct {
  bool symmetric;
  const double *scale; /* sign(a_ii) / sqrt(|a_ii|), ghosts included, in scratch */
} p7_symmetry_verdict;

/* Collective. `tolerance` is for the skew part of the scaled matrix against its entries off the
 * diagonal, of which rounding leaves about 1e-15. */
p7_symmetry_verdict p7_symmetry_probe(p7_context *ctx, const p7_matrix *a, double tolerance);
/* The same without the columns of rows that have only a diagonal, as fixed boundary values do. */
bool p7_is_symmetric_among_coupled_rows(p7_context *ctx, const p7_matrix *a, double tolerance);

#endif
