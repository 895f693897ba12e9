/* A caller's arrays in other types and layouts, converted where the context computes. */
#include "solver/api/arrays_kernels.h"
#include "solver/backend/backend.h"
#include "solver/backend/caller.h"
#include "solver/base/comm.h"
#include "solver/base/settings.h"
#include "solver/linalg/vector.h"

#include <inttypes.h>

/* Arrays change their type in pieces of this many numbers: little room, yet long launches. */
enum { PIECE = 1 << 23 };

static void copy_anywhere(p7_context *ctx, void *to, const void *from, int64_t count,
                          p7_number type) {
  const size_t bytes = (size_t)count * p7_number_size(type);
  if (count == 0 || !p7_ok(ctx))
    return;
  if (ctx->device)
    p7_copy(ctx, to, from, bytes);
  else if (!p7_caller_copy(to, from, bytes))
    p7_fail(ctx, P7_ERROR, "the CUDA driver refused to copy an array of the caller's");
}

/* The side that may lie anywhere is `to` if `exports`, else `from`. */
static void transfer(p7_context *ctx, int64_t count, p7_convert_number_args whole, bool exports) {
  const p7_number outer = exports ? whole.to_type : whole.from_type;
  const bool same = whole.to_type == whole.from_type;
  void *staged = same ? NULL
                      : p7_alloc(ctx, P7_SPACE_DEVICE, P7_USE_SCRATCH, P7_MIN(count, PIECE),
                                 p7_number_size(outer));
  if (same)
    copy_anywhere(ctx, whole.to, whole.from, count, outer);
  for (int64_t done = 0; staged && done < count; done += PIECE) {
    const int64_t n = P7_MIN(count - done, PIECE);
    void *to = (char *)whole.to + done * p7_number_size(whole.to_type);
    const void *from = (const char *)whole.from + done * p7_number_size(whole.from_type);
    if (!exports)
      copy_anywhere(ctx, staged, from, n, outer);
    P7_LAUNCH(ctx, p7_convert_number, n, exports ? staged : to, exports ? from : staged,
              whole.to_type, whole.from_type, 0);
    if (exports)
      copy_anywhere(ctx, to, staged, n, outer);
  }
  p7_free(ctx, staged);
  p7_synchronize(ctx);
}

void p7_import(p7_context *ctx, int64_t count, void *to, p7_number to_type, const void *anywhere,
               p7_number from_type) {
  transfer(ctx, count, (p7_convert_number_args){to, anywhere, to_type, from_type, 0}, false);
}

void p7_export(p7_context *ctx, int64_t count, void *anywhere, p7_number to_type, const void *from,
               p7_number from_type) {
  transfer(ctx, count, (p7_convert_number_args){anywhere, from, to_type, from_type, 0}, true);
}

void p7_set_all(p7_context *ctx, int64_t count, double *y, double value) {
  P7_LAUNCH(ctx, p7_convert_number, count, .to = y, .to_type = P7_REAL64, .constant = value);
  p7_synchronize(ctx);
}

void p7_set_random(p7_context *ctx, int64_t count, double *y, uint64_t seed) {
  P7_LAUNCH(ctx, p7_draw_uniform, count, y, p7_hash(seed));
  p7_synchronize(ctx);
}

void p7_combine(p7_context *ctx, int64_t count, double *y, double alpha, const double *x,
                double beta) {
  p7_vector_combine(ctx, P7_DOUBLE, count, y, alpha, x, beta);
  p7_synchronize(ctx);
}

double p7_strided_norm(p7_context *ctx, const p7_settings *settings, int64_t count, const double *v,
                       int stride) {
  if (settings->krylov.norm == P7_NORM_MAX) {
    double *maxima = P7_ZEROS(ctx, P7_USE_SCRATCH, 1, double);
    P7_LAUNCH(ctx, p7_strided_peak, count, .v = v, .stride = stride, .maxima = maxima);
    const double peak = p7_read_double(ctx, maxima, 0);
    p7_free(ctx, maxima);
    return p7_all_max(ctx, peak);
  }
  double sums[2];
  P7_LAUNCH(ctx, p7_strided_sums, count, .v = v, .stride = stride);
  p7_sums_take(ctx, sums, 2);
  p7_all_reduce(ctx, sums, 2, MPI_DOUBLE, MPI_SUM);
  return settings->krylov.norm == P7_NORM_L2 ? sqrt(sums[1]) : sums[0];
}

