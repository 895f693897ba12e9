/* Graph partitioning by PT-Scotch, if the build has it. */
#ifndef P7_IO_PARTITION_SCOTCH_H
#define P7_IO_PARTITION_SCOTCH_H

#include "io/partition/types.h"

/* Local. Such as "7.0.3"; NULL in a build without the library. */
const char *p7_scotch_version(void);
/* A p7_partitioner. The same graph on the same ranks always gets the same parts. */
const char *p7_scotch_partition(p7_context *ctx, const p7_graph *graph, int64_t *part);

#endif
