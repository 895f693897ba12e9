#include "solver/linalg/applier.h"

#include "solver/backend/vendor.h"
#include "solver/linalg/applier_kernels.h"
#include "solver/linalg/vector.h"

static void attach_vendor(p7_context *ctx, p7_applier *applier) {
  const p7_sparse *m = &applier->view;
  const int32_t columns = m->columns + applier->matrix->halo.ghosts;
  applier->vendor_x = p7_vector_new(ctx, P7_USE_VECTORS, applier->values, columns);
  applier->vendor_y = p7_vector_new(ctx, P7_USE_VECTORS, applier->values, m->rows);
  if (p7_ok(ctx))
    applier->vendor = p7_vendor_spmv_create(ctx, &m->rest, columns, applier->values);
}

void p7_applier_create(p7_context *ctx, p7_applier *applier, const p7_matrix *m,
                       p7_precision values, double scale, bool vendor) {
  *applier = (p7_applier){.matrix = m, .view = m->local, .values = values};
  p7_sparse *view = &applier->view;
  if (values == P7_SINGLE && (view->value.exact || view->rest.value.exact)) {
    applier->owns_values = true;
    p7_sparse_add_narrow(ctx, view, m->use, scale);
    view->value.exact = view->rest.value.exact = NULL;
  }
  p7_channel_create(ctx, &applier->channel[P7_SINGLE], &m->halo.to, &m->halo.from, sizeof(float));
  if (values == P7_DOUBLE)
    p7_channel_create(ctx, &applier->channel[P7_DOUBLE], &m->halo.to, &m->halo.from,
                      sizeof(double));
  if (vendor && view->form == P7_FORM_CSR && view->rest.entries > 0 && p7_sparse_has_values(view))
    attach_vendor(ctx, applier);
}

void p7_applier_destroy(p7_context *ctx, p7_applier *applier) {
  if (applier->vendor)
    p7_vendor_spmv_destroy(ctx, applier->vendor);
  p7_free(ctx, applier->vendor_x);
  p7_free(ctx, applier->vendor_y);
  p7_channel_destroy(ctx, &applier->channel[P7_DOUBLE]);
  p7_channel_destroy(ctx, &applier->channel[P7_SINGLE]);
  if (applier->owns_values) {
    p7_free(ctx, applier->view.value.narrow);
    p7_free(ctx, applier->view.rest.value.narrow);
  }
  *applier = (p7_applier){0};
}

static p7_precision precision_of_x(const p7_sweep *sweep) {
  return sweep->precision == P7_SWEEP_DOUBLE ? P7_DOUBLE : P7_SINGLE;
}

/* The matrix as stored, and each distinct vector once. */
static double least_traffic(const p7_applier *applier, const p7_sweep *s) {
  const p7_sparse *m = &applier->view;
  const double value = p7_sparse_has_values(m) ? (double)p7_precision_size(applier->values) : 0;
  double bytes = (double)m->stored * (value + (m->form == P7_FORM_SLICED ? 4 : 0));
  if (m->form == P7_FORM_CSR)
    bytes = (double)m->rest.entries * (value + 4) + 8.0 * m->rows;
  const int others = (s->y != NULL) + (s->b && s->b != s->x) + (s->weight != NULL);
  return bytes + (m->form == P7_FORM_CODED ? m->rows : 0) +
         (double)m->columns * (double)p7_precision_size(precision_of_x(s)) +
         (double)m->rows * others * (double)p7_precision_size(applier->values);
}

static void apply_vendor(p7_context *ctx, p7_applier *applier, const p7_sweep_args *args) {
  const p7_precision from = precision_of_x(&args->sweep);
  const int32_t owned = applier->view.columns;
  void *tail = (char *)applier->vendor_x + (size_t)owned * p7_precision_size(applier->values);
  p7_vector_convert(ctx, owned, applier->values, applier->vendor_x, 1, from, args->sweep.x);
  p7_vector_convert(ctx, applier->matrix->halo.ghosts, applier->values, tail, 1, from, args->ghost);
  p7_vendor_spmv_apply(ctx, applier->vendor, applier->vendor_x, applier->vendor_y);
  P7_LAUNCH_REAL(ctx, applier->values, p7_sweep_finish, applier->view.rows, .sweep = args->sweep,
                 .product = applier->vendor_y);
}

/* A sweep that stores nothing is bound by arithmetic, so the profile lists it apart. */
static void apply_main(p7_context *ctx, const p7_sweep_args *args) {
  p7_kernel kernel =
      args->matrix.form == P7_FORM_SLICED ? p7_sweep_sliced_kernel : p7_sweep_band_kernel;
  if (!args->sweep.y)
    kernel.name = "p7_sweep_energy";
  p7_launch(ctx, &kernel, p7_divide_up(args->matrix.rows, P7_SLICE), args);
}

void p7_apply(p7_context *ctx, p7_applier *applier, p7_sweep sweep) {
  if (ctx->agreed)
    return;
  const p7_halo *halo = &applier->matrix->halo;
  const p7_precision precision = precision_of_x(&sweep);
  p7_channel *channel = &applier->channel[precision];
  const p7_sweep_args args = {.matrix = applier->view, .sweep = sweep, .ghost = channel->receive};
  p7_vector_gather(ctx, halo->sends, p7_precision_size(precision), channel->send, sweep.x,
                   halo->send_row);
  p7_channel_begin(ctx, channel);
  ctx->timers.next_bytes = applier->vendor ? 0 : least_traffic(applier, &sweep);
  if (args.matrix.form != P7_FORM_CSR)
    apply_main(ctx, &args);
  p7_channel_finish(ctx, channel);
  if (applier->vendor)
    apply_vendor(ctx, applier, &args);
  else
    p7_launch(ctx, &p7_sweep_rest_kernel, args.matrix.rest.rows, &args);
}

/* The rest goes first, so that the main part's kernel sees the final r. */
void p7_apply_advance(p7_context *ctx, p7_applier *applier, p7_sweep sweep, double *solution,
                      void *scaled, double scale) {
  const p7_precision precision = precision_of_x(&sweep);
  const p7_sweep_args args = {.matrix = applier->view,
                              .sweep = sweep,
                              .ghost = applier->channel[precision].receive,
                              .solution = solution,
                              .scaled = scaled,
                              .scale = scale};
  p7_launch(ctx, &p7_sweep_rest_kernel, args.matrix.rest.rows, &args);
  const size_t row_bytes = 2 * sizeof *solution + (scaled ? p7_precision_size(precision) : 0);
  ctx->timers.next_bytes = least_traffic(applier, &sweep) + (double)row_bytes * args.matrix.rows;
  p7_launch(ctx, &p7_sweep_advance_kernel, p7_divide_up(args.matrix.rows, P7_SLICE), &args);
}
