#include "solver/linalg/system.h"

#include "solver/linalg/system_kernels.h"
#include "solver/linalg/vector.h"

static p7_spmv_precision spmv_precision(p7_precision of_x) {
  return of_x == P7_SINGLE ? P7_SPMV_MIXED : P7_SPMV_DOUBLE;
}

static void multiply(p7_context *ctx, p7_operator *self, p7_precision precision, const void *x,
                     double *y, bool energy) {
  p7_spmv_apply(ctx, &((p7_system *)self)->spmv,
                (p7_fused_spmv){.precision = spmv_precision(precision),
                                .x = x,
                                .y = y,
                                .delta = 1,
                                .dot_with = energy ? x : NULL});
}

static void advance(p7_context *ctx, p7_operator *self, const p7_advance *step) {
  const p7_fused_spmv sweep = {.precision = spmv_precision(step->precision),
                               .x = step->p,
                               .y = step->r,
                               .b = step->r,
                               .gamma = 1};
  p7_spmv_cg_advance(ctx, &((p7_system *)self)->spmv, sweep, step->x, step->scaled, step->length);
}

static void measure_rows(p7_context *ctx, p7_operator *self, double *m) {
  P7_LAUNCH(ctx, p7_row_magnitude, self->rows, ((p7_system *)self)->matrix.local, m);
}

static void multiply_accurately(p7_context *ctx, p7_operator *self, p7_precision precision,
                                const void *x, const double *b, double *y) {
  p7_system *system = (p7_system *)self;
  const p7_matrix *m = system->spmv.matrix;
  const p7_halo *halo = &m->halo;
  p7_channel *channel = &system->spmv.channel[precision];
  if (ctx->agreed)
    return;
  p7_vector_gather(ctx, halo->sends, p7_precision_size(precision), channel->send, x,
                   halo->send_row);
  p7_channel_begin(ctx, channel);
  p7_channel_finish(ctx, channel);
  P7_LAUNCH_REAL(ctx, precision, p7_accurate_product, self->rows, m->local, x, channel->receive, b,
                 y, system->conserves);
}

void p7_system_prepare(p7_context *ctx, p7_system *system, bool vendor_spmv) {
  p7_matrix *m = &system->matrix;
  if (!vendor_spmv)
    p7_matrix_pack_system(ctx, m);
  p7_matrix_keep_sums(ctx, m);
  system->facts = p7_matrix_survey(ctx, m);
  if (system->facts.not_finite_row >= 0)
    p7_matrix_refuse_row(ctx, m, system->facts.not_finite_row, "holds a value that is not finite");
  p7_spmv_plan_create(ctx, &system->spmv, m, P7_DOUBLE, 1, vendor_spmv);
  const bool cheap = p7_all_true(ctx, m->local.form == P7_FORM_CODED || m->rows.count == 0);
  system->op = (p7_operator){.rows = m->rows.count,
                             .first_row = m->rows.first,
                             .total_rows = m->rows.total,
                             .singular = p7_sum_is_rounding(system->facts.row_sum, 1),
                             .has_empty_rows = system->facts.has_empty_rows,
                             .magnitude = system->facts.magnitude_max,
                             .only_queues = true,
                             .multiply = multiply,
                             .advance = cheap ? advance : NULL,
                             .measure_rows = measure_rows,
                             .multiply_accurately = multiply_accurately};
}

void p7_system_wrap(p7_context *ctx, p7_system *system, const p7_grid *grid, bool vendor_spmv) {
  p7_spmv_plan_destroy(ctx, &system->spmv);
  p7_wrapped_destroy(ctx, &system->wrapped);
  system->places = p7_places_of_cells(grid);
  p7_matrix_wrap(ctx, &system->matrix, system->places, system->places, &system->wrapped);
  p7_spmv_plan_create(ctx, &system->spmv, &system->wrapped, P7_DOUBLE, 1, vendor_spmv);
}

void p7_system_destroy(p7_context *ctx, p7_system *system) {
  p7_spmv_plan_destroy(ctx, &system->spmv);
  p7_wrapped_destroy(ctx, &system->wrapped);
  p7_matrix_destroy(ctx, &system->matrix);
  *system = (p7_system){0};
}
