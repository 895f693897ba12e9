/* With R = S C, where C has the pieces and S adds them up, R A P = S (C A P). The second product
 * has the same long rows, but their terms are already summed within each piece. */
#include "solver/linalg/pieces.h"

#include "solver/backend/backend.h"
#include "solver/linalg/global_rows.h"
#include "solver/linalg/pieces_kernels.h"
#include "solver/linalg/product.h"

void p7_pieces_cut(p7_context *ctx, const p7_matrix *m, int longest, int fewest,
                   p7_pieces *pieces) {
  const p7_csr *whole = &m->local.rest;
  p7_pieces_args args = {.whole = *whole, .longest = longest};
  args.sum.start = P7_SCRATCH(ctx, (int64_t)whole->rows + 1, int64_t);
  p7_launch(ctx, &p7_pieces_count_kernel, whole->rows, &args);
  args.sum = p7_csr_from_counts(ctx, args.sum.start, whole->rows, false);
  if (p7_all_true(ctx, args.sum.entries <= (int64_t)whole->rows + fewest) || !p7_ok(ctx)) {
    p7_csr_free(ctx, &args.sum);
    return;
  }
  p7_csr *cut = &args.pieces;
  *cut = (p7_csr){.rows = p7_local_count(ctx, args.sum.entries, "pieces of rows"),
                  .entries = whole->entries};
  cut->start = P7_ZEROS(ctx, P7_USE_SCRATCH, (int64_t)cut->rows + 1, int64_t);
  cut->column = P7_SCRATCH(ctx, cut->entries, int32_t);
  p7_copy(ctx, cut->column, whole->column, (size_t)cut->entries * sizeof *cut->column);
  if (whole->value.exact) {
    cut->value.exact = P7_SCRATCH(ctx, cut->entries, double);
    p7_copy(ctx, cut->value.exact, whole->value.exact, (size_t)cut->entries * sizeof(double));
  }
  p7_launch(ctx, &p7_pieces_list_kernel, whole->rows, &args);
  p7_matrix_assemble_ordered(ctx, &pieces->rows, m->use, cut, m->columns, m->halo.ghost_id,
                             m->halo.ghosts);
  p7_matrix_assemble(ctx, &pieces->sum, m->use, &args.sum, pieces->rows.rows, NULL, 0);
}

void p7_pieces_multiply(p7_context *ctx, const p7_pieces *left, const p7_matrix *middle,
                        const p7_matrix *right, p7_matrix *c) {
  p7_matrix product = {0}, identity = {0};
  p7_matrix_galerkin(ctx, P7_SPGEMM_OWN, &left->rows, middle, right, &product, NULL);
  p7_matrix_keep_sums(ctx, &product);
  p7_matrix_identity(ctx, right->columns, right->columns, &identity);
  p7_matrix_galerkin(ctx, P7_SPGEMM_OWN, &left->sum, &product, &identity, c, NULL);
  p7_matrix_destroy(ctx, &identity);
  p7_matrix_destroy(ctx, &product);
}

void p7_pieces_destroy(p7_context *ctx, p7_pieces *pieces) {
  p7_matrix_destroy(ctx, &pieces->sum);
  p7_matrix_destroy(ctx, &pieces->rows);
}
