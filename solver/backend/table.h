/* What a back end provides. Only solver/backend calls through it, and never after a failure,
 * except to close. */
#ifndef P7_BACKEND_TABLE_H
#define P7_BACKEND_TABLE_H

#include "solver/backend/kernel.h"
#include "solver/base/arena.h"

P7_BEGIN_C

typedef struct p7_backend {
  void (*open)(p7_context *ctx, int ordinal);
  void (*close)(p7_context *ctx);
  void (*select)(p7_context *ctx);
  p7_memory_source memory;
  void (*launch)(p7_context *ctx, const p7_kernel *kernel, int64_t n, const void *args);
  void (*take_sums)(p7_context *ctx, double sums[P7_MAX_SUMS]);
  void (*copy)(p7_context *ctx, void *to, const void *from, size_t bytes);
  void (*download)(p7_context *ctx, void *to, const void *from, size_t bytes);
  void (*fill)(p7_context *ctx, void *to, int byte, size_t bytes);
  void (*synchronize)(p7_context *ctx, const int *flag); /* the flag may be NULL */
  void (*fence)(p7_context *ctx);
  void (*fence_copy)(p7_context *ctx, void *to, const void *from, size_t bytes);
  void (*trace)(const char *name);                           /* NULL ends the range */
  void (*scan)(p7_context *ctx, int64_t *counts, int64_t n); /* p7_prefix_sums */
  int64_t (*sort_unique)(p7_context *ctx, int64_t *keys, int64_t n);
  void (*sort_pairs)(p7_context *ctx, int32_t *keys, int32_t *items, int32_t n, int32_t key_limit);
  double *(*sums)(p7_context *ctx);
  void *(*mailbox)(p7_context *ctx);
  /* A GPU's. From `record` to `keep_recording`, work is recorded and does not run. Both may refuse,
   * which is no failure. */
  bool (*record)(p7_context *ctx);
  bool (*keep_recording)(p7_context *ctx, int slot);
  void (*replay)(p7_context *ctx, int slot);
} p7_backend;

extern const p7_backend p7_cpu_backend, p7_cuda_backend;

/* Host memory, for both back ends. */
void *p7_host_take(p7_context *ctx, p7_space space, size_t bytes);
void p7_host_give(p7_context *ctx, p7_space space, void *memory, size_t bytes);
void p7_host_release_spares(p7_context *ctx);

void p7_cpu_scan(p7_context *ctx, int64_t *counts, int64_t n);
int64_t p7_cpu_sort_unique(p7_context *ctx, int64_t *keys, int64_t n);
void p7_cpu_sort_pairs(p7_context *ctx, int32_t *keys, int32_t *items, int32_t n, int32_t limit);
void p7_cuda_scan(p7_context *ctx, int64_t *counts, int64_t n);
int64_t p7_cuda_sort_unique(p7_context *ctx, int64_t *keys, int64_t n);
void p7_cuda_sort_pairs(p7_context *ctx, int32_t *keys, int32_t *items, int32_t n, int32_t limit);

bool p7_cuda_record(p7_context *ctx);
bool p7_cuda_keep_recording(p7_context *ctx, int slot);
void p7_cuda_replay(p7_context *ctx, int slot);
void p7_cuda_discard_recordings(struct p7_device *device);

/* Blocks of P7_SPACE_EXPOSED, which go back to the driver only with the device. The first returns a
 * cudaError_t. */
int p7_exposed_take(struct p7_device *device, size_t bytes, void **memory);
void p7_exposed_give(struct p7_device *device, const void *memory);
void p7_exposed_close(struct p7_device *device);

/* Turns a cudaError_t into the context's failure. True if it was a success. */
bool p7_cuda_check(p7_context *ctx, int error, const char *what);
/* Releases device->vendor. */
void p7_vendor_close(p7_context *ctx);

P7_END_C
#endif
