#include "solver/ilu/rows.h"

/* Of the row's diagonal entry: a smaller pivot has lost ten digits to cancellation. */
#define P7_LEAST_ILU_PIVOT 1e-10
/* What a row's product may be off by, relative to its magnitude. */
#define P7_ROW_ROUNDING 1e-12

typedef struct {
  p7_ilu_stage stage; /* p7_factor_staged only */
  int64_t first;      /* p7_factor_all only */
  p7_ilu_block block;
  p7_ilu_rows from, to;
  double shift;   /* the diagonal grows by this fraction of the row's magnitude */
  bool keep_sign; /* a pivot of the other sign than its diagonal entry is a fault */
  int64_t *fault; /* NULL, or raised to the number of rows from the first faulty one on */
} p7_factor_args;
typedef p7_factor_args p7_factor_all_args, p7_factor_staged_args;

P7_INLINE void p7_factor_scatter(const p7_factor_args *a, int32_t row) {
  const p7_ilu_rows *m = &a->block.m;
  int64_t source = m->start[row];
  for (int64_t at = a->to.start[row]; at < a->to.start[row + 1]; at++) {
    while (source < m->start[row + 1] - 1 && m->column[source] < a->to.column[at])
      source++;
    a->to.value[at] = m->column[source] == a->to.column[at] ? m->value[source] : 0.0;
  }
  if (a->shift > 0)
    a->to.value[a->to.middle[row]] +=
        copysign(a->shift * a->block.magnitude[row], p7_ilu_diagonal(&a->block, row));
}

/* Subtracts the multiple of an upper row that clears the entry before `mine`. The two lists leap
 * over each other, so that a dense row costs no more than the short row that meets it. */
P7_INLINE void p7_factor_clear(const p7_factor_args *a, int64_t mine, int64_t end) {
  const p7_ilu_rows *from = &a->from;
  const int32_t k = a->to.column[mine - 1];
  const double multiple = a->to.value[mine - 1] / from->value[from->middle[k]];
  const int64_t their_end = from->start[k + 1];
  int64_t theirs = from->middle[k] + 1;
  while (mine < end && theirs < their_end) {
    if (a->to.column[mine] < from->column[theirs])
      mine = p7_ilu_seek(a->to.column, mine + 1, end, from->column[theirs]);
    else if (from->column[theirs] < a->to.column[mine])
      theirs = p7_ilu_seek(from->column, theirs + 1, their_end, a->to.column[mine]);
    else
      a->to.value[mine++] -= multiple * from->value[theirs++];
  }
}

/* Replaces what is not finite, and an unusable pivot, so that no fault spreads to other rows. */
P7_INLINE bool p7_factor_mend(const p7_factor_args *a, int32_t row) {
  bool sound = true;
  for (int64_t at = a->to.start[row]; at < a->to.start[row + 1]; at++)
    if (!isfinite(a->to.value[at])) {
      a->to.value[at] = 0;
      sound = false;
    }
  const double diagonal = p7_ilu_diagonal(&a->block, row);
  const double pivot = a->to.value[a->to.middle[row]];
  const double ratio = pivot / diagonal;
  if ((a->keep_sign ? ratio : fabs(ratio)) > P7_LEAST_ILU_PIVOT && isfinite(1 / pivot))
    return sound;
  a->to.value[a->to.middle[row]] = diagonal;
  return false;
}

P7_INLINE void p7_factor_row(const p7_factor_args *a, int32_t row) {
  p7_factor_scatter(a, row);
  for (int64_t at = a->to.start[row]; at < a->to.middle[row]; at++)
    p7_factor_clear(a, at + 1, a->to.start[row + 1]);
  if (!p7_factor_mend(a, row) && a->fault)
    p7_atomic_max(a->fault, a->to.rows - row);
}

P7_KERNEL(p7_factor_all) {
  p7_factor_row(a, (int32_t)(a->first + i));
}

P7_KERNEL(p7_factor_staged) {
  const int64_t first = a->stage.first + i * a->stage.span;
  for (int64_t k = first; k < first + a->stage.span; k++)
    p7_factor_row(a, a->stage.order[k]);
}

/* The test of stability: how far A M^-1 magnifies a smooth vector. */
typedef struct {
  p7_ilu_block block;
  double *probe;
  const double *z;
  double limit;
  int64_t *fault;
} p7_stability_args;
typedef p7_stability_args p7_stability_fill_args, p7_stability_judge_args;

P7_KERNEL(p7_stability_fill) {
  a->probe[i] = sqrt(fabs(p7_ilu_diagonal(&a->block, (int32_t)i)));
}

/* What the block's product hides, its own rounding and the couplings to other ranks, is taken to
 * meet a value of the size of z_i. */
P7_KERNEL(p7_stability_judge) {
  const p7_ilu_rows *m = &a->block.m;
  double image = 0;
  double hidden = (1 + P7_ROW_ROUNDING) * a->block.magnitude[i];
  for (int64_t at = m->start[i]; at < m->start[i + 1]; at++) {
    image += m->value[at] * a->z[m->column[at]];
    hidden -= fabs(m->value[at]);
  }
  if (!((fabs(image) + fabs(hidden * a->z[i])) / a->probe[i] <= a->limit))
    p7_atomic_max(a->fault, m->rows - i);
}
