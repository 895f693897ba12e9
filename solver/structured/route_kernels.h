#include "solver/structured/regions.h"

typedef enum { P7_PACK, P7_UNPACK, P7_UNPACK_ADDING } p7_packing;

typedef struct {
  p7_regions regions;
  p7_packing packing;
  const void *from;
  void *to;
} p7_regions_copy_args;

P7_REAL_KERNEL(p7_regions_copy) {
  const p7_regions *regions = &a->regions;
  int k = 0; /* a bisection of fixed length, which has no branch */
  P7_UNROLL for (int step = 16; step > 0; step /= 2) {
    const int later = P7_MIN(k + step, regions->count);
    k = regions->start[later] <= i ? later : k;
  }
  const int *first = regions->first[k];
  int at[3];
  p7_unflatten(regions->size[k], i - regions->start[k], at);
  const int64_t cell =
      p7_flatten(regions->box, first[0] + at[0], first[1] + at[1], first[2] + at[2]);
  const p7_real *from = (const p7_real *)a->from;
  p7_real *to = (p7_real *)a->to;
  if (a->packing == P7_PACK)
    to[i] = from[cell];
  else
    to[cell] = a->packing == P7_UNPACK ? from[i] : to[cell] + from[i];
}
