#include "solver/structured/regions.h"

typedef enum { P7_PACK, P7_UNPACK, P7_UNPACK_ADDING } p7_packing;

typedef struct {
  p7_regions regions;
  p7_packing packing;
  const void *from;
  void *to;
} p7_regions_copy_args;

P7_REAL_KERNEL(p7_regions_copy) {
  const int64_t cell = p7_regions_cell(&a->regions, i);
  const p7_real *from = (const p7_real *)a->from;
  p7_real *to = (p7_real *)a->to;
  if (a->packing == P7_PACK)
    to[i] = from[cell];
  else
    to[cell] = a->packing == P7_UNPACK ? from[i] : to[cell] + from[i];
}
