/* A connected part is closed if its rows sum to zero, or its columns. The constant is then the null
 * vector on one side of the part. Unless both sums vanish, as they do in a symmetric matrix, the
 * other side's vector takes a solve of its own: v = 1 + w with A w = -A 1, or the same for the
 * transpose. That system is singular but consistent. */
#include "solver/driver/null_vectors.h"

#include "solver/driver/iterate.h"
#include "solver/driver/setup.h"
#include "solver/linalg/product.h"
#include "solver/linalg/vector.h"

/* The solve's tolerance, and how far the vector's error may exceed its relative residual. */
static const double TOLERANCE = 1e-12, ERROR_OVER_RESIDUAL = 1e3;
/* A vector less certain than this is of no use. */
static const double USELESS = 1e-2;

/* With the default methods, and silently: it is no solve of the user's. */
static void solve(const p7_engine *engine, p7_system *system, const double *b, double *x) {
  p7_context *ctx = engine->ctx;
  p7_engine inner = {
      .ctx = ctx, .asked = p7_settings_default(), .op = &system->op, .traits = engine->traits};
  inner.asked.all_double = true;
  p7_krylov_task task = {.settings = inner.asked.krylov, .op = inner.op, .b = b, .x = x};
  task.settings.tolerance = TOLERANCE;
  p7_krylov_record record = {0};
  const p7_log_function log = ctx->log;
  ctx->log = NULL;
  p7_engine_set_up(&inner);
  p7_engine_iterate(&inner, &task, &record);
  p7_krylov_conclude(ctx, &task, &record);
  ctx->log = log;
  if (ctx->failure.status == P7_NOT_CONVERGED || ctx->failure.status == P7_BAD_INPUT)
    p7_forget_failure(ctx);
  p7_free(ctx, record.result.history);
  p7_engine_drop_preconditioner(&inner);
}

/* A new array with the null vector of `system` on each closed part. It is constant but on the parts
 * in `unknown`, on which it is 0 if the solve fails. */
static double *null_vector(p7_engine *engine, p7_system *system, const double *closed,
                           const double *unknown) {
  p7_context *ctx = engine->ctx;
  p7_null_space *null_space = &engine->null_space;
  const p7_parts *parts = &null_space->parts;
  p7_operator *op = &system->op;
  double *v = P7_ZEROS(ctx, P7_USE_MATRIX, op->rows, double);
  if (unknown && p7_parts_count(ctx, parts, unknown) > 0) {
    double *b = P7_SCRATCH(ctx, op->rows, double);
    double *m = P7_SCRATCH(ctx, op->rows, double);
    p7_parts_spread(ctx, parts, m, 0, -1, NULL, unknown, NULL);
    if (p7_agree(ctx))
      op->multiply(ctx, op, P7_DOUBLE, m, b, false);
    op->singular = op->has_empty_rows = false;
    solve(engine, system, b, v);
    op->has_empty_rows = system->facts.has_empty_rows;
    p7_parts_spread(ctx, parts, v, 1, 1, NULL, unknown, NULL);
    if (p7_agree(ctx))
      op->multiply(ctx, op, P7_DOUBLE, v, b, false);
    op->measure_rows(ctx, op, m);
    p7_vector_weigh(ctx, P7_DOUBLE, op->rows, m, 1, m, v);
    const double scale = p7_unit_scale(op->magnitude);
    const double residual = p7_vector_norm(ctx, op->rows, scale, b);
    const double uncertainty =
        ERROR_OVER_RESIDUAL * residual / p7_vector_norm(ctx, op->rows, scale, m);
    if (uncertainty < USELESS)
      null_space->uncertainty = fmax(null_space->uncertainty, uncertainty);
    else
      p7_fill_bytes(ctx, v, 0, (size_t)op->rows * sizeof *v);
    p7_parts_spread(ctx, parts, v, 1, -1, NULL, unknown, NULL);
  }
  p7_parts_spread(ctx, parts, v, 1, 1, NULL, closed, NULL);
  return v;
}

/* `closed` has the parts whose rows sum to zero, and gains those whose columns do. */
static void add_unsymmetric_vectors(p7_engine *engine, p7_system *system, double *closed) {
  p7_context *ctx = engine->ctx;
  p7_null_space *null_space = &engine->null_space;
  const p7_parts *parts = &null_space->parts;
  p7_system transpose = {.character = system->character};
  p7_matrix_transpose(ctx, &system->matrix, &transpose.matrix);
  if (p7_agree(ctx))
    p7_system_prepare(ctx, &transpose, false);
  if (p7_agree(ctx)) {
    const p7_couplings couplings = p7_couplings_survey(ctx, &transpose.matrix);
    double *by_columns = p7_closed_parts(ctx, &transpose.matrix, &couplings, parts);
    double *by_rows = P7_SCRATCH(ctx, parts->count, double);
    p7_vector_weigh(ctx, P7_DOUBLE, parts->count, by_rows, -1, closed, by_columns);
    p7_vector_combine(ctx, P7_DOUBLE, parts->count, by_columns, 1, by_rows, 1); /* by them alone */
    p7_vector_combine(ctx, P7_DOUBLE, parts->count, by_rows, 1, closed, 1);
    p7_vector_combine(ctx, P7_DOUBLE, parts->count, closed, 1, by_columns, 1);
    null_space->approximate |= couplings.has_doubtful_sums;
    if (parts->total > 1 || p7_parts_count(ctx, parts, by_rows) > 0)
      null_space->left = null_vector(engine, &transpose, closed, by_rows);
    if (parts->total > 1 || p7_parts_count(ctx, parts, by_columns) > 0)
      null_space->right = null_vector(engine, system, closed, by_columns);
  }
  p7_system_destroy(ctx, &transpose);
}

int64_t p7_engine_find_null_space(p7_engine *engine, p7_system *system,
                                  const p7_couplings *couplings) {
  p7_context *ctx = engine->ctx;
  p7_null_space *null_space = &engine->null_space;
  const p7_matrix *m = &system->matrix;
  system->op.singular = false;
  if (engine->traits.symmetric && !couplings->has_zero_sums)
    return 0;
  *null_space = (p7_null_space){.parts = p7_parts_find(ctx, m, 0),
                                .approximate = couplings->has_doubtful_sums,
                                .least_sum = couplings->least_sum};
  const int64_t parts = null_space->parts.total;
  double *closed = p7_closed_parts(ctx, m, couplings, &null_space->parts);
  if (!engine->traits.symmetric && p7_count_balanced_parts(ctx, m, &null_space->parts) > 0)
    add_unsymmetric_vectors(engine, system, closed);
  null_space->dimension = p7_parts_count(ctx, &null_space->parts, closed);
  if (null_space->dimension == 0) {
    p7_null_space_destroy(ctx, null_space);
    return parts;
  }
  if (engine->traits.symmetric && parts > 1)
    null_space->left = null_space->right = null_vector(engine, system, closed, NULL);
  system->op.singular = parts == 1 && !null_space->right;
  p7_null_space_prepare(ctx, null_space);
  return parts;
}
