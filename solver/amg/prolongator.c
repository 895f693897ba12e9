/* The prolongators of aggregation. The tentative one has T_ij = 1 if row i lies in aggregate j; the
 * smoothed one is
 *
 *   P = (I - damping D^-1 F) T,
 *
 * where F has the strong entries of A, and the weak ones added to its diagonal D. Vanek, Mandel and
 * Brezina, "Algebraic multigrid by smoothed aggregation for second and fourth order elliptic
 * problems", Computing 56, 1996. */
#include "solver/amg/coarsen.h"
#include "solver/amg/prolongator_kernels.h"
#include "solver/backend/backend.h"
#include "solver/linalg/global_rows.h"

/* A weight below this part of the heavier ones together would only fill the coarse matrix. */
static const float LEAST_WEIGHT = 0.05F;

static void list_weights(p7_context *ctx, p7_weight_table_args args) {
  p7_launch(ctx, &p7_weight_table_list_kernel, args.table.rows, &args);
  p7_free(ctx, args.table.aggregate);
  p7_free(ctx, args.table.weight);
}

/* Frees the table's arrays. A rank that owns all columns need not look for ghosts. */
static void assemble(p7_context *ctx, p7_weight_table table, p7_range columns, p7_matrix *p) {
  const int32_t rows = (int32_t)table.rows;
  int64_t *start = P7_SCRATCH(ctx, table.rows + 1, int64_t);
  P7_LAUNCH(ctx, p7_weight_table_count, rows, .table = table, .start = start);
  if (columns.count == columns.total) {
    p7_csr csr = p7_csr_from_counts(ctx, start, rows, table.weight != NULL);
    list_weights(ctx, (p7_weight_table_args){table, start, NULL, csr.column, csr.value.exact});
    p7_matrix_assemble(ctx, p, P7_USE_TRANSFER, &csr, columns, NULL, 0);
  } else {
    p7_global_rows global = p7_global_rows_from_counts(ctx, start, rows, table.weight != NULL);
    list_weights(ctx, (p7_weight_table_args){table, start, global.column, NULL, global.value});
    p7_matrix_from_global_rows(ctx, p, P7_USE_TRANSFER, &global, columns);
  }
}

void p7_prolongator_from_aggregates(p7_context *ctx, int64_t *aggregate, int32_t rows,
                                    p7_range columns, p7_matrix *p) {
  assemble(ctx, (p7_weight_table){.rows = rows, .width = 1, .aggregate = aggregate}, columns, p);
}

p7_aggregates p7_prolongator_to_aggregates(p7_context *ctx, const p7_matrix *a, p7_matrix *p) {
  const p7_aggregates aggregates = {P7_SCRATCH(ctx, a->rows.count + a->halo.ghosts, int64_t),
                                    p->columns};
  P7_LAUNCH(ctx, p7_aggregates_read, a->rows.count, p->local.rest, p->columns.count,
            p->columns.first, p->halo.ghost_id, aggregates.of_row);
  p7_matrix_destroy(ctx, p);
  return aggregates;
}

void p7_prolongator_smooth(p7_context *ctx, p7_smoothing smoothing, const p7_matrix *a,
                           p7_aggregates aggregates, p7_matrix *p) {
  int64_t *aggregate = aggregates.of_row;
  const int width = smoothing.width;
  p7_halo_extend(ctx, &a->halo, aggregate, a->rows.count, sizeof *aggregate);
  p7_weight_table table = {.rows = a->rows.count,
                           .width = width > 0 ? P7_MIN(width, P7_MAX_WEIGHTS) : P7_MAX_WEIGHTS};
  table.aggregate = P7_SCRATCH(ctx, table.rows * table.width, int64_t);
  table.weight = P7_SCRATCH(ctx, table.rows * table.width, float);
  P7_LAUNCH(ctx, p7_prolongator_rows, table.rows, .m = a->local, .aggregate = aggregate,
            .first = a->rows.first, .threshold = smoothing.threshold, .damping = smoothing.damping,
            .keeps_constant = smoothing.keeps_constant, .like_gpu = ctx->gpu_layout,
            .least_weight = LEAST_WEIGHT, .table = table);
  if (smoothing.exact_sums)
    P7_LAUNCH(ctx, p7_weight_table_round, table.rows, .table = table);
  p7_free(ctx, aggregate);
  assemble(ctx, table, aggregates.range, p);
}
