#include "solver/backend/host_copy.h"

#include <string.h>

/* So many threads copy as fast as a GPU's bus. */
enum { MOST_THREADS = 16, CACHE_LINE = 64 };

void p7_host_copy(const p7_context *ctx, void *to, const void *from, size_t bytes) {
  const int threads = P7_MIN(ctx->threads, MOST_THREADS);
  const size_t share = (bytes / (size_t)threads / CACHE_LINE + 1) * CACHE_LINE;
#pragma omp parallel for num_threads(threads)
  for (size_t at = 0; at < bytes; at += share)
    memcpy((char *)to + at, (const char *)from + at, P7_MIN(share, bytes - at));
}
