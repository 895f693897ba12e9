/* Chooses a matrix's storage: a regular main part in DIA or SELL, and what that leaves over in CSR.
 * Bell and Garland, "Implementing sparse matrix-vector multiplication on throughput-oriented
 * processors", SC 2009; SELL is from Monakov, Lokhmotov and Avetisyan, HiPEAC 2010. */
#include "solver/linalg/matrix.h"
#include "solver/linalg/pack_dia.h"
#include "solver/linalg/pack_jagged.h"
#include "solver/linalg/pack_kernels.h"

/* A slice gives each row one thread, which suits short rows, and longer ones if they are many. */
enum { SHORT_ROW = 8, ROWS_FOR_EACH_ENTRY = 1024, CPU_ROWS_FOR_EACH_ENTRY = 32 };
/* A slice is at most so many times the mean row and one wide, lest one long row pad 31 others. */
enum { WIDEST_PER_MEAN = 2 };
/* A GPU leaves out padding of more than this, unless no row has more than a few entries. A
 * transfer's products are bound by their gathers, and gain nothing from that. */
static const double MOST_PADDING = 1.3;
enum { FEW_ENTRIES = 4 };
/* CSR and its slices lie side by side for a moment. For a system with such long rows that would be
 * the run's peak, so a GPU converts it in place, and a CPU is as fast with CSR. */
enum { LONG_ROW = 32 };

static void clear_rest_bits(p7_context *ctx, p7_sparse *packed) {
  packed->rest_bits = p7_alloc_zeros(ctx, P7_USE_SCRATCH, 1, p7_rest_bits_size(packed));
}

static bool suits_slices(const p7_context *ctx, const p7_csr *csr, int64_t mean, bool is_system) {
  const int64_t enough = ctx->gpu_layout ? ROWS_FOR_EACH_ENTRY : CPU_ROWS_FOR_EACH_ENTRY;
  const int64_t longest = !is_system        ? P7_LONGEST_PACKED_ROW
                          : ctx->gpu_layout ? P7_WIDEST_JAGGED / WIDEST_PER_MEAN
                                            : LONG_ROW - 1;
  const bool many = ctx->rows_scale * csr->rows >= (double)(enough * mean);
  return mean <= SHORT_ROW || (mean <= longest && many);
}

/* Like p7_pack_dia, but it makes rest_bits itself, and only if there will be a rest. A system's
 * jagged slices get their entries only once the rest has been taken out. */
static bool pack_slices(p7_context *ctx, const p7_csr *csr, bool has_ghosts, bool is_system,
                        p7_sparse *packed) {
  const int64_t mean = p7_divide_up(csr->entries, csr->rows);
  if (!suits_slices(ctx, csr, mean, is_system) || packed->columns == 0)
    return false;
  const int64_t slices = p7_divide_up(csr->rows, P7_SLICE);
  int64_t widest = WIDEST_PER_MEAN * (mean + 1);
  struct {
    int64_t stored;
    double longest;
  } found; /* lies at the end of slice_start, so that one download gets both */
  packed->slice_start = P7_ZEROS(ctx, P7_USE_SCRATCH, slices + 2, int64_t);
  if (!p7_ok(ctx))
    return false;
  P7_LAUNCH(ctx, p7_slice_measure, slices, .maxima = (double *)(packed->slice_start + slices + 1),
            .csr = *csr, .m = *packed, .widest = (int32_t)widest);
  p7_prefix_sums(ctx, packed->slice_start, slices);
  p7_download(ctx, &found, packed->slice_start + slices, sizeof found);
  const bool padded = csr->rows == packed->columns && found.longest > FEW_ENTRIES &&
                      (double)found.stored > MOST_PADDING * (double)csr->entries;
  const bool jagged = ctx->gpu_layout && (padded || (is_system && mean >= LONG_ROW));
  if (jagged)
    widest = P7_MIN(P7_MAX(widest, P7_SLICE), P7_WIDEST_JAGGED);
  const int64_t width = P7_MIN((int64_t)found.longest, widest);
  if (has_ghosts || (int64_t)found.longest > widest)
    clear_rest_bits(ctx, packed);
  if (jagged) {
    p7_jagged_lay_out(ctx, csr, has_ghosts, (int)width, packed);
    if (!is_system)
      p7_jagged_fill(ctx, csr, packed);
    return true;
  }
  packed->form = P7_FORM_SELL;
  packed->stored = found.stored;
  if (width * P7_SLICE * slices == packed->stored)
    packed->uniform_width = (int32_t)width;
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
  const p7_sparse given = p7_sparse_from_csr(csr, packed->columns);
  packed->rest.rows = rows;
  packed->rest.start = P7_SCRATCH(ctx, (int64_t)rows + 1, int64_t);
  P7_LAUNCH(ctx, p7_rest_copy, csr->rows, given, *packed);
  packed->rest = p7_csr_from_counts(ctx, packed->rest.start, rows, csr->value.exact != NULL);
  P7_LAUNCH(ctx, p7_rest_copy, csr->rows, given, *packed);
}

static void keep(p7_context *ctx, const p7_sparse *m, p7_use use) {
  const void *const arrays[] = {m->value.exact, m->slice_start,  m->column,      m->code,
                                m->rest_row,    m->rest_bits,    m->rest_before, m->jagged.length,
                                m->jagged.rank, m->jagged.before};
  for (int k = 0; k < P7_COUNT_OF(arrays); k++)
    p7_keep(ctx, arrays[k], use);
  p7_csr_keep(ctx, &m->rest, use);
}

void p7_matrix_take_packed(p7_context *ctx, p7_matrix *m, p7_sparse *packed) {
  if (packed->rest_bits)
    collect_rest(ctx, &m->local.rest, packed);
  if (packed->form == P7_FORM_JAGGED && !packed->column && p7_ok(ctx))
    p7_jagged_fill_in_place(ctx, &m->local.rest, packed);
  if (p7_ok(ctx)) {
    keep(ctx, packed, m->use);
    p7_csr_free(ctx, &m->local.rest);
    m->local = *packed;
  }
}

static void pack(p7_context *ctx, p7_matrix *m, bool is_system) {
  p7_csr *csr = &m->local.rest;
  if (!p7_ok(ctx) || m->local.form != P7_FORM_CSR || csr->entries == 0)
    return;
  const int64_t mark = p7_scratch_mark(ctx);
  p7_sparse packed = {.rows = csr->rows, .columns = m->columns.count};
  if (pack_dia(ctx, csr, &packed) || pack_slices(ctx, csr, m->halo.ghosts > 0, is_system, &packed))
    p7_matrix_take_packed(ctx, m, &packed);
  p7_scratch_rewind(ctx, mark);
}

void p7_matrix_pack(p7_context *ctx, p7_matrix *m) {
  pack(ctx, m, false);
}

void p7_matrix_pack_system(p7_context *ctx, p7_matrix *m) {
  pack(ctx, m, true);
}
