/* IDR(s) with biorthogonalisation (van Gijzen and Sonneveld, 2011), preconditioned from the right.
 * An iteration is a whole cycle: s + 1 applications of A and of the preconditioner. */
#include "solver/krylov/monitor.h"

typedef struct {
  int s;
  double **shadow, **g, **u; /* s vectors each; g = A u */
  double *v, *z;
  double *m; /* host, s x s, lower triangular: column k holds shadow . g[k] */
  double *f; /* shadow . r */
  double *c;
  double omega;
  bool first_cycle; /* in which the g and u of the cycle before are zero, and are not read */
} idr_work;

static double **new_vectors(p7_krylov_run *run, int count) {
  double **vectors = P7_NEW_HOST(run->ctx, P7_USE_KRYLOV, count, double *);
  for (int k = 0; vectors && k < count; k++)
    vectors[k] = p7_krylov_vector(run, P7_DOUBLE);
  return vectors;
}

static int64_t workspace(const p7_krylov_run *run) {
  return p7_krylov_row_bytes(run, 3 * (int64_t)run->settings->shadow_dimension + 2);
}

static void create(p7_krylov_run *run) {
  idr_work *w = run->work;
  w->s = (int)P7_MAX(P7_MIN(run->settings->shadow_dimension, run->op->total_rows), 1);
  w->shadow = new_vectors(run, w->s);
  w->g = new_vectors(run, w->s);
  w->u = new_vectors(run, w->s);
  w->v = p7_krylov_vector(run, P7_DOUBLE);
  w->z = p7_krylov_vector(run, P7_DOUBLE);
  w->m = P7_NEW_HOST(run->ctx, P7_USE_KRYLOV, (int64_t)w->s * w->s, double);
  w->f = P7_NEW_HOST(run->ctx, P7_USE_KRYLOV, w->s, double);
  w->c = P7_NEW_HOST(run->ctx, P7_USE_KRYLOV, w->s, double);
  p7_krylov_prepare_preconditioner(run);
  for (int k = 0; p7_ok(run->ctx) && k < w->s; k++)
    p7_krylov_noise(run, w->shadow[k], k + 1);
}

static void start(p7_krylov_run *run) {
  idr_work *w = run->work;
  w->omega = 1;
  w->first_cycle = true;
}

static double *column(const idr_work *w, int k) {
  return w->m + (size_t)k * (size_t)w->s;
}

/* c[first .. end) = minus the solution of that block of m with the right-hand side y. */
static void solve_block(idr_work *w, int first, int end, const double *y) {
  for (int i = first; i < end; i++) {
    double rest = y[i];
    for (int l = first; l < i; l++)
      rest += column(w, l)[i] * w->c[l];
    w->c[i] = -rest / column(w, i)[i];
  }
}

/* u[k] = omega M (r - G c) + U c, over the vectors from k on, with c from the shadow space. */
static void new_direction(p7_krylov_run *run, int k) {
  idr_work *w = run->work;
  const int old = w->first_cycle ? 0 : w->s - k;
  solve_block(w, k, k + old, w->f);
  p7_krylov_add(run, w->v, 1, run->r, P7_DOUBLE, (void *const *)w->g + k, w->c + k, old);
  p7_krylov_precondition(run, w->v, run->now.l2, w->z);
  for (int i = k; i < k + old; i++)
    w->c[i] = -w->c[i];
  p7_krylov_add(run, w->u[k], w->omega, w->z, P7_DOUBLE, (void *const *)w->u + k, w->c + k, old);
}

/* g[k] = A u[k], made orthogonal to the shadow vectors before k with one reduction. */
static void biorthogonalise(p7_krylov_run *run, int k) {
  idr_work *w = run->work;
  double *dots = column(w, k);
  p7_krylov_multiply(run, w->u[k], w->g[k]);
  p7_krylov_dots(run, w->shadow, w->s, w->g[k], dots);
  p7_krylov_sum(run, dots, w->s);
  if (k == 0)
    return;
  solve_block(w, 0, k, dots);
  p7_krylov_add(run, w->g[k], 1, w->g[k], P7_DOUBLE, (void *const *)w->g, w->c, k);
  p7_krylov_add(run, w->u[k], 1, w->u[k], P7_DOUBLE, (void *const *)w->u, w->c, k);
  for (int i = k; i < w->s; i++)
    for (int l = 0; l < k; l++)
      dots[i] += column(w, l)[i] * w->c[l];
}

/* The step into the next space. Omega minimises the residual, but is kept away from 0. */
static void reduce_dimension(p7_krylov_run *run) {
  static const double least_cosine = 0.7;
  idr_work *w = run->work;
  p7_krylov_precondition(run, run->r, run->now.l2, w->z);
  p7_krylov_multiply(run, w->z, w->v);
  double dots[3];
  p7_krylov_dots(run, (double *[]){run->r, w->v}, 2, w->v, dots);
  p7_krylov_dots(run, &run->r, 1, run->r, &dots[2]);
  p7_krylov_sum(run, dots, 3);
  const double least = least_cosine * sqrt(dots[2]) / sqrt(dots[1]);
  w->omega = copysign(fmax(fabs(dots[0] / dots[1]), least), dots[0]);
  if (!p7_monitor_divisor(run, "the step omega", w->omega))
    return;
  p7_krylov_step(run, w->omega, w->z);
  p7_krylov_axpy(run, run->r, -w->omega, w->v);
}

static void step(p7_krylov_run *run) {
  idr_work *w = run->work;
  p7_krylov_dots(run, w->shadow, w->s, run->r, w->f);
  p7_krylov_sum(run, w->f, w->s);
  for (int k = 0; k < w->s; k++) {
    new_direction(run, k);
    biorthogonalise(run, k);
    if (!p7_monitor_divisor(run, "the product of a shadow vector and A u", column(w, k)[k]))
      break;
    const double beta = w->f[k] / column(w, k)[k];
    p7_krylov_axpy(run, run->x, beta, w->u[k]);
    p7_krylov_axpy(run, run->r, -beta, w->g[k]);
    for (int i = k + 1; i < w->s; i++)
      w->f[i] -= beta * column(w, k)[i];
  }
  w->first_cycle = false;
  if (!run->breakdown)
    reduce_dimension(run);
  double squares = 0;
  p7_krylov_dots(run, &run->r, 1, run->r, &squares);
  p7_monitor_count(run, squares, NULL, 0);
}

const p7_recurrence p7_idr = {.name = "IDR",
                              .size = sizeof(idr_work),
                              .workspace = workspace,
                              .create = create,
                              .start = start,
                              .step = step};
