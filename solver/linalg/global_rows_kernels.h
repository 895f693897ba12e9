#include "solver/backend/kernel.h"

typedef struct {
  int64_t *length;
  const int64_t *start;
} p7_row_lengths_args;

P7_KERNEL(p7_row_lengths) {
  a->length[i] = a->start[i + 1] - a->start[i];
}

typedef struct {
  int64_t *index;
  const int64_t *table;
} p7_look_up_args;

P7_KERNEL(p7_look_up) {
  a->index[i] = a->table[a->index[i]];
}
