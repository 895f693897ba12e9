/* Joins the records of Krylov runs that follow each other. Calls are collective unless marked. */
#ifndef P7_DRIVER_HISTORY_H
#define P7_DRIVER_HISTORY_H

#include "solver/krylov/krylov.h"

/* Local, but all ranks do it: puts back an agreed failure, or none, that was set aside. */
static inline void p7_fail_again(p7_context *ctx, const p7_failure *failure) {
  ctx->failure = *failure;
  ctx->agreed = failure->status != P7_OK;
}

/* A new array, or NULL after a failure: the history of `before`, then scale * later[1 .. count]. */
double *p7_history_join(p7_context *ctx, const p7_krylov_result *before, const double *later,
                        int64_t count, double scale);
/* Adds the iterations and the scaled history of `later` to `all`, and frees that history. The
 * context's status must be agreed. */
void p7_history_append(p7_context *ctx, p7_krylov_result *all, p7_krylov_result *later,
                       double scale);

#endif
