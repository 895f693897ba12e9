/* Definite preconditioners for a symmetric matrix that is indefinite although its diagonal has one
 * sign, such as K - k^2 M of a wave equation. Calls are collective. */
#ifndef P7_INDEFINITE_WAVES_H
#define P7_INDEFINITE_WAVES_H

#include "solver/base/settings.h"
#include "solver/linalg/system.h"

typedef struct {
  bool indefinite; /* the constant vector proves it */
  bool are_short;  /* if it is indefinite, no coarse level would resolve its waves */
} p7_waves;

p7_waves p7_waves_survey(p7_context *ctx, const p7_system *system);

/* The multigrid of `settings` for K + k^2 M. */
p7_preconditioner *p7_shifted_create(p7_context *ctx, const p7_settings *settings,
                                     const p7_system *system);
/* A polynomial in the matrix that approximates the inverse of its absolute value. Borrows the
 * system. Refuses a zero on the diagonal. */
p7_preconditioner *p7_polynomial_create(p7_context *ctx, const p7_settings *settings,
                                        p7_operator *op);

#endif
