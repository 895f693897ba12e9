/* A matrix: this rank's rows as they were uploaded, with local columns. */
#ifndef P7_ADAPTERS_AMGX_MATRIX_H
#define P7_ADAPTERS_AMGX_MATRIX_H

#include "solver/adapters/amgx/engine.h"
#include "solver/adapters/amgx/maps.h"
#include "solver/adapters/amgx/vector.h"

typedef struct {
  p7x_member member;
  p7_block_csr csr;
  p7x_version version; /* zeros while it is empty */
  bool distributed;    /* over the ranks of the resources; else each rank has a matrix of its own */
  p7_range rows;       /* of blocks, numbered rank by rank */
  int *global_row;     /* on the host: the caller's number of each row; NULL if it is the same */
  p7x_maps maps;
  p7x_engine helper; /* for products, checks and files */
} p7x_matrix;

static inline MPI_Comm p7x_matrix_comm(const p7x_matrix *matrix) {
  return matrix->distributed ? matrix->member.resources->comm : matrix->member.resources->alone;
}

/* Local. Makes the matrix's ranks those of the call, and fails if it is empty. Accepts NULL. */
bool p7x_matrix_join(p7x_call *call, const p7x_matrix *matrix);
/* Local. Fails unless the vector, called `name`, has the matrix's rows. */
bool p7x_matrix_fits(p7x_call *call, const p7x_matrix *matrix, const p7x_vector *vector,
                     const char *name);

/* Filling a matrix. The first is local: it makes the call collective if the matrix is to be
 * distributed. The second frees the old arrays, allocates those of `shape`'s sizes, numbers the
 * rows and agrees. The third agrees, and leaves the matrix empty after a failure. */
p7x_matrix *p7x_matrix_enter(p7x_call *call, AMGX_matrix_handle handle, bool distributed);
bool p7x_matrix_begin(p7x_call *call, p7x_matrix *matrix, p7_block_csr shape, bool has_diagonal);
void p7x_matrix_finish(p7x_call *call, p7x_matrix *matrix);
/* Local. Copies the arrays that are not NULL. */
void p7x_matrix_import_values(p7x_call *call, p7x_matrix *matrix, const void *value,
                              const void *diagonal);

/* Collective, and agrees first. Gives the helper the matrix, or its pattern filled with ones. */
bool p7x_matrix_load_helper(p7x_call *call, p7x_matrix *matrix, bool pattern);

#endif
