#include "tests/fuzz/targets/targets.h"

#include "solver/backend/backend.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void p7_fuzz_write(const char *path, const void *data, size_t size) {
  FILE *file = fopen(path, "wb");
  assert(file);
  const size_t written = fwrite(data, 1, size, file);
  const int failed = fclose(file);
  assert(written == size && !failed);
}

void p7_fuzz_check_outcome(p7_context *ctx) {
  assert(p7_ok(ctx) || (ctx->failure.status == P7_BAD_INPUT && *ctx->failure.message));
  p7_recover(ctx);
}

void p7_fuzz_run(p7_fuzz_target *target, const char *folder, const void *data, size_t size) {
  static p7_context ctx; /* opening one costs more than most inputs */
  if (!ctx.backend) {
    p7_context_init(&ctx, MPI_COMM_SELF);
    ctx.checking = true;
    p7_backend_open_cpu(&ctx, 1);
    ctx.arena.compute.cap = 256 << 20;
  }
  char *text = calloc(size + 1, 1);
  assert(text);
  memcpy(text, data, size);
  const p7_path path = p7_path_format(&ctx, "%s/input", folder);
  p7_fuzz_write(path.text, data, size);
  target(&(p7_fuzz_input){&ctx, path.text, text, size});
  unlink(path.text);
  free(text);
  assert(ctx.arena.block_count == 0);
  p7_fuzz_check_outcome(&ctx);
}
