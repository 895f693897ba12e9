/* How many consecutive rows a partition must keep together, when nobody has said so. */
#ifndef P7_IO_PARTITION_NODE_ROWS_H
#define P7_IO_PARTITION_NODE_ROWS_H

#include "io/matrix/formats.h"

/* Collective. It looks at the pattern only, and so finds more nodes than the multigrid does later,
 * which does no harm: rows that reach the same columns belong on one rank anyway. */
int p7_node_rows_guess(p7_context *ctx, const p7_matrix_contents *contents);

#endif
