/* Triangular preconditioners of each rank's own block. Constructors are collective, read `a` in
 * any storage and keep no pointer into it. */
#ifndef P7_ILU_ILU_H
#define P7_ILU_ILU_H

#include "solver/base/settings.h"
#include "solver/linalg/matrix.h"
#include "solver/linalg/operator.h"

p7_preconditioner *p7_ilu0_create(p7_context *ctx, const p7_settings *settings, const p7_matrix *a);
p7_preconditioner *p7_parilut_create(p7_context *ctx, const p7_settings *settings,
                                     const p7_matrix *a);

/* One multicolour sweep from zero, of Gauss-Seidel, symmetric Gauss-Seidel or DILU, for the matrix
 * `scale` * a, whose entries fit `precision`. */
p7_preconditioner *p7_multicolour_create(p7_context *ctx, p7_smoother_kind kind, const p7_matrix *a,
                                         double scale, p7_precision precision);

#endif
