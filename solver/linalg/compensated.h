/* Sums and dot products in twice the working precision (Ogita, Rump and Oishi, "Accurate sum and
 * dot product", SIAM J. Sci. Comput. 26, 2005). The result is sum + error. */
#ifndef P7_LINALG_COMPENSATED_H
#define P7_LINALG_COMPENSATED_H

#include "solver/base/portable.h"

#include <float.h>

typedef struct {
  double sum, error;
} p7_compensated;

P7_INLINE void p7_compensated_add(p7_compensated *total, double term) {
  const double sum = total->sum + term;
  const double taken = sum - total->sum;
  total->error += (total->sum - (sum - taken)) + (term - taken);
  total->sum = sum;
}

/* The product is itself an fma, so that no compiler fuses it into the sum that follows. */
P7_INLINE void p7_compensated_add_product(p7_compensated *total, double a, double b) {
  const double product = fma(a, b, 0.0);
  total->error += fma(a, b, -product);
  p7_compensated_add(total, product);
}

/* Is a row's sum no more than rounding leaves when its diagonal is assembled in double precision?
 */
P7_INLINE bool p7_sum_is_rounding(double sum, double magnitude) {
  return fabs(sum) <= 16 * DBL_EPSILON * magnitude;
}

#endif
