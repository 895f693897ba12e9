/* The transpose: a stable sort of the entries by column, and the ghosts' rows sent to their owners.
 */
#include "solver/backend/backend.h"
#include "solver/linalg/product.h"
#include "solver/linalg/transpose_kernels.h"

/* The transpose of the rank's rows: one row for each owned column, then for each ghost. */
static p7_csr flip(p7_context *ctx, const p7_matrix *m) {
  const bool with_values = p7_sparse_has_values(&m->local);
  const bool packed = m->local.form != P7_FORM_CSR;
  p7_flip_args args = {.in = packed ? p7_sparse_to_csr(ctx, &m->local) : m->local.rest};
  const int32_t entries = p7_local_count(ctx, args.in.entries, "entries to transpose");
  args.key = P7_SCRATCH(ctx, entries, int32_t);
  args.item = P7_SCRATCH(ctx, entries, int32_t);
  args.row_of = with_values ? P7_SCRATCH(ctx, entries, int32_t) : NULL;
  p7_launch(ctx, &p7_flip_list_kernel, args.in.rows, &args);
  args.out = (p7_csr){.rows = m->columns.count + m->halo.ghosts, .entries = entries};
  p7_sort_pairs(ctx, args.key, args.item, entries, args.out.rows);
  args.out.column = args.item;
  args.out.start = P7_SCRATCH(ctx, (int64_t)args.out.rows + 1, int64_t);
  p7_launch(ctx, &p7_flip_starts_kernel, (int64_t)entries + 1, &args);
  p7_free(ctx, args.key);
  if (with_values) {
    args.out.value.exact = P7_SCRATCH(ctx, entries, double);
    p7_launch(ctx, &p7_flip_gather_kernel, entries, &args);
  }
  p7_free(ctx, args.row_of);
  if (packed)
    p7_csr_free(ctx, &args.in);
  return args.out;
}

static p7_global_rows return_ghost_rows(p7_context *ctx, const p7_matrix *m,
                                        const p7_csr *flipped) {
  p7_matrix tail = {.local = p7_sparse_from_csr(flipped, m->rows.count), .columns = m->rows};
  if (p7_ok(ctx))
    tail.local.rest.start += m->columns.count;
  const p7_global_rows global_rows = p7_matrix_export(ctx, &tail, NULL, m->halo.ghosts);
  return p7_global_rows_move(ctx, &m->halo, P7_TO_OWNERS, &global_rows);
}

/* Neighbour by neighbour, so that the order within a row repeats. */
static p7_csr join(p7_context *ctx, const p7_matrix *m, const p7_csr *own,
                   const p7_global_rows *returned) {
  const int32_t rows = m->columns.count;
  p7_join_args args = {.own = *own,
                       .out = {.start = P7_SCRATCH(ctx, (int64_t)rows + 1, int64_t)},
                       .start = returned->start,
                       .value = returned->value,
                       .row = m->halo.send_row,
                       .owned = m->rows.count};
  p7_local_count(ctx, m->rows.count + returned->entries, "columns");
  p7_launch(ctx, &p7_join_count_own_kernel, rows, &args);
  p7_launch(ctx, &p7_join_count_kernel, returned->rows, &args);
  args.out = p7_csr_from_counts(ctx, args.out.start, rows, returned->value != NULL);
  args.filled = P7_SCRATCH(ctx, rows, int32_t);
  p7_launch(ctx, &p7_join_own_kernel, rows, &args);
  const p7_peers *peers = &m->halo.to;
  for (int k = 0; k < peers->count; k++) {
    args.first = peers->start[k];
    p7_launch(ctx, &p7_join_add_kernel, peers->start[k + 1] - peers->start[k], &args);
  }
  return args.out;
}

void p7_matrix_transpose(p7_context *ctx, const p7_matrix *m, p7_matrix *transposed) {
  const int64_t mark = p7_scratch_mark(ctx);
  p7_csr rows = flip(ctx, m);
  p7_global_rows returned = {0};
  if (ctx->ranks > 1) {
    returned = return_ghost_rows(ctx, m, &rows);
    p7_csr own = rows;
    rows = join(ctx, m, &own, &returned);
    p7_csr_free(ctx, &own);
  }
  p7_matrix_assemble(ctx, transposed, m->use, &rows, m->rows, returned.column, returned.entries);
  p7_scratch_rewind(ctx, mark);
}
