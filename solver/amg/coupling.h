/* Which entries aggregation calls strong. With the row signed so that a_ii > 0:
 *
 *   -a_ij > 0   and   -a_ij >= threshold max over k of -a_ik. */
#ifndef P7_AMG_COUPLING_H
#define P7_AMG_COUPLING_H

#include "solver/backend/sparse.h"

typedef struct {
  double sign;  /* -sign * a_ij is the coupling */
  double least; /* the least strong coupling */
  double diagonal;
} p7_coupling;

/* The smoother alone solves a row whose diagonal is this many times the rest: nothing in it is
 * strong. The value is Notay's (Electron. Trans. Numer. Anal. 37, 2010). */
enum { P7_DOMINANT_DIAGONAL = 5 };

P7_INLINE p7_coupling p7_coupling_measure(const p7_sparse *m, const p7_row *row, double threshold) {
  double diagonal = 0;
  double lowest = 0;
  double highest = 0;
  double rest = 0;
  for (int32_t k = 0; k < row->count; k++) {
    const p7_entry entry = p7_row_entry(m, row, k);
    if (entry.column == row->index) {
      diagonal = entry.value;
    } else if (entry.column >= 0) {
      lowest = P7_MIN(lowest, entry.value);
      highest = P7_MAX(highest, entry.value);
      rest += fabs(entry.value);
    }
  }
  const double largest = diagonal < 0 ? highest : -lowest;
  const bool couples = largest > 0 && fabs(diagonal) < (double)P7_DOMINANT_DIAGONAL * rest;
  const p7_coupling coupling = {diagonal < 0 ? -1.0 : 1.0,
                                couples ? threshold * largest : (double)INFINITY, fabs(diagonal)};
  return coupling;
}

/* The coupling if it is strong, else 0. */
P7_INLINE double p7_coupling_strength(const p7_coupling *coupling, const p7_row *row,
                                      p7_entry entry) {
  const double strength = -coupling->sign * entry.value;
  return entry.column >= 0 && entry.column != row->index && strength >= coupling->least ? strength
                                                                                        : 0;
}

#endif
