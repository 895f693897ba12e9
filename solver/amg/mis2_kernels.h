#include "solver/amg/coupling.h"
#include "solver/amg/weights.h"

/* A row's key is its priority until it is decided: a step, then random bits. */
#define P7_MIS_ROOT UINT32_MAX
enum { P7_MIS_OUT = 0, P7_MIS_UNIT_STEP = 96, P7_MIS_TOP_STEP = 126, P7_MIS_RANDOM_BITS = 25 };

typedef struct {
  p7_sparse m, strong;
  double threshold;
  double inverse_unit; /* of the diagonals; 0 gives all rows one step */
  int64_t first;
  bool confined; /* to the rank's own rows: ghosts are neither read nor exchanged */
  uint32_t *key;
  uint32_t *near;  /* the highest key among a row and its strong neighbours */
  int64_t *before; /* the roots before each group of 32 rows */
  bool last_round;
  int64_t first_root;
  uint32_t *root_bits;
  int64_t *inner, *aggregate; /* global aggregate numbers, or -1 */
} p7_mis_args;
typedef p7_mis_args p7_mis_start_args, p7_mis_spread_args, p7_mis_decide_args,
    p7_mis_count_open_args, p7_mis_count_args, p7_mis_number_args, p7_mis_surround_args,
    p7_mis_adopt_args;

P7_INLINE bool p7_mis_reaches(const p7_mis_args *a, p7_entry entry) {
  return !a->confined || entry.column < a->m.columns;
}

/* Such a row of `strong` has each thread's entries first among its positions, and then holes. */
P7_INLINE bool p7_mis_is_compact(const p7_row *row) {
  return p7_is_sliced(row->form) || row->form == P7_FORM_CSR;
}

/* Rows with larger diagonals become roots first, by steps of a factor of two: an aggregate then
 * forms round its heaviest row, and seldom joins two such rows through a light one. */
P7_INLINE uint32_t p7_mis_priority(const p7_mis_args *a, int32_t i, double diagonal) {
  const int64_t above_unit = (p7_double_bits(a->inverse_unit * diagonal) >> 52) - 1023;
  const uint32_t step =
      (uint32_t)P7_MAX(P7_MIN(P7_MIS_UNIT_STEP + above_unit, (int64_t)P7_MIS_TOP_STEP), 0);
  return 1 + (step << P7_MIS_RANDOM_BITS) +
         (uint32_t)(p7_hash((uint64_t)(a->first + i)) >> (64 - P7_MIS_RANDOM_BITS));
}

P7_INLINE void p7_mis_list(const p7_mis_args *a, const p7_coupling *coupling, const p7_row *row,
                           p7_team_thread team) {
  int32_t next = p7_first_position(row, team);
  P7_FOR_STRONG(k, coupling, &a->m, row, team) {
    const p7_entry entry = p7_row_entry(&a->m, row, k);
    if (p7_mis_reaches(a, entry)) {
      p7_pattern_set(&a->strong, row, next, entry.column, true);
      next = p7_next_position(row, team, next);
    }
  }
  for (; next < row->count; next = p7_next_position(row, team, next))
    p7_pattern_set(&a->strong, row, next, -1, false);
}

P7_INLINE void p7_mis_mark(const p7_mis_args *a, const p7_row *row, p7_team_thread team) {
  const p7_coupling coupling = p7_coupling_measure(&a->m, row, team, a->threshold);
  if (p7_mis_is_compact(row)) {
    p7_mis_list(a, &coupling, row, team);
  } else if (row->form == P7_FORM_BLOCKS || row->count > row->main_count) {
    P7_FOR_POSITIONS(k, row, team) {
      const p7_entry entry = p7_row_entry(&a->m, row, k);
      p7_pattern_set(&a->strong, row, k, entry.column,
                     (int)p7_coupling_is_strong(&coupling, entry) & p7_mis_reaches(a, entry));
    }
  } else if (team.thread == 0) {
    a->strong.mask[row->index] = p7_strong_bits(&coupling, &a->m, row, 0);
  }
  if (team.thread > 0)
    return;
  a->key[row->index] = isfinite(coupling.least) ? p7_mis_priority(a, row->index, coupling.diagonal)
                                                : (uint32_t)P7_MIS_OUT;
  a->near[row->index] = 1;
}

P7_ROW_KERNEL(p7_mis_start) {
  p7_prefetch_slices(&a->m, i);
  P7_WITH_ROW(&a->m, i, row, p7_mis_mark(a, &row, team));
}

/* Neighbour k, or for a hole the row itself. It has no branch, which a CPU would mispredict. */
P7_INLINE int32_t p7_mis_neighbour(const p7_sparse *strong, const p7_row *row, int32_t k) {
  if (row->form == P7_FORM_MASKED && k < row->main_count)
    return row->index + (strong->offset[k] & -(int32_t)((row->main >> k) & 1));
  const int32_t column = p7_row_entry(strong, row, k).column;
  return column + ((row->index + 1) & -(int32_t)((uint32_t)column >> 31));
}

/* highest = the maximum of itself and value[j] over the thread's neighbours j. A compact row is
 * read a few positions at a time, so that their loads overlap, until one of them is a hole. */
