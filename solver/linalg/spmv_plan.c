#include "solver/linalg/spmv_plan.h"

#include "solver/backend/vendor.h"
#include "solver/linalg/spmv_plan_kernels.h"
#include "solver/linalg/vector.h"

static void attach_vendor(p7_context *ctx, p7_spmv_plan *spmv) {
  const p7_sparse *m = &spmv->view;
  const int32_t columns = m->columns + spmv->matrix->halo.ghosts;
  spmv->vendor_x = p7_vector_new(ctx, P7_USE_VECTORS, spmv->values, columns);
  spmv->vendor_y = p7_vector_new(ctx, P7_USE_VECTORS, spmv->values, m->rows);
  if (ctx->gpu_layout && !ctx->device) /* a sample holds only the room of cuSPARSE's row starts */
    spmv->vendor_starts = P7_NEW(ctx, P7_USE_MATRIX, (int64_t)m->rows + 1, int32_t);
  else if (p7_ok(ctx))
    spmv->vendor = p7_vendor_spmv_create(ctx, &m->rest, columns, spmv->values);
}

void p7_spmv_plan_create(p7_context *ctx, p7_spmv_plan *spmv, const p7_matrix *m,
                         p7_precision values, double scale, bool vendor) {
  *spmv = (p7_spmv_plan){.matrix = m, .view = m->local, .values = values};
  p7_sparse *view = &spmv->view;
  view->sums = NULL;
  if (values == P7_SINGLE && (view->value.exact || view->rest.value.exact)) {
    spmv->owns_values = true;
    p7_sparse_add_narrow(ctx, view, m->use, scale);
    view->value.exact = view->rest.value.exact = NULL;
  }
  p7_channel_create(ctx, &spmv->channel[P7_SINGLE], &m->halo.to, &m->halo.from, sizeof(float));
  if (values == P7_DOUBLE)
    p7_channel_create(ctx, &spmv->channel[P7_DOUBLE], &m->halo.to, &m->halo.from, sizeof(double));
  if (vendor && view->form == P7_FORM_CSR && view->rest.entries > 0 && p7_sparse_has_values(view))
    attach_vendor(ctx, spmv);
}

void p7_spmv_plan_destroy(p7_context *ctx, p7_spmv_plan *spmv) {
  if (spmv->vendor)
    p7_vendor_spmv_destroy(ctx, spmv->vendor);
  p7_free(ctx, spmv->vendor_starts);
  p7_free(ctx, spmv->vendor_x);
  p7_free(ctx, spmv->vendor_y);
  p7_channel_destroy(ctx, &spmv->channel[P7_DOUBLE]);
  p7_channel_destroy(ctx, &spmv->channel[P7_SINGLE]);
  if (spmv->owns_values) {
    p7_free(ctx, spmv->view.value.narrow);
    p7_free(ctx, spmv->view.rest.value.narrow);
  }
  *spmv = (p7_spmv_plan){0};
}

static p7_precision precision_of_x(const p7_fused_spmv *fused) {
  return fused->precision == P7_SPMV_DOUBLE ? P7_DOUBLE : P7_SINGLE;
}

/* The matrix as stored, and each distinct vector once. */
static double least_traffic(const p7_spmv_plan *spmv, const p7_fused_spmv *s) {
  const p7_sparse *m = &spmv->view;
  const double value = p7_sparse_has_values(m) ? (double)p7_precision_size(spmv->values) : 0;
  double bytes = (double)m->stored * (value + (p7_is_sliced(m->form) ? 4 : 0));
  if (m->form == P7_FORM_BLOCKS)
    bytes += 4.0 * (double)m->stored / (m->block.height * m->block.width);
  if (m->form == P7_FORM_CSR)
    bytes = (double)m->rest.entries * (value + 4) + 8.0 * m->rows;
  const int others = (s->y != NULL) + (s->b && s->b != s->x) + (s->weight != NULL);
  return bytes + (m->form == P7_FORM_CODED ? m->rows : 0) +
         (double)m->columns * (double)p7_precision_size(precision_of_x(s)) +
         (double)m->rows * others * (double)p7_precision_size(spmv->values);
}

