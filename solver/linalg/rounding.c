/* Doubles rounded to the 24 significant bits of single precision. The exponent keeps its range, so
 * nothing overflows and scaling by a power of two commutes. */
#include "solver/backend/backend.h"
#include "solver/linalg/rounding_kernels.h"

void p7_round_values(p7_context *ctx, int64_t count, double *values) {
  P7_LAUNCH(ctx, p7_round_value, count, .values = values);
}

void p7_round_rows(p7_context *ctx, int64_t rows, const p7_csr_arrays *csr, bool keep_sums) {
  P7_LAUNCH(ctx, p7_round_row, rows, .csr = *csr, .keep_sums = keep_sums);
}
