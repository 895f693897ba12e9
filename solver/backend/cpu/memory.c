/* Host memory. Large blocks are mapped one by one, so that the resident size follows the arena's
 * count, and in huge pages where the system has them. */
#include "solver/backend/table.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { ALIGNMENT = 64, MAPPED_FROM = 256 * 1024 };

static bool is_mapped(const p7_context *ctx, size_t bytes) {
  return bytes >= MAPPED_FROM && !ctx->checking;
}

void *p7_host_take(p7_context *ctx, p7_space space, size_t bytes) {
  (void)space;
  void *memory = NULL;
  if (is_mapped(ctx, bytes)) {
    memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
      return NULL;
    madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
  }
  if (posix_memalign(&memory, ALIGNMENT, bytes) != 0)
    return NULL;
  if (ctx->checking)
    memset(memory, 0xff, bytes);
  return memory;
}

void p7_host_give(p7_context *ctx, p7_space space, void *memory, size_t bytes) {
  (void)space;
  if (is_mapped(ctx, bytes))
    munmap(memory, bytes);
  else
    free(memory);
}
