/* Which entries aggregation calls strong. With the row signed so that a_ii > 0:
 *
 *   -a_ij > 0   and   -a_ij >= threshold max over k of -a_ik. */
#ifndef P7_AMG_COUPLING_H
#define P7_AMG_COUPLING_H

#include "solver/backend/prefetch.h"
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
  uint64_t lowest = 0; /* as bits, which compare faster: negative values are the largest */
  int64_t highest = 0;
  P7_FOR_POSITIONS(k, row, team) {
    const p7_entry entry = p7_row_entry(m, row, k);
    lowest = P7_MAX(lowest, (uint64_t)p7_double_bits(entry.value));
    highest = P7_MAX(highest, p7_double_bits(entry.value));
    if (!m->sums)
      p7_row_sums_add(&sums, entry.value, entry.column == row->index);
  }
  sums = m->sums ? m->sums[row->index] : p7_team_row_sums(team, sums);
  const double sign = sums.diagonal < 0 ? -1 : 1, diagonal = fabs(sums.diagonal);
  const double largest =
      p7_team_max(team, sign < 0 ? p7_bits_double(highest) : -p7_bits_double((int64_t)lowest));
  const bool couples =
      largest > 0 && diagonal < (double)P7_DOMINANT_DIAGONAL * (sums.magnitude - diagonal);
  const double least = couples ? P7_MAX(threshold * largest, DBL_MIN) : (double)INFINITY;
  const p7_coupling coupling = {sign, least, diagonal, sign * sums.sum};
  return coupling;
}

P7_INLINE bool p7_coupling_is_strong(const p7_coupling *coupling, p7_entry entry) {
  return -coupling->sign * entry.value >= coupling->least;
}

/* Bit k tells if position first + k is strong. */
P7_INLINE uint32_t p7_strong_bits(const p7_coupling *coupling, const p7_sparse *m,
                                  const p7_row *row, int32_t first) {
  uint32_t bits = 0;
  for (int32_t k = P7_MIN(row->count - first, 32) - 1; k >= 0; k--)
    bits = 2 * bits + p7_coupling_is_strong(coupling, p7_row_entry(m, row, first + k));
  return bits;
}

/* A thread's strong positions, in order. A CPU would mispredict a branch for each position. */
// clang-format off
#ifdef __CUDA_ARCH__
#define P7_FOR_STRONG(k, coupling, m, row, team) \
  P7_FOR_POSITIONS(k, row, team) if (p7_coupling_is_strong(coupling, p7_row_entry(m, row, k)))
#else
#define P7_FOR_STRONG(k, coupling, m, row, team) \
  for (int32_t k, k##_first = 0; k##_first < (row)->count; k##_first += 32) \
    for (uint32_t k##_bits = p7_strong_bits(coupling, m, row, k##_first); \
         k##_bits && ((k) = k##_first + __builtin_ctz(k##_bits), true); k##_bits &= k##_bits - 1)
#endif
// clang-format on

/* The coupling if it is strong, else 0. */
P7_INLINE double p7_coupling_strength(const p7_coupling *coupling, p7_entry entry) {
  return fabs(entry.value) * p7_coupling_is_strong(coupling, entry);
}

#endif
