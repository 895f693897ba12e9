#include "solver/linalg/numbering.h"

#include "solver/backend/backend.h"
#include "solver/linalg/numbering_kernels.h"

static void append_run(p7_context *ctx, p7_numbering *numbering, const int64_t *run,
                       int64_t length) {
  if (length == 0)
    return;
  if (numbering->runs == P7_MAX_NUMBERING_RUNS)
    p7_fail(ctx, P7_ERROR, "internal error: a column numbering was extended too often");
  p7_local_count(ctx, length + numbering->owned.count + numbering->count, "columns");
  int64_t *id = P7_SCRATCH(ctx, numbering->count + length, int64_t);
  if (!p7_ok(ctx))
    return;
  p7_copy(ctx, id, numbering->id, (size_t)numbering->count * sizeof *id);
  p7_copy(ctx, id + numbering->count, run, (size_t)length * sizeof *id);
  p7_free(ctx, numbering->id);
  numbering->id = id;
  numbering->count += (int32_t)length;
  numbering->run_end[numbering->runs++] = numbering->count;
}

p7_numbering p7_numbering_create(p7_context *ctx, const p7_matrix *m) {
  p7_numbering numbering = {.owned = m->columns};
  append_run(ctx, &numbering, m->halo.ghost_id, m->halo.ghosts);
  return numbering;
}

static p7_columns_args arguments(const p7_numbering *numbering, int64_t *global, int32_t *local) {
  p7_columns_args args = {.first = numbering->owned.first,
                          .owned = numbering->owned.count,
                          .id = numbering->id,
                          .runs = numbering->runs,
                          .global = global,
                          .local = local};
  _Static_assert(sizeof args.run_end == sizeof numbering->run_end, "as many runs in both");
  memcpy(args.run_end, numbering->run_end, sizeof args.run_end);
  return args;
}

/* Returns the number of entries whose column is new. */
static int64_t number_columns(p7_context *ctx, const p7_numbering *numbering,
                              const p7_global_rows *global_rows, int32_t *column) {
  const p7_columns_args args = arguments(numbering, global_rows->column, column);
  p7_launch(ctx, &p7_columns_number_kernel, global_rows->entries, &args);
  return global_rows->entries > 0 ? (int64_t)p7_sum_take(ctx) : 0;
}

p7_csr p7_numbering_adopt(p7_context *ctx, p7_numbering *numbering,
                          const p7_global_rows *global_rows) {
  const p7_csr csr = {.rows = global_rows->rows,
                      .entries = global_rows->entries,
                      .start = global_rows->start,
                      .column = P7_SCRATCH(ctx, global_rows->entries, int32_t),
                      .value = {.exact = global_rows->value}};
  const int64_t fresh = number_columns(ctx, numbering, global_rows, csr.column);
  if (fresh > 0) {
    p7_columns_args args = arguments(numbering, global_rows->column, csr.column);
    args.fresh = P7_SCRATCH(ctx, fresh, int64_t);
    args.fresh_count = P7_ZEROS(ctx, P7_USE_SCRATCH, 1, int64_t);
    p7_launch(ctx, &p7_columns_collect_kernel, global_rows->entries, &args);
    append_run(ctx, numbering, args.fresh, p7_sort_unique(ctx, args.fresh, fresh));
    p7_free(ctx, args.fresh_count);
    p7_free(ctx, args.fresh);
    args = arguments(numbering, global_rows->column, csr.column);
    p7_launch(ctx, &p7_columns_complete_kernel, global_rows->entries, &args);
  }
  return csr;
}

p7_global_rows p7_numbering_export(p7_context *ctx, const p7_numbering *numbering,
                                   const p7_csr *csr) {
  const p7_global_rows global_rows = {.rows = csr->rows,
                                      .entries = csr->entries,
                                      .start = csr->start,
                                      .column = P7_SCRATCH(ctx, csr->entries, int64_t),
                                      .value = csr->value.exact};
  const p7_columns_args args = arguments(numbering, global_rows.column, csr->column);
  p7_launch(ctx, &p7_columns_export_kernel, csr->entries, &args);
  return global_rows;
}
