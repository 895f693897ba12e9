#include "solver/linalg/global_rows.h"

#include "solver/backend/backend.h"
#include "solver/linalg/global_rows_kernels.h"

/* The same neighbours, with their parts counted in entries instead of rows. */
static p7_peers peers_by_entries(p7_context *ctx, const p7_peers *peers, const int64_t *row_start) {
  if (peers->count == 0)
    return *peers;
  const size_t bytes = (size_t)(peers->count + 1) * sizeof *peers->start;
  p7_peers result = {peers->count, peers->rank, P7_SCRATCH_HOST(ctx, peers->count + 1, int64_t)};
  int64_t *start = P7_SCRATCH(ctx, peers->count + 1, int64_t);
  p7_upload(ctx, start, peers->start, bytes);
  P7_LAUNCH(ctx, p7_look_up, peers->count + 1, .index = start, .table = row_start);
  p7_download(ctx, result.start, start, bytes);
  return p7_ok(ctx) ? result : (p7_peers){0};
}

p7_global_rows p7_global_rows_move(p7_context *ctx, const p7_halo *halo, p7_direction direction,
                                   const p7_global_rows *global_rows) {
  const bool forward = direction == P7_TO_GHOSTS;
  const int32_t rows = forward ? halo->ghosts : halo->sends;
  int64_t *start = P7_SCRATCH(ctx, (int64_t)rows + 1, int64_t);
  int64_t *length = P7_SCRATCH(ctx, global_rows->rows, int64_t);
  P7_LAUNCH(ctx, p7_row_lengths, global_rows->rows, .length = length, .start = global_rows->start);
  p7_halo_move(ctx, halo, direction, length, start, sizeof *length);
  p7_free(ctx, length);
  const p7_global_rows received =
      p7_global_rows_from_counts(ctx, start, rows, global_rows->value != NULL);

  const int64_t mark = p7_scratch_mark(ctx);
  const p7_peers to = peers_by_entries(ctx, forward ? &halo->to : &halo->from, global_rows->start);
  const p7_peers from = peers_by_entries(ctx, forward ? &halo->from : &halo->to, start);
  p7_peers_move(ctx, &to, &from, global_rows->column, received.column, sizeof *global_rows->column);
  if (global_rows->value)
    p7_peers_move(ctx, &to, &from, global_rows->value, received.value, sizeof *global_rows->value);
  p7_scratch_rewind(ctx, mark);
  return received;
}

p7_csr p7_global_rows_fetch(p7_context *ctx, const p7_halo *halo, const p7_global_rows *global_rows,
                            p7_numbering *numbering) {
  const p7_global_rows received = p7_global_rows_move(ctx, halo, P7_TO_GHOSTS, global_rows);
  p7_free(ctx, global_rows->start);
  p7_free(ctx, global_rows->column);
  p7_free(ctx, global_rows->value);
  const p7_csr rows = p7_numbering_adopt(ctx, numbering, &received);
  p7_free(ctx, received.column);
  return rows;
}

p7_csr p7_matrix_fetch_rows(p7_context *ctx, const p7_matrix *m, const p7_halo *halo,
                            p7_numbering *numbering) {
  const p7_global_rows asked = p7_matrix_export(ctx, m, halo->send_row, halo->sends);
  return p7_global_rows_fetch(ctx, halo, &asked, numbering);
}

void p7_matrix_from_global_rows(p7_context *ctx, p7_matrix *m, p7_use use,
                                p7_global_rows *global_rows, p7_range columns) {
  p7_numbering numbering = {.owned = columns};
  p7_csr csr = p7_numbering_adopt(ctx, &numbering, global_rows);
  p7_free(ctx, global_rows->column);
  *global_rows = (p7_global_rows){0};
  p7_matrix_assemble(ctx, m, use, &csr, columns, numbering.id, numbering.count);
  p7_free(ctx, numbering.id);
}
