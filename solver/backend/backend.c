#include "solver/backend/backend.h"

#include "solver/backend/table.h"
#include "solver/base/transport.h"

void p7_backend_select(p7_context *ctx) {
  if (ctx->device)
    ctx->backend->select(ctx);
}

static bool is_timed(const p7_context *ctx) {
  return !ctx->device || ctx->timers.profile;
}

double p7_work_begin(p7_context *ctx) {
  if (!is_timed(ctx))
    return 0;
  p7_synchronize(ctx);
  return MPI_Wtime();
}

void p7_work_end(p7_context *ctx, const char *name, double begun) {
  if (is_timed(ctx)) {
    p7_synchronize(ctx);
    p7_timers_add_kernel(ctx, name, MPI_Wtime() - begun);
  }
  ctx->timers.next_bytes = 0;
}

void p7_launch(p7_context *ctx, const p7_kernel *kernel, int64_t n, const void *args) {
  if (!p7_ok(ctx) || n <= 0) {
    ctx->timers.next_bytes = 0;
    return;
  }
  const double begun = p7_work_begin(ctx);
  ctx->backend->launch(ctx, kernel, n, args);
  p7_work_end(ctx, kernel->name, begun);
}

void p7_sums_take(p7_context *ctx, double *sums, int count) {
  double all[P7_MAX_SUMS] = {0};
  if (p7_ok(ctx))
    ctx->backend->take_sums(ctx, all);
  memcpy(sums, all, (size_t)count * sizeof *sums);
}

double *p7_sums(p7_context *ctx) {
  return ctx->backend->sums(ctx);
}

void *p7_mailbox(p7_context *ctx) {
  return ctx->backend->mailbox(ctx);
}

void p7_forget_failure(p7_context *ctx) {
  p7_recover(ctx);
  p7_sum_take(ctx);
  ctx->level = 0;
}

double p7_sum_take(p7_context *ctx) {
  double sum = 0;
  p7_sums_take(ctx, &sum, 1);
  return sum;
}

void p7_copy(p7_context *ctx, void *to, const void *from, size_t bytes) {
  if (p7_ok(ctx) && bytes > 0)
    ctx->backend->copy(ctx, to, from, bytes);
}

void p7_fill_bytes(p7_context *ctx, void *to, int byte, size_t bytes) {
  if (p7_ok(ctx) && bytes > 0)
    ctx->backend->fill(ctx, to, byte, bytes);
}

void p7_upload(p7_context *ctx, void *device, const void *host, size_t bytes) {
  p7_transport_await(ctx);
  p7_copy(ctx, device, host, bytes);
  p7_synchronize(ctx);
}

void p7_download(p7_context *ctx, void *host, const void *device, size_t bytes) {
  if (p7_ok(ctx) && bytes > 0)
    ctx->backend->download(ctx, host, device, bytes);
  if (!p7_ok(ctx) && host)
    memset(host, 0, bytes);
}

void p7_synchronize(p7_context *ctx) {
  p7_await_flag(ctx, NULL);
}

void p7_await_flag(p7_context *ctx, const int *flag) {
  if (p7_ok(ctx) && ctx->device)
    ctx->backend->synchronize(ctx, flag);
}

void *p7_alloc_zeros(p7_context *ctx, p7_use use, int64_t count, size_t size) {
  void *memory = p7_alloc(ctx, P7_SPACE_DEVICE, use, count, size);
  p7_fill_bytes(ctx, memory, 0, (size_t)count * size);
  return memory;
}

int64_t p7_read_int64(p7_context *ctx, const int64_t *array, int64_t index) {
  int64_t value = 0;
  if (p7_ok(ctx))
    p7_download(ctx, &value, array + index, sizeof value);
  return value;
}

double p7_read_double(p7_context *ctx, const double *array, int64_t index) {
  double value = 0;
  if (p7_ok(ctx))
    p7_download(ctx, &value, array + index, sizeof value);
  return value;
}

void p7_fence(p7_context *ctx) {
  if (p7_ok(ctx) && ctx->device)
    ctx->backend->fence(ctx);
}

void p7_fence_copy(p7_context *ctx, void *to, const void *from, size_t bytes) {
  if (p7_ok(ctx))
    ctx->backend->fence_copy(ctx, to, from, bytes);
}

void p7_prefix_sums(p7_context *ctx, int64_t *counts, int64_t n) {
  if (!p7_ok(ctx))
    return;
  const double begun = p7_work_begin(ctx);
  ctx->backend->scan(ctx, counts, n);
  p7_work_end(ctx, "p7_scan", begun);
}

int64_t p7_scan(p7_context *ctx, int64_t *counts, int64_t n) {
  p7_prefix_sums(ctx, counts, n);
  return n > 0 ? p7_read_int64(ctx, counts, n) : 0;
}

int64_t p7_sort_unique(p7_context *ctx, int64_t *keys, int64_t n) {
  if (!p7_ok(ctx) || n == 0)
    return 0;
  const double begun = p7_work_begin(ctx);
  const int64_t distinct = ctx->backend->sort_unique(ctx, keys, n);
  p7_work_end(ctx, "p7_sort_unique", begun);
  return distinct;
}

void p7_sort_pairs(p7_context *ctx, int32_t *keys, int32_t *items, int32_t n, int32_t key_limit) {
  if (!p7_ok(ctx) || n == 0)
    return;
  const double begun = p7_work_begin(ctx);
  ctx->backend->sort_pairs(ctx, keys, items, n, key_limit);
  p7_work_end(ctx, "p7_sort_pairs", begun);
}

void p7_trace_push(p7_context *ctx, const char *name) {
  if (ctx->device)
    ctx->backend->trace(name);
}

void p7_trace_pop(p7_context *ctx) {
  p7_trace_push(ctx, NULL);
}
