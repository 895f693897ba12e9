/* Opens and closes a back end. Only this file names them, since they call backend.c in turn. */
#include "solver/backend/backend.h"
#include "solver/backend/table.h"
#include "solver/backend/transports.h"

static void open_backend(p7_context *ctx, const p7_backend *backend, int ordinal) {
  ctx->backend = backend;
  ctx->transport = &p7_host_transport;
  ctx->arena.source = backend->memory;
  backend->open(ctx, ordinal);
  ctx->gpu_layout = ctx->device != NULL;
}

void p7_backend_open_cpu(p7_context *ctx, int threads) {
  ctx->threads = threads;
  open_backend(ctx, &p7_cpu_backend, 0);
}

void p7_backend_open_cuda(p7_context *ctx, int ordinal) {
  const p7_backend *backend = P7_IF_CUDA(&p7_cuda_backend);
  if (backend)
    open_backend(ctx, backend, ordinal);
  else
    p7_fail(ctx, P7_ERROR, "this build has no CUDA back end");
}

void p7_backend_close(p7_context *ctx) {
  if (!ctx->backend)
    return;
  p7_backend_select(ctx);
  p7_arena_close(ctx);
  ctx->backend->close(ctx);
  ctx->backend = NULL;
}
