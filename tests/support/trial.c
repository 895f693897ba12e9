#include "tests/support/trial.h"

#include "solver/linalg/vector.h"

static void gather(p7_context *ctx, const p7_trial *t, const double *device, double *all) {
  memset(all, 0, sizeof *all * (size_t)t->a.rows);
  p7_download(ctx, all + t->op.first_row, device, sizeof *all * (size_t)t->op.rows);
  MPI_Allreduce(MPI_IN_PLACE, all, t->a.rows, MPI_DOUBLE, MPI_SUM, ctx->comm);
}

/* Leaves x in t->wide and A x in t->image. */
static void multiply(p7_context *ctx, p7_operator *self, p7_precision precision, const void *x,
                     double *y, bool energy) {
  p7_trial *t = (p7_trial *)self;
  double all[P7_TRIAL_MAX_ROWS];
  double image[P7_TRIAL_MAX_ROWS] = {0};
  const size_t bytes = sizeof *image * (size_t)self->rows;
  t->multiplications++;
  p7_vector_convert(ctx, self->rows, P7_DOUBLE, t->wide, 1, precision, x);
  gather(ctx, t, t->wide, all);
  for (int i = 0; i < self->rows; i++)
    for (int j = 0; j < t->a.columns; j++)
      image[i] += p7_graph_row(&t->a, (int)self->first_row + i)[j] * all[j];
  p7_upload(ctx, t->image, image, bytes);
  if (y)
    p7_copy(ctx, y, t->image, bytes);
  if (energy)
    p7_vector_dot(ctx, P7_DOUBLE, self->rows, t->wide, t->image, 0);
}

static void advance(p7_context *ctx, p7_operator *self, const p7_advance *step) {
  const p7_trial *t = (const p7_trial *)self;
  p7_step_length length;
  p7_download(ctx, &length, step->length, sizeof length);
  if (length.alpha != 0) {
    p7_vector_combine(ctx, P7_DOUBLE, self->rows, step->x, length.alpha, t->wide, 1);
    p7_vector_combine(ctx, P7_DOUBLE, self->rows, step->r, -length.alpha, t->image, 1);
  }
  p7_vector_convert(ctx, self->rows, step->precision, step->scaled, length.scale, P7_DOUBLE,
                    step->r);
  p7_vector_dot(ctx, P7_DOUBLE, self->rows, step->r, step->r, 0);
}

void p7_trial_use_advance(p7_trial *t) {
  t->op.advance = advance;
}

void p7_trial_init(p7_context *ctx, p7_trial *t, p7_graph a, p7_method method) {
  assert_true(a.rows <= P7_TRIAL_MAX_ROWS);
  p7_matrix scattered = p7_graph_scatter(ctx, &a, false);
  const p7_range rows = scattered.rows;
  p7_matrix_destroy(ctx, &scattered);
  *t = (p7_trial){
      .op = {.rows = rows.count,
             .first_row = rows.first,
             .total_rows = rows.total,
             .multiply = multiply},
      .a = a,
      .settings = p7_settings_default().krylov,
      .device_b = P7_SCRATCH(ctx, rows.count, double),
      .device_x = P7_SCRATCH(ctx, rows.count, double),
      .image = P7_SCRATCH(ctx, rows.count, double),
      .wide = P7_SCRATCH(ctx, rows.count, double),
  };
  t->settings.method = method;
  for (int i = 0; i < a.rows; i++)
    t->b[i] = p7_hash_unit(1000 + (uint64_t)i) - 0.3;
}

static void apply_jacobi(p7_context *ctx, p7_preconditioner *self, const void *r, void *z,
                         bool dot) {
  p7_trial_jacobi *jacobi = (p7_trial_jacobi *)self;
  jacobi->applications++;
  p7_vector_weigh(ctx, self->precision, jacobi->rows, z, 1, jacobi->inverse, r);
  if (dot)
    p7_vector_dot(ctx, self->precision, jacobi->rows, r, z, 0);
}

