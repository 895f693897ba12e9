#include "solver/backend/kernel.h"

typedef struct {
  const int32_t *start, *cell;
  const void *v, *wanted;
  void *sums;
} p7_island_add_args;

/* The loads of a batch are in flight together. */
P7_REAL_KERNEL(p7_island_add) {
  enum { BATCH = 4 };
  const bool wanted = !a->wanted || ((const p7_real *)a->wanted)[i] >= 0;
  const int32_t end = wanted ? a->start[i + 1] : 0;
  p7_real sum = 0;
  for (int32_t first = a->start[i]; first < end; first += BATCH)
    for (int32_t k = 0; k < BATCH; k++)
      sum +=
          (p7_real)(first + k < end) * ((const p7_real *)a->v)[a->cell[P7_MIN(first + k, end - 1)]];
  ((p7_real *)a->sums)[i] = sum;
}

typedef struct {
  int64_t first;
  const int32_t *island;
  const void *arrived;
  void *values;
} p7_island_collect_args;

/* One rank sends no island twice. */
P7_REAL_KERNEL(p7_island_collect) {
  ((p7_real *)a->values)[a->island[a->first + i]] += ((const p7_real *)a->arrived)[a->first + i];
}
