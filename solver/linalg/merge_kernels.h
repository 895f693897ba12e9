#include "solver/backend/kernel.h"

typedef struct {
  void *array;
  const void *received;
  const int32_t *row;
} p7_merge_args;

typedef p7_merge_args p7_merge_sums_args;
typedef p7_merge_args p7_merge_maxima_args;
typedef p7_merge_args p7_merge_flags_args;

P7_KERNEL(p7_merge_sums) {
  p7_atomic_add((int64_t *)a->array + a->row[i], ((const int64_t *)a->received)[i]);
}

P7_KERNEL(p7_merge_maxima) {
  p7_atomic_max((int64_t *)a->array + a->row[i], ((const int64_t *)a->received)[i]);
}

P7_KERNEL(p7_merge_flags) {
  if (((const uint8_t *)a->received)[i])
    ((uint8_t *)a->array)[a->row[i]] = 1;
}
