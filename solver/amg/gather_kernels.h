#include "solver/backend/kernel.h"

typedef struct {
  int64_t *start, *column;
  int64_t first;
} p7_identity_args;

P7_KERNEL(p7_identity) {
  a->start[i + 1] = i + 1;
  a->column[i] = a->first + i;
}
