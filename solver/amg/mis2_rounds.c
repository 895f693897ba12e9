/* A round of the search for roots. The CPU finds the maxima for a block of rows at once: on
 * diagonals and slices for every row, open or not, since vector maxima cost less than the branches
 * that would skip them. */
#include "solver/amg/mis2_rounds.h"

#include "solver/backend/backend.h"

enum { BLOCK = 512 }; /* rows whose maxima stay in the first cache */

P7_INLINE void raise_by_diagonals(const p7_sparse *strong, const uint32_t *value, int64_t first,
                                  int count, uint32_t *restrict highest) {
  const uint32_t *mask = strong->mask + first;
  for (int k = 0; k < strong->diagonals; k++) {
    const int64_t base = first + strong->offset[k];
    const int64_t end = P7_MIN(count, strong->rows - base);
    for (int64_t r = P7_MAX(0, -base); k != strong->centre && r < end; r++) {
      const uint32_t other = value[base + r] & -((mask[r] >> k) & 1);
      highest[r] = P7_MAX(highest[r], other);
    }
  }
}

/* Over the rows [begin, end) of one slice. A lane is done at its first hole. */
P7_INLINE void raise_by_slice(const p7_sparse *strong, const uint32_t *value, const uint32_t *state,
                              int64_t begin, int64_t end, uint32_t *restrict highest) {
  const int64_t lead = begin % P7_SLICE, *start = strong->slice_start + begin / P7_SLICE;
  int32_t busy[P7_SLICE] = {0}, any = 0;
  uint32_t found[P7_SLICE] = {0};
  for (int64_t r = 0; r < end - begin; r++)
    any |= busy[lead + r] = -(int32_t)p7_mis_is_open(state[begin + r]);
  for (int64_t at = start[0]; any && at < start[1]; at += P7_SLICE) {
    const int32_t *column = strong->column + at;
    p7_prefetch(column, P7_SLICE, sizeof *column, 2 * (size_t)(start[1] - start[0]));
    any = 0;
#pragma omp simd reduction(| : any)
    for (int r = 0; r < P7_SLICE; r++) {
      any |= busy[r] &= ~(column[r] >> 31);
      const uint32_t other = value[column[r] & busy[r]] & (uint32_t)busy[r];
      found[r] = P7_MAX(found[r], other);
    }
  }
  for (int64_t r = 0; r < end - begin; r++)
    highest[r] = P7_MAX(highest[r], found[lead + r]);
}

/* The open rows are listed first, so that their columns can be asked for in time. */
P7_INLINE void raise_by_rows(const p7_csr *strong, const uint32_t *value, const uint32_t *state,
                             int64_t first, int count, uint32_t *restrict highest) {
  enum { AHEAD = 8, LIKELY_ENTRIES = 32 };
  const int64_t *start = strong->start + first;
  int open[BLOCK], listed = 0;
  for (int r = 0; r < count; r++) {
    open[listed] = r;
    listed += p7_mis_is_open(state[first + r]);
  }
  for (int k = 0; k < listed; k++) {
    const int r = open[k], later = open[P7_MIN(k + AHEAD, listed - 1)];
    p7_prefetch(strong->column + start[later], LIKELY_ENTRIES, sizeof *strong->column, 0);
    for (int64_t at = start[r]; at < start[r + 1] && strong->column[at] >= 0; at++) {
      const uint32_t other = value[strong->column[at]];
      highest[r] = P7_MAX(highest[r], other);
    }
  }
}

/* p7_mis_highest for each row of a block whose `state` is open. */
P7_INLINE void find_highest(const p7_sparse *strong, const uint32_t *value, const uint32_t *state,
                            int64_t first, int count, uint32_t *restrict highest) {
  memcpy(highest, value + first, (size_t)count * sizeof *highest);
  if (strong->form == P7_FORM_CSR) {
    raise_by_rows(&strong->rest, value, state, first, count, highest);
    return;
  }
  if (strong->form == P7_FORM_MASKED)
    raise_by_diagonals(strong, value, first, count, highest);
  for (int64_t i = first, end; strong->form == P7_FORM_SELL && i < first + count; i = end) {
    end = P7_MIN((i / P7_SLICE + 1) * P7_SLICE, first + count);
    raise_by_slice(strong, value, state, i, end, highest + (i - first));
  }
  for (int64_t word = first / 32; strong->rest.rows > 0 && 32 * word < first + count; word++)
    for (uint32_t bits = strong->rest_bits[word]; bits; bits &= bits - 1) {
      const int64_t i = 32 * word + __builtin_ctz(bits);
      if (i >= first && i < first + count && p7_mis_is_open(state[i]))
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
    find_highest(&a.strong, a.key, a.near, first, count, highest);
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
    find_highest(&a.strong, a.near, a.key, first, count, highest);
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
  if (args->strong.form != P7_FORM_JAGGED && args->strong.form != P7_FORM_BLOCKS) {
    spread.cpu = spread_blocks;
    decide.cpu = decide_blocks;
  }
  p7_mis_extend(ctx, a, args, args->key, sizeof *args->key);
  p7_launch(ctx, &spread, n, args);
  p7_mis_extend(ctx, a, args, args->near, sizeof *args->near);
  p7_launch(ctx, &decide, n, args);
}
