/* Moves the rows of a file from the even split to the ranks that will solve with them. Collective.
 */
#ifndef P7_IO_MATRIX_ROW_PLACEMENT_H
#define P7_IO_MATRIX_ROW_PLACEMENT_H

#include "io/matrix/file_types.h"
#include "io/matrix/formats.h"

/* In scratch. */
typedef struct {
  int64_t *split;      /* of the solver's rows */
  int64_t *solver_row; /* of this rank's rows of the even split; NULL if no row is renumbered */
  p7_partition_outcome partition;
} p7_row_placement;

/* The triplets' rows become the solver's; their columns stay the file's. Rows that are renumbered
 * get their old number in P7_COLUMN_FILE_ROW. */
p7_row_placement p7_rows_place(p7_context *ctx, p7_matrix_contents *contents,
                               const p7_matrix_source *source);

#endif
