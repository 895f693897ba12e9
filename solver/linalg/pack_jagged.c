/* Each slice holds the first entries of all its rows, then the second ones of those that have them,
 * and so on, with the longest rows first. These are the jagged diagonals of Saad, "Krylov subspace
 * methods on supercomputers", SIAM J. Sci. Stat. Comput. 10, 1989, within a warp. */
#include "solver/linalg/pack_jagged.h"

#include "solver/backend/backend.h"
#include "solver/linalg/pack_jagged_kernels.h"

/* In place, the entries pass through scratch in so many pieces. */
enum { PIECES = 8 };

void p7_jagged_lay_out(p7_context *ctx, const p7_csr *csr, bool has_ghosts, int width,
                       p7_sparse *packed) {
  const int64_t slices = p7_divide_up(csr->rows, P7_SLICE), rows = slices * P7_SLICE;
  packed->form = P7_FORM_JAGGED;
  packed->jagged.width = width;
  packed->jagged.length = P7_SCRATCH(ctx, rows, uint8_t);
  packed->jagged.rank = P7_SCRATCH(ctx, rows, uint8_t);
  packed->jagged.before = P7_SCRATCH(ctx, slices * width, uint16_t);
  P7_LAUNCH(ctx, p7_jagged_measure, rows, *csr, *packed, has_ghosts);
  P7_LAUNCH(ctx, p7_jagged_rank, rows, *csr, *packed, has_ghosts);
  p7_prefix_sums(ctx, packed->slice_start, slices);
  packed->stored =
      packed->rest_bits ? p7_read_int64(ctx, packed->slice_start, slices) : csr->entries;
}

void p7_jagged_fill(p7_context *ctx, const p7_csr *csr, p7_sparse *packed) {
  packed->column = P7_SCRATCH(ctx, packed->stored, int32_t);
  packed->value.exact = csr->value.exact ? P7_SCRATCH(ctx, packed->stored, double) : NULL;
  P7_LAUNCH(ctx, p7_jagged_copy, csr->rows, .csr = *csr, .m = *packed);
}

/* A slice ends no later than its rows did in CSR, so a piece overwrites none that is yet to come.
 */
void p7_jagged_fill_in_place(p7_context *ctx, p7_csr *csr, p7_sparse *packed) {
  const int64_t slices = p7_divide_up(csr->rows, P7_SLICE);
  int64_t row[PIECES + 1] = {0}, entry[PIECES + 1] = {0}, most = 0;
  for (int k = 1; k <= PIECES; k++) {
    row[k] = P7_MIN(slices * k / PIECES * P7_SLICE, csr->rows);
    entry[k] = p7_read_int64(ctx, csr->start, row[k]);
    most = P7_MAX(most, entry[k] - entry[k - 1]);
  }
  p7_csr piece = {.start = csr->start, .column = P7_SCRATCH(ctx, most, int32_t)};
  piece.value.exact = P7_SCRATCH(ctx, most, double);
  if (!p7_ok(ctx))
    return;
  packed->column = csr->column;
  packed->value = csr->value;
  for (int k = 0; k < PIECES; k++) {
    const size_t count = (size_t)(entry[k + 1] - entry[k]);
    p7_copy(ctx, piece.column, csr->column + entry[k], count * sizeof *piece.column);
    p7_copy(ctx, piece.value.exact, csr->value.exact + entry[k], count * sizeof(double));
    P7_LAUNCH(ctx, p7_jagged_copy, row[k + 1] - row[k], piece, row[k], entry[k], *packed);
  }
  if (p7_ok(ctx))
    *csr = (p7_csr){.start = csr->start};
}
