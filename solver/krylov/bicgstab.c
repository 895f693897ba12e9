/* BiCGStab (van der Vorst, 1992), preconditioned from the right. An iteration applies A and the
 * preconditioner twice. */
#include "solver/krylov/monitor.h"

/* At a cosine below the rounding of one product, r . shadow is noise: a breakdown. */
static const double ORTHOGONAL = 1e-16;

typedef struct {
  double *shadow, *p, *v, *z, *t;
  double rho, shadow_norm;
  int starts;
} bicgstab_work;

static int64_t workspace(const p7_krylov_run *run) {
  return p7_krylov_row_bytes(run, 5);
}

static void create(p7_krylov_run *run) {
  bicgstab_work *w = run->work;
  w->shadow = p7_krylov_vector(run, P7_DOUBLE);
  w->p = p7_krylov_vector(run, P7_DOUBLE);
  w->v = p7_krylov_vector(run, P7_DOUBLE);
  w->z = p7_krylov_vector(run, P7_DOUBLE);
  w->t = p7_krylov_vector(run, P7_DOUBLE);
  p7_krylov_prepare_preconditioner(run);
}

/* A second start follows a failure of the usual shadow residual, r itself: it takes noise. */
static void start(p7_krylov_run *run) {
  bicgstab_work *w = run->work;
  const size_t bytes = (size_t)run->n * sizeof *run->r;
  p7_copy(run->ctx, w->p, run->r, bytes);
  if (w->starts++ == 0)
    p7_copy(run->ctx, w->shadow, run->r, bytes);
  else
    p7_krylov_noise(run, w->shadow, w->starts);
  double dots[2];
  p7_krylov_dots(run, (double *[]){run->r, w->shadow}, 2, w->shadow, dots);
  p7_krylov_sum(run, dots, 2);
  w->rho = dots[0];
  w->shadow_norm = sqrt(dots[1]);
}

/* The step along M r that minimises the residual; 0 if there is none. */
static double minimise(p7_krylov_run *run) {
  bicgstab_work *w = run->work;
  p7_krylov_precondition(run, run->r, run->now.l2, w->z);
  p7_krylov_multiply(run, w->z, w->t);
  double dots[2];
  p7_krylov_dots(run, (double *[]){run->r, w->t}, 2, w->t, dots);
  p7_krylov_sum(run, dots, 2);
  const double omega = dots[0] / dots[1];
  if (!isnormal(omega))
    return 0;
  p7_krylov_step(run, omega, w->z);
  p7_krylov_axpy(run, run->r, -omega, w->t);
  return omega;
}

static void step(p7_krylov_run *run) {
  bicgstab_work *w = run->work;
  p7_krylov_precondition(run, w->p, run->now.l2, w->z);
  p7_krylov_multiply(run, w->z, w->v);
  double dots[2];
  p7_krylov_dots(run, &w->shadow, 1, w->v, dots);
  p7_krylov_sum(run, dots, 1);
  if (!p7_monitor_divisor(run, "the product of the shadow residual and A p", dots[0]))
    return;
  const double alpha = w->rho / dots[0];
  p7_krylov_axpy(run, run->x, alpha, w->z);
  run->step.vector = NULL;
  p7_krylov_axpy(run, run->r, -alpha, w->v);
  const double omega = minimise(run);

  p7_krylov_dots(run, (double *[]){run->r, w->shadow}, 2, run->r, dots);
  p7_monitor_count(run, dots[0], &dots[1], 1);
  const double rho = fabs(dots[1]) < ORTHOGONAL * w->shadow_norm * run->now.l2 ? 0 : dots[1];
  if (p7_monitor_due(run) || !p7_monitor_divisor(run, "the step omega", omega) ||
      !p7_monitor_divisor(run, "the product of the shadow residual and r", rho))
    return;
  const double beta = (rho / w->rho) * (alpha / omega);
  p7_krylov_add(run, w->p, beta, w->p, P7_DOUBLE, (void *[]){run->r, w->v},
                (double[]){1, -beta * omega}, 2);
  w->rho = rho;
}

const p7_recurrence p7_bicgstab = {.name = "BiCGStab",
                                   .size = sizeof(bicgstab_work),
                                   .workspace = workspace,
                                   .create = create,
                                   .start = start,
                                   .step = step};
