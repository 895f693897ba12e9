/* Restarted GMRES (Saad and Schultz, 1986; flexible: Saad, 1993), preconditioned from the right,
 * with classical Gram-Schmidt applied twice: x += M V y, where y minimises |r - A M V y|.
 *
 * The flexible form keeps z = M v for every basis vector. It also serves a preconditioner in single
 * precision, whose rounding is not linear: applying it once more to a sum of basis vectors would
 * leave an error of the condition number times 1e-7. The basis grows as it is needed. */
#include "solver/krylov/monitor.h"

/* Memory that holds fewer steps than this is a failure rather than a reason to restart. */
enum { SHORTEST_FORCED_CYCLE = 4 };

typedef struct {
  double *column; /* of the Hessenberg matrix, rotated to a triangle */
  double cosine, sine;
  double g; /* the rotated right-hand side */
} gmres_step;

typedef struct {
  bool flexible;
  int length;           /* of a cycle */
  int steps, allocated; /* in this cycle; that have their vectors */
  double **v;
  void **z; /* only z[0] unless flexible */
  gmres_step *step;
  double *dots;
  double norm_ratio; /* the tested norm over the 2-norm, at the start of the cycle */
} gmres_work;

static bool is_flexible(const p7_krylov_run *run) {
  const p7_preconditioner *m = run->preconditioner;
  return run->settings->method == P7_METHOD_FGMRES || m->varies || m->precision == P7_SINGLE;
}

static int cycle_length(const p7_krylov_run *run) {
  const int64_t useful = P7_MIN(run->settings->max_iterations, run->op->total_rows);
  return (int)P7_MAX(P7_MIN(run->settings->restart, useful), 1);
}

/* With a full basis. */
static int64_t workspace(const p7_krylov_run *run) {
  const size_t length = (size_t)cycle_length(run);
  const size_t narrow = p7_precision_size(run->preconditioner->precision);
  const size_t copies = (is_flexible(run) ? length : 1) + (narrow < sizeof(double));
  return (int64_t)((length + 1) * sizeof(double) + copies * narrow);
}

static void create(p7_krylov_run *run) {
  gmres_work *w = run->work;
  p7_context *ctx = run->ctx;
  const p7_preconditioner *m = run->preconditioner;
  w->flexible = is_flexible(run);
  w->length = cycle_length(run);
  const int64_t room = (int64_t)w->length + 4;
  w->v = P7_NEW_HOST(ctx, P7_USE_KRYLOV, room, double *);
  w->z = P7_NEW_HOST(ctx, P7_USE_KRYLOV, room, void *);
  w->step = P7_NEW_HOST(ctx, P7_USE_KRYLOV, room, gmres_step);
  w->dots = P7_NEW_HOST(ctx, P7_USE_KRYLOV, room, double);
  if (m->precision == P7_SINGLE)
    run->narrow_in = p7_run_vector(run, P7_SINGLE);
  if (p7_ok(ctx))
    w->v[0] = p7_run_vector(run, P7_DOUBLE);
}

static void start(p7_krylov_run *run) {
  gmres_work *w = run->work;
  w->steps = 0;
  w->step[0].g = run->now.l2;
  w->norm_ratio = run->now.norm / run->now.l2;
  p7_vector_combine(run->ctx, P7_DOUBLE, run->n, w->v[0], 1 / run->now.l2, run->r, 0);
}

/* Allocates for one more step. If that fails, the cycle may end here from now on. */
static bool grow(p7_krylov_run *run) {
  gmres_work *w = run->work;
  p7_context *ctx = run->ctx;
  const int j = w->allocated;
  if (!p7_run_sum(run, NULL, 0))
    return false;
  w->step[j].column = P7_NEW_HOST(ctx, P7_USE_KRYLOV, j + 2, double);
  w->v[j + 1] = p7_run_vector(run, P7_DOUBLE);
  w->z[j] = w->flexible || j == 0 ? p7_run_vector(run, run->preconditioner->precision) : NULL;
  if (p7_run_sum(run, NULL, 0)) {
    w->allocated++;
    return true;
  }
  if (run->task->may_shrink && ctx->failure.status == P7_OUT_OF_MEMORY &&
      j >= SHORTEST_FORCED_CYCLE) {
    p7_recover(ctx);
    p7_free(ctx, w->v[j + 1]);
    p7_free(ctx, w->z[j]);
    w->length = run->restart = j;
    run->check_asked = true;
  }
  return false;
}

