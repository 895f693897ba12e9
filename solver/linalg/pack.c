/* Chooses a matrix's storage: a regular main part in DIA or SELL, and what that leaves over in CSR.
 * Bell and Garland, "Implementing sparse matrix-vector multiplication on throughput-oriented
 * processors", SC 2009; SELL is from Monakov, Lokhmotov and Avetisyan, HiPEAC 2010. */
#include "solver/linalg/matrix.h"
#include "solver/linalg/pack_dia.h"
#include "solver/linalg/pack_kernels.h"

/* A slice gives each row one thread, which suits short rows, and longer ones if they are many. */
enum { SHORT_ROW = 8, ROWS_FOR_EACH_ENTRY = 1024, CPU_ROWS_FOR_EACH_ENTRY = 32 };
/* A slice is at most so many times the mean row and one wide, lest one long row pad 31 others. */
enum { WIDEST_PER_MEAN = 2 };

static void clear_rest_bits(p7_context *ctx, p7_sparse *packed) {
  packed->rest_bits = p7_alloc_zeros(ctx, P7_USE_SCRATCH, 1, p7_rest_bits_size(packed));
}

/* Like p7_pack_dia, but it makes rest_bits itself, and only if there will be a rest. */
static bool pack_sell(p7_context *ctx, const p7_csr *csr, bool has_ghosts, p7_sparse *packed) {
  const int64_t mean = p7_divide_up(csr->entries, csr->rows);
  const int64_t enough = ctx->gpu_layout ? ROWS_FOR_EACH_ENTRY : CPU_ROWS_FOR_EACH_ENTRY;
  const bool many = ctx->rows_scale * csr->rows >= (double)(enough * mean);
  const bool suits = mean <= SHORT_ROW || (mean <= P7_LONGEST_PACKED_ROW && many);
  if (!suits || packed->columns == 0)
    return false;
  const int64_t slices = p7_divide_up(csr->rows, P7_SLICE);
  const int64_t widest = WIDEST_PER_MEAN * (mean + 1);
  struct {
    int64_t stored;
    double longest;
  } found; /* lies at the end of slice_start, so that one download gets both */
  packed->form = P7_FORM_SELL;
  packed->slice_start = P7_ZEROS(ctx, P7_USE_SCRATCH, slices + 2, int64_t);
  if (!p7_ok(ctx))
    return false;
  P7_LAUNCH(ctx, p7_slice_measure, slices, .maxima = (double *)(packed->slice_start + slices + 1),
            .csr = *csr, .m = *packed, .widest = (int32_t)widest);
  p7_prefix_sums(ctx, packed->slice_start, slices);
  p7_download(ctx, &found, packed->slice_start + slices, sizeof found);
  packed->stored = found.stored;
  const int64_t width = P7_MIN((int64_t)found.longest, widest);
  if (width * P7_SLICE * slices == packed->stored)
    packed->uniform_width = (int32_t)width;
  if (has_ghosts || (int64_t)found.longest > widest)
    clear_rest_bits(ctx, packed);
  packed->column = P7_SCRATCH(ctx, packed->stored, int32_t);
  packed->value.exact = csr->value.exact ? P7_SCRATCH(ctx, packed->stored, double) : NULL;
  P7_LAUNCH(ctx, p7_slice_fill, slices * P7_SLICE, .csr = *csr, .m = *packed);
  return true;
}

static bool pack_dia(p7_context *ctx, const p7_csr *csr, p7_sparse *packed) {
  if (!csr->value.exact || packed->rows != packed->columns)
    return false;
  clear_rest_bits(ctx, packed);
  if (p7_pack_dia(ctx, csr, packed))
    return true;
  p7_free(ctx, packed->rest_bits);
  packed->rest_bits = NULL;
  return false;
}

int32_t p7_sparse_list_rest(p7_context *ctx, p7_sparse *m, p7_use use) {
  const int64_t words = p7_divide_up(m->rows, 32);
  int64_t *count = P7_SCRATCH(ctx, words + 1, int64_t);
  P7_LAUNCH(ctx, p7_rest_count_rows, words, .m = *m, .count = count);
  const int32_t rows = (int32_t)p7_scan(ctx, count, words);
  m->rest_row = rows > 0 ? P7_NEW(ctx, use, rows, int32_t) : NULL;
  m->rest_before = rows > 0 ? P7_NEW(ctx, use, words, int32_t) : NULL;
  P7_LAUNCH(ctx, p7_rest_list_rows, rows > 0 ? words : 0, .m = *m, .count = count);
  p7_free(ctx, count);
  return rows;
}

static void collect_rest(p7_context *ctx, const p7_csr *csr, p7_sparse *packed) {
  const int32_t rows = p7_sparse_list_rest(ctx, packed, P7_USE_SCRATCH);
  if (rows == 0) {
    packed->rest_bits = NULL;
    return;
  }
  packed->rest.start = P7_SCRATCH(ctx, (int64_t)rows + 1, int64_t);
  P7_LAUNCH(ctx, p7_rest_copy, rows, .csr = *csr, .m = *packed);
  packed->rest = p7_csr_from_counts(ctx, packed->rest.start, rows, csr->value.exact != NULL);
  P7_LAUNCH(ctx, p7_rest_copy, rows, .csr = *csr, .m = *packed);
}

static void keep(p7_context *ctx, const p7_sparse *m, p7_use use) {
  const void *const arrays[] = {m->value.exact, m->slice_start, m->column,     m->code,
                                m->rest_row,    m->rest_bits,   m->rest_before};
  for (int k = 0; k < P7_COUNT_OF(arrays); k++)
    p7_keep(ctx, arrays[k], use);
  p7_csr_keep(ctx, &m->rest, use);
}

void p7_matrix_take_packed(p7_context *ctx, p7_matrix *m, p7_sparse *packed) {
  if (packed->rest_bits)
    collect_rest(ctx, &m->local.rest, packed);
  if (p7_ok(ctx)) {
    keep(ctx, packed, m->use);
    p7_csr_free(ctx, &m->local.rest);
    m->local = *packed;
  }
}

void p7_matrix_pack(p7_context *ctx, p7_matrix *m) {
  p7_csr *csr = &m->local.rest;
  if (!p7_ok(ctx) || m->local.form != P7_FORM_CSR || csr->entries == 0)
    return;
  const int64_t mark = p7_scratch_mark(ctx);
  p7_sparse packed = {.rows = csr->rows, .columns = m->columns.count};
  if (pack_dia(ctx, csr, &packed) || pack_sell(ctx, csr, m->halo.ghosts > 0, &packed))
    p7_matrix_take_packed(ctx, m, &packed);
  p7_scratch_rewind(ctx, mark);
}
