/* The CPU back end: kernels as OpenMP loops over chunks. */
#include "solver/backend/table.h"

#include <stdio.h>

enum {
  MAX_CHUNKS = 256,      /* enough for a node's threads, and their sums fit the stack */
  DEFAULT_GRAIN = 4096,  /* fewer light indices take less time than waking a thread */
  BYTES_GRAIN = 1 << 20, /* the same for copies */
  CHECKING_GRAIN = 7     /* divides no block or slice */
};

static void open_cpu(p7_context *ctx, int ordinal) {
  (void)ordinal;
  snprintf(ctx->device_name, sizeof ctx->device_name, "CPU");
}

/* The chunks depend on n alone and their sums are added in order, so no result depends on the
 * number of threads. Checking runs small chunks backwards, to expose a reliance on order. */
static void launch(p7_context *ctx, const p7_kernel *kernel, int64_t n, const void *args) {
  const int64_t light = ctx->checking ? CHECKING_GRAIN : DEFAULT_GRAIN;
  const int64_t size = P7_MAX(kernel->grain ? kernel->grain : light, p7_divide_up(n, MAX_CHUNKS));
  const int chunks = (int)p7_divide_up(n, size);
  double sums[MAX_CHUNKS][P7_MAX_SUMS];
  memset(sums, 0, (size_t)chunks * sizeof sums[0]);
#pragma omp parallel for schedule(static) num_threads(ctx->threads) if (chunks > 1)
  for (int step = 0; step < chunks; step++) {
    const int chunk = ctx->checking ? chunks - 1 - step : step;
    kernel->cpu(args, chunk * size, P7_MIN((chunk + 1) * size, n), sums[chunk]);
  }
  for (int chunk = 0; chunk < chunks; chunk++)
    for (int k = 0; k < P7_MAX_SUMS; k++)
      ctx->sums[k] += sums[chunk][k];
}

static void take_sums(p7_context *ctx, double sums[P7_MAX_SUMS]) {
  memcpy(sums, ctx->sums, sizeof ctx->sums);
  memset(ctx->sums, 0, sizeof ctx->sums);
}

static double *sums_of(p7_context *ctx) {
  return ctx->sums;
}

static void *mailbox_of(p7_context *ctx) {
  return ctx->mailbox;
}

typedef struct {
  char *to;
  const char *from; /* NULL: fill with `byte` */
  int byte;
} bytes_args;

static void write_bytes(const void *args, int64_t begin, int64_t end, double *sum) {
  const bytes_args *a = args;
  (void)sum;
  if (a->from)
    memcpy(a->to + begin, a->from + begin, (size_t)(end - begin));
  else
    memset(a->to + begin, a->byte, (size_t)(end - begin));
}

static const p7_kernel bytes_kernel = {"bytes", write_bytes, NULL, BYTES_GRAIN};

static void copy(p7_context *ctx, void *to, const void *from, size_t bytes) {
  if (bytes > 0)
    launch(ctx, &bytes_kernel, (int64_t)bytes, &(bytes_args){to, from, 0});
}

static void fill(p7_context *ctx, void *to, int byte, size_t bytes) {
  launch(ctx, &bytes_kernel, (int64_t)bytes, &(bytes_args){to, NULL, byte});
}

const p7_backend p7_cpu_backend = {.open = open_cpu,
                                   .close = p7_host_release_spares,
                                   .memory = {p7_host_take, p7_host_give},
                                   .launch = launch,
                                   .take_sums = take_sums,
                                   .copy = copy,
                                   .download = copy,
                                   .fill = fill,
                                   .fence_copy = copy,
                                   .scan = p7_cpu_scan,
                                   .sort_unique = p7_cpu_sort_unique,
                                   .sort_pairs = p7_cpu_sort_pairs,
                                   .sums = sums_of,
                                   .mailbox = mailbox_of};
