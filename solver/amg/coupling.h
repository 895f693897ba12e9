/* Which entries aggregation calls strong. With the row signed so that a_ii > 0:
 *
 *   -a_ij > 0   and   -a_ij >= threshold max over k of -a_ik. */
#ifndef P7_AMG_COUPLING_H
#define P7_AMG_COUPLING_H

#include "solver/backend/row_kernel.h"

#include <float.h>

typedef struct {
  double sign;          /* -sign * a_ij is the coupling */
  double least;         /* the least strong coupling */
  double diagonal, sum; /* of the signed row */
} p7_coupling;

/* The smoother alone solves a row whose diagonal is this many times the rest: nothing in it is
 * strong. The value is Notay's (Electron. Trans. Numer. Anal. 37, 2010). */
enum { P7_DOMINANT_DIAGONAL = 5 };

/* Neither the diagonal nor a hole, whose value is 0, can be the largest coupling or a strong one.
 */
P7_INLINE p7_coupling p7_coupling_measure(const p7_sparse *m, const p7_row *row,
                                          p7_team_thread team, double threshold) {
  p7_row_sums sums = {0, 0, 0};
  double lowest = 0, highest = 0;
  P7_FOR_POSITIONS(k, row, team) {
    const p7_entry entry = p7_row_entry(m, row, k);
    lowest = P7_MIN(lowest, entry.value);
    highest = P7_MAX(highest, entry.value);
    if (!m->sums)
      p7_row_sums_add(&sums, entry.value, entry.column == row->index);
  }
  sums = m->sums ? m->sums[row->index] : p7_team_row_sums(team, sums);
  const double sign = sums.diagonal < 0 ? -1 : 1, diagonal = fabs(sums.diagonal);
  const double largest = p7_team_max(team, sign < 0 ? highest : -lowest);
  const bool couples =
      largest > 0 && diagonal < (double)P7_DOMINANT_DIAGONAL * (sums.magnitude - diagonal);
  const double least = couples ? P7_MAX(threshold * largest, DBL_MIN) : (double)INFINITY;
  const p7_coupling coupling = {sign, least, diagonal, sign * sums.sum};
  return coupling;
}

P7_INLINE bool p7_coupling_is_strong(const p7_coupling *coupling, p7_entry entry) {
  return -coupling->sign * entry.value >= coupling->least;
}

/* The coupling if it is strong, else 0. */
P7_INLINE double p7_coupling_strength(const p7_coupling *coupling, p7_entry entry) {
  return fabs(entry.value) * p7_coupling_is_strong(coupling, entry);
}

#endif
