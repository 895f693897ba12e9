/* Incomplete factorisation on a given pattern. */
#ifndef P7_ILU_FACTOR_H
#define P7_ILU_FACTOR_H

#include "solver/base/settings.h"
#include "solver/ilu/block.h"
#include "solver/linalg/matrix.h"
#include "solver/linalg/operator.h"

/* Local. One fixed-point sweep: all rows of `to` at once, each eliminated with the rows of `from`.
 * The result is finite and has usable pivots. */
void p7_factor_sweep(p7_context *ctx, const p7_ilu_block *block, const p7_ilu_rows *from,
                     const p7_ilu_rows *to);

/* Collective. Factorises the block exactly on the pattern of `factors`, whose values it overwrites.
 * The diagonal is shifted, with a warning, as far as sound and stable factors need. */
p7_preconditioner *p7_factor_finish(p7_context *ctx, const p7_settings *settings,
                                    const p7_matrix *a, const p7_ilu_block *block,
                                    const p7_ilu_rows *factors, const char *name);

#endif
