#include "solver/linalg/global_rows.h"

#include "solver/backend/backend.h"
#include "solver/linalg/global_rows_kernels.h"

/* Gives the entries before each neighbour's rows, and after the last one's. The rows travel in the
 * kernel's arguments, since the host would wait for an upload. */
static void look_up_entries(p7_context *ctx, const p7_peers *peers, const int64_t *row_start,
                            int64_t *entries) {
  for (int first = 0; peers->count > 0 && first <= peers->count; first += P7_LOOK_UPS) {
    p7_look_up_args args = {.table = row_start, .found = entries + first};
    const int count = P7_MIN(peers->count + 1 - first, P7_LOOK_UPS);
    memcpy(args.index, peers->start + first, (size_t)count * sizeof *args.index);
    p7_launch(ctx, &p7_look_up_kernel, count, &args);
  }
}

/* Makes the neighbours' parts count entries instead of rows, in scratch that is returned. */
static int64_t *count_by_entries(p7_context *ctx, p7_peers *to, const int64_t *sent_start,
                                 p7_peers *from, const int64_t *received_start) {
  const int count = to->count + from->count + 2;
  if (to->count + from->count == 0)
    return NULL;
  int64_t *start = P7_SCRATCH_HOST(ctx, count, int64_t);
  int64_t *found = P7_ZEROS(ctx, P7_USE_SCRATCH, count, int64_t);
  if (found) {
    look_up_entries(ctx, to, sent_start, found);
    look_up_entries(ctx, from, received_start, found + to->count + 1);
    p7_download(ctx, start, found, (size_t)count * sizeof *start);
    to->start = start;
    from->start = start + to->count + 1;
  }
  p7_free(ctx, found);
  return start;
}

p7_global_rows p7_global_rows_move(p7_context *ctx, const p7_halo *halo, p7_direction direction,
                                   const p7_global_rows *global_rows) {
  const bool forward = direction == P7_TO_GHOSTS;
  p7_global_rows received = {.rows = forward ? halo->ghosts : halo->sends};
  received.start = P7_SCRATCH(ctx, (int64_t)received.rows + 1, int64_t);
  int64_t *length = P7_SCRATCH(ctx, global_rows->rows, int64_t);
  P7_LAUNCH(ctx, p7_row_lengths, global_rows->rows, .length = length, .start = global_rows->start);
  p7_halo_move(ctx, halo, direction, length, received.start, sizeof *length);
  p7_free(ctx, length);
  p7_prefix_sums(ctx, received.start, received.rows);

  p7_peers to = forward ? halo->to : halo->from;
  p7_peers from = forward ? halo->from : halo->to;
  const int64_t *starts = count_by_entries(ctx, &to, global_rows->start, &from, received.start);
  received.entries = p7_ok(ctx) ? p7_peers_items(&from) : 0;
  received.column = P7_SCRATCH(ctx, received.entries, int64_t);
  received.value = global_rows->value ? P7_SCRATCH(ctx, received.entries, double) : NULL;
  p7_peers_move(ctx, &to, &from, global_rows->column, received.column, sizeof *global_rows->column);
  if (global_rows->value)
    p7_peers_move(ctx, &to, &from, global_rows->value, received.value, sizeof *global_rows->value);
  p7_free(ctx, starts);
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
  p7_matrix_assemble_ordered(ctx, m, use, &csr, columns, numbering.id, numbering.count);
  p7_free(ctx, numbering.id);
}

void p7_matrix_identity(p7_context *ctx, p7_range rows, p7_range columns, p7_matrix *m) {
  p7_global_rows identity = {.rows = rows.count, .entries = rows.count};
  identity.start = P7_ZEROS(ctx, P7_USE_SCRATCH, (int64_t)rows.count + 1, int64_t);
  identity.column = P7_SCRATCH(ctx, rows.count, int64_t);
  P7_LAUNCH(ctx, p7_identity, rows.count, identity.start, identity.column, rows.first);
  p7_matrix_from_global_rows(ctx, m, P7_USE_TRANSFER, &identity, columns);
}
