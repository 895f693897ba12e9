#include "solver/amg/classical/points.h"

/* A point's priority, from the highest bits down: its dependants that became fine (HMIS only), all
 * its dependants, and a hash. */
#define P7_PRIORITY_DEPENDANT ((int64_t)1 << 24)
#define P7_PRIORITY_FRONT ((int64_t)1 << 44)
/* 16^3: fewer seeds give larger ordered regions, and need more rounds. */
enum { P7_POINTS_PER_SEED = 4096 };

typedef struct {
  p7_sparse strong;
  uint8_t *state;
  double hub_length;
} p7_split_begin_args;

P7_KERNEL(p7_split_begin) {
  const p7_row row = p7_row_open(&a->strong, (int32_t)i);
  bool depends = false;
  for (int32_t k = 0; k < row.count && !depends; k++)
    depends = p7_row_column(&a->strong, &row, k) >= 0;
  if (!depends)
    a->state[i] = P7_POINT_ISOLATED;
  else
    a->state[i] = row.count > a->hub_length ? P7_POINT_HUB : P7_POINT_OPEN;
}

/* The state of one search for an independent set. Arrays include the ghosts. */
typedef struct {
  p7_sparse strong;
  uint8_t *state, *beaten;
  int64_t *priority;
  int64_t first;       /* the global index of point 0 */
  bool fronts;         /* seeds are sown, and fine points raise those on which they depend */
  bool spare_unneeded; /* a point without dependants is fine from the start */
} p7_split_args;

typedef p7_split_args p7_split_count_args;
typedef p7_split_args p7_split_rank_args;
typedef p7_split_args p7_split_follow_args;
typedef p7_split_args p7_split_contest_args;
typedef p7_split_args p7_split_crown_args;

P7_INLINE void p7_split_raise(const p7_split_args *a, const p7_row *row, int64_t step) {
  for (int32_t k = 0; k < row->count; k++) {
    const int32_t j = p7_row_column(&a->strong, row, k);
    if (j >= 0)
      p7_atomic_add(&a->priority[j], step);
  }
}

P7_KERNEL(p7_split_count) {
  const p7_row row = p7_row_open(&a->strong, (int32_t)i);
  p7_split_raise(a, &row, P7_PRIORITY_DEPENDANT);
}

P7_KERNEL(p7_split_rank) {
  if (a->spare_unneeded && a->priority[i] == 0 && a->state[i] == P7_POINT_OPEN)
    a->state[i] = P7_POINT_FINE;
  const uint64_t hash = p7_hash((uint64_t)(a->first + i));
  const bool seed = a->fronts && (a->first + i == 0 || (hash >> 32) % P7_POINTS_PER_SEED == 0);
  a->priority[i] += (int64_t)(hash % P7_PRIORITY_DEPENDANT) + (seed ? P7_PRIORITY_FRONT : 0);
}

/* Open points that depend on a coarse one become fine. Sums those that stay open. */
P7_SUM_KERNEL(p7_split_follow, 1) {
  if (a->state[i] != P7_POINT_OPEN)
    return;
  const p7_row row = p7_row_open(&a->strong, (int32_t)i);
  for (int32_t k = 0; k < row.count; k++) {
    const int32_t j = p7_row_column(&a->strong, &row, k);
    if (j >= 0 && p7_point_is_coarse(a->state[j])) {
      a->state[i] = P7_POINT_FINE;
      if (a->fronts)
        p7_split_raise(a, &row, P7_PRIORITY_FRONT);
      return;
    }
  }
  sum[0] += 1;
}

/* Of two connected open points, the lower is beaten. Only one of them may know of the edge. */
P7_KERNEL(p7_split_contest) {
  if (a->state[i] != P7_POINT_OPEN)
    return;
  const p7_row row = p7_row_open(&a->strong, (int32_t)i);
  const int64_t own = a->priority[i];
  for (int32_t k = 0; k < row.count; k++) {
    const int32_t j = p7_row_column(&a->strong, &row, k);
    if (j >= 0 && a->state[j] == P7_POINT_OPEN && a->priority[j] != own)
      a->beaten[a->priority[j] < own ? j : i] = 1;
  }
}

P7_KERNEL(p7_split_crown) {
  if (a->state[i] == P7_POINT_OPEN && !a->beaten[i] &&
      (!a->fronts || a->priority[i] >= P7_PRIORITY_FRONT))
    a->state[i] = P7_POINT_COARSE;
}

/* The graph of the coarse points has an edge for each path of one or two strong connections. The
 * first launch, without `column`, leaves the rows' lengths in `start`. */
typedef struct {
  p7_sparse strong;
  p7_interpolatory_sets sets;
  const uint8_t *state;
  const int32_t *coarse_column;
  int64_t *start;
  int32_t *column;
} p7_split_paths_args;

P7_KERNEL(p7_split_paths) {
  const int32_t own = a->coarse_column[i];
  if (own < 0)
    return;
  const p7_row row = p7_row_open(&a->strong, (int32_t)i);
  int64_t at = a->column ? a->start[own] : 0;
  for (int32_t k = 0; k < row.count && a->state[i] != P7_POINT_HUB; k++) {
    const int32_t j = p7_row_column(&a->strong, &row, k);
    if (j < 0)
      continue;
    const p7_interpolatory_set set = p7_interpolatory_set_of(&a->sets, j);
    for (int64_t d = 0; d < set.count; d++) {
      if (a->column && set.column[d] != own)
        a->column[at] = set.column[d];
      at += set.column[d] != own;
    }
  }
  if (!a->column)
    a->start[own] = at;
}

typedef struct {
  const uint8_t *state;
} p7_split_census_args;

P7_SUM_KERNEL(p7_split_census, 1) {
  sum[0] += p7_point_is_coarse(a->state[i]);
}

typedef struct {
  uint8_t *state;
  const uint8_t *coarse_state;
  const int32_t *coarse_column;
} p7_split_demote_args;

P7_KERNEL(p7_split_demote) {
  if (a->state[i] == P7_POINT_COARSE)
    a->state[i] = a->coarse_state[a->coarse_column[i]];
}
