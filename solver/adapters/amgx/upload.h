/* A caller's rows become a matrix. */
#ifndef P7_ADAPTERS_AMGX_UPLOAD_H
#define P7_ADAPTERS_AMGX_UPLOAD_H

#include "solver/adapters/amgx/matrix.h"

/* The arrays may lie anywhere. */
typedef struct {
  int rows, entries, block_x, block_y;
  const int *row_start;
  const void *column, *value, *diagonal;
} p7x_rows;

/* Which rank holds which of the global rows. Without data, ranks hold consecutive rows. */
typedef struct {
  p7_number column_type;
  AMGX_DIST_PARTITION_INFO kind;
  const void *data;
} p7x_partition;

/* Collective. Accepts a matrix that is NULL. */
void p7x_upload_global(p7x_call *call, p7x_matrix *matrix, int64_t all_rows, const p7x_rows *given,
                       p7x_partition partition, bool column_major);

#endif
