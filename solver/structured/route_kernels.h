#include "solver/structured/regions.h"

typedef enum { P7_PACK, P7_UNPACK, P7_UNPACK_ADDING } p7_packing;

typedef struct {
  p7_regions regions;
  p7_packing packing;
  const void *from;
  void *to;
} p7_regions_copy_args;
typedef p7_regions_copy_args p7_regions_copy_runs_args;

/* Copies from an item on, up to `most` of them within its row, and returns how many. */
P7_INLINE int p7_regions_copy_row(const p7_regions_copy_args *a, int64_t item, int most) {
  const int k = p7_regions_find(&a->regions, item), length = a->regions.size[k][0];
  const int64_t cell = p7_regions_cell(&a->regions, k, item);
  const int count = most == 1 || length == 1
                        ? 1
                        : (int)P7_MIN(length - (item - a->regions.start[k]) % length, most);
  const p7_real *from = (const p7_real *)a->from + (a->packing == P7_PACK ? cell : item);
  p7_real *to = (p7_real *)a->to + (a->packing == P7_PACK ? item : cell);
  for (int n = 0; n < count; n++)
    to[n] = a->packing == P7_UNPACK_ADDING ? to[n] + from[n] : from[n];
  return count;
}

P7_REAL_KERNEL(p7_regions_copy) {
  p7_regions_copy_row(a, i, 1);
}

/* For the CPU, an index stands for a run of items. */
enum { P7_REGIONS_RUN = 64 };

P7_REAL_KERNEL(p7_regions_copy_runs) {
  const int64_t end = P7_MIN((i + 1) * P7_REGIONS_RUN, p7_regions_items(&a->regions));
  for (int64_t item = i * P7_REGIONS_RUN; item < end;)
    item += p7_regions_copy_row(a, item, (int)(end - item));
}
