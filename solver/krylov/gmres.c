/* Restarted GMRES (Saad and Schultz, 1986; flexible: Saad, 1993), preconditioned from the right:
 * x += M V y, where y minimises |r - A M V y|.
 *
 * The flexible form keeps z = M v for every basis vector. It also serves a preconditioner in single
 * precision, whose rounding is not linear: applying it once more to a sum of basis vectors would
 * leave an error of the condition number times 1e-7. The basis grows as it is needed.
 *
 * V is stored in the preconditioner's precision (Aliaga, Anzt, Gruetzmacher, Quintana-Orti and
 * Tomas, Int. J. High Perform. Comput. Appl. 37, 2023). The recurrence then parts from the true
 * residual by the rounding of V, so a cycle ends at that depth and the next one goes on from there.
 *
 * The next vector is w - V h, with w = A z and (V^T V) h = V^T w. Knowing the Gram matrix V^T V
 * keeps the basis orthogonal to its rounding with two passes over it and one global sum
 * (Swirydowicz, Langou, Ananthan, Yang and Thomas, Numer. Linear Algebra Appl. 28, 2021). During a
 * cycle r holds w. */
#include "solver/krylov/gmres_kernels.h"
#include "solver/krylov/monitor.h"

#include <float.h>

/* Memory that holds fewer steps than this is a failure rather than a reason to restart. */
enum { SHORTEST_FORCED_CYCLE = 4 };
/* |w - V h|^2 = w . w - h . V^T w. Where it is less than this part of w . w, half of its digits
 * have cancelled, and the projection is repeated. */
static const double LEAST_REMAINDER = 1e-8;
/* The root mean square of the relative error in rounding to single precision. */
static const double SINGLE_ROUNDING = 0.2 * FLT_EPSILON;

typedef struct {
  double *column; /* of the Hessenberg matrix, rotated to a triangle */
  double *gram;   /* the products of this step's v with those before it, and itself */
  double below;   /* the element under the diagonal, before the rotation */
  double cosine, sine;
  double g; /* the rotated right-hand side */
} gmres_step;

typedef struct {
  bool flexible;
  p7_precision precision;
  int length;           /* of a cycle */
  int steps, allocated; /* in this cycle; that have their vectors */
  void **v;
  void **z; /* only z[0] unless flexible */
  gmres_step *step;
  double *pairs, *device_pairs; /* v[k] . w and v[k] . the newest v, for each k; then w . w */
  double *y;
  double first_l2;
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
  const int64_t length = cycle_length(run);
  return (length + 1 + (is_flexible(run) ? length : 1)) *
         (int64_t)p7_precision_size(run->preconditioner->precision);
}

static void create(p7_krylov_run *run) {
  gmres_work *w = run->work;
  p7_context *ctx = run->ctx;
  w->flexible = is_flexible(run);
  w->precision = run->preconditioner->precision;
  w->length = cycle_length(run);
  const int64_t room = (int64_t)w->length + P7_GRAM_BATCH;
  w->v = P7_NEW_HOST(ctx, P7_USE_KRYLOV, room, void *);
  w->z = P7_NEW_HOST(ctx, P7_USE_KRYLOV, room, void *);
  w->step = P7_NEW_HOST(ctx, P7_USE_KRYLOV, room, gmres_step);
  w->y = P7_NEW_HOST(ctx, P7_USE_KRYLOV, room, double);
  w->pairs = P7_NEW_HOST(ctx, P7_USE_KRYLOV, 2 * room, double);
  w->device_pairs = P7_NEW(ctx, P7_USE_VECTORS, 2 * room, double);
  if (p7_ok(ctx))
    w->v[0] = p7_krylov_vector(run, w->precision);
}

static void destroy(p7_krylov_run *run) {
  p7_free(run->ctx, ((gmres_work *)run->work)->device_pairs);
}

static void start(p7_krylov_run *run) {
  gmres_work *w = run->work;
  w->steps = 0;
  w->step[0].g = w->first_l2 = run->now.l2;
  w->norm_ratio = run->now.norm / run->now.l2;
  p7_vector_convert(run->ctx, run->n, w->precision, w->v[0], 1 / run->now.l2, P7_DOUBLE, run->r);
}

