/* From sorted triplets to the arrays that the solver takes. Calls are local. */
#ifndef P7_IO_MATRIX_ROW_ASSEMBLY_H
#define P7_IO_MATRIX_ROW_ASSEMBLY_H

#include "io/matrix/file_types.h"
#include "io/matrix/triplets.h"

/* Leaves one cell for each column of a row, whose key is the column itself. Refuses sums that are
 * not finite, and what `repeats` forbids. */
void p7_rows_sum_duplicates(p7_context *ctx, const char *path, p7_repeats repeats, p7_rows *rows);

/* Of summed rows: a column as a host array with zeros in its gaps. */
double *p7_rows_column(p7_context *ctx, const p7_rows *rows, int64_t column, p7_use use);

/* Of summed rows: sets entries, ghosts and csr, given rows and file_row. The ghosts' ids are the
 * file's. */
void p7_rows_to_csr(p7_context *ctx, const p7_rows *rows, p7_matrix_file *file);

#endif
