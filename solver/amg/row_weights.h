/* Weights that bring the rows of an unsymmetric matrix to common units. */
#ifndef P7_AMG_ROW_WEIGHTS_H
#define P7_AMG_ROW_WEIGHTS_H

#include "solver/linalg/matrix.h"

/* Collective. In scratch; NULL if the rows need none. */
double *p7_row_weights_find(p7_context *ctx, const p7_matrix *a);
/* Local. Multiplies each row of a matrix in CSR by its weight, unless there are none. */
void p7_rows_apply_weights(p7_context *ctx, const double *weights, p7_matrix *m);

#endif
