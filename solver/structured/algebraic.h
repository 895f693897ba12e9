/* Algebraic multigrid for a level of the structured one that halving would not serve. */
#ifndef P7_STRUCTURED_ALGEBRAIC_H
#define P7_STRUCTURED_ALGEBRAIC_H

#include "solver/structured/stencil.h"

/* Collective. A preconditioner for the matrix of these weights, which it does not keep. Their
 * largest diagonal is about `magnitude`; they are `stretched` if they come from cell widths.
 * Returns NULL on failure. */
p7_preconditioner *p7_algebraic_create(p7_context *ctx, const p7_settings *settings,
                                       const p7_layout *layout, const p7_weights *weights,
                                       p7_precision precision, double magnitude, bool stretched);
/* Collective. Prepares it for p7_algebraic_solve in that precision. */
void p7_algebraic_equip(p7_context *ctx, p7_preconditioner *base, p7_precision precision);
/* Solve phase; ranks without cells take part too. u = one cycle on f, at its true scale. */
void p7_algebraic_solve(p7_context *ctx, p7_preconditioner *base, p7_precision precision,
                        const void *f, void *u);

#endif
