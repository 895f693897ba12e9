/* A block preconditioner for saddle points and constraint rows. */
#ifndef P7_INDEFINITE_SCHUR_H
#define P7_INDEFINITE_SCHUR_H

#include "solver/base/settings.h"
#include "solver/linalg/operator.h"

/* Collective. Borrows the system behind `op`. Under MINRES and CG the result is positive definite.
 * Refuses a matrix without a diagonal. */
p7_preconditioner *p7_schur_create(p7_context *ctx, const p7_settings *settings, p7_operator *op);

#endif
