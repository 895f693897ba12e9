#include "solver/ilu/rows.h"

/* A key is the exponent of an entry's size and five more bits, which is exact to 3%. */
enum { P7_PARILUT_KEYS = 1 << 16 };
/* An upper row is read for so many times the room, lest a dense one take quadratic time. */
enum { P7_PARILUT_REACH = 3 };

/* An entry's size is |value| * weight_i * weight_j, which a symmetric scaling leaves as it is. */
typedef struct {
  p7_ilu_block block;
  double *weight;
} p7_parilut_weigh_args;

P7_KERNEL(p7_parilut_weigh) {
  a->weight[i] = 1 / sqrt(fabs(p7_ilu_diagonal(&a->block, (int32_t)i)));
}

typedef struct {
  p7_ilu_rows a, factors, wider;
  const double *weight;
  int64_t first;      /* p7_parilut_propose only */
  int32_t room;       /* for each row's candidates */
  int32_t *candidate; /* ascending */
  float *residual;
} p7_parilut_widen_args;
typedef p7_parilut_widen_args p7_parilut_propose_args, p7_parilut_merge_args;

typedef struct {
  int32_t *column;
  float *residual;
  int32_t count;
  float floor; /* no residual is smaller, which spares most searches for the smallest */
} p7_shortlist;

/* Drops the smallest candidate if it is below `size`. */
P7_INLINE bool p7_shortlist_evict(p7_shortlist *list, float size) {
  if (size <= list->floor)
    return false;
  int32_t least = 0;
  for (int32_t k = 1; k < list->count; k++)
    if (fabsf(list->residual[k]) < fabsf(list->residual[least]))
      least = k;
  list->floor = fabsf(list->residual[least]);
  if (!(list->floor < size))
    return false;
  for (list->count--; least < list->count; least++) {
    list->column[least] = list->column[least + 1];
    list->residual[least] = list->residual[least + 1];
  }
  return true;
}

/* Adds a term to the residual A - L U at a position outside the factors. */
P7_INLINE void p7_shortlist_offer(const p7_parilut_widen_args *a, p7_shortlist *list, int32_t row,
                                  int32_t column, double term) {
  if (p7_ilu_find(&a->factors, row, column) >= 0)
    return;
  const float weighted = (float)(term * a->weight[row] * a->weight[column]);
  int64_t at = p7_ilu_seek(list->column, 0, list->count, column);
  if (at < list->count && list->column[at] == column) {
    list->residual[at] += weighted;
    list->floor = P7_MIN(list->floor, fabsf(list->residual[at]));
    return;
  }
  if (list->count == a->room && !p7_shortlist_evict(list, fabsf(weighted)))
    return;
  for (at = list->count++; at > 0 && list->column[at - 1] > column; at--) {
    list->column[at] = list->column[at - 1];
    list->residual[at] = list->residual[at - 1];
  }
  list->column[at] = column;
  list->residual[at] = weighted;
}

/* Lists a row's candidates, and counts the entries of its wider form. */
P7_KERNEL(p7_parilut_propose) {
  i += a->first;
  const p7_ilu_rows *f = &a->factors;
  const int32_t reach = P7_PARILUT_REACH * a->room;
  p7_shortlist list = {a->candidate + i * a->room, a->residual + i * a->room, 0, 0};
  for (int64_t at = a->a.start[i]; at < a->a.start[i + 1]; at++)
    p7_shortlist_offer(a, &list, (int32_t)i, a->a.column[at], a->a.value[at]);
  for (int64_t at = f->start[i]; at < f->middle[i]; at++) {
    const int64_t pivot = f->middle[f->column[at]];
    const int64_t end = P7_MIN(f->start[f->column[at] + 1], pivot + 1 + reach);
    const double multiple = f->value[at] / f->value[pivot];
    for (int64_t upper = pivot + 1; upper < end; upper++)
      p7_shortlist_offer(a, &list, (int32_t)i, f->column[upper], -multiple * f->value[upper]);
  }
  a->wider.start[i] = f->start[i + 1] - f->start[i] + list.count;
}

P7_KERNEL(p7_parilut_merge) {
  const p7_ilu_rows *f = &a->factors;
  const int32_t *candidate = a->candidate + i * a->room;
  int64_t old = f->start[i];
  const int32_t *end =
      candidate + (a->wider.start[i + 1] - a->wider.start[i]) - (f->start[i + 1] - old);
  for (int64_t at = a->wider.start[i]; at < a->wider.start[i + 1]; at++) {
    const bool fresh = candidate < end && (old == f->start[i + 1] || *candidate < f->column[old]);
    a->wider.column[at] = fresh ? *candidate++ : f->column[old++];
    if (a->wider.column[at] == i)
      a->wider.middle[i] = at;
  }
}

typedef struct {
  p7_ilu_rows wider, kept;
  const double *weight;
  uint16_t *key;
  int32_t least; /* the key from which entries are kept */
} p7_parilut_prune_args;
typedef p7_parilut_prune_args p7_parilut_rank_args, p7_parilut_tally_args, p7_parilut_keep_args;

/* The key is the size rounded to five bits of mantissa, so that the back ends' different rounding
 * seldom changes the pattern. The diagonal gets the highest. */
P7_KERNEL(p7_parilut_rank) {
  const p7_ilu_rows *m = &a->wider;
  for (int64_t at = m->start[i]; at < m->start[i + 1]; at++) {
    const double size = fabs(m->value[at]) * a->weight[i] * a->weight[m->column[at]];
    const uint64_t rounded = ((uint64_t)p7_double_bits(size) + ((uint64_t)1 << 46)) >> 47;
    a->key[at] = (uint16_t)(at == m->middle[i] ? (uint64_t)P7_PARILUT_KEYS - 1 : rounded);
  }
}

P7_SUM_KERNEL(p7_parilut_tally, 1) {
  sum[0] += a->key[i] >= a->least;
}

/* The first pass has no columns to write, and counts. */
P7_KERNEL(p7_parilut_keep) {
  int64_t to = a->kept.column ? a->kept.start[i] : 0;
  for (int64_t at = a->wider.start[i]; at < a->wider.start[i + 1]; at++) {
    if (a->key[at] < a->least)
      continue;
    if (a->kept.column)
      a->kept.column[to] = a->wider.column[at];
    if (a->kept.column && at == a->wider.middle[i])
      a->kept.middle[i] = to;
    to++;
  }
  if (!a->kept.column)
    a->kept.start[i] = to;
}
