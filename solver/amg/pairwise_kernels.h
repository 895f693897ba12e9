#include "solver/amg/classical/points.h"

/* An edge's key orders it at both of its ends. From the highest bits down:
 * - its weight |a_ij| / max(|a_ii|, |a_jj|), in steps of about a tenth. Finer steps would let
 *   a smooth coefficient line the edges up in a chain, of which each round matches one;
 * - the nearness of its ends' global indices;
 * - a bit that alternates along a chain i, i + d, i + 2d.
 * Equal weights on a regular grid thus give regular pairs, and coarse operators as sparse as the
 * fine one. The key also names the other end. It is positive. */
#define P7_PAIR_FARTHEST (((int64_t)1 << 47) - 1)
/* Moves the steps away from simple fractions, where rounding would decide. */
#define P7_PAIR_DETUNING 1.0307

/* Arrays include the ghosts. */
typedef struct {
  p7_sparse matrix, strong;
  int64_t first; /* the global index of point 0 */
  const int64_t *ghost_id;
  int32_t ghosts;
  double *magnitude; /* of the diagonal */
  int64_t *best;     /* the key of a point's pair, else of its best free edge, else 0 */
  uint8_t *matched;
  int64_t *aggregate;
  int64_t first_aggregate;
  bool keep_isolated; /* a point that depends on no other is an aggregate */
  int64_t *start, *column;
} p7_pair_args;

typedef p7_pair_args p7_pair_begin_args;
typedef p7_pair_args p7_pair_forget_args;
typedef p7_pair_args p7_pair_offer_args;
typedef p7_pair_args p7_pair_accept_args;
typedef p7_pair_args p7_pair_found_args;
typedef p7_pair_args p7_pair_name_args;
typedef p7_pair_args p7_pair_tell_args;
typedef p7_pair_args p7_pair_ask_args;
typedef p7_pair_args p7_pair_join_args;
typedef p7_pair_args p7_pair_store_args;

P7_INLINE int64_t p7_pair_key(const p7_pair_args *a, int64_t i, p7_entry edge) {
  const int32_t j = edge.column;
  const int64_t own = a->first + i;
  const int64_t other = p7_column_id(j, a->matrix.rows, a->first, a->ghost_id);
  const int64_t low = P7_MIN(own, other);
  const int64_t distance = P7_MAX(own, other) - low;
  const double weight =
      P7_PAIR_DETUNING * fabs(edge.value) / P7_MAX(a->magnitude[i], a->magnitude[j]);
  const int64_t step = (p7_double_bits(weight) & INT64_MAX) >> 49;
  return (step << 48) + 2 * (P7_PAIR_FARTHEST - distance) + (low / distance % 2 == 0);
}

/* The global index at the other end of point i's best edge. */
P7_INLINE int64_t p7_pair_partner_id(const p7_pair_args *a, int64_t i) {
  const int64_t own = a->first + i;
  const int64_t distance = P7_PAIR_FARTHEST - (a->best[i] >> 1 & P7_PAIR_FARTHEST);
  return own / distance % 2 != a->best[i] % 2 ? own + distance : own - distance;
}

/* Its local index, or -1 if the pattern is unsymmetric and only the partner's rank has the edge. */
P7_INLINE int64_t p7_pair_partner(const p7_pair_args *a, int64_t i) {
  const int64_t id = p7_pair_partner_id(a, i);
  if (id >= a->first && id < a->first + a->matrix.rows)
    return id - a->first;
  const int64_t g = p7_lower_bound(a->ghost_id, a->ghosts, id);
  return g < a->ghosts && a->ghost_id[g] == id ? a->matrix.rows + g : -1;
}

P7_INLINE bool p7_pair_is_first(const p7_pair_args *a, int64_t i) {
  return p7_pair_partner_id(a, i) > a->first + i;
}