void p7_trial_use_jacobi(p7_context *ctx, p7_trial *t, p7_precision precision, double weight) {
  const double scale = p7_unit_scale(fabs(t->a.value[0]));
  double inverse[P7_TRIAL_MAX_ROWS];
  for (int i = 0; i < t->a.rows; i++)
    inverse[i] = weight / (scale * p7_graph_row(&t->a, i)[i]);
  t->jacobi = (p7_trial_jacobi){
      .base = {.precision = precision, .scale = scale, .apply = apply_jacobi},
      .rows = t->op.rows,
      .inverse = p7_vector_new(ctx, P7_USE_SCRATCH, precision, t->op.rows),
  };
  p7_vector_convert(ctx, t->op.rows, precision, t->jacobi.inverse, 1, P7_DOUBLE,
                    p7_test_to_device(ctx, inverse + t->op.first_row, t->op.rows, sizeof(double)));
  t->preconditioner = &t->jacobi.base;
}

p7_status p7_trial_solve(p7_context *ctx, p7_trial *t) {
  const size_t bytes = sizeof(double) * (size_t)t->op.rows;
  p7_upload(ctx, t->device_b, t->b + t->op.first_row, bytes);
  p7_upload(ctx, t->device_x, t->x + t->op.first_row, bytes);
  t->multiplications = t->jacobi.applications = 0;
  const int blocks = ctx->arena.block_count;
  const p7_krylov_task task = {.settings = t->settings,
                               .op = &t->op,
                               .preconditioner = t->preconditioner,
                               .b = t->device_b,
                               .x = t->device_x,
                               .hooks = t->hooks,
                               .may_shrink = t->may_shrink};
  p7_krylov_record record = {0};
  p7_krylov_iterate(ctx, &task, &record);
  p7_krylov_conclude(ctx, &task, &record);
  t->result = record.result;
  assert_int_equal(ctx->arena.block_count, blocks + (t->result.history != NULL));
  assert_true(p7_ok(ctx) || ctx->agreed);
  t->failure = ctx->failure;
  p7_recover(ctx);
  gather(ctx, t, t->device_x, t->x);
  return t->failure.status;
}

void p7_trial_reset_guess(p7_trial *t) {
  memset(t->x, 0, sizeof t->x);
}

static long double norm_of(const p7_trial *t, p7_norm norm, bool with_x) {
  long double total = 0;
  for (int i = 0; i < t->a.rows; i++) {
    long double r = t->b[i];
    for (int j = 0; with_x && j < t->a.columns; j++)
      r -= (long double)p7_graph_row(&t->a, i)[j] * t->x[j];
    if (norm == P7_NORM_MAX)
      total = fmaxl(total, fabsl(r));
    else
      total = norm == P7_NORM_L2 ? hypotl(total, r) : total + fabsl(r);
  }
  return total;
}

double p7_trial_residual_norm(const p7_trial *t, p7_norm norm) {
  return (double)norm_of(t, norm, true);
}

double p7_trial_relative_residual(const p7_trial *t) {
  return (double)(norm_of(t, P7_NORM_L2, true) / norm_of(t, P7_NORM_L2, false));
}

p7_graph p7_trial_poisson(p7_context *ctx, int side) {
  return p7_graph_cube(ctx, side, (const double[]){1, 1.3, 0.6});
}

p7_graph p7_trial_convection(p7_context *ctx, int side, double speed) {
  const p7_graph a = p7_trial_poisson(ctx, side);
  for (int i = 0; i < a.rows; i++)
    for (int stride = 1; stride <= side; stride *= side) {
      p7_graph_row(&a, i)[i] += speed;
      if (i / stride % side > 0)
        p7_graph_row(&a, i)[i - stride] -= speed;
    }
  return a;
}

p7_graph p7_trial_matrix(p7_context *ctx, int rows, const double *values) {
  const p7_graph a = p7_graph_zeros(ctx, rows, rows);
  memcpy(a.value, values, sizeof *values * (size_t)rows * (size_t)rows);
  return a;
}

void p7_trial_scale(const p7_graph *a, double factor) {
  for (int at = 0; at < a->rows * a->columns; at++)
    a->value[at] *= factor;
}