/* v[j + 1] = A z, where z = M v[j] lacks the preconditioner's scale. */
static void expand(p7_krylov_run *run, int j) {
  gmres_work *w = run->work;
  p7_preconditioner *m = run->preconditioner;
  const void *input = w->v[j];
  void *z = w->z[w->flexible ? j : 0];
  if (m->precision == P7_SINGLE) {
    p7_vector_convert(run->ctx, run->n, P7_SINGLE, run->narrow_in, 1, P7_DOUBLE, input);
    input = run->narrow_in;
  }
  m->apply(run->ctx, m, input, z, false);
  run->op->multiply(run->ctx, run->op, m->precision, z, w->v[j + 1], false);
}

/* v[count] = factor * (v[count] - sum of dots[k] v[k]) */
static void project(p7_krylov_run *run, int count, double factor) {
  gmres_work *w = run->work;
  for (int k = 0; k < count; k++)
    w->dots[k] *= -factor;
  p7_run_add(run, w->v[count], factor, w->v[count], P7_DOUBLE, (void *const *)w->v, w->dots, count);
}

/* Two reductions. The second pass also gives the norm, which so slight a projection hardly moves.
 */
static void orthonormalise(p7_krylov_run *run, int count, double *h) {
  gmres_work *w = run->work;
  const double scale = run->preconditioner->scale;
  p7_run_dots(run, w->v, count, w->v[count], w->dots);
  p7_run_sum(run, w->dots, count);
  for (int k = 0; k < count; k++)
    h[k] = scale * w->dots[k];
  project(run, count, scale);

  p7_run_dots(run, w->v, count + 1, w->v[count], w->dots);
  p7_monitor_share(run, w->dots, count + 1);
  double squares = w->dots[count];
  for (int k = 0; k < count; k++) {
    h[k] += w->dots[k];
    squares -= w->dots[k] * w->dots[k];
  }
  h[count] = squares < 0 ? 0 : sqrt(squares);
  if (h[count] > 0)
    project(run, count, 1 / h[count]);
}

/* Solves the triangle for the rotated right-hand side, less its elements before `first`. */
static double *back_substitute(gmres_work *w, int first) {
  double *y = w->dots;
  for (int k = w->steps - 1; k >= 0; k--) {
    y[k] = k < first ? 0 : w->step[k].g;
    for (int l = k + 1; l < w->steps; l++)
      y[k] -= w->step[l].column[k] * y[l];
    y[k] /= w->step[k].column[k];
  }
  return y;
}

/* The iteration changed y by the solution for its own element alone. The newest z stands for the
 * size of them all. */
static void note_step(p7_krylov_run *run) {
  gmres_work *w = run->work;
  const double *change = back_substitute(w, w->steps - 1);
  run->step.vector = w->z[w->flexible ? w->steps - 1 : 0];
  run->step.precision = run->preconditioner->precision;
  run->step.factor = 0;
  for (int k = 0; k < w->steps; k++)
    run->step.factor = hypot(run->step.factor, run->preconditioner->scale * change[k]);
}

static void step(p7_krylov_run *run) {
  gmres_work *w = run->work;
  const int j = w->steps;
  if (j == w->allocated && !grow(run))
    return;
  gmres_step *s = w->step;
  double *h = s[j].column;
  expand(run, j);
  orthonormalise(run, j + 1, h);
  for (int k = 0; k < j; k++) {
    const double upper = s[k].cosine * h[k] + s[k].sine * h[k + 1];
    h[k + 1] = s[k].cosine * h[k + 1] - s[k].sine * h[k];
    h[k] = upper;
  }
  const double pivot = hypot(h[j], h[j + 1]);
  if (!p7_monitor_divisor(run, "a new basis vector", pivot))
    return;
  s[j].cosine = h[j] / pivot;
  s[j].sine = h[j + 1] / pivot;
  h[j] = pivot;
  s[j + 1].g = -s[j].sine * s[j].g;
  s[j].g *= s[j].cosine;
  p7_monitor_note(run, fabs(s[j + 1].g), w->norm_ratio * fabs(s[j + 1].g));
  run->check_asked = ++w->steps == w->length;
  note_step(run);
}

static void form(p7_krylov_run *run, double *iterate) {
  gmres_work *w = run->work;
  p7_preconditioner *m = run->preconditioner;
  double *y = back_substitute(w, 0);
  int terms = w->steps;
  if (!w->flexible && terms > 0) {
    p7_run_add(run, run->r, 0, NULL, P7_DOUBLE, (void *const *)w->v, y, terms);
    m->apply(run->ctx, m, run->r, w->z[0], false);
    y[0] = 1;
    terms = 1;
  }
  for (int k = 0; k < terms; k++)
    y[k] *= m->scale;
  p7_run_add(run, iterate, 1, run->x, m->precision, w->z, y, terms);
}

const p7_recurrence p7_gmres = {.name = "GMRES",
                                .size = sizeof(gmres_work),
                                .workspace = workspace,
                                .create = create,
                                .start = start,
                                .step = step,
                                .form = form};
