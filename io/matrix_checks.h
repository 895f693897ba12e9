/* The checks of amgx_mpi_capi -cd and -cs, on a matrix that still has its entries. Collective. */
#ifndef P7_IO_MATRIX_CHECKS_H
#define P7_IO_MATRIX_CHECKS_H

#include "io/matrix_file.h"

/* The number of rows in which |a_ii| is below the sum of the other |a_ij|. */
int64_t p7_matrix_file_undominated_rows(p7_context *ctx, const p7_matrix_file *file);

typedef struct {
  bool pattern; /* a_ji is stored wherever a_ij is */
  bool values;  /* and the two agree to 1e-12 of the larger */
} p7_symmetry;

p7_symmetry p7_matrix_file_symmetry(p7_context *ctx, const p7_matrix_file *file);

#endif
