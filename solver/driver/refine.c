/* Iterative refinement (Wilkinson, 1963; with a Krylov solver inside, Carson and Higham, SIAM J.
 * Sci. Comput. 39, 2017): r = b - A x in twice the working precision, solve A d = r, x += d.
 *
 * The residual of x itself cannot fall below its rounding, and an error can hide there. That of
 * x + d, never formed, can. With W dividing each row by its magnitude, the relative error left is
 * about contrast |W (r - A d)| / |x|, so d is solved for in that norm until this meets the aim. */
#include "solver/driver/refine.h"

#include "solver/driver/iterate.h"
#include "solver/driver/refine_kernels.h"
#include "solver/linalg/vector.h"

#include <float.h>

/* A correction aims this far below what is needed, gains at least two digits so that its size means
 * something, and no more than a Krylov recurrence can be trusted for. */
static const double MARGIN = 0.1, LOOSEST = 1e-2, TIGHTEST = 1e-12;
/* Corrections that keep more than this fraction of their size have met the noise of rounding. The
 * error is then taken to be a few times theirs. Larger ones than these are still mending x. */
static const double LEAST_GAIN = 0.5, NOISE_FACTOR = 3, LARGEST_NOISE = 1e-2;
/* A bound on the effect of rounded data below which it is not worth a solve. */
static const double HARMLESS_AMBIGUITY = 1e-4;
/* Corrections of the loosest kind gain all 16 digits in eight; this leaves room for slow ones. */
enum { MOST_CORRECTIONS = 12 };

typedef struct {
  p7_operator op; /* A, accurately, and projected onto its range */
  p7_engine *engine;
  const p7_krylov_task *task;
  p7_krylov_record *record;
  p7_null_space null_space;
  double *weight, *r, *d;
  bool probing; /* d is no correction of x */
  int64_t first_iteration;
  double first_residual; /* relative, where the history stood then */
} refinement;

static void accurate_product(refinement *self, p7_precision precision, const void *x,
                             const double *b, double *y) {
  p7_context *ctx = self->engine->ctx;
  p7_operator *a = self->engine->op;
  if (a->multiply_accurately) {
    a->multiply_accurately(ctx, a, precision, x, b, y);
  } else {
    a->multiply(ctx, a, precision, x, y, false);
    if (b)
      p7_vector_combine(ctx, P7_DOUBLE, a->rows, y, 1, b, -1);
  }
  if (a->null_space)
    p7_null_space_project(ctx, &self->null_space, y);
}

static void multiply(p7_context *ctx, p7_operator *op, p7_precision precision, const void *x,
                     double *y, bool energy) {
  accurate_product((refinement *)op, precision, x, NULL, y);
  if (energy)
    P7_LAUNCH_REAL(ctx, precision, p7_energy, op->rows, .x = x, .y = y);
}

static void measure_rows(p7_context *ctx, p7_operator *op, double *m) {
  p7_operator *a = ((refinement *)op)->engine->op;
  a->measure_rows(ctx, a, m);
}

/* To the caller's hooks the iterations on d are those of the solve itself. */
static p7_requests poll(void *user, int64_t iteration) {
  const refinement *self = user;
  const p7_krylov_hooks *hooks = &self->task->hooks;
  return hooks->poll ? hooks->poll(hooks->user, self->first_iteration + iteration)
                     : (p7_requests){0};
}

static void progress(void *user, int64_t iteration, double relative_residual) {
  const refinement *self = user;
  const p7_krylov_hooks *hooks = &self->task->hooks;
  const double residual = self->first_residual * relative_residual;
  if (iteration == 0)
    return;
  p7_krylov_count(self->engine->ctx, self->record, residual);
  if (hooks->progress)
    hooks->progress(hooks->user, self->first_iteration + iteration, residual);
}

static void save(void *user, const p7_krylov_state *inner) {
  const refinement *self = user;
  p7_context *ctx = self->engine->ctx;
  const p7_krylov_result *result = &self->record->result;
  double *x = P7_SCRATCH(ctx, self->op.rows, double);
  p7_copy(ctx, x, self->task->x, (size_t)self->op.rows * sizeof *x);
  p7_vector_combine(ctx, P7_DOUBLE, self->op.rows, x, 1, inner->vectors[0].data, 1);
  p7_krylov_state state = {.method = inner->method,
                           .iteration = result->iterations,
                           .vector_count = 1,
                           .vectors = {{"x", P7_DOUBLE, x}},
                           .history = result->history,
                           .history_room = self->record->history_room};
  memcpy(state.scalars, result->scalars, sizeof state.scalars);
  if (p7_agree(ctx))
    self->task->hooks.save(self->task->hooks.user, &state);
  p7_free(ctx, x);
}

