/* Transposes and products of distributed matrices. Calls are collective unless marked; results are
 * in P7_FORM_CSR and repeat bit for bit. */
#ifndef P7_LINALG_PRODUCT_H
#define P7_LINALG_PRODUCT_H

#include "solver/base/settings.h"
#include "solver/linalg/global_rows.h"
#include "solver/linalg/triple_product.h"

void p7_matrix_transpose(p7_context *ctx, const p7_matrix *m, p7_matrix *transposed);
/* c = a * b */
void p7_matrix_multiply(p7_context *ctx, p7_spgemm spgemm, const p7_matrix *a, const p7_matrix *b,
                        p7_matrix *c);
/* c = left * middle * right, without storing middle * right unless cuSPARSE is asked for.
 * `shape`, which may be NULL, serves a product that is formed again with other values. */
void p7_matrix_galerkin(p7_context *ctx, p7_spgemm spgemm, const p7_matrix *left,
                        const p7_matrix *middle, const p7_matrix *right, p7_matrix *c,
                        p7_product_shape *shape);

#endif
