#include "solver/backend/sparse.h"
#include "solver/linalg/compensated.h"

typedef struct {
  p7_sparse restriction, fine;
  p7_csr coarse;
  uint8_t *members;  /* of each box, ghosts included */
  double step, sign; /* of the diagonal */
} p7_stiffen_args;
typedef p7_stiffen_args p7_count_members_args;

/* A row's excess e ties it to zero. From the centre of its box, the way there leads through half a
 * coupling too, which leaves e / (1 + this much times e / all couplings). The exact value is 1.5 at
 * the edge of a plane, and 2.5 at a face in space. */
#define P7_EXCESS_IN_SERIES 1.9

P7_INLINE double p7_lacking_excess(const p7_stiffen_args *a, int32_t i) {
  const p7_row_sums row = p7_row_measure(&a->fine, i);
  const double couplings = row.magnitude - fabs(row.diagonal);
  const double excess = fabs(row.diagonal) - couplings;
  if (excess <= 0 || p7_sum_is_rounding(excess, row.magnitude))
    return 0;
  const double kept = couplings / (couplings + P7_EXCESS_IN_SERIES * excess);
  return excess * P7_MAX(a->step * kept - 1, 0);
}

/* Over the boxes. Holes come last. */
P7_KERNEL(p7_count_members) {
  const p7_row box = p7_row_open(&a->restriction, (int32_t)i);
  int32_t members = box.count;
  while (p7_row_entry(&a->restriction, &box, members - 1).column < 0)
    members--;
  a->members[i] = (uint8_t)members;
}

/* Over the boxes. Two neighbours share a face, so their widths are as their members. */
P7_KERNEL(p7_stiffen) {
  const p7_row box = p7_row_open(&a->restriction, (int32_t)i);
  const int32_t members = a->members[i];
  double added = 0, *value = a->coarse.value.exact;
  for (int32_t k = 0; k < members; k++)
    added += a->sign * p7_lacking_excess(a, p7_row_entry(&a->restriction, &box, k).column);
  int64_t diagonal = -1;
  for (int64_t at = a->coarse.start[i]; at < a->coarse.start[i + 1]; at++) {
    const int32_t column = a->coarse.column[at];
    const int32_t others = a->members[column];
    diagonal = column == i ? at : diagonal;
    if (others != members && a->sign * value[at] < 0) {
      const double more = value[at] * fabs((double)(members - others)) / (members + others);
      value[at] += more;
      added -= more;
    }
  }
  if (added != 0 && diagonal >= 0)
    value[diagonal] += added;
}
