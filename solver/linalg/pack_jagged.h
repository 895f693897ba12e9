/* Slices without padding, for a GPU. Calls are local. */
#ifndef P7_LINALG_PACK_JAGGED_H
#define P7_LINALG_PACK_JAGGED_H

#include "solver/linalg/matrix.h"

/* The longest row of the main part that its tables can describe. */
enum { P7_WIDEST_JAGGED = UINT8_MAX };

/* Lays out the first `width` owned entries of each row, in scratch. `packed` has room for its
 * slice_start, and cleared rest_bits if there may be a rest. */
void p7_jagged_lay_out(p7_context *ctx, const p7_csr *csr, bool has_ghosts, int width,
                       p7_sparse *packed);
/* Gives it its entries, in scratch. */
void p7_jagged_fill(p7_context *ctx, const p7_csr *csr, p7_sparse *packed);
/* The same in the arrays of `csr`, which it takes over. They are untouched after a failure. */
void p7_jagged_fill_in_place(p7_context *ctx, p7_csr *csr, p7_sparse *packed);

#endif
