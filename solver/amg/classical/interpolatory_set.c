#include "solver/amg/classical/interpolatory_set.h"

#include "solver/amg/classical/interpolatory_set_kernels.h"
#include "solver/backend/backend.h"
#include "solver/linalg/product.h"

p7_coarse_points p7_coarse_points_number(p7_context *ctx, const p7_splitting *splitting) {
  const p7_halo *halo = &splitting->matrix->halo;
  const int32_t n = splitting->matrix->rows.count;
  const int64_t points = (int64_t)n + halo->ghosts;
  p7_coarse_points coarse = {0};
  coarse.column = P7_SCRATCH(ctx, points, int32_t);
  coarse.ghost_id = P7_SCRATCH(ctx, halo->ghosts, int64_t);
  const int64_t mark = p7_scratch_mark(ctx);
  int64_t *id = P7_SCRATCH(ctx, (int64_t)n + 1, int64_t);
  int64_t *sent = P7_SCRATCH(ctx, halo->sends, int64_t);
  P7_LAUNCH(ctx, p7_coarse_flag, n, .state = splitting->state, .id = id);
  coarse.range = p7_range_create(ctx, (int32_t)p7_scan(ctx, id, n));
  P7_LAUNCH(ctx, p7_coarse_column, points, .state = splitting->state, .id = id,
            .column = coarse.column, .owned = n, .coarse_owned = coarse.range.count);
  P7_LAUNCH(ctx, p7_coarse_send, halo->sends, .id = id, .row = halo->send_row, .sent = sent,
            .first = coarse.range.first);
  p7_halo_move(ctx, halo, P7_TO_GHOSTS, sent, coarse.ghost_id, sizeof *sent);
  p7_scratch_rewind(ctx, mark);
  return coarse;
}

void p7_links_create(p7_context *ctx, const p7_splitting *splitting, const p7_coarse_points *coarse,
                     p7_links kind, p7_matrix *links) {
  const p7_matrix *a = splitting->matrix;
  const int32_t n = a->rows.count;
  p7_links_list_args list = {.matrix = a->local,
                             .strong = splitting->strong,
                             .state = splitting->state,
                             .coarse_column = coarse->column,
                             .from_fine = kind != P7_LINKS_NONE,
                             .weak_too = kind == P7_LINKS_WEIGHTED};
  list.out.start = P7_SCRATCH(ctx, (int64_t)n + 1, int64_t);
  p7_launch(ctx, &p7_links_list_kernel, n, &list);
  list.out = p7_csr_from_counts(ctx, list.out.start, n, kind != P7_LINKS_STRONG);
  p7_launch(ctx, &p7_links_list_kernel, n, &list);
  p7_matrix_assemble(ctx, links, P7_USE_TRANSFER, &list.out, coarse->range, coarse->ghost_id,
                     a->halo.ghosts);
}

p7_interpolatory_sets p7_interpolatory_sets_gather(p7_context *ctx, const p7_matrix *links,
                                                   const p7_halo *halo) {
  p7_numbering numbering = p7_numbering_create(ctx, links);
  const p7_csr ghost = p7_matrix_fetch_rows(ctx, links, halo, &numbering);
  return (p7_interpolatory_sets){.owned = links->local.rest,
                                 .ghost = ghost,
                                 .first = links->columns.first,
                                 .foreign_id = numbering.id,
                                 .columns = links->columns.count,
                                 .foreign = numbering.count};
}
