/* C = R A P over ranks. A rank fetches the rows of P for the ghost columns of A, and the rows of A
 * P for the ghost columns of R, which their owners compute; the rest is local. */
#include "solver/linalg/product.h"

/* The rows of middle * right that `halo` names as ghosts, computed by their owners. */
static p7_csr fetch_product_rows(p7_context *ctx, p7_triple inner, const p7_halo *halo,
                                 p7_numbering *numbering) {
  inner.pick = halo->send_row;
  inner.rows = halo->sends;
  const p7_csr rows = p7_triple_product(ctx, P7_SPGEMM_OWN, &inner, 0, NULL);
  const p7_global_rows global_rows = p7_numbering_export(ctx, numbering, &rows);
  p7_free(ctx, rows.column);
  return p7_global_rows_fetch(ctx, halo, &global_rows, numbering);
}

/* The kernels of products do not read blocks, so those get a copy in scratch. */
static p7_sparse factor_of(p7_context *ctx, const p7_matrix *m) {
  return m->local.form == P7_FORM_BLOCKS ? p7_matrix_scratch_copy(ctx, m).local : m->local;
}

/* `left` may be NULL. */
void p7_matrix_galerkin(p7_context *ctx, p7_spgemm spgemm, const p7_matrix *left,
                        const p7_matrix *middle, const p7_matrix *right, p7_matrix *c,
                        p7_product_shape *shape) {
  const int64_t mark = p7_scratch_mark(ctx);
  p7_numbering numbering = p7_numbering_create(ctx, right);
  p7_triple triple = {
      .rows = middle->rows.count, .middle = factor_of(ctx, middle), .right = factor_of(ctx, right)};
  if (ctx->ranks > 1)
    triple.right_ghosts = p7_matrix_fetch_rows(ctx, right, &middle->halo, &numbering);
  if (spgemm == P7_SPGEMM_OWN || (left && ctx->ranks > 1))
    p7_triple_prepare(ctx, &triple);
  if (left) {
    if (ctx->ranks > 1)
      triple.product_ghosts = fetch_product_rows(ctx, triple, &left->halo, &numbering);
    triple.has_left = true;
    triple.left = factor_of(ctx, left);
    triple.rows = left->rows.count;
  }
  p7_csr rows =
      p7_triple_product(ctx, spgemm, &triple, right->columns.count + numbering.count, shape);
  p7_triple_release(ctx, &triple);
  p7_matrix_assemble(ctx, c, left ? middle->use : right->use, &rows, right->columns, numbering.id,
                     numbering.count);
  p7_scratch_rewind(ctx, mark);
}

void p7_matrix_multiply(p7_context *ctx, p7_spgemm spgemm, const p7_matrix *a, const p7_matrix *b,
                        p7_matrix *c) {
  p7_matrix_galerkin(ctx, spgemm, NULL, a, b, c, NULL);
}
