/* What the solver itself can say of a lack of memory. Calls are local. Figures for what would fit
 * come from the memory model, which lies above the solver because it runs one. */
#ifndef P7_API_ADVICE_H
#define P7_API_ADVICE_H

#include "solver/base/arena.h"

/* Fails if this rank's box of a valid grid cannot fit, whatever the method. */
void p7_refuse_hopeless(p7_context *ctx, const p7_grid *grid, bool is_stencil);
/* Appends the remedies to the message. */
void p7_advise(p7_failure *failure, bool is_grid, bool offer_jacobi);

#endif