/* The matched point to which i has its best edge. Else -1, or -2 if i depends on no point. */
P7_INLINE int32_t p7_pair_host(const p7_pair_args *a, int64_t i) {
  const p7_row row = p7_row_open(&a->matrix, (int32_t)i);
  const p7_row strong = p7_row_open(&a->strong, (int32_t)i);
  int64_t best = 0;
  int32_t host = -2;
  for (int32_t k = 0; k < row.count; k++) {
    const int32_t j = p7_row_column(&a->strong, &strong, k);
    if (j < 0)
      continue;
    const int64_t key = a->matched[j] ? p7_pair_key(a, i, p7_row_entry(&a->matrix, &row, k)) : 0;
    host = key > best ? j : P7_MAX(host, -1);
    best = P7_MAX(best, key);
  }
  return host;
}

P7_KERNEL(p7_pair_begin) {
  const p7_row row = p7_row_open(&a->matrix, (int32_t)i);
  a->magnitude[i] = fabs(p7_row_find(&a->matrix, &row, (int32_t)i));
}

P7_KERNEL(p7_pair_forget) {
  if (!a->matched[i])
    a->best[i] = 0;
}

/* Offers each edge between free points to both ends, since a_ji may be smaller or absent. Sums the
 * points that have such an edge. */
P7_SUM_KERNEL(p7_pair_offer, 1) {
  if (a->matched[i])
    return;
  const p7_row row = p7_row_open(&a->matrix, (int32_t)i);
  const p7_row strong = p7_row_open(&a->strong, (int32_t)i);
  int64_t best = 0;
  for (int32_t k = 0; k < row.count; k++) {
    const int32_t j = p7_row_column(&a->strong, &strong, k);
    if (j < 0 || a->matched[j])
      continue;
    const int64_t key = p7_pair_key(a, i, p7_row_entry(&a->matrix, &row, k));
    p7_atomic_max(&a->best[j], key);
    best = P7_MAX(best, key);
  }
  p7_atomic_max(&a->best[i], best);
  sum[0] += best > 0;
}

/* An edge that is the best at both ends makes a pair. */
P7_KERNEL(p7_pair_accept) {
  if (a->matched[i] || a->best[i] == 0)
    return;
  const int64_t j = p7_pair_partner(a, i);
  if (j < 0 || a->best[j] != a->best[i])
    return;
  a->matched[i] = 1;
  if (j >= a->matrix.rows)
    a->matched[j] = 1;
}

/* Flags, in `start`, the points that found an aggregate: the first of a pair, or a lone one. */
P7_KERNEL(p7_pair_found) {
  if (a->matched[i]) {
    a->start[i] = p7_pair_is_first(a, i);
  } else {
    const int32_t host = p7_pair_host(a, i);
    a->start[i] = host == -1 || (host == -2 && a->keep_isolated);
  }
}

/* Runs over the ghosts too. */
P7_KERNEL(p7_pair_name) {
  const bool founder = i < a->matrix.rows && a->start[i + 1] > a->start[i];
  a->aggregate[i] = founder ? a->first_aggregate + a->start[i] : -1;
}

/* Whichever end sees the other passes the aggregate from the first of a pair to the second. */
P7_KERNEL(p7_pair_tell) {
  const int64_t j = a->matched[i] && p7_pair_is_first(a, i) ? p7_pair_partner(a, i) : -1;
  if (j >= 0)
    a->aggregate[j] = a->aggregate[i];
}

P7_KERNEL(p7_pair_ask) {
  if (a->matched[i] && a->aggregate[i] < 0)
    a->aggregate[i] = a->aggregate[p7_pair_partner(a, i)];
}

/* Leftovers join a pair. Leaves the lengths of the prolongator's rows in `start`. */
P7_KERNEL(p7_pair_join) {
  const int32_t host = a->aggregate[i] < 0 ? p7_pair_host(a, i) : -1;
  if (host >= 0)
    a->aggregate[i] = a->aggregate[host];
  a->start[i] = a->aggregate[i] >= 0;
}

P7_KERNEL(p7_pair_store) {
  if (a->aggregate[i] >= 0)
    a->column[a->start[i]] = a->aggregate[i];
}
