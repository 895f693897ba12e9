#include "solver/linalg/matrix.h"

#include "solver/linalg/matrix_kernels.h"
#include "solver/linalg/vector.h"

p7_csr p7_csr_from_counts(p7_context *ctx, int64_t *start, int32_t rows, bool with_values) {
  p7_csr csr = {.rows = rows, .entries = p7_scan(ctx, start, rows), .start = start};
  csr.column = P7_SCRATCH(ctx, csr.entries, int32_t);
  csr.value.exact = with_values ? P7_SCRATCH(ctx, csr.entries, double) : NULL;
  return csr;
}

p7_global_rows p7_global_rows_from_counts(p7_context *ctx, int64_t *start, int32_t rows,
                                          bool with_values) {
  p7_global_rows global_rows = {.rows = rows, .entries = p7_scan(ctx, start, rows), .start = start};
  global_rows.column = P7_SCRATCH(ctx, global_rows.entries, int64_t);
  global_rows.value = with_values ? P7_SCRATCH(ctx, global_rows.entries, double) : NULL;
  return global_rows;
}

void p7_csr_free(p7_context *ctx, p7_csr *csr) {
  p7_free(ctx, csr->start);
  p7_free(ctx, csr->column);
  p7_free(ctx, csr->value.exact);
  p7_free(ctx, csr->value.narrow);
  *csr = (p7_csr){0};
}

void p7_csr_keep(p7_context *ctx, const p7_csr *csr, p7_use use) {
  p7_keep(ctx, csr->start, use);
  p7_keep(ctx, csr->column, use);
  p7_keep(ctx, csr->value.exact, use);
}

p7_sparse p7_sparse_from_csr(const p7_csr *csr, int32_t owned_columns) {
  return (p7_sparse){.rows = csr->rows, .columns = owned_columns, .rest = *csr};
}

/* Reports call SELL "sliced" and DIA "band". */
const char *p7_sparse_form_name(const p7_sparse *m) {
  static const char *const names[] = {"csr",         "sliced", "band",  "coded band",
                                      "masked band", "blocks", "jagged"};
  return names[m->form];
}

/* Makes the used candidates of other ranks the ghosts, in ascending order. */
static void connect_ghosts(p7_context *ctx, p7_matrix *m, const int64_t *candidate_id,
                           int64_t candidates) {
  p7_ghosts_args args = {.column = m->local.rest.column,
                         .first = m->columns.first,
                         .unused = m->columns.total,
                         .owned = m->columns.count,
                         .candidate_id = candidate_id};
  if (candidates > 0) {
    args.ghost_id = P7_SCRATCH(ctx, candidates + 1, int64_t);
    p7_launch(ctx, &p7_ghosts_clear_kernel, candidates + 1, &args);
    p7_launch(ctx, &p7_ghosts_collect_kernel, m->local.rest.entries, &args);
    const int64_t distinct = p7_sort_unique(ctx, args.ghost_id, candidates + 1);
    args.ghosts = (int32_t)P7_MAX(distinct - 1, 0);
    p7_launch(ctx, &p7_ghosts_renumber_kernel, m->local.rest.entries, &args);
  }
  p7_halo_create(ctx, &m->halo, m->columns, args.ghost_id, args.ghosts);
  p7_free(ctx, args.ghost_id);
}

static void take_rows(p7_context *ctx, p7_matrix *m, p7_use use, p7_csr *csr, p7_range columns,
                      int64_t candidates) {
  *m = (p7_matrix){.local = p7_sparse_from_csr(csr, columns.count), .columns = columns, .use = use};
  p7_csr_keep(ctx, csr, use);
  *csr = (p7_csr){0};
  p7_local_count(ctx, columns.count + candidates, "columns");
  m->rows = p7_range_create(ctx, m->local.rows);
  m->nonzeros = p7_all_sum(ctx, m->local.rest.entries);
}

void p7_matrix_assemble(p7_context *ctx, p7_matrix *m, p7_use use, p7_csr *csr, p7_range columns,
                        const int64_t *candidate_id, int64_t candidates) {
  take_rows(ctx, m, use, csr, columns, candidates);
  connect_ghosts(ctx, m, candidate_id, candidates);
}

void p7_matrix_assemble_ordered(p7_context *ctx, p7_matrix *m, p7_use use, p7_csr *csr,
                                p7_range columns, const int64_t *ghost_id, int32_t ghosts) {
  take_rows(ctx, m, use, csr, columns, ghosts);
  p7_halo_create(ctx, &m->halo, columns, ghost_id, ghosts);
}

