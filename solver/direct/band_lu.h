/* LU with partial pivoting of a sparse matrix on the host, ordered into a band. Calls are local. */
#ifndef P7_DIRECT_BAND_LU_H
#define P7_DIRECT_BAND_LU_H

#include "solver/linalg/matrix.h"

typedef struct {
  int32_t rows, half_width;
  int32_t *place; /* of each row and column in the band's order */
  int32_t *pivot;
  double *row_scale;
  double *band; /* column by column, 3 half_width + 1 each */
  double *work;
} p7_band_lu;

/* `a` is square and lies on the host. Fails with P7_BAD_INPUT if rows * half_width^2, which the
 * time follows, is above 4 * 10^10. Leaves scratch behind. */
void p7_band_lu_create(p7_context *ctx, p7_band_lu *lu, const p7_global_rows *a);
/* Accepts a zeroed or half-built factorisation. */
void p7_band_lu_destroy(p7_context *ctx, p7_band_lu *lu);
/* Replaces the right-hand side v by the solution. */
void p7_band_lu_solve(const p7_band_lu *lu, double *v);

#endif
