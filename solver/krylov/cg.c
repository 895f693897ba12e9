/* Conjugate gradients (Hestenes and Stiefel, 1952), plain or flexible (Notay, SIAM J. Sci. Comput.
 * 22, 2000): x += alpha p; r -= alpha A p; z = M r; p = z + beta p.
 *
 * x and r are double; z, p and the scaled copy of r have the preconditioner's precision. A p is
 * computed in double from the rounded p, so r stays the residual of x. z and p carry the factor of
 * the scaled copy and lack the preconditioner's: both cancel in alpha = rho / p . A p and in
 * beta = rho / the previous rho, where rho = r . z. No sign is assumed. */
#include "solver/krylov/krylov_kernels.h"
#include "solver/krylov/monitor.h"

typedef struct {
  p7_precision precision;
  bool flexible;
  void *p;
  void *z; /* also holds A p, in double, where the operator cannot advance by itself */
  void *scaled;
  void *previous; /* flexible: the scaled copy of the iteration before */
} cg_work;

enum { SCALED_DOT_Z, PREVIOUS_DOT_Z, SUM_OF_Z, SUM_OF_SCALED, DOTS };

/* On a singular system rounding gives r a mean, which no step removes. It ruins alpha once it makes
 * up this share of r, or of r . z; a true residual then removes it. Looking for it takes a pass
 * over r, which is spared while a system of low contrast converges, far above its rounding. */
static const double harmful_share = 0.1;
static const double slow_rate = 0.9, low_contrast = 1e4, deep_residual = 1e-9;

static bool is_flexible(const p7_krylov_run *run) {
  return run->preconditioner->varies || run->settings->method == P7_METHOD_FCG;
}

static int64_t workspace(const p7_krylov_run *run) {
  const size_t narrow = p7_precision_size(run->preconditioner->precision);
  const size_t z = run->op->advance ? narrow : sizeof(double);
  return (int64_t)((is_flexible(run) ? 3 : 2) * narrow + z);
}

static void create(p7_krylov_run *run) {
  cg_work *cg = run->work;
  cg->precision = run->preconditioner->precision;
  cg->flexible = is_flexible(run);
  cg->p = p7_run_vector(run, cg->precision);
  cg->z = p7_run_vector(run, run->op->advance ? cg->precision : P7_DOUBLE);
  cg->scaled = p7_run_vector(run, cg->precision);
  if (cg->flexible)
    cg->previous = p7_run_vector(run, cg->precision);
  run->state.vectors[1] = (p7_state_vector){"r", P7_DOUBLE, run->r};
  run->state.vectors[2] = (p7_state_vector){"p", cg->precision, cg->p};
  run->state.vector_count = 3;
}

/* z = M scaled, and this rank's part of the dot products. */
static void precondition(p7_krylov_run *run, bool with_previous, double dots[DOTS]) {
  const cg_work *cg = run->work;
  run->preconditioner->apply(run->ctx, run->preconditioner, cg->scaled, cg->z, true);
  if (with_previous)
    p7_vector_dot(run->ctx, cg->precision, run->n, cg->previous, cg->z, PREVIOUS_DOT_Z);
  const bool suspect = run->now.rate > slow_rate || run->now.l2 < deep_residual * run->rhs.l2 ||
                       run->op->magnitude > low_contrast * run->op->stiffness;
  if (run->deflated)
    P7_LAUNCH_REAL(run->ctx, cg->precision, p7_cg_total, run->n, .z = cg->z,
                   .r = suspect ? cg->scaled : NULL);
  p7_sums_take(run->ctx, dots, DOTS);
}

static void set_direction(p7_krylov_run *run, const double dots[DOTS], double beta) {
  const cg_work *cg = run->work;
  run->now.rho = dots[SCALED_DOT_Z] / run->now.scale;
  run->ctx->timers.next_bytes +=
      (double)run->n * (beta == 0 ? 2 : 3) * (double)p7_precision_size(cg->precision);
  P7_LAUNCH_REAL(run->ctx, cg->precision, p7_cg_direction, run->n, .p = cg->p, .z = cg->z,
                 .mean = dots[SUM_OF_Z] / (double)run->op->total_rows, .beta = beta);
}

