/* The last resort for a small system: its exact inverse as the preconditioner. */
#ifndef P7_DRIVER_DIRECT_H
#define P7_DRIVER_DIRECT_H

#include "solver/linalg/matrix.h"
#include "solver/linalg/operator.h"

/* Collective. Gathers `a` on rank 0's host and factors it there. Fails with P7_BAD_INPUT for more
 * than 200,000 rows or 5,000,000 entries, or too wide a band. */
p7_preconditioner *p7_direct_create(p7_context *ctx, const p7_matrix *a);

#endif
