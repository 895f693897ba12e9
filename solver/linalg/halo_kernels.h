#include "solver/backend/kernel.h"

typedef struct {
  int32_t *row;
  const int64_t *id;
  int64_t first;
} p7_halo_rows_args;

P7_KERNEL(p7_halo_rows) {
  a->row[i] = (int32_t)(a->id[i] - a->first);
}
