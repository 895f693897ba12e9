/* Scans and sorts on the CPU. */
#include "solver/backend/backend.h"
#include "solver/backend/table.h"

#include <stdlib.h>

void p7_cpu_scan(p7_context *ctx, int64_t *counts, int64_t n) {
  (void)ctx;
  int64_t total = 0;
  for (int64_t i = 0; i < n; i++) {
    const int64_t count = counts[i];
    counts[i] = total;
    total += count;
  }
  counts[n] = total;
}

static int compare_keys(const void *left, const void *right) {
  const int64_t a = *(const int64_t *)left;
  const int64_t b = *(const int64_t *)right;
  return (a > b) - (a < b);
}

int64_t p7_cpu_sort_unique(p7_context *ctx, int64_t *keys, int64_t n) {
  (void)ctx;
  qsort(keys, (size_t)n, sizeof *keys, compare_keys);
  int64_t distinct = 1;
  for (int64_t i = 1; i < n; i++)
    if (keys[i] != keys[distinct - 1])
      keys[distinct++] = keys[i];
  return distinct;
}

/* A counting sort. */
void p7_cpu_sort_pairs(p7_context *ctx, int32_t *keys, int32_t *items, int32_t n, int32_t limit) {
  int64_t *next = P7_SCRATCH_HOST(ctx, limit, int64_t);
  /* A GPU's radix sort has a spare array for the keys too. */
  int32_t *sorted = P7_SCRATCH(ctx, (ctx->gpu_layout ? 2 : 1) * (int64_t)n, int32_t);
  if (p7_ok(ctx)) {
    p7_fill_bytes(ctx, next, 0, (size_t)limit * sizeof *next);
    for (int32_t i = 0; i < n; i++)
      next[keys[i]]++;
    p7_cpu_scan(ctx, next, limit - 1);
    for (int32_t i = 0; i < n; i++)
      sorted[next[keys[i]]++] = items[i];
    for (int32_t key = 0, i = 0; key < limit; key++)
      while (i < next[key])
        keys[i++] = key;
    p7_copy(ctx, items, sorted, (size_t)n * sizeof *items);
  }
  p7_free(ctx, sorted);
  p7_free(ctx, next);
}
