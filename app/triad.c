/* STREAM's triad: the bandwidth that a simple kernel gets, counted as 24 bytes an element. */
#include "app/console.h"
#include "app/job.h"
#include "app/report.h"
#include "app/triad_kernels.h"
#include "mesh/rhs.h"
#include "solver/backend/backend.h"
#include "solver/base/comm.h"

enum { REPEATS = 10, ARRAYS = 3 };

/* Far beyond any cache, where the arena allows. */
static int64_t choose_length(p7_context *ctx) {
  const int64_t wanted = ctx->device ? 1 << 27 : 1 << 24;
  int64_t length = P7_MIN(wanted, p7_arena_room(ctx) / (ARRAYS + 1) / (int64_t)sizeof(double));
  p7_all_reduce(ctx, &length, 1, MPI_INT64_T, MPI_MIN);
  return length;
}

void p7_triad_measure(p7_run *run) {
  p7_context *ctx = p7_solver_context(run->solver);
  const int64_t length = choose_length(ctx), mark = p7_scratch_mark(ctx);
  double *array[ARRAYS];
  for (int k = 0; k < ARRAYS; k++) {
    array[k] = P7_SCRATCH(ctx, length, double);
    p7_rhs_ones(ctx, length, array[k]);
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
  p7_solver_clear_peaks(run->solver);
  if (!p7_ok(ctx))
    return;
  const int64_t bytes = length * (int64_t)sizeof(double);
  const double rate = ARRAYS * (double)bytes / best;
  p7_report_set(run->report, "triad",
                json_pack("{so so sI}", "bytes_per_second",
                          p7_json_real(rate * p7_context_ranks(ctx)), "rank_bytes_per_second",
                          p7_json_real(rate), "array_bytes", (json_int_t)bytes));
  p7_say(run, "Triad    %.1f GB/s in all, %.1f GB/s a rank, on arrays of %s",
         1e-9 * rate * p7_context_ranks(ctx), 1e-9 * rate, p7_bytes(bytes).text);
}
