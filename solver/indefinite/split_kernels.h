#include "solver/backend/sparse.h"

typedef struct {
  p7_sparse m;
  double sign;
  double weak;         /* a primal row's diagonal is above this part of its magnitude */
  int32_t longer_than; /* a constraint has more entries than this */
  int64_t *mark;       /* 1 for a constraint, else 0 */
} p7_mark_constraints_args;
typedef p7_mark_constraints_args p7_count_weak_args;

P7_KERNEL(p7_mark_constraints) {
  const p7_row row = p7_row_open(&a->m, (int32_t)i);
  const p7_row_sums sums = p7_row_measure(&a->m, (int32_t)i);
  int32_t length = 0;
  for (int32_t k = 0; k < row.count; k++) {
    const p7_entry entry = p7_row_entry(&a->m, &row, k);
    length += entry.column >= 0 && entry.value != 0;
  }
  a->mark[i] = length > a->longer_than && !(a->sign * sums.diagonal > a->weak * sums.magnitude);
}

/* The marked rows; those of them that are weak among the marked columns too; and those whose
 * largest entry in the rank's other columns differs in sign from its mirror image, less the rest.
 */
P7_SUM_KERNEL(p7_count_weak, 3) {
  const p7_row row = p7_row_open(&a->m, (int32_t)i);
  p7_row_sums sums = {0, 0, 0};
  int32_t mirror = 0;
  double largest = 0;
  for (int32_t k = 0; k < row.count && a->mark[i]; k++) {
    const p7_entry entry = p7_row_entry(&a->m, &row, k);
    if (entry.column >= 0 && a->mark[entry.column])
      p7_row_sums_add(&sums, entry.value, entry.column == i);
    else if (entry.column >= 0 && entry.column < a->m.rows && fabs(entry.value) > fabs(largest)) {
      mirror = entry.column;
      largest = entry.value;
    }
  }
  const p7_row other = p7_row_open(&a->m, mirror);
  for (int32_t k = 0; k < other.count && largest != 0; k++) {
    const p7_entry entry = p7_row_entry(&a->m, &other, k);
    if (entry.column == i && entry.value != 0)
      sum[2] += (entry.value < 0) != (largest < 0) ? 1 : -1;
  }
  sum[0] += (double)a->mark[i];
  sum[1] += fabs(sums.diagonal) < a->weak * sums.magnitude;
}

typedef struct {
  p7_sparse m;
  const double *scaling; /* |a_jj|^(-1/2) */
  double bound;
} p7_count_indefinite_pairs_args;

/* The entries with a_ij^2 > a_ii a_jj. */
P7_SUM_KERNEL(p7_count_indefinite_pairs, 1) {
  const p7_row row = p7_row_open(&a->m, (int32_t)i);
  for (int32_t k = 0; k < row.count; k++) {
    const p7_entry entry = p7_row_entry(&a->m, &row, k);
    sum[0] += entry.column >= 0 &&
              fabs(entry.value) * a->scaling[i] * a->scaling[entry.column] > a->bound;
  }
}

typedef struct {
  p7_sparse m;
  const double *scaling; /* |a_jj|^(-1/2), or 0 */
  double rounding, slight;
  int32_t longest;
  double *maxima;
} p7_constrained_survey_args;

/* The reciprocal of the weakest coupling. A dense row holds its multiplier by all its entries. */
P7_MAX_KERNEL(p7_constrained_survey, 1) {
  const p7_row row = p7_row_open(&a->m, (int32_t)i);
  const p7_row_sums sums = p7_row_measure(&a->m, (int32_t)i);
  const double ignored =
      sums.diagonal != 0 ? a->rounding * fabs(sums.diagonal) : a->slight * sums.magnitude;
  double least = INFINITY, total = 0;
  int32_t length = 0;
  for (int32_t k = 0; k < row.count; k++) {
    const p7_entry entry = p7_row_entry(&a->m, &row, k);
    if (entry.column < 0 || a->scaling[entry.column] == 0)
      continue;
    const double scaled = entry.value * a->scaling[entry.column];
    total += scaled * scaled;
    length++;
    if (fabs(entry.value) > ignored)
      least = fmin(least, sums.diagonal != 0 ? fabs(entry.value) : scaled * scaled);
  }
  p7_raise(max, 1 / (sums.diagonal == 0 && length > a->longest ? total : least));
}

