#include "solver/ilu/rows.h"

/* Of the diagonal entry. It is higher than ILU's, since these solves may be in single precision. */
#define P7_LEAST_COLOUR_PIVOT 1e-5

typedef struct {
  p7_ilu_rows m;
  int64_t first_row;
  const int32_t *before; /* -1: not yet coloured */
  int32_t *colour;
  int64_t *highest;
} p7_colour_round_args;

/* One round of Jones and Plassmann's method: a row whose neighbours of higher priority are all
 * coloured takes the lowest colour that no neighbour has. Sums the rows that still wait. */
P7_SUM_KERNEL(p7_colour_round, 1) {
  a->colour[i] = a->before[i];
  if (a->before[i] >= 0)
    return;
  const uint64_t priority = p7_hash((uint64_t)(a->first_row + i));
  uint64_t taken = UINT64_MAX;
  int32_t colour = -64;
  while (taken == UINT64_MAX) {
    colour += 64;
    taken = 0;
    for (int64_t at = a->m.start[i]; at < a->m.start[i + 1]; at++) {
      const int32_t j = a->m.column[at];
      if (a->before[j] < 0 && p7_hash((uint64_t)(a->first_row + j)) > priority) {
        sum[0] += 1;
        return;
      }
      if (a->before[j] >= colour && a->before[j] < colour + 64)
        taken |= (uint64_t)1 << (a->before[j] - colour);
    }
  }
  for (; taken & 1; taken >>= 1)
    colour++;
  a->colour[i] = colour;
  p7_atomic_max(a->highest, colour);
}

typedef struct {
  p7_ilu_stage stage;
  p7_ilu_block block; /* its diagonal becomes D */
  const int32_t *colour;
  bool dilu;
  int64_t *mended;
} p7_colour_pivots_args;

/* The sum of a_ij a_ji / d_j over the rows j of lower colours. */
P7_INLINE double p7_dilu_loss(const p7_ilu_rows *m, const int32_t *colour, int32_t row) {
  double loss = 0;
  for (int64_t at = m->start[row]; at < m->start[row + 1]; at++) {
    const int32_t j = m->column[at];
    const int64_t mirror = colour[j] < colour[row] ? p7_ilu_find(m, j, row) : -1;
    if (mirror >= 0)
      loss += m->value[at] / m->value[m->middle[j]] * m->value[mirror];
  }
  return loss;
}

/* A pivot that is not finite, vanishes or loses the sign of its diagonal entry is shifted back to
 * that entry, or to the row's magnitude if the entry is zero. */
P7_KERNEL(p7_colour_pivots) {
  const p7_ilu_rows *m = &a->block.m;
  const int64_t first = a->stage.first + i * a->stage.span;
  for (int64_t k = first; k < first + a->stage.span; k++) {
    const int32_t row = a->stage.order[k];
    const double entry = m->value[m->middle[row]];
    const double fallback = p7_ilu_diagonal(&a->block, row);
    const double pivot = entry - (a->dilu ? p7_dilu_loss(m, a->colour, row) : 0.0);
    const double ratio = entry != 0 ? pivot / fallback : fabs(pivot) / fallback;
    const bool sound = ratio > P7_LEAST_COLOUR_PIVOT && isfinite(ratio);
    m->value[m->middle[row]] = sound ? pivot : fallback;
    if (!sound)
      p7_atomic_add(a->mended, 1);
  }
}
