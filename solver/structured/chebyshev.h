/* The smoothers are Chebyshev polynomials in D^-1 A, so the cycle is symmetric and gives the same
 * result on any partition. Above degree 2 they are of the fourth kind. Low degrees take their roots
 * one by one, which reads a vector less; otherwise step k = 0, 1, ... is
 *
 *   u += (2k - 1) / (2k + 3) (u - the u before) + (4k + 2) / (2k + 3) D^-1 (f - A u),
 *
 * without the first term for k = 0. Lottes, "Optimal polynomial smoothers for multigrid V-cycles",
 * Numer. Linear Algebra Appl. 30, 2023. */
#ifndef P7_STRUCTURED_CHEBYSHEV_H
#define P7_STRUCTURED_CHEBYSHEV_H

#include "solver/base/portable.h"

/* Degrees are even, so that the last step lands in u. */
enum {
  P7_FINEST_DEGREE = 2,
  P7_ROUGH_DEGREE = 4, /* where linear interpolation does not follow k */
  P7_TENSOR_DEGREE = 4 /* lumped masses make a coarse solve less exact, which this mends */
};

/* A box that overlaps its neighbours loses one layer of right values with each product. With this
 * many layers, a smoother leaves the one that the residual or the interpolation needs. Stored
 * faces take one more, since the outermost ones are not known. */
#define P7_OVERLAP(degree, faces) ((degree) + 1 + (faces))

/* The next u = keep u - back (the u before) + step D^-1 (f - A u). */
typedef struct {
  double keep, back, step;
} p7_relaxation;

/* The roots, from the smallest on: of the polynomial that damps [least, 2] best, and of that of the
 * fourth kind. */
P7_INLINE double p7_first_kind_root(int degree, double least, int k) {
  return (2 + least) / 2 - (2 - least) / 2 * cos(M_PI * (k + 0.5) / degree);
}

P7_INLINE double p7_fourth_kind_root(int degree, int k) {
  return 1 - cos(2 * M_PI * (k + 1) / (2 * degree + 1));
}

/* Degree 2 damps the eigenvalues in [0.3, 2] by its two roots. None is above 2, and in 3-D the
 * modes that a halved grid cannot hold begin at 1/3. */
P7_INLINE p7_relaxation p7_chebyshev_step(int degree, int k) {
  const bool by_roots = degree <= P7_TENSOR_DEGREE;
  const double root =
      degree == 2 ? p7_first_kind_root(2, 0.3, 1 - k) : p7_fourth_kind_root(degree, k);
  const double momentum = k == 0 || by_roots ? 0 : (2 * k - 1.0) / (2 * k + 3);
  const p7_relaxation now = {1 + momentum, momentum,
                             by_roots ? 1 / root : (4 * k + 2.0) / (2 * k + 3)};
  return now;
}

#endif
