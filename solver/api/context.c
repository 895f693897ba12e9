/* A context of the caller's own, and what may be asked of any context. */
#include "solver/backend/backend.h"
#include "solver/backend/caller.h"
#include "solver/backend/inventory.h"
#include "solver/backend/quota.h"

#include <omp.h>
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

const char *p7_gpu_absence(void) {
  p7_inventory inventory = {0};
  p7_inventory_take(&inventory);
  return inventory.absence;
}

p7_context *p7_context_create_on_gpu(MPI_Comm comm, int device) {
  p7_context *ctx = malloc(sizeof *ctx);
  if (!ctx)
    return NULL;
  void *caller = p7_caller_save();
  p7_context_init(ctx, comm);
  /* For copies from the host. No rank is asked, so all of them may share these cores. */
  ctx->threads = (int)fmax(1, fmin(omp_get_max_threads(), p7_quota_cores("")) / ctx->ranks);
  p7_backend_open_cuda(ctx, device);
  p7_caller_restore(caller);
  return ctx;
}

void *p7_context_enter(p7_context *ctx) {
  void *caller = ctx->device ? p7_caller_save() : NULL;
  p7_backend_select(ctx);
  return caller;
}

void p7_context_leave(void *entered) {
  p7_caller_restore(entered);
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
