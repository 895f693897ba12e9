#include "solver/driver/history.h"

#include <string.h>

double *p7_history_join(p7_context *ctx, const p7_krylov_result *before, const double *later,
                        int64_t count, double scale) {
  double *joined = P7_NEW_HOST(ctx, P7_USE_VECTORS, before->iterations + count + 1, double);
  if (!p7_agree(ctx)) {
    p7_free(ctx, joined);
    return NULL;
  }
  memcpy(joined, before->history, (size_t)(before->iterations + 1) * sizeof *joined);
  for (int64_t k = 1; k <= count; k++)
    joined[before->iterations + k] = scale * later[k];
  return joined;
}

void p7_history_append(p7_context *ctx, p7_krylov_result *all, p7_krylov_result *later,
                       double scale) {
  /* A run that has not converged is recorded too, so its verdict is set aside meanwhile. */
  const p7_failure verdict = ctx->failure;
  p7_recover(ctx);
  double *joined = p7_history_join(ctx, all, later->history, later->iterations, scale);
  if (joined) {
    p7_free(ctx, all->history);
    all->history = joined;
    all->iterations += later->iterations;
    p7_fail_again(ctx, &verdict);
  }
  p7_free(ctx, later->history);
  later->history = NULL;
}
