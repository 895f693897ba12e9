/* Writes a distributed system as MatrixMarket. */
#ifndef P7_IO_MATRIX_WRITE_H
#define P7_IO_MATRIX_WRITE_H

#include "io/ordering.h"

struct p7_matrix;

/* Local. The host memory that rank 0 takes to write a matrix with so many entries. */
int64_t p7_matrix_write_bytes(int64_t entries);

/* Collective. The bytes do not depend on the ranks, and the values read back
 * exactly. `path` appears only when it is whole. `rhs` and `guess` are host arrays that go under
 * an %%AMGX line, as amgx_mpi_capi -om writes them, or NULL on every rank. That line also holds
 * a block size above 1. */
void p7_matrix_write(p7_context *ctx, const char *path, const struct p7_matrix *matrix,
                     const p7_ordering *ordering, int block, const double *rhs,
                     const double *guess);
/* The same for the matrix that a solver holds. */
void p7_system_write_blocks(p7_solver *solver, const char *path, const p7_ordering *ordering,
                            int block, const double *rhs, const double *guess);

#endif
