#include "solver/backend/kernel.h"

enum { P7_TREE_LEAVES = 16 };

/* Four levels of the tree of p7_sum_in_order, over every step-th row of terms[rank][count]. */
typedef struct {
  double *terms;
  int count, step;
  int width, ranks; /* the leaves of the whole tree, and the rows that still hold terms */
} p7_sum_tree_args;

P7_KERNEL(p7_sum_tree) {
  const int64_t first = i / a->count * P7_TREE_LEAVES * a->step;
  double *column = a->terms + i % a->count;
  double leaf[P7_TREE_LEAVES];
  for (int k = 0; k < P7_TREE_LEAVES; k++) {
    const int64_t row = first + (int64_t)k * a->step, twin = row + a->width;
    leaf[k] = (row < a->width ? column[row * a->count] : 0) +
              (twin < a->ranks ? column[twin * a->count] : 0);
  }
  for (int k = P7_TREE_LEAVES / 2; k > 0; k /= 2)
    for (int pair = 0; pair < k; pair++)
      leaf[pair] = leaf[2 * pair] + leaf[2 * pair + 1];
  column[first * a->count] = leaf[0];
}
