/* Moves small levels onto fewer ranks, where messages would cost more than the work. */
#include "solver/amg/gather.h"
#include "solver/linalg/global_rows.h"

/* Rows per rank, on average. */
enum {
  FEWEST_ROWS = 256, /* with fewer a level moves: its product is shorter than a message's latency */
  GATHERED_ROWS = 1024,      /* four times as many, so that ranks are not dropped a few at a time */
  FEWEST_GATHERED_ROWS = 128 /* the least to which MOST_GATHERED may lower that */
};
/* A rank should gather at most this share of its entries of the system, or its memory would grow
 * with the number of ranks. */
static const double MOST_GATHERED = 0.2;

int p7_amg_rank_stride(int ranks, int stride, double system_entries, double rows, double entries) {
  const int64_t holders = p7_divide_up(ranks, stride);
  if (rows >= FEWEST_ROWS * (double)holders)
    return stride;
  const double room = MOST_GATHERED * system_entries / ranks;
  const int64_t needed = (int64_t)fmin(ceil(entries / room), rows / FEWEST_GATHERED_ROWS);
  const int64_t parts = P7_MAX((int64_t)rows / GATHERED_ROWS, needed);
  const int wider = (int)p7_divide_up(ranks, P7_MAX(parts, 1));
  return p7_divide_up(ranks, wider) < holders ? wider : stride;
}

int p7_level_gather(p7_context *ctx, const p7_hierarchy *h, const p7_level *level, p7_matrix *p) {
  const p7_range rows = level->matrix->rows;
  const int stride =
      p7_amg_rank_stride(ctx->ranks, level->rank_stride, (double)h->system->matrix.nonzeros,
                         (double)rows.total, (double)level->matrix->nonzeros);
  if (stride == level->rank_stride)
    return 0;
  const int64_t parts = p7_divide_up(ctx->ranks, stride);
  const int64_t part = ctx->rank / stride;
  const int64_t share = (part + 1) * rows.total / parts - part * rows.total / parts;
  const p7_range columns = p7_range_create(ctx, ctx->rank % stride == 0 ? (int32_t)share : 0);
  p7_matrix_identity(ctx, rows, columns, p);
  return stride;
}
