/* With the row signed so that a_ii > 0, point i depends strongly on j if
 *
 *   -a_ij > 0   and   -a_ij >= threshold max over k of -a_ik   (Ruge and Stueben, 1987). */
#include "solver/amg/classical/strength.h"

#include "solver/amg/classical/strength_kernels.h"
#include "solver/backend/backend.h"

p7_sparse p7_strength_create(p7_context *ctx, const p7_matrix *a, double threshold,
                             double max_row_sum) {
  const p7_sparse strong = p7_pattern_create(ctx, &a->local);
  P7_LAUNCH(ctx, p7_strength, a->rows.count, .matrix = a->local, .strong = strong,
            .threshold = threshold, .max_row_sum = max_row_sum);
  return strong;
}
