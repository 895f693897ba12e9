#include "solver/backend/pace.h"

/* Entries per piece, for a CPU thread and for each of a GPU's. Checking makes many pieces of small
 * problems. */
static const double CPU_WORK = 0x1p26;
static const double GPU_WORK = 0x1p17;
static const double CHECKING_WORK = 0x1p10;
/* A launch of fewer indices leaves much of a large GPU idle. */
enum { GPU_THREADS = 1 << 16 };

int64_t p7_pace_serial(const p7_context *ctx, double work) {
  const double piece = ctx->checking ? CHECKING_WORK : ctx->device ? GPU_WORK : CPU_WORK;
  return (int64_t)fmax(piece / fmax(work, 1), 1);
}

int64_t p7_pace_parallel(const p7_context *ctx, double work) {
  const int threads = ctx->checking ? 2 : ctx->device ? GPU_THREADS : ctx->threads;
  return threads * p7_pace_serial(ctx, work);
}

bool p7_pace_poll(p7_context *ctx) {
  p7_synchronize(ctx);
  return p7_poll(ctx);
}

void p7_launch_paced(p7_context *ctx, const p7_kernel *kernel, int64_t n, const void *args,
                     int64_t *first, double work) {
  const int64_t piece = p7_pace_parallel(ctx, work);
  p7_kernel heavy = *kernel;
  heavy.grain = kernel->grain ? kernel->grain : 1;
  for (*first = 0; *first < n && (*first == 0 || p7_pace_poll(ctx)); *first += piece)
    p7_launch(ctx, &heavy, P7_MIN(piece, n - *first), args);
  *first = 0;
}
