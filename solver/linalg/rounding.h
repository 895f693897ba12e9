/* Doubles rounded to the 24 significant bits of single precision. The exponent keeps its range, so
 * nothing overflows and scaling by a power of two commutes. Calls are local; arrays are device's.
 */
#ifndef P7_LINALG_ROUNDING_H
#define P7_LINALG_ROUNDING_H

#include "solver/base/context.h"

void p7_round_values(p7_context *ctx, int64_t count, double *values);
/* With `keep_sums` the diagonal is not rounded but takes up what the row's other entries lose, so
 * that a constant null space stays one. */
void p7_round_rows(p7_context *ctx, int64_t rows, const p7_csr_arrays *csr, bool keep_sums);

#endif