static double norm_of(const refinement *self, const double *v, double scale) {
  return p7_vector_norm(self->engine->ctx, self->op.rows, scale, v) / scale;
}

/* The size of d relative to x. */
static double relative_step(const refinement *self) {
  const double scale = p7_unit_scale(self->record->error.x_norm);
  return norm_of(self, self->d, scale) / norm_of(self, self->task->x, scale);
}

/* The relative error that could hide behind the residual in r. */
static double bound_error(const refinement *self) {
  p7_vector_weigh(self->engine->ctx, P7_DOUBLE, self->op.rows, self->d, 1 / self->op.stiffness,
                  self->weight, self->r);
  return relative_step(self);
}

/* Solves A d = r so that `bound` shrinks to `aim`, and returns how that went. */
static p7_krylov_record solve(refinement *self, double bound, double aim) {
  p7_context *ctx = self->engine->ctx;
  const p7_krylov_result *outer = &self->record->result;
  self->first_iteration = outer->iterations;
  self->first_residual = outer->history[outer->iterations];
  p7_krylov_task task = {
      .settings = {.tolerance = fmax(fmin(MARGIN * aim / bound, LOOSEST), TIGHTEST),
                   .max_iterations = self->task->settings.max_iterations - (int)outer->iterations,
                   .accept_rounding_floor = true,
                   .shadow_dimension = self->task->settings.shadow_dimension},
      .op = &self->op,
      .b = self->r,
      .x = self->d,
      .weight = self->weight,
      .hooks = {self, poll, progress, self->task->hooks.save && !self->probing ? save : NULL, NULL},
      .residual_only = true};
  p7_krylov_record record = {0};
  p7_fill_bytes(ctx, self->d, 0, (size_t)self->op.rows * sizeof *self->d);
  p7_engine_iterate(self->engine, &task, &record);
  const bool minimised =
      p7_method_is_cg(task.settings.method) &&
      (record.result.ending == P7_ENDING_STOPPED || record.result.ending == P7_ENDING_LIMIT);
  if (record.result.ending != P7_ENDING_CONVERGED && !minimised)
    p7_krylov_take_best(ctx, &task, &record);
  p7_free(ctx, record.best.x);
  p7_free(ctx, record.result.history);
  return record;
}

/* With the true residual in r, the bound that the Krylov run used can be trusted after all. */
static double plain_bound(const refinement *self) {
  const p7_engine *engine = self->engine;
  const double stiffness = fmin(engine->op->stiffness, engine->lightest_row);
  p7_vector_combine(engine->ctx, P7_DOUBLE, self->op.rows, self->d, 1 / stiffness, self->r, 0);
  return relative_step(self);
}

static p7_refinement refine(refinement *self, double aim) {
  p7_context *ctx = self->engine->ctx;
  const p7_krylov_settings *settings = &self->task->settings;
  p7_refinement result = {.ending = P7_ENDING_STAGNATION};
  double seen = self->record->error.seen;
  double last_step = INFINITY;
  for (int round = 0; round < MOST_CORRECTIONS; round++) {
    accurate_product(self, P7_DOUBLE, self->task->x, self->task->b, self->r);
    const double bound = fmax(bound_error(self), seen);
    if (round == 0)
      result.error =
          fmax(fmin(plain_bound(self), bound) / fmax(self->record->error.allowance, 1), seen);
    result.error = fmin(result.error, bound);
    if (result.error <= aim && (round > 0 || !p7_is_at_rounding_floor(self->record)))
      return (p7_refinement){result.error, false, P7_ENDING_CONVERGED};
    if (settings->fixed_iterations || self->record->result.iterations >= settings->max_iterations)
      return (p7_refinement){result.error, false, P7_ENDING_LIMIT};
    const p7_krylov_record inner = solve(self, bound, aim);
    p7_vector_combine(ctx, P7_DOUBLE, self->op.rows, self->task->x, 1, self->d, 1);
    const double step = relative_step(self);
    const bool converged = inner.result.ending == P7_ENDING_CONVERGED;
    if (!p7_ok(ctx) || !(converged || p7_is_at_rounding_floor(&inner)))
      return (p7_refinement){fmax(result.error, step), false, inner.result.ending};
    /* Rounding in the solve for d is amplified by the contrast too. */
    seen = step * (converged ? inner.error.seen : 1);
    result.error = fmax(fmax(seen, step * (converged ? inner.error.hidden : INFINITY)),
                        step * fmin(DBL_EPSILON * self->engine->contrast, 1));
    if (result.error <= aim)
      return (p7_refinement){result.error, false, P7_ENDING_CONVERGED};
    if (converged && step > LEAST_GAIN * last_step && inner.error.hidden < 1 &&
        step < LARGEST_NOISE)
      return (p7_refinement){NOISE_FACTOR * fmax(step, last_step), true, P7_ENDING_STAGNATION};
    last_step = converged && inner.error.hidden < 1 ? step : INFINITY;
  }
  return result;
}

