#include "solver/amg/coupling.h"
#include "solver/amg/shares.h"

/* A row's key is its random priority until it is decided. */
#define P7_MIS_ROOT UINT32_MAX
enum { P7_MIS_OUT = 0 };

typedef struct {
  p7_sparse m, strong;
  double threshold;
  int64_t first;
  uint32_t *key;
  uint32_t *near;  /* the highest key among a row and its strong neighbours */
  int64_t *before; /* the roots before each group of 32 rows */
  int64_t first_root;
  int64_t *inner, *aggregate; /* global aggregate numbers, or -1 */
} p7_mis_args;
typedef p7_mis_args p7_mis_start_args, p7_mis_spread_args, p7_mis_decide_args, p7_mis_count_args,
    p7_mis_number_args, p7_mis_surround_args, p7_mis_adopt_args;

P7_KERNEL(p7_mis_start) {
  const p7_row row = p7_row_open(&a->m, (int32_t)i);
  const p7_coupling coupling = p7_coupling_measure(&a->m, &row, a->threshold);
  bool couples = false;
  for (int32_t k = 0; k < row.count; k++) {
    const p7_entry entry = p7_row_entry(&a->m, &row, k);
    const bool strong = p7_coupling_strength(&coupling, &row, entry) > 0;
    p7_pattern_set(&a->strong, &row, k, entry.column, strong);
    couples |= strong;
  }
  a->key[i] =
      couples ? 1 + (uint32_t)(p7_hash((uint64_t)(a->first + i)) >> 33) : (uint32_t)P7_MIS_OUT;
  a->near[i] = 1;
}

P7_INLINE uint32_t p7_mis_highest(const p7_sparse *strong, const uint32_t *value, int32_t i) {
  uint32_t highest = value[i];
  const p7_row row = p7_row_open(strong, i);
  for (int32_t k = 0; k < row.count; k++) {
    const int32_t column = p7_row_entry(strong, &row, k).column;
    const uint32_t other = value[column >= 0 ? column : i];
    highest = P7_MAX(highest, other);
  }
  return highest;
}

P7_INLINE bool p7_mis_is_open(uint32_t key) {
  return key != P7_MIS_ROOT && key != P7_MIS_OUT;
}

P7_KERNEL(p7_mis_spread) {
  if (p7_mis_is_open(a->near[i]))
    a->near[i] = p7_mis_highest(&a->strong, a->key, (int32_t)i);
}

/* Counts the rows left open. Equal priorities within two steps make two roots, which is harmless.
 */
P7_SUM_KERNEL(p7_mis_decide, 1) {
  const uint32_t key = a->key[i];
  if (!p7_mis_is_open(key))
    return;
  const uint32_t highest = p7_mis_highest(&a->strong, a->near, (int32_t)i);
  if (highest == P7_MIS_ROOT)
    a->key[i] = P7_MIS_OUT;
  else if (highest == key)
    a->key[i] = P7_MIS_ROOT;
  else
    sum[0] += 1;
}

/* These two go over groups of 32 rows. */
P7_KERNEL(p7_mis_count) {
  int64_t roots = 0;
  for (int64_t row = 32 * i; row < P7_MIN(32 * i + 32, a->m.rows); row++)
    roots += a->key[row] == P7_MIS_ROOT;
  a->before[i] = roots;
}

P7_KERNEL(p7_mis_number) {
  int64_t next = a->first_root + a->before[i];
  for (int64_t row = 32 * i; row < P7_MIN(32 * i + 32, a->m.rows); row++)
    if (a->key[row] == P7_MIS_ROOT)
      a->aggregate[row] = next++;
}

/* From the roots' numbers in `aggregate`: a root's neighbours join it. */
P7_KERNEL(p7_mis_surround) {
  int64_t joined = a->aggregate[i];
  const p7_row row = p7_row_open(&a->strong, (int32_t)i);
  for (int32_t k = 0; k < row.count && joined < 0; k++) {
    const int32_t column = p7_row_entry(&a->strong, &row, k).column;
    joined = column >= 0 ? a->aggregate[column] : -1;
  }
  a->inner[i] = joined;
}

/* The rows left over join the aggregate to which they couple most in all. */
P7_KERNEL(p7_mis_adopt) {
  int64_t best = a->inner[i];
  if (best < 0) {
    const p7_row row = p7_row_open(&a->m, (int32_t)i);
    const p7_coupling coupling = p7_coupling_measure(&a->m, &row, a->threshold);
    p7_shares shares = p7_shares_empty();
    for (int32_t k = 0; k < row.count; k++) {
      const p7_entry entry = p7_row_entry(&a->m, &row, k);
      const double strength = p7_coupling_strength(&coupling, &row, entry);
      if (strength > 0)
        p7_shares_add(&shares, a->inner[entry.column], (float)(strength / coupling.diagonal));
    }
    best = p7_shares_take(&shares, (uint64_t)(a->first + i)).aggregate;
  }
  a->aggregate[i] = best;
}
