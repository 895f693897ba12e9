#include "io/partition/node_rows.h"

#include <stdlib.h>

/* The largest block size that the multigrid recognises, and a multiple of every size up to it. */
enum { LARGEST = 6, WINDOW_ROWS = 60, WINDOWS = 32 };
/* The rows of a true node score about 1, neighbours in a scalar grid 2/3, and strangers 1/size. */
static const double LEAST_OVERLAP = 0.7;
/* The halves and thirds of a node score a little more than the node itself, if it lacks entries. */
static const double LARGER_SIZE_BONUS = 0.1;

typedef struct {
  int64_t node, reached, row;
} reach;

static int compare_reaches(const void *left, const void *right) {
  const reach *a = left, *b = right;
  if (a->node != b->node)
    return a->node < b->node ? -1 : 1;
  if (a->reached != b->reached)
    return a->reached < b->reached ? -1 : 1;
  return (a->row > b->row) - (a->row < b->row);
}

/* The entries of a few windows of rows. Only counts them if `sample` is NULL. */
static int64_t take_sample(const p7_matrix_contents *contents, int size, reach *sample) {
  const int64_t period = WINDOW_ROWS * P7_MAX(contents->rows / WINDOW_ROWS / WINDOWS, 1);
  int64_t count = 0;
  for (const p7_batch *batch = contents->pile.top; batch; batch = batch->next)
    for (const p7_triplet *t = batch->item; t < batch->item + batch->count; t++)
      if (t->key >= 0 && t->row % period < WINDOW_ROWS) {
        if (sample)
          sample[count] = (reach){t->row / size, p7_key_column(t->key) / size, t->row};
        count++;
      }
  return count;
}

/* Of the nodes that a node reaches, the share that each of its rows reaches: the mean over the
 * sampled nodes. */
static double overlap(p7_context *ctx, reach *sample, int64_t count, int size) {
  enum { WHOLE = 1 << 20 }; /* integers add up the same in any order */
  int64_t nodes = 0, shares = 0;
  qsort(sample, (size_t)count, sizeof *sample, compare_reaches);
  for (int64_t first = 0, end = 1; first < count; first = end++, nodes++) {
    int64_t by_node = 1, by_rows = 1;
    for (; end < count && sample[end].node == sample[first].node; end++) {
      by_node += sample[end].reached != sample[end - 1].reached;
      by_rows += compare_reaches(&sample[end], &sample[end - 1]) != 0;
    }
    shares += WHOLE * by_rows / (size * by_node);
  }
  shares = p7_all_sum(ctx, shares);
  nodes = p7_all_sum(ctx, nodes);
  return (double)shares / WHOLE / (double)P7_MAX(nodes, 1);
}

int p7_node_rows_guess(p7_context *ctx, const p7_matrix_contents *contents) {
  reach *sample = P7_SCRATCH_HOST(ctx, take_sample(contents, 1, NULL), reach);
  double best = 0;
  int chosen = 1;
  for (int size = 2; size <= LARGEST && p7_agree(ctx); size++) {
    if (contents->rows % size)
      continue;
    const double score = overlap(ctx, sample, take_sample(contents, size, sample), size);
    if (score >= fmax(LEAST_OVERLAP, best - LARGER_SIZE_BONUS))
      chosen = size;
    best = fmax(best, score);
  }
  p7_free(ctx, sample);
  return chosen;
}
