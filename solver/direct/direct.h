/* The last resort for a small system: its exact inverse as the preconditioner. */
#ifndef P7_DIRECT_DIRECT_H
#define P7_DIRECT_DIRECT_H

#include "solver/base/settings.h"
#include "solver/linalg/system.h"

/* Local. Has it at most 200,000 rows and 5,000,000 entries? */
bool p7_direct_applies(int64_t rows, int64_t nonzeros);
/* Collective. Gathers such a matrix on rank 0's host and factors it there. Fails with P7_BAD_INPUT
 * if its band is too wide. */
p7_preconditioner *p7_direct_create(p7_context *ctx, const p7_settings *settings,
                                    p7_operator *system);

#endif
