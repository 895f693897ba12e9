/* A linear system from a MatrixMarket, PETSc binary, AMGX binary or hypre IJ file, plain or
 * gzipped, recognised by its content. Calls are collective unless marked, and end with an
 * agreement. */
#ifndef P7_IO_MATRIX_FILE_H
#define P7_IO_MATRIX_FILE_H

#include "io/matrix/file_types.h"
#include "io/ordering.h"

/* Local. Whether there is such a file, or parts that hypre wrote under this name. */
bool p7_matrix_file_exists(const char *path);
/* Leaves `file` zeroed after a failure. */
void p7_matrix_file_read(p7_context *ctx, p7_matrix_file *file, const p7_matrix_source *source);
/* Local. The file's number of a local column, or of a row. */
int64_t p7_matrix_file_index(const p7_matrix_file *file, int32_t column);
/* Local. Points into `file`. */
p7_ordering p7_matrix_file_ordering(const p7_matrix_file *file);

/* Local. Fills the device arrays of p7_solver_begin_csr with the matrix of step `step`: D A D,
 * where d_i = exp(0.05 (sin(2 pi i / n + 0.1 step) - sin(2 pi i / n))) for row i of the file. Step
 * 0 is the file's matrix, bit for bit. That would move a null space, so under P7_DRIFT_SAME_SUMS
 * the diagonal keeps each row's sum instead, and under P7_DRIFT_UNIFORM every d_i is d_0. */
void p7_matrix_file_fill(p7_context *ctx, const p7_matrix_file *file, int step,
                         const p7_csr_arrays *arrays);
/* Local. Frees the entries once they will not be handed over again; the rest stays. */
void p7_matrix_file_drop_entries(p7_context *ctx, p7_matrix_file *file);
/* Local. Accepts a zeroed file, and zeroes it. */
void p7_matrix_file_destroy(p7_context *ctx, p7_matrix_file *file);

/* This rank's part of the vectors in a file of their own, one after another, in a host array that
 * the caller frees. The ordering may be a grid's. A wrong length and values that are not finite are
 * refused. */
double *p7_vector_file_read(p7_context *ctx, const char *path, const p7_ordering *ordering,
                            int *columns);

/* A few columns of numbers, spread over the ranks in scratch. */
typedef struct {
  int64_t rows;
  int columns;
  const int64_t *split;
  const double *part[P7_MAX_MODES];
  int64_t mark;
} p7_table;

/* Reads a MatrixMarket array, or a line of numbers for each row. most_columns <= P7_MAX_MODES. */
void p7_table_read(p7_context *ctx, p7_table *table, const char *path, int most_columns);
/* This rank's part of a column, into a host array. */
void p7_table_column(p7_context *ctx, const p7_table *table, int column,
                     const p7_ordering *ordering, double *values);
/* Local. Frees all scratch from the table on, after a failure too. */
void p7_table_destroy(p7_context *ctx, const p7_table *table);

#endif