static void copy_residual(p7_krylov_run *run) {
  const cg_work *cg = run->work;
  p7_vector_convert(run->ctx, run->n, cg->precision, cg->scaled, run->now.scale, P7_DOUBLE, run->r);
}

static void start(p7_krylov_run *run) {
  double dots[DOTS];
  run->now.scale = p7_unit_scale(run->now.l2);
  copy_residual(run);
  precondition(run, false, dots);
  p7_run_sum(run, dots, DOTS);
  set_direction(run, dots, 0);
}

/* Moves x, r and the scaled copy along p, and returns this rank's r . r. */
static double advance(p7_krylov_run *run, double alpha) {
  cg_work *cg = run->work;
  if (cg->flexible) {
    void *spare = cg->previous;
    cg->previous = cg->scaled;
    cg->scaled = spare;
  }
  run->now.scale = p7_unit_scale(run->now.l2);
  if (run->op->advance) {
    const p7_advance step = {.precision = cg->precision,
                             .p = cg->p,
                             .alpha = alpha,
                             .x = run->x,
                             .r = run->r,
                             .scaled = cg->scaled,
                             .scale = run->now.scale};
    run->op->advance(run->ctx, run->op, &step);
  } else {
    run->ctx->timers.next_bytes +=
        (double)run->n * (double)(5 * sizeof(double) + 2 * p7_precision_size(cg->precision));
    P7_LAUNCH_REAL(run->ctx, cg->precision, p7_cg_advance, run->n, .p = cg->p, .q = cg->z,
                   .x = run->x, .r = run->r, .scaled = cg->scaled, .alpha = alpha,
                   .scale = run->now.scale);
  }
  const double squares = p7_sum_take(run->ctx);
  if (run->op->null_space && !run->deflated) {
    p7_run_project(run, 0);
    copy_residual(run);
  }
  run->step = (p7_step){.vector = cg->p, .precision = cg->precision, .factor = alpha};
  return squares;
}

/* r . r rides on the reduction of r . z. It goes ahead alone where that costs nothing or is likely
 * to spare the preconditioner's last application. Either way gives the same numbers. */
static void count_and_precondition(p7_krylov_run *run, double squares, double dots[DOTS]) {
  const cg_work *cg = run->work;
  if (run->ctx->ranks > 1 && !p7_monitor_expects_end(run)) {
    precondition(run, cg->flexible, dots);
    p7_monitor_count(run, squares, dots, DOTS);
    return;
  }
  p7_monitor_count(run, squares, NULL, 0);
  if (p7_monitor_due(run))
    return;
  precondition(run, cg->flexible, dots);
  p7_run_sum(run, dots, DOTS);
}

static void step(p7_krylov_run *run) {
  const cg_work *cg = run->work;
  if (!p7_monitor_divisor(run, "the product of r and the preconditioned r", run->now.rho))
    return;
  run->op->multiply(run->ctx, run->op, cg->precision, cg->p, run->op->advance ? NULL : cg->z, true);
  double energy = p7_sum_take(run->ctx);
  p7_run_sum(run, &energy, 1);
  if (!p7_monitor_divisor(run, "the product of p and A p", energy))
    return;
  const double previous_scale = run->now.scale;
  double dots[DOTS] = {0};
  count_and_precondition(run, advance(run, run->now.rho / energy), dots);
  const double mean = fabs(dots[SUM_OF_SCALED]) / (double)run->op->total_rows;
  run->check_asked =
      mean * sqrt((double)run->op->total_rows) > harmful_share * run->now.scale * run->now.l2 ||
      mean * fabs(dots[SUM_OF_Z]) > harmful_share * fabs(dots[SCALED_DOT_Z]);
  if (p7_monitor_due(run))
    return;
  /* The flexible beta is Polak and Ribiere's: (r - the previous r) . z / the previous rho. */
  const double change = dots[SCALED_DOT_Z] / run->now.scale - dots[PREVIOUS_DOT_Z] / previous_scale;
  set_direction(run, dots, change / run->now.rho);
}

const p7_recurrence p7_cg = {.name = "CG",
                             .size = sizeof(cg_work),
                             .minimises_error = true,
                             .workspace = workspace,
                             .create = create,
                             .start = start,
                             .resume = copy_residual,
                             .step = step};
