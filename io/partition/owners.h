/* Decides whether a file's rows go to the ranks by a partition of its graph, and finds it. */
#ifndef P7_IO_PARTITION_OWNERS_H
#define P7_IO_PARTITION_OWNERS_H

#include "io/matrix/formats.h"
#include "io/partition/types.h"

/* Collective. If the outcome is `by_graph`, `owner` has the rank of each of this rank's rows of the
 * even split. Lack of memory is no failure, unless the request says `always`. */
p7_partition_outcome p7_owners_by_graph(p7_context *ctx, const p7_matrix_contents *contents,
                                        const p7_partition_request *request, int64_t *owner);

#endif