static void apply_vendor(p7_context *ctx, p7_spmv_plan *spmv, const p7_spmv_args *args) {
  const p7_precision from = precision_of_x(&args->fused);
  const int32_t owned = spmv->view.columns;
  void *tail = (char *)spmv->vendor_x + (size_t)owned * p7_precision_size(spmv->values);
  p7_vector_convert(ctx, owned, spmv->values, spmv->vendor_x, 1, from, args->fused.x);
  p7_vector_convert(ctx, spmv->matrix->halo.ghosts, spmv->values, tail, 1, from, args->ghost);
  p7_vendor_spmv_apply(ctx, spmv->vendor, spmv->vendor_x, spmv->vendor_y);
  P7_LAUNCH_REAL(ctx, spmv->values, p7_spmv_finish, spmv->view.rows, .fused = args->fused,
                 .product = spmv->vendor_y);
}

/* An SpMV that stores nothing is bound by arithmetic, so the profile lists it apart. */
static void apply_main(p7_context *ctx, const p7_spmv_args *args) {
  if (args->matrix.form == P7_FORM_BLOCKS) {
    p7_launch(ctx, &p7_spmv_blocks_kernel, p7_divide_up(args->matrix.block.rows, P7_SLICE), args);
    return;
  }
  p7_kernel kernel = p7_is_sliced(args->matrix.form) ? p7_spmv_sell_kernel : p7_spmv_dia_kernel;
  if (!args->fused.y)
    kernel.name = "p7_sweep_energy";
  p7_launch(ctx, &kernel, p7_divide_up(args->matrix.rows, P7_SLICE), args);
}

void p7_spmv_apply(p7_context *ctx, p7_spmv_plan *spmv, p7_fused_spmv fused) {
  if (ctx->agreed)
    return;
  const p7_halo *halo = &spmv->matrix->halo;
  const p7_precision precision = precision_of_x(&fused);
  p7_channel *channel = &spmv->channel[precision];
  const p7_spmv_args args = {
      .matrix = spmv->view, .fused = fused, .ghost = halo->ghosts ? channel->receive : NULL};
  const bool aside = p7_channel_step_aside(ctx, channel);
  p7_vector_gather(ctx, halo->sends, p7_precision_size(precision), channel->send, fused.x,
                   halo->send_row);
  p7_channel_begin(ctx, channel);
  p7_channel_step_back(ctx, aside);
  ctx->timers.next_bytes = spmv->vendor ? 0 : least_traffic(spmv, &fused);
  if (args.matrix.form != P7_FORM_CSR)
    apply_main(ctx, &args);
  p7_channel_finish(ctx, channel);
  if (spmv->vendor)
    apply_vendor(ctx, spmv, &args);
  else
    p7_launch(ctx, &p7_spmv_rest_kernel, args.matrix.rest.rows, &args);
}

/* The rest goes first, so that the main part's kernel sees the final r. */
void p7_spmv_cg_advance(p7_context *ctx, p7_spmv_plan *spmv, p7_fused_spmv fused, double *solution,
                        void *scaled, const p7_step_length *length) {
  const p7_precision precision = precision_of_x(&fused);
  const p7_spmv_args args = {.matrix = spmv->view,
                             .fused = fused,
                             .ghost = spmv->channel[precision].receive,
                             .solution = solution,
                             .scaled = scaled,
                             .length = length};
  p7_launch(ctx, &p7_spmv_rest_kernel, args.matrix.rest.rows, &args);
  const size_t row_bytes = 2 * sizeof *solution + (scaled ? p7_precision_size(precision) : 0);
  ctx->timers.next_bytes = least_traffic(spmv, &fused) + (double)row_bytes * args.matrix.rows;
  p7_launch(ctx, &p7_spmv_advance_kernel, p7_divide_up(args.matrix.rows, P7_SLICE), &args);
}
