/* Transposes and products of distributed matrices. Calls are collective unless marked; results are
 * in P7_FORM_CSR and repeat bit for bit. */
#ifndef P7_LINALG_PRODUCT_H
#define P7_LINALG_PRODUCT_H

#include "solver/base/settings.h"
#include "solver/linalg/numbering.h"
#include "solver/linalg/triple_product.h"

/* Sends one row for each item of the halo's plan and returns those received, in scratch. */
p7_global_rows p7_global_rows_move(p7_context *ctx, const p7_halo *halo, p7_direction direction,
                                   const p7_global_rows *parcel);

/* Sends `parcel` to the ghosts, frees it, and numbers the columns of the rows received. */
p7_csr p7_global_rows_fetch(p7_context *ctx, const p7_halo *halo, const p7_global_rows *parcel,
                            p7_numbering *numbering);

/* The rows of m that `halo` names as ghosts, in scratch, with their columns in `numbering`. */
p7_csr p7_matrix_fetch_rows(p7_context *ctx, const p7_matrix *m, const p7_halo *halo,
                            p7_numbering *numbering);

void p7_matrix_transpose(p7_context *ctx, const p7_matrix *m, p7_matrix *transposed);
/* c = a * b */
void p7_matrix_multiply(p7_context *ctx, p7_spgemm spgemm, const p7_matrix *a, const p7_matrix *b,
                        p7_matrix *c);
/* c = r * a * p, without storing a * p unless cuSPARSE is asked for. `shape`, which may be NULL,
 * serves a product that is formed again with other values. */
void p7_matrix_galerkin(p7_context *ctx, p7_spgemm spgemm, const p7_matrix *r, const p7_matrix *a,
                        const p7_matrix *p, p7_matrix *c, p7_product_shape *shape);

#endif
