/* Krylov methods over an operator and a preconditioner. */
#ifndef P7_KRYLOV_KRYLOV_H
#define P7_KRYLOV_KRYLOV_H

#include "solver/base/settings.h"
#include "solver/linalg/operator.h"

/* Local. The most bytes per row that p7_krylov_solve takes for the residual and the recurrence. */
int64_t p7_krylov_workspace(const p7_krylov_settings *settings, p7_operator *op,
                            p7_preconditioner *preconditioner);

/* Collective. `settings->method` is not automatic; `preconditioner` and `hooks` may be NULL. The
 * outcome is the context's agreed status; `result` is also filled for P7_NOT_CONVERGED and
 * P7_STOPPED, and the caller frees its history. `may_shrink` lets GMRES restart early when memory
 * is short. */
void p7_krylov_solve(p7_context *ctx, const p7_krylov_settings *settings, bool may_shrink,
                     p7_operator *op, p7_preconditioner *preconditioner, const double *b, double *x,
                     const p7_krylov_hooks *hooks, p7_krylov_result *result);

#endif