void p7_block_csr_check(p7_context *ctx, const p7_block_csr *csr) {
  P7_LAUNCH(ctx, p7_count_bad_starts, csr->rows + INT64_C(1), .csr = *csr);
  if (p7_sum_take(ctx) > 0)
    p7_fail(ctx, P7_BAD_INPUT, "the row pointers of rank %d do not rise from 0 to its %d entries",
            ctx->caller_rank, csr->entries);
}

/* Large arrays are exposed memory, which a GPU's pool does not keep once it is freed. */
void p7_block_csr_localise(p7_context *ctx, p7_block_csr *csr, p7_range rows, const void *global,
                           p7_number type, const int32_t *renumbered) {
  const int64_t mark = p7_scratch_mark(ctx);
  void *columns = type == P7_INDEX32 ? csr->column
                                     : p7_alloc(ctx, P7_SPACE_EXPOSED, P7_USE_SCRATCH, csr->entries,
                                                sizeof(int64_t));
  int32_t *table = renumbered
                       ? p7_alloc(ctx, P7_SPACE_EXPOSED, P7_USE_SCRATCH, rows.total, sizeof *table)
                       : NULL;
  copy_anywhere(ctx, columns, global, csr->entries, type);
  copy_anywhere(ctx, table, renumbered, table ? rows.total : 0, P7_INDEX32);
  p7_survey_columns_args args = {
      .global = columns, .type = type, .renumbered = table, .rows = rows};
  double found[2];
  p7_launch(ctx, &p7_survey_columns_kernel, csr->entries, &args);
  p7_sums_take(ctx, found, 2);
  if (found[0] > 0)
    p7_fail(ctx, P7_BAD_INPUT, "%.0f columns of rank %d lie outside the %" PRId64 " rows", found[0],
            ctx->caller_rank, rows.total);
  args.ghost_id = csr->ghost_id = P7_NEW(ctx, P7_USE_HALO, (int64_t)found[1], int64_t);
  if (found[1] > 0) {
    args.ghost_count = P7_ZEROS(ctx, P7_USE_SCRATCH, 1, int64_t);
    p7_launch(ctx, &p7_list_ghosts_kernel, csr->entries, &args);
    csr->ghosts = (int32_t)p7_sort_unique(ctx, args.ghost_id, (int64_t)found[1]);
  }
  args.csr = *csr;
  p7_launch(ctx, &p7_localise_column_kernel, csr->entries, &args);
  p7_synchronize(ctx);
  p7_scratch_rewind(ctx, mark);
}

bool p7_block_csr_is_dominant(p7_context *ctx, const p7_block_csr *csr) {
  P7_LAUNCH(ctx, p7_count_weak_diagonals, (int64_t)csr->rows * csr->block, .csr = *csr);
  return p7_sum_take(ctx) == 0;
}

void p7_block_csr_expand(p7_context *ctx, const p7_block_csr *csr, const p7_csr_arrays *arrays) {
  if (csr->block == 1 && !csr->diagonal) {
    P7_LAUNCH(ctx, p7_convert_number, csr->rows + INT64_C(1), arrays->row_start, csr->row_start,
              P7_INDEX64, P7_INDEX32, 0);
    P7_LAUNCH(ctx, p7_expand_entry, csr->entries, *csr, *arrays);
  } else {
    p7_fill_bytes(ctx, arrays->row_start, 0, sizeof *arrays->row_start);
    P7_LAUNCH(ctx, p7_expand_row, (int64_t)csr->rows * csr->block, *csr, *arrays);
  }
  P7_LAUNCH(ctx, p7_expand_ghost, (int64_t)csr->ghosts * csr->block, *csr, *arrays);
  p7_synchronize(ctx);
}
