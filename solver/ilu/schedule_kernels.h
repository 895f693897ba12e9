#include "solver/backend/kernel.h"

typedef struct {
  const int32_t *group;
  int32_t groups, rows;
  bool descending;
  int32_t *key, *order;
  int32_t *start;
} p7_schedule_args;
typedef p7_schedule_args p7_schedule_list_args, p7_schedule_starts_args;

P7_KERNEL(p7_schedule_list) {
  a->key[i] = a->descending ? a->groups - 1 - a->group[i] : a->group[i];
  a->order[i] = (int32_t)i;
}

/* Over rows + 1 sorted keys, among which every group occurs. */
P7_KERNEL(p7_schedule_starts) {
  if (i == a->rows)
    a->start[a->groups] = a->rows;
  else if (i == 0 || a->key[i - 1] != a->key[i])
    a->start[a->key[i]] = (int32_t)i;
}
