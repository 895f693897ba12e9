/* Weights that vary from cell to cell, as a sparse matrix. Its rows are the cells of each rank's
 * box in turn. Calls are collective; after a failure the caller still destroys the matrix. */
#ifndef P7_STRUCTURED_MATRIX_H
#define P7_STRUCTURED_MATRIX_H

#include "solver/linalg/matrix.h"
#include "solver/structured/layout.h"
#include "solver/structured/weights.h"

/* Local, and the same on all ranks. Can each box and its ghosts be numbered in 32 bits? */
bool p7_layout_fits_matrix(const p7_layout *layout);

/* `precision` is that of the weights. An empty row gets the diagonal `idle`. */
void p7_weights_assemble(p7_context *ctx, const p7_layout *layout, const p7_weights *weights,
                         p7_precision precision, double idle, p7_matrix *m);
/* A pattern without values that has each coupling once, for weights in double precision. */
void p7_weights_list_links(p7_context *ctx, const p7_layout *layout, const p7_weights *weights,
                           p7_matrix *m);

#endif
