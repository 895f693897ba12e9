/* What --block-size, --coordinates and --near-null say of a matrix file. Calls are collective
 * unless marked. */
#ifndef P7_APP_NODES_H
#define P7_APP_NODES_H

#include "app/options.h"
#include "io/matrix_file.h"

/* Zeroed: the solver recognises the nodes. */
typedef struct {
  int block_size;
  int columns;    /* of the table of coordinates or near-null vectors; 0 if there is none */
  double *values; /* this rank's part of it, on the host, as the library takes it */
  bool has_coordinates;
  uint64_t checksum; /* of the table */
} p7_node_source;

/* Local. The number of which each rank's rows should be a multiple; 0 leaves it to the file. */
int p7_nodes_granule(const p7_options *options);
/* The `node_rows` of a p7_partition_request, whose `user` is the options. */
int p7_nodes_rows(p7_context *ctx, const void *given, int file_block);
/* Fails through the context. */
void p7_nodes_read(p7_context *ctx, p7_node_source *nodes, const p7_options *options,
                   const p7_matrix_file *file);
/* For the new matrix that the solver has just been given. */
p7_status p7_nodes_hand_over(const p7_node_source *nodes, p7_solver *solver);

#endif
