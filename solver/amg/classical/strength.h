/* The strong connections of a matrix. */
#ifndef P7_AMG_CLASSICAL_STRENGTH_H
#define P7_AMG_CLASSICAL_STRENGTH_H

#include "solver/linalg/matrix.h"

/* Local. A pattern of a, in scratch. With the row signed so that a_ii > 0, point i depends on j if
 * -a_ij is positive and at least `threshold` times the largest -a_ik. A max_row_sum below 1 leaves
 * no connection to a row with |sum of a_ij| > max_row_sum a_ii. */
p7_sparse p7_strength_create(p7_context *ctx, const p7_matrix *a, double threshold,
                             double max_row_sum);

#endif
