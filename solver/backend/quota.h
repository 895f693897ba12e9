/* What Linux lets this process have. All calls are local. `root` goes before /proc and /sys: "",
 * or the folder of a described system. */
#ifndef P7_BACKEND_QUOTA_H
#define P7_BACKEND_QUOTA_H

#include "solver/base/portable.h"

P7_BEGIN_C

typedef struct {
  int64_t total;     /* the host's memory, or the lowest cgroup limit */
  int64_t available; /* of that, without swapping; the ranks of a host share it */
  int64_t mappable;  /* left to this process alone by `ulimit -v` and `ulimit -d` */
} p7_host_memory;

p7_host_memory p7_quota_memory(const char *root);
/* The cores' worth of time that the cgroups allow, or INFINITY. */
double p7_quota_cores(const char *root);

P7_END_C
#endif