// clang-format off
#define P7_MIS_RAISE(highest, value, strong, row, team) do { \
  const int batch = p7_mis_is_compact(row) ? 4 : 1; \
  for (int32_t k = p7_first_position(row, team), j = -1; k < (row)->count;) { \
    for (int e = 0; e < batch; e++, k = p7_next_position(row, team, k)) { \
      j = p7_mis_neighbour(strong, row, P7_MIN(k, (row)->count - 1)); \
      const __typeof__(highest) found = (value)[j]; \
      (highest) = P7_MAX(highest, found); \
    } \
    if (p7_mis_is_compact(row) && j == (row)->index) \
      break; \
  } } while (0)
// clang-format on

P7_INLINE uint32_t p7_mis_highest_in(const p7_sparse *strong, const p7_row *row,
                                     p7_team_thread team, const uint32_t *value) {
  uint32_t highest = value[row->index];
  P7_MIS_RAISE(highest, value, strong, row, team);
  return P7_TEAM_REDUCE(team, highest, P7_MAX(one, other));
}

P7_INLINE uint32_t p7_mis_highest(const p7_sparse *strong, const uint32_t *value, int32_t i,
                                  p7_team_thread team) {
  uint32_t highest;
  P7_WITH_PATTERN_ROW(strong, i, row, highest = p7_mis_highest_in(strong, &row, team, value));
  return highest;
}

P7_INLINE bool p7_mis_is_open(uint32_t key) {
  return key != P7_MIS_ROOT && key != P7_MIS_OUT;
}

P7_ROW_KERNEL(p7_mis_spread) {
  if (!p7_mis_is_open(a->near[i]))
    return;
  const uint32_t highest = p7_mis_highest(&a->strong, a->key, i, team);
  if (team.thread == 0)
    a->near[i] = highest;
}

/* Of an open row, from the highest key within two steps. Equal priorities make two roots, which is
 * harmless. */
P7_INLINE uint32_t p7_mis_next_key(uint32_t key, uint32_t highest, bool last_round) {
  const uint32_t wins = (uint32_t)(highest == key) | (uint32_t)last_round;
  return highest == P7_MIS_ROOT ? (uint32_t)P7_MIS_OUT : wins ? P7_MIS_ROOT : key;
}

P7_ROW_KERNEL(p7_mis_decide) {
  const uint32_t key = a->key[i];
  if (!p7_mis_is_open(key))
    return;
  const uint32_t next =
      p7_mis_next_key(key, p7_mis_highest(&a->strong, a->near, i, team), a->last_round);
  if (next != key && team.thread == 0)
    a->key[i] = next;
}

P7_SUM_KERNEL(p7_mis_count_open, 1) {
  sum[0] += p7_mis_is_open(a->key[i]);
}

/* Over groups of 32 rows. */
P7_KERNEL(p7_mis_count) {
  uint32_t bits = 0;
  for (int64_t row = 32 * i; row < P7_MIN(32 * i + 32, a->m.rows); row++)
    bits |= (uint32_t)(a->key[row] == P7_MIS_ROOT) << (row % 32);
  a->root_bits[i] = bits;
  a->before[i] = p7_bit_count(bits);
}

P7_KERNEL(p7_mis_number) {
  const uint32_t bits = a->root_bits[i / 32];
  const uint32_t bit = 1U << (i % 32);
  const int64_t number = a->first_root + a->before[i / 32] + p7_bit_count(bits & (bit - 1));
  a->aggregate[i] = bits & bit ? number : -1;
}

P7_INLINE int64_t p7_mis_root_beside(const p7_mis_args *a, const p7_row *row, p7_team_thread team) {
  int64_t root = -1;
  P7_MIS_RAISE(root, a->aggregate, &a->strong, row, team);
  return p7_team_highest(team, root);
}

/* From the roots' numbers in `aggregate`: a root's neighbours join it. */
P7_ROW_KERNEL(p7_mis_surround) {
  p7_prefetch_slices(&a->strong, i);
  int64_t root;
  P7_WITH_PATTERN_ROW(&a->strong, i, row, root = p7_mis_root_beside(a, &row, team));
  if (team.thread == 0)
    a->inner[i] = a->aggregate[i] >= 0 ? a->aggregate[i] : root;
}

P7_INLINE void p7_mis_collect(const p7_mis_args *a, const p7_row *row, p7_team_thread team,
                              p7_weight_row *weights) {
  const p7_coupling coupling = p7_coupling_measure(&a->m, row, team, a->threshold);
  const double unit = 1 / coupling.diagonal;
  P7_FOR_STRONG(k, &coupling, &a->m, row, team) {
    const p7_entry entry = p7_row_entry(&a->m, row, k);
    if (p7_mis_reaches(a, entry))
      p7_weight_row_add(weights, a->inner[entry.column], (float)(fabs(entry.value) * unit));
  }
}

/* The rows left over join the aggregate to which they couple most in all. */
P7_ROW_KERNEL(p7_mis_adopt) {
  p7_prefetch_slices(&a->m, i);
  int64_t best = a->inner[i];
  if (best < 0) {
    p7_weight_row weights = p7_weight_row_empty();
    P7_WITH_ROW(&a->m, i, row, p7_mis_collect(a, &row, team, &weights));
    p7_weight_row_share(&weights, team);
    best = p7_weight_row_take(&weights, (uint64_t)(a->first + i)).aggregate;
  }
  if (team.thread == 0)
    a->aggregate[i] = best;
}