/* The stored data leave the x of a closed part open: by the rounding of its row sums, times any
 * constant, and by the rows that take what b lacks of balance. At a high contrast that matters, so
 * this solves for the effect of such changes to b. */
static p7_refinement allow_for_closed_parts(refinement *self, p7_refinement refined) {
  p7_context *ctx = self->engine->ctx;
  const p7_null_space *null_space = self->engine->op->null_space;
  const double x_norm = norm_of(self, self->task->x, p7_unit_scale(self->record->error.x_norm));
  const double constant = NOISE_FACTOR * x_norm / sqrt((double)self->op.total_rows);
  p7_parts_spread(ctx, &null_space->parts, self->d, 0, constant, null_space->right,
                  null_space->right_sums, null_space->right_sums);
  accurate_product(self, P7_DOUBLE, self->d, NULL, self->r);
  P7_LAUNCH(ctx, p7_add_rounding, self->op.rows, self->task->b, self->d, self->op.first_row,
            NOISE_FACTOR * DBL_EPSILON, self->r);
  p7_null_space_project(ctx, &self->null_space, self->r);
  const double bound = bound_error(self);
  if (!(bound > HARMLESS_AMBIGUITY) || self->task->settings.fixed_iterations)
    return refined;
  self->probing = true;
  const p7_ending ending = solve(self, bound, HARMLESS_AMBIGUITY).result.ending;
  if (ending == P7_ENDING_STOPPED || ending == P7_ENDING_LIMIT)
    return (p7_refinement){bound, false, ending};
  const double ambiguity = relative_step(self);
  return ambiguity > refined.error ? (p7_refinement){ambiguity, true, P7_ENDING_STAGNATION}
                                   : refined;
}

p7_refinement p7_engine_refine(p7_engine *engine, const p7_krylov_task *task,
                               p7_krylov_record *record, double aim) {
  p7_context *ctx = engine->ctx;
  const p7_operator *a = engine->op;
  refinement self = {.op = {.rows = a->rows,
                            .first_row = a->first_row,
                            .total_rows = a->total_rows,
                            .null_space = a->null_space ? &self.null_space : NULL,
                            .magnitude = a->magnitude,
                            .stiffness = a->magnitude / fmax(engine->contrast, 1),
                            .multiply = multiply,
                            .measure_rows = measure_rows},
                     .engine = engine,
                     .task = task,
                     .record = record,
                     .weight = P7_NEW(ctx, P7_USE_VECTORS, a->rows, double),
                     .r = P7_NEW(ctx, P7_USE_VECTORS, a->rows, double),
                     .d = P7_NEW(ctx, P7_USE_VECTORS, a->rows, double)};
  /* What rounding leaves unbalanced in a closed part goes to its heavy rows, whose rounding it is.
   */
  double *magnitude = a->null_space ? P7_NEW(ctx, P7_USE_VECTORS, a->rows, double) : NULL;
  if (a->null_space) {
    measure_rows(ctx, &self.op, magnitude);
    self.null_space = p7_null_space_oblique(ctx, a->null_space, magnitude);
  }
  measure_rows(ctx, &self.op, self.weight);
  P7_LAUNCH(ctx, p7_row_weight, a->rows, .m = self.weight, .unit = a->magnitude);
  p7_refinement result = p7_agree(ctx) ? refine(&self, aim) : (p7_refinement){0};
  if (result.ending == P7_ENDING_CONVERGED && a->null_space && !engine->traits.on_grid)
    result = allow_for_closed_parts(&self, result);
  p7_free(ctx, self.null_space.left_along);
  p7_free(ctx, magnitude);
  p7_free(ctx, self.d);
  p7_free(ctx, self.r);
  p7_free(ctx, self.weight);
  return result;
}
