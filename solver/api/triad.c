/* STREAM's triad, a = b + s c: the bandwidth that a simple kernel gets, counted as 24 bytes per
 * element. McCalpin, "Memory bandwidth and machine balance in current high performance computers",
 * IEEE TCCA Newsletter, 1995. */
#include "solver/api/triad_kernels.h"
#include "solver/backend/backend.h"
#include "solver/base/comm.h"

enum {
  REPEATS = 10, /* as in STREAM, which keeps the best */
  ARRAYS = 3,
  FILLING = 0x3f /* the bytes of an ordinary number: a GPU may compress zeros */
};

/* Far beyond any cache, where the arena allows. */
static int64_t choose_length(p7_context *ctx) {
  const int64_t wanted = ctx->device ? 1 << 27 : 1 << 24;
  int64_t length = P7_MIN(wanted, p7_arena_room(ctx) / (ARRAYS + 1) / (int64_t)sizeof(double));
  p7_all_reduce(ctx, &length, 1, MPI_INT64_T, MPI_MIN);
  return length;
}

double p7_triad_bandwidth(p7_context *ctx, int64_t *array_bytes) {
  const int64_t length = choose_length(ctx), mark = p7_scratch_mark(ctx);
  *array_bytes = length * (int64_t)sizeof(double);
  double *array[ARRAYS];
  for (int k = 0; k < ARRAYS; k++) {
    array[k] = P7_SCRATCH(ctx, length, double);
    p7_fill_bytes(ctx, array[k], FILLING, (size_t)*array_bytes);
  }
  double best = INFINITY;
  for (int k = 0; k < REPEATS; k++) {
    p7_synchronize(ctx);
    p7_agree(ctx);
    const double start = MPI_Wtime();
    P7_LAUNCH(ctx, p7_triad, length, array[0], array[1], array[2], 3);
    p7_synchronize(ctx);
    best = fmin(best, p7_all_max(ctx, MPI_Wtime() - start));
  }
  p7_scratch_rewind(ctx, mark);
  return ARRAYS * (double)*array_bytes / best;
}
