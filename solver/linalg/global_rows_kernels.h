#include "solver/backend/kernel.h"

typedef struct {
  int64_t *length;
  const int64_t *start;
} p7_row_lengths_args;

P7_KERNEL(p7_row_lengths) {
  a->length[i] = a->start[i + 1] - a->start[i];
}

enum { P7_LOOK_UPS = 32 }; /* more than a box has neighbours */

typedef struct {
  int64_t index[P7_LOOK_UPS];
  const int64_t *table;
  int64_t *found;
} p7_look_up_args;

P7_KERNEL(p7_look_up) {
  a->found[i] = a->table[a->index[i]];
}

typedef struct {
  int64_t *start, *column;
  int64_t first;
} p7_identity_args;

P7_KERNEL(p7_identity) {
  a->start[i + 1] = i + 1;
  a->column[i] = a->first + i;
}