void p7_matrix_destroy(p7_context *ctx, p7_matrix *m) {
  p7_sparse *local = &m->local;
  const void *const arrays[] = {local->value.exact,  local->value.narrow,  local->slice_start,
                                local->column,       local->code,          local->mask,
                                local->rest_row,     local->rest_bits,     local->rest_before,
                                local->sums,         local->jagged.length, local->jagged.rank,
                                local->jagged.before};
  for (int k = 0; k < P7_COUNT_OF(arrays); k++)
    p7_free(ctx, arrays[k]);
  p7_csr_free(ctx, &local->rest);
  p7_halo_destroy(ctx, &m->halo);
  *m = (p7_matrix){0};
}

static int64_t *count_entries(p7_context *ctx, const p7_sparse *m, const int32_t *row,
                              int32_t count) {
  int64_t *start = P7_SCRATCH(ctx, (int64_t)count + 1, int64_t);
  P7_LAUNCH(ctx, p7_rows_copy, count, .m = *m, .row = row, .start = start);
  return start;
}

p7_global_rows p7_matrix_export(p7_context *ctx, const p7_matrix *m, const int32_t *row,
                                int32_t count) {
  const p7_global_rows global_rows = p7_global_rows_from_counts(
      ctx, count_entries(ctx, &m->local, row, count), count, p7_sparse_has_values(&m->local));
  P7_LAUNCH(ctx, p7_rows_copy, count, .m = m->local, .row = row, .first = m->columns.first,
            .ghost_id = m->halo.ghost_id, .start = global_rows.start,
            .global_column = global_rows.column, .value = global_rows.value);
  return global_rows;
}

p7_csr p7_sparse_to_csr(p7_context *ctx, const p7_sparse *m) {
  const p7_csr csr = p7_csr_from_counts(ctx, count_entries(ctx, m, NULL, m->rows), m->rows, true);
  P7_LAUNCH(ctx, p7_rows_copy, m->rows, .m = *m, .start = csr.start, .local_column = csr.column,
            .value = csr.value.exact);
  return csr;
}

p7_matrix p7_matrix_scratch_copy(p7_context *ctx, const p7_matrix *m) {
  const p7_csr csr = p7_sparse_to_csr(ctx, &m->local);
  p7_matrix copy = *m;
  copy.local = p7_sparse_from_csr(&csr, m->columns.count);
  return copy;
}

p7_sparse p7_pattern_create(p7_context *ctx, const p7_sparse *m) {
  p7_sparse pattern = *m;
  pattern.value = pattern.rest.value = (p7_values){0};
  pattern.code = NULL;
  pattern.sums = NULL;
  pattern.rest.column = P7_SCRATCH(ctx, m->rest.entries, int32_t);
  if (p7_is_sliced(m->form)) {
    pattern.column = P7_SCRATCH(ctx, m->stored, int32_t);
  } else if (m->form == P7_FORM_BLOCKS) {
    pattern.code = P7_SCRATCH(ctx, m->stored, uint8_t);
  } else if (m->form != P7_FORM_CSR) {
    pattern.form = P7_FORM_MASKED;
    pattern.mask = P7_SCRATCH(ctx, m->rows, uint32_t);
  }
  return pattern;
}

static void add_narrow(p7_context *ctx, p7_values *values, int64_t count, p7_use use,
                       double scale) {
  if (!values->exact)
    return;
  values->narrow = P7_NEW(ctx, use, count, float);
  p7_vector_convert(ctx, count, P7_SINGLE, values->narrow, scale, P7_DOUBLE, values->exact);
}

void p7_sparse_add_narrow(p7_context *ctx, p7_sparse *m, p7_use use, double scale) {
  add_narrow(ctx, &m->value, m->stored, use, scale);
  add_narrow(ctx, &m->rest.value, m->rest.entries, use, scale);
  for (int k = 0; k < m->diagonals; k++)
    m->common[k] = (double)(float)(scale * m->common[k]);
}

void p7_matrix_narrow(p7_context *ctx, p7_matrix *m, double scale) {
  p7_sparse *local = &m->local;
  p7_sparse_add_narrow(ctx, local, m->use, scale);
  p7_free(ctx, local->value.exact);
  p7_free(ctx, local->rest.value.exact);
  local->value.exact = local->rest.value.exact = NULL;
}