/* Allocates for one more step. If that fails, the cycle may end here from now on. */
static bool grow(p7_krylov_run *run) {
  gmres_work *w = run->work;
  p7_context *ctx = run->ctx;
  const int j = w->allocated;
  if (!p7_krylov_sum(run, NULL, 0))
    return false;
  w->step[j].column = P7_NEW_HOST(ctx, P7_USE_KRYLOV, j + 2, double);
  w->step[j].gram = P7_NEW_HOST(ctx, P7_USE_KRYLOV, j + 1, double);
  w->v[j + 1] = p7_krylov_vector(run, w->precision);
  w->z[j] = w->flexible || j == 0 ? p7_krylov_vector(run, w->precision) : NULL;
  if (p7_krylov_sum(run, NULL, 0)) {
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

/* Fills this rank's part of the pairs for `count` basis vectors and w = scale * r, in one wait. */
static void measure(p7_krylov_run *run, int count, double scale) {
  gmres_work *w = run->work;
  p7_context *ctx = run->ctx;
  p7_gram_args args = {run->r, run->task->weight, scale, w->v[count - 1], {0}, run->n};
  for (int first = 0; first <= count; first += P7_GRAM_BATCH) {
    for (int k = 0; k < P7_GRAM_BATCH; k++)
      args.v[k] = first + k < count ? w->v[first + k] : NULL;
    const size_t narrow = (size_t)P7_MIN(count - first, P7_GRAM_BATCH) + 1;
    ctx->timers.next_bytes +=
        (double)run->n * (double)(sizeof *run->r + narrow * p7_precision_size(w->precision));
    p7_krylov_strips(run, w->precision == P7_SINGLE ? p7_gram_kernel_single : p7_gram_kernel_double,
                     &args);
    P7_LAUNCH(ctx, p7_gram_keep, P7_MAX_SUMS, p7_sums(ctx), w->device_pairs + 2 * (size_t)first);
  }
  p7_download(ctx, w->pairs, w->device_pairs, (2 * (size_t)count + 1) * sizeof *w->pairs);
}

/* Adds the coefficients of w's projection to h, leaves their negatives in y, and returns the
 * squared norm of the rest. The Gram matrix is the identity but for rounding, so each sweep of
 * Gauss-Seidel gains seven digits or more. */
static double project(gmres_work *w, size_t count, double *h) {
  for (size_t k = 0; k < count; k++) {
    w->step[count - 1].gram[k] = w->pairs[2 * k + 1];
    w->y[k] = -w->pairs[2 * k];
  }
  for (int sweep = 0; sweep < 2; sweep++)
    for (size_t k = 0; k < count; k++) {
      double sum = w->pairs[2 * k];
      for (size_t l = 0; l < count; l++)
        sum += w->step[P7_MAX(k, l)].gram[P7_MIN(k, l)] * w->y[l];
      w->y[k] -= sum / w->step[k].gram[k];
    }
  double squares = w->pairs[2 * count];
  for (size_t k = 0; k < count; k++) {
    h[k] -= w->y[k];
    squares += w->y[k] * w->pairs[2 * k];
  }
  return squares;
}

/* Makes v[count] from the vector before it, and its column h of the Hessenberg matrix. */
static void expand(p7_krylov_run *run, int count, double *h) {
  gmres_work *w = run->work;
  p7_preconditioner *m = run->preconditioner;
  void *z = w->z[w->flexible ? count - 1 : 0];
  m->apply(run->ctx, m, w->v[count - 1], z, false);
  run->op->multiply(run->ctx, run->op, w->precision, z, run->r, false);
  memset(h, 0, (size_t)count * sizeof *h);
  double scale = m->scale;
  measure(run, count, scale);
  p7_monitor_share(run, w->pairs, 2 * count + 1);
  double squares = project(w, (size_t)count, h);
  if (squares < LEAST_REMAINDER * w->pairs[2 * (size_t)count]) {
    p7_krylov_add(run, run->r, scale, run->r, w->precision, w->v, w->y, count);
    scale = 1;
    measure(run, count, scale);
    p7_krylov_sum(run, w->pairs, 2 * count + 1);
    squares = project(w, (size_t)count, h);
  }
  h[count] = squares < 0 ? 0 : sqrt(squares);
  if (!(h[count] > 0))
    return;
  for (int k = 0; k < count; k++)
    w->y[k] /= h[count];
  p7_krylov_add_rounded(run, w->v[count], scale / h[count], w->precision, w->v, w->y, count);
}

/* Solves the triangle for the rotated right-hand side, less its elements before `first`. */
static double *back_substitute(gmres_work *w, int first) {
  double *y = w->y;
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
  run->step.precision = w->precision;
  run->step.factor = 0;
  for (int k = 0; k < w->steps; k++)
    run->step.factor = hypot(run->step.factor, run->preconditioner->scale * change[k]);
}

/* r = V (|r| e_1 - H y), so the rounding of v[k + 1] enters it with the weight h_(k+1,k) y_k. */
static bool is_below_rounding(gmres_work *w) {
  if (w->precision == P7_DOUBLE)
    return false;
  const double *y = back_substitute(w, 0);
  double weight = w->first_l2;
  for (int k = 0; k < w->steps; k++)
    weight = hypot(weight, w->step[k].below * y[k]);
  return fabs(w->step[w->steps].g) < SINGLE_ROUNDING * weight;
}

static void step(p7_krylov_run *run) {
  gmres_work *w = run->work;
  const int j = w->steps;
  if (j == w->allocated && !grow(run))
    return;
  gmres_step *s = w->step;
  double *h = s[j].column;
  expand(run, j + 1, h);
  s[j].below = h[j + 1];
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
  run->check_asked = ++w->steps == w->length || is_below_rounding(w);
  note_step(run);
}

static void form(p7_krylov_run *run, double *iterate) {
  gmres_work *w = run->work;
  p7_preconditioner *m = run->preconditioner;
  double *y = back_substitute(w, 0);
  int terms = w->steps;
  if (!w->flexible && terms > 0) {
    p7_krylov_add(run, run->r, 0, NULL, P7_DOUBLE, w->v, y, terms);
    m->apply(run->ctx, m, run->r, w->z[0], false);
    y[0] = 1;
    terms = 1;
  }
  for (int k = 0; k < terms; k++)
    y[k] *= m->scale;
  p7_krylov_add(run, iterate, 1, run->x, m->precision, w->z, y, terms);
}

const p7_recurrence p7_gmres = {.name = "GMRES",
                                .size = sizeof(gmres_work),
                                .workspace = workspace,
                                .create = create,
                                .destroy = destroy,
                                .start = start,
                                .step = step,
                                .form = form};
