#include "solver/api/caller_rows.h"

#include "solver/api/csr_kernels.h"
#include "solver/backend/backend.h"

#include <inttypes.h>

static int64_t peek_start(p7_team *team, const p7_caller_rows *given, int64_t row) {
  union {
    int32_t narrow;
    int64_t wide;
  } index;
  p7_team_peek(team, given->memory, &index, (const char *)given->start + row * given->index_bytes,
               (size_t)given->index_bytes);
  return given->index_bytes == sizeof index.wide ? index.wide : index.narrow;
}

static void check_form(p7_team *team, const p7_caller_rows *given) {
  int first[] = {given->index_bytes, given->base};
  MPI_Bcast(first, P7_COUNT_OF(first), MPI_INT, 0, team->comm);
  if ((given->index_bytes != sizeof(int32_t) && given->index_bytes != sizeof(int64_t)) ||
      (given->base != 0 && given->base != 1) || given->index_bytes != first[0] ||
      given->base != first[1])
    p7_fail(team->ctx, P7_BAD_INPUT,
            "rank %d gave indices of %d bytes that count from %d: they must have 4 or 8 bytes and "
            "count from 0 or 1, alike on all ranks",
            team->rank, given->index_bytes, given->base);
  if (given->rows > INT32_MAX)
    p7_fail(team->ctx, P7_BAD_INPUT, "rank %d gave over 2^31 - 1 rows", team->rank);
}

int64_t p7_caller_rows_count(p7_team *team, const p7_caller_rows *given) {
  p7_context *ctx = team->ctx;
  int64_t first = given->base;
  int64_t end = given->base;
  check_form(team, given);
  if (p7_ok(ctx) && given->rows > 0 && given->start) {
    first = peek_start(team, given, 0);
    end = peek_start(team, given, given->rows);
  }
  if (given->rows < 0 || first != given->base || end < first)
    p7_fail(ctx, P7_BAD_INPUT,
            "rank %d gave %" PRId64 " rows with row_start from %" PRId64 " to %" PRId64
            ": it must rise from %d",
            team->rank, given->rows, first, end, given->base);
  if ((given->rows > 0 && !given->start) || (end > first && (!given->column || !given->value)))
    p7_fail(ctx, P7_BAD_INPUT, "rank %d gave a null array for its rows", team->rank);
  return p7_ok(ctx) ? end - first : 0;
}

static void gather_indices(p7_team *team, const p7_caller_rows *given, p7_measure measure,
                           const void *own, int64_t *all) {
  p7_context *ctx = team->ctx;
  const bool is_wide = given->index_bytes == sizeof *all;
  const int64_t count = all ? p7_team_total(team, measure) : 0;
  int32_t *narrow = all && !is_wide ? P7_SCRATCH(ctx, count, int32_t) : NULL;
  if (p7_team_agree(team))
    p7_team_gather_sized(team, measure, given->index_bytes, given->memory, own,
                         is_wide ? (void *)all : narrow);
  if (all && (narrow || given->base))
    P7_LAUNCH(ctx, p7_rebase_indices, count, .index = all, .narrow = narrow, .base = given->base);
  p7_free(ctx, narrow);
}

void p7_caller_rows_gather(p7_team *team, const p7_caller_rows *given, const p7_global_rows *all) {
  gather_indices(team, given, P7_PER_ROW, given->start, all->start);
  gather_indices(team, given, P7_PER_ENTRY, given->column, all->column);
  if (p7_team_agree(team))
    p7_team_gather(team, P7_PER_ENTRY, given->memory, given->value, all->value);
}
