/* Launches, copies and primitives on the context's back end. All calls are local, and do nothing
 * after a failure. "Device" memory is host memory on the CPU. */
#ifndef P7_BACKEND_BACKEND_H
#define P7_BACKEND_BACKEND_H

#include "solver/backend/kernel.h"
#include "solver/base/arena.h"
#include "solver/base/timers.h"

P7_BEGIN_C

void p7_backend_open_cpu(p7_context *ctx, int threads);
/* Fails if the build has no CUDA back end or no code for the card. */
void p7_backend_open_cuda(p7_context *ctx, int ordinal);
/* Frees the arena too. Accepts a context whose opening failed or never happened. */
void p7_backend_close(p7_context *ctx);
/* Makes the context's GPU the calling thread's current one. */
void p7_backend_select(p7_context *ctx);

void p7_launch(p7_context *ctx, const p7_kernel *kernel, int64_t n, const void *args);

#define P7_LAUNCH(ctx, name, n, ...) p7_launch(ctx, &name##_kernel, n, &(name##_args){__VA_ARGS__})
#define P7_LAUNCH_REAL(ctx, precision, name, n, ...)                                               \
  p7_launch(ctx, (precision) == P7_SINGLE ? &name##_kernel_single : &name##_kernel_double, n,      \
            &(name##_args){__VA_ARGS__})

/* Sum kernels add to the context's P7_MAX_SUMS accumulators. This waits, gives the first `count`
 * of this rank, and clears them all. */
void p7_sums_take(p7_context *ctx, double *sums, int count);
double p7_sum_take(p7_context *ctx);
/* The accumulators themselves, for a kernel of one index to read and set. */
double *p7_sums(p7_context *ctx);
/* P7_MAILBOX_BYTES of host memory that kernels can read and write too, slowly. The host must wait
 * for them before it does either. */
void *p7_mailbox(p7_context *ctx);

/* After an agreement, on all ranks: p7_recover, and no stale sums or level. */
void p7_forget_failure(p7_context *ctx);

void p7_synchronize(p7_context *ctx);
/* The same, but it may return as soon as a kernel calls p7_flag_raise on this zeroed flag in the
 * mailbox. The kernels after that one then run beside the host. */
void p7_await_flag(p7_context *ctx, const int *flag);

/* Zeroed device memory. */
void *p7_alloc_zeros(p7_context *ctx, p7_use use, int64_t count, size_t size);
#define P7_ZEROS(ctx, use, count, type) ((type *)p7_alloc_zeros(ctx, use, count, sizeof(type)))
/* Element `index` of a device array. */
int64_t p7_read_int64(p7_context *ctx, const int64_t *array, int64_t index);
double p7_read_double(p7_context *ctx, const double *array, int64_t index);

/* Overlap: p7_fence_copy waits only for the work launched before the last p7_fence, then copies
 * (nothing if bytes is 0) and returns when done. */
void p7_fence(p7_context *ctx);
void p7_fence_copy(p7_context *ctx, void *to, const void *from, size_t bytes);

/* Replaces counts[0 .. n) by their exclusive prefix sums and counts[n] by the total, returned. */
int64_t p7_scan(p7_context *ctx, int64_t *counts, int64_t n);
/* The same without waiting for the total. */
void p7_prefix_sums(p7_context *ctx, int64_t *counts, int64_t n);
/* Sorts keys >= 0, moves the distinct ones to the front and returns their number. */
int64_t p7_sort_unique(p7_context *ctx, int64_t *keys, int64_t n);
/* A stable sort of pairs by keys in [0, key_limit). */
void p7_sort_pairs(p7_context *ctx, int32_t *keys, int32_t *items, int32_t n, int32_t key_limit);

/* Brackets work that is not one launch, for the timers. */
double p7_work_begin(p7_context *ctx);
void p7_work_end(p7_context *ctx, const char *name, double begun);

/* Named ranges for NVIDIA's profilers. */
void p7_trace_push(p7_context *ctx, const char *name);
void p7_trace_pop(p7_context *ctx);

P7_END_C
#endif
