/* What a triple product's kernels want to know of its factors beforehand. */
#include "solver/backend/backend.h"
#include "solver/linalg/matrix.h"
#include "solver/linalg/triple_prepare_kernels.h"
#include "solver/linalg/triple_product.h"

/* As a tentative prolongator mostly is on one rank. */
static bool is_one_column(const p7_triple *triple) {
  const p7_sparse *right = &triple->right;
  return right->form == P7_FORM_SELL && right->uniform_width == 1 && !p7_sparse_has_values(right) &&
         right->rest.rows == 0 && triple->right_ghosts.rows == 0;
}

/* Copies right for fast gathers, if its rows are short and nothing would be rounded. */
static void prepare_right(p7_context *ctx, p7_triple *triple) {
  const p7_sparse *right = &triple->right;
  p7_right_args args = {.right = *right, .ghosts = p7_sparse_from_csr(&triple->right_ghosts, 0)};
  const int64_t rows = (int64_t)right->rows + args.ghosts.rows;
  double maxima[2];
  args.maxima = P7_ZEROS(ctx, P7_USE_SCRATCH, 2, double);
  args.column = p7_sparse_has_values(right) ? NULL : P7_SCRATCH(ctx, rows, int32_t);
  p7_launch(ctx, &p7_right_measure_kernel, rows, &args);
  p7_download(ctx, maxima, args.maxima, sizeof maxima);
  triple->right_max = maxima[1];
  if (args.column && maxima[0] <= 1) {
    triple->right_column = args.column;
    return;
  }
  p7_free(ctx, args.column);
  if (right->value.exact || right->rest.value.exact || maxima[0] > P7_SHORT_ROW)
    return;
  triple->right_rows = args.rows = P7_SCRATCH(ctx, rows, p7_short_row);
  p7_launch(ctx, &p7_right_copy_kernel, rows, &args);
}

void p7_triple_prepare(p7_context *ctx, p7_triple *triple) {
  if (is_one_column(triple)) {
    triple->right_column = triple->right.column;
    triple->right_max = 1;
  } else {
    prepare_right(ctx, triple);
  }
  if (!ctx->gpu_layout)
    return;
  int32_t *bound = P7_SCRATCH(ctx, triple->middle.rows, int32_t);
  P7_LAUNCH(ctx, p7_bound_rows, triple->middle.rows, .m = triple->middle, .bound = bound);
  triple->middle_bound = bound;
}

void p7_triple_release(p7_context *ctx, const p7_triple *triple) {
  p7_free(ctx, triple->middle_bound);
  p7_free(ctx, triple->right_rows);
  if (!is_one_column(triple))
    p7_free(ctx, triple->right_column);
}
