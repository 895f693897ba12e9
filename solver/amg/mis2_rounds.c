/* A round of the search for roots. On diagonals the CPU takes every row of a block, open or not,
 * since vector maxima cost less than the branches that would skip them. */
#include "solver/amg/mis2_rounds.h"

#include "solver/backend/backend.h"

enum { BLOCK = 512 }; /* rows whose maxima stay in the first cache */

P7_INLINE void find_highest(const p7_sparse *strong, const uint32_t *value, int64_t first,
                            int count, uint32_t *restrict highest) {
  const uint32_t *mask = strong->mask + first;
  memcpy(highest, value + first, (size_t)count * sizeof *highest);
  for (int k = 0; k < strong->diagonals; k++) {
    const int64_t base = first + strong->offset[k];
    const int64_t end = P7_MIN(count, strong->rows - base);
    for (int64_t r = P7_MAX(0, -base); k != strong->centre && r < end; r++) {
      const uint32_t other = value[base + r] & -((mask[r] >> k) & 1);
      highest[r] = P7_MAX(highest[r], other);
    }
  }
  for (int64_t word = first / 32; strong->rest.rows > 0 && 32 * word < first + count; word++)
    for (uint32_t bits = strong->rest_bits[word]; bits; bits &= bits - 1) {
      const int64_t i = 32 * word + __builtin_ctz(bits);
      if (i >= first && i < first + count)
        highest[i - first] = p7_mis_highest(strong, value, (int32_t)i, (p7_team_thread){0, 1});
    }
}

P7_VECTORISED static void spread_blocks(const void *args, int64_t begin, int64_t end, double *sum) {
  const p7_mis_args a = *(const p7_mis_args *)args;
  (void)sum;
  for (int64_t first = begin; first < end; first += BLOCK) {
    const int count = (int)P7_MIN(BLOCK, end - first);
    uint32_t highest[BLOCK];
    uint32_t *near = a.near + first;
    find_highest(&a.strong, a.key, first, count, highest);
    for (int r = 0; r < count; r++)
      near[r] = p7_mis_is_open(near[r]) ? highest[r] : near[r];
  }
}

P7_VECTORISED static void decide_blocks(const void *args, int64_t begin, int64_t end, double *sum) {
  const p7_mis_args a = *(const p7_mis_args *)args;
  (void)sum;
  for (int64_t first = begin; first < end; first += BLOCK) {
    const int count = (int)P7_MIN(BLOCK, end - first);
    uint32_t highest[BLOCK];
    uint32_t *key = a.key + first;
    find_highest(&a.strong, a.near, first, count, highest);
    for (int r = 0; r < count; r++) {
      const uint32_t next = p7_mis_next_key(key[r], highest[r], a.last_round);
      key[r] = p7_mis_is_open(key[r]) ? next : key[r];
    }
  }
}

void p7_mis_extend(p7_context *ctx, const p7_matrix *a, const p7_mis_args *args, void *array,
                   size_t size) {
  if (!args->confined)
    p7_halo_extend(ctx, &a->halo, array, a->rows.count, size);
}

void p7_mis_round(p7_context *ctx, const p7_matrix *a, const p7_mis_args *args) {
  const int32_t n = a->rows.count;
  p7_kernel spread = p7_mis_spread_kernel;
  p7_kernel decide = p7_mis_decide_kernel;
  if (args->strong.form == P7_FORM_MASKED) {
    spread.cpu = spread_blocks;
    decide.cpu = decide_blocks;
  }
  p7_mis_extend(ctx, a, args, args->key, sizeof *args->key);
  p7_launch(ctx, &spread, n, args);
  p7_mis_extend(ctx, a, args, args->near, sizeof *args->near);
  p7_launch(ctx, &decide, n, args);
}
