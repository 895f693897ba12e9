/* A context of the caller's own, and what may be asked of any context. */
#include "solver/backend/backend.h"

#include <stdlib.h>

p7_context *p7_context_create(MPI_Comm comm, p7_log_function log, void *log_user) {
  p7_context *ctx = malloc(sizeof *ctx);
  if (!ctx)
    return NULL;
  p7_context_init(ctx, comm);
  ctx->log = log;
  ctx->log_user = log_user;
  p7_backend_open_cpu(ctx, 1);
  return ctx;
}

void p7_context_destroy(p7_context *ctx) {
  if (ctx)
    p7_backend_close(ctx);
  free(ctx);
}

MPI_Comm p7_context_comm(const p7_context *ctx) {
  return ctx->comm;
}

int p7_context_rank(const p7_context *ctx) {
  return ctx->rank;
}

int p7_context_ranks(const p7_context *ctx) {
  return ctx->ranks;
}

p7_phase p7_context_phase(const p7_context *ctx) {
  return ctx->phase;
}

void p7_context_set_phase(p7_context *ctx, p7_phase phase) {
  ctx->phase = phase;
}

const char *p7_context_message(const p7_context *ctx) {
  return ctx->failure.message;
}