typedef struct {
  p7_sparse m;
} p7_count_signs_args;

P7_SUM_KERNEL(p7_count_signs, 1) {
  const double diagonal = p7_row_measure(&a->m, (int32_t)i).diagonal;
  sum[0] += (diagonal > 0) - (diagonal < 0);
}

typedef struct {
  const int64_t *before; /* the constraints before each row */
  int64_t first_primal, first_constraint;
  int32_t *primal, *constraint;
  int64_t *id;
} p7_number_kinds_args;

P7_KERNEL(p7_number_kinds) {
  const int64_t before = a->before[i];
  if (a->before[i + 1] > before) {
    a->constraint[before] = (int32_t)i;
    a->id[i] = -1 - (a->first_constraint + before);
  } else {
    a->primal[i - before] = (int32_t)i;
    a->id[i] = a->first_primal + i - before;
  }
}

/* These write rows with global columns. A first pass has no columns to write, and counts. */
typedef struct {
  p7_sparse m;
  const int32_t *row;
  const int64_t *id;
  int64_t first; /* of the rank's primal rows */
  double factor;
  const double *weight; /* by primal row */
  int32_t longest;
  int64_t *start, *column;
  double *value;
} p7_cut_args;
typedef p7_cut_args p7_cut_primal_args, p7_cut_extension_args;

/* Writes the entries of row `index` in one kind's columns from `at` on, and returns their number.
 */
P7_INLINE int64_t p7_cut_row(const p7_cut_args *a, int32_t index, bool primal, double factor,
                             bool writes, int64_t at) {
  const p7_row row = p7_row_open(&a->m, index);
  int64_t count = 0;
  for (int32_t k = 0; k < row.count; k++) {
    const p7_entry entry = p7_row_entry(&a->m, &row, k);
    if (entry.column < 0 || entry.value == 0 || (a->id[entry.column] >= 0) != primal)
      continue;
    if (writes) {
      a->column[at + count] = primal ? a->id[entry.column] : -1 - a->id[entry.column];
      a->value[at + count] = factor * entry.value;
    }
    count++;
  }
  return count;
}

P7_KERNEL(p7_cut_primal) {
  if (a->column)
    p7_cut_row(a, a->row[i], true, a->factor, true, a->start[i]);
  else
    a->start[i] = p7_cut_row(a, a->row[i], true, 0, false, 0);
}

/* Row i of [diag(weight) B1; factor I]. */
P7_KERNEL(p7_cut_extension) {
  const int64_t id = a->id[i];
  if (!a->column) {
    const int64_t count = id < 0 ? 1 : p7_cut_row(a, (int32_t)i, false, 0, false, 0);
    a->start[i] = count > a->longest ? 0 : count;
  } else if (id < 0) {
    a->column[a->start[i]] = -1 - id;
    a->value[a->start[i]] = a->factor;
  } else if (a->start[i + 1] > a->start[i]) {
    p7_cut_row(a, (int32_t)i, false, a->weight[id - a->first], true, a->start[i]);
  }
}

typedef struct {
  p7_csr csr;
  double lift, rounding;
} p7_lift_diagonal_args;

/* Also makes up for a row's sum that has the other sign by no more than rounding. */
P7_KERNEL(p7_lift_diagonal) {
  double *value = a->csr.value.exact;
  double sum = 0;
  for (int64_t k = a->csr.start[i]; k < a->csr.start[i + 1]; k++)
    sum += value[k];
  for (int64_t k = a->csr.start[i]; k < a->csr.start[i + 1]; k++)
    if (a->csr.column[k] == i && value[k] != 0) {
      const double deficit = -sum / value[k];
      value[k] *= 1 + a->lift + (deficit > 0 && deficit < a->rounding ? deficit : 0);
    }
}
