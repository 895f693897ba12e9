#include "solver/backend/prefetch.h"
#include "solver/backend/row_kernel.h"
#include "solver/linalg/forest.h"

/* A forest over the rank's rows and ghosts, in which a parent has a smaller index than its child.
 * The root of a finished tree is thus its first row, in whatever order the edges were seen. */
typedef struct {
  p7_sparse m;
  double threshold;
  int64_t *parent;
  bool roots_only; /* are joined to their neighbours */
} p7_forest_args;
typedef p7_forest_args p7_forest_plant_args, p7_forest_start_args, p7_forest_join_args,
    p7_forest_flatten_args;

/* Over the ghosts. */
P7_KERNEL(p7_forest_plant) {
  a->parent[a->m.rows + i] = a->m.rows + i;
}

P7_INLINE void p7_forest_start_row(const p7_forest_args *a, const p7_row *row, p7_team_thread team,
                                   double *roots) {
  int32_t first = row->index;
  P7_FOR_POSITIONS(k, row, team) {
    const p7_entry entry = p7_row_entry(&a->m, row, k);
    if (entry.column < 0 || !(fabs(entry.value) > a->threshold))
      continue;
    first = P7_MIN(first, entry.column);
    if (row->form == P7_FORM_BLOCKS && row->count == row->main_count && first < row->index)
      break; /* blocks are in order, and have no ghosts */
    if (entry.column >= a->m.rows)
      p7_atomic_swap_if(&a->parent[entry.column], entry.column, row->index);
  }
  first = (int32_t)-p7_team_highest(team, -first);
  if (team.thread == 0) {
    a->parent[row->index] = first;
    *roots += first == row->index;
  }
}

/* Hangs each row below its first neighbour, and counts the roots. */
P7_ROW_SUM_KERNEL(p7_forest_start, 1) {
  p7_prefetch_slices(&a->m, i);
  P7_WITH_ROW(&a->m, i, row, p7_forest_start_row(a, &row, team, sum));
}

P7_INLINE void p7_forest_join_row(const p7_forest_args *a, const p7_row *row, p7_team_thread team) {
  P7_FOR_POSITIONS(k, row, team) {
    const p7_entry entry = p7_row_entry(&a->m, row, k);
    if (entry.column >= 0 && fabs(entry.value) > a->threshold &&
        p7_atomic_read(&a->parent[entry.column]) != p7_atomic_read(&a->parent[row->index]))
      p7_forest_unite(a->parent, row->index, entry.column);
  }
}

P7_ROW_KERNEL(p7_forest_join) {
  p7_prefetch_slices(&a->m, i);
  if (a->roots_only && p7_atomic_read(&a->parent[i]) != i)
    return;
  p7_row row = p7_row_open(&a->m, i);
  P7_WITH_OTHER_ROW(row, p7_forest_join_row(a, &row, team))
}

/* Points every row and ghost at its root, and counts the rows that are roots. */
P7_SUM_KERNEL(p7_forest_flatten, 1) {
  const int64_t root = p7_forest_root(a->parent, i);
  for (int64_t seen = p7_atomic_read(&a->parent[i]); seen != root;)
    seen = p7_atomic_swap_if(&a->parent[i], seen, root);
  sum[0] += root == i && i < a->m.rows;
}

typedef struct {
  const int64_t *root;        /* of each row */
  const int64_t *shared_root; /* ascending: the global rows of the roots that other ranks reach */
  const int64_t *shared_part;
  int64_t shared_roots, first_row;
  int32_t shared;
  int64_t *own_before; /* counts the roots of the rank's own parts */
  int32_t *row, *part;
} p7_parts_number_args;
typedef p7_parts_number_args p7_parts_mark_args;

/* The shared part of a root, or -1. */
P7_INLINE int64_t p7_parts_shared_of(const p7_parts_number_args *a, int64_t root) {
  const int64_t at = p7_lower_bound(a->shared_root, a->shared_roots, a->first_row + root);
  return at < a->shared_roots && a->shared_root[at] == a->first_row + root ? a->shared_part[at]
                                                                           : -1;
}

P7_KERNEL(p7_parts_mark) {
  a->own_before[i] = a->root[i] == i && p7_parts_shared_of(a, i) < 0;
}

P7_KERNEL(p7_parts_number) {
  const int64_t shared = p7_parts_shared_of(a, a->root[i]);
  a->part[i] = (int32_t)(shared >= 0 ? shared : a->shared + a->own_before[a->root[i]]);
  a->row[i] = (int32_t)i;
}

/* One thread adds so many items, so 2^30 rows take six rounds. */
enum { P7_PARTS_CHUNK = 32 };

typedef struct {
  const int32_t *row, *part; /* item j belongs to part[j * stride]; its row is j if row is NULL */
  int64_t items, stride;
  const double *u, *v;
  double *partial, *sums;
} p7_parts_add_args;

P7_INLINE double p7_parts_term(const double *u, const double *v, int64_t row) {
  return (u ? u[row] : 1) * (v ? v[row] : 1);
}

/* One level of a segmented sum. A chunk passes the sum of its first run of items on to the next
 * level. Every other run begins within the chunk, so no other thread adds to its part. */
P7_KERNEL(p7_parts_add) {
  const int64_t first = i * P7_PARTS_CHUNK;
  const int64_t end = P7_MIN(first + P7_PARTS_CHUNK, a->items);
  for (int64_t j = first; j < end;) {
    const bool passes_on = j == first && a->items > 1;
    const int32_t part = a->part[j * a->stride];
    double run = 0;
    for (; j < end && a->part[j * a->stride] == part; j++)
      run += p7_parts_term(a->u, a->v, a->row ? a->row[j] : j);
    if (passes_on)
      a->partial[i] = run;
    else
      a->sums[part] += run;
  }
}

typedef struct {
  const double *u, *v;
} p7_parts_add_all_args;

P7_SUM_KERNEL(p7_parts_add_all, 1) {
  sum[0] += p7_parts_term(a->u, a->v, i);
}

typedef struct {
  double *to, *accumulator;
} p7_parts_take_args;

P7_KERNEL(p7_parts_take) {
  a->to[i] = a->accumulator[i];
  a->accumulator[i] = 0;
}

typedef struct {
  const int32_t *row, *part;
  double *v;
  double keep, factor;
  const double *u, *above, *below;
} p7_parts_update_args;

P7_KERNEL(p7_parts_update) {
  const int64_t row = a->row ? a->row[i] : i;
  const int32_t part = a->part ? a->part[i] : 0;
  const double below = a->below ? a->below[part] : 1;
  const double term = below == 0 ? 0 : (a->u ? a->u[row] : 1) * (a->above[part] / below);
  a->v[row] = (a->keep == 0 ? 0 : a->keep * a->v[row]) + a->factor * term;
}

typedef struct {
  const double *by_part;
  int32_t first;
} p7_parts_nonzero_args;

P7_SUM_KERNEL(p7_parts_nonzero, 1) {
  sum[0] += a->by_part[a->first + i] != 0;
}
