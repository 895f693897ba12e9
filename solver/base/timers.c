#include "solver/base/timers.h"

#include <string.h>

p7_tally *p7_timers_current(p7_context *ctx) {
  return &ctx->timers.tally[ctx->phase][ctx->level];
}

static p7_kernel_tally *find_kernel(p7_context *ctx, const char *name) {
  p7_timers *timers = &ctx->timers;
  for (int k = 0; k < timers->kernel_count; k++) {
    p7_kernel_tally *kernel = &timers->kernels[k];
    if (kernel->phase == ctx->phase && kernel->level == ctx->level && !strcmp(kernel->name, name))
      return kernel;
  }
  if (timers->kernel_count == P7_MAX_PROFILED)
    return NULL;
  p7_kernel_tally *kernel = &timers->kernels[timers->kernel_count++];
  *kernel = (p7_kernel_tally){.name = name, .phase = ctx->phase, .level = ctx->level};
  return kernel;
}

void p7_timers_add_kernel(p7_context *ctx, const char *name, double seconds) {
  p7_timers_current(ctx)->seconds[P7_WORK_COMPUTE] += seconds;
  p7_kernel_tally *kernel = ctx->timers.profile ? find_kernel(ctx, name) : NULL;
  if (kernel) {
    kernel->calls++;
    kernel->seconds += seconds;
    kernel->bytes += ctx->timers.next_bytes;
  }
}

void p7_timers_add_halo(p7_context *ctx, double begun) {
  p7_timers_current(ctx)->seconds[P7_WORK_HALO] += MPI_Wtime() - begun;
}

p7_tally p7_timers_counts(const p7_context *ctx) {
  p7_tally sum = {0};
  for (int level = 0; level < P7_MAX_LEVELS; level++) {
    const p7_tally *tally = &ctx->timers.tally[ctx->phase][level];
    sum.messages += tally->messages;
    sum.message_bytes += tally->message_bytes;
    sum.reductions += tally->reductions;
    sum.exchanges += tally->exchanges;
    sum.host_waits += tally->host_waits;
  }
  return sum;
}

void p7_timers_clear(p7_timers *timers) {
  memset(timers->tally, 0, sizeof timers->tally);
  timers->kernel_count = 0;
}
