#include "tests/fuzz/target.h"

#include "solver/backend/backend.h"

#include <sanitizer/lsan_interface.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static p7_context ctx;
  if (!ctx.backend) {
    __lsan_disable(); /* MPI keeps what it allocates here */
    MPI_Init(NULL, NULL);
    __lsan_enable();
    p7_context_init(&ctx, MPI_COMM_SELF);
    ctx.checking = true;
    p7_backend_open_cpu(&ctx, 1);
    ctx.arena.compute.cap = 256 << 20;
  }
  const int file = memfd_create("input", 0);
  const ssize_t written = write(file, data, size);
  assert(written == (ssize_t)size);
  char path[32];
  snprintf(path, sizeof path, "/proc/self/fd/%d", file);
  p7_fuzz_file(&ctx, path);
  close(file);
  assert(ctx.arena.block_count == 0);
  p7_recover(&ctx);
  return 0;
}
