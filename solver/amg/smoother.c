/* Smoothers: steps x += step_k W (b - A x), where W is the inverse of the diagonal, of the rows' l1
 * norms, of the nodes' blocks, or of a multicolour factorisation. Chebyshev's of degree d on [low,
 * high] has
 *
 *   1 / step_k = (high + low) / 2 + (high - low) / 2 cos(pi (k + 1/2) / d).
 *
 * Baker, Falgout, Kolev and Yang, "Multigrid smoothers for ultraparallel computing", SIAM J. Sci.
 * Comput. 33, 2011. */
#include "solver/amg/smoother.h"

#include "solver/amg/smoother_kernels.h"
#include "solver/ilu/ilu.h"
#include "solver/linalg/vector.h"

/* The automatic smoother divides by the row's l1 norm, or by twice its diagonal if that is more.
 * The spectrum then ends at 1 with no estimate, and dominant rows of one diagonal share a weight.
 */
static const double LEAST_L1 = 2;
/* A row that adds up to zero has twice its diagonal for its norm, but for rounding. */
static const double L1_ROUNDING = 1 + 1e-12;
/* high / low = this much, plus so much times d^2: a polynomial of degree d damps equally well on an
 * interval whose ratio grows with d^2. */
static const double LEAST_RATIO = 2, RATIO_PER_DEGREE = 1.5;

/* The reciprocal roots of the Chebyshev polynomial on [low, high], long and short steps in turn so
 * that no partial product grows large. */
static void set_chebyshev_steps(p7_smoother *smoother, int degree, double low, double high) {
  smoother->degree = degree;
  for (int k = 0; k < degree; k++) {
    const int root = k % 2 ? degree - 1 - k / 2 : k / 2;
    smoother->step[k] = 2 / (high + low + (high - low) * cos(M_PI * (root + 0.5) / degree));
  }
}

static void set_steps(p7_smoother *smoother, const p7_smoother_settings *settings,
                      double gershgorin) {
  const p7_smoother_kind kind = settings->kind;
  if (kind != P7_SMOOTHER_AUTO && kind != P7_SMOOTHER_CHEBYSHEV &&
      kind != P7_SMOOTHER_L1_CHEBYSHEV) {
    smoother->degree = 1;
    smoother->step[0] = settings->weight;
    return;
  }
  const int degree = P7_MAX(1, P7_MIN(settings->degree, P7_MAX_DEGREE));
  const double bound = kind == P7_SMOOTHER_CHEBYSHEV ? gershgorin : 1;
  const double high = settings->lambda_max > 0 ? settings->lambda_max : bound;
  const double low = settings->lambda_min > 0
                         ? settings->lambda_min
                         : high / (LEAST_RATIO + RATIO_PER_DEGREE * degree * degree);
  set_chebyshev_steps(smoother, degree, low, high);
}

static void set_weights(p7_context *ctx, p7_smoother *smoother, p7_smoother_kind kind,
                        const p7_matrix *m, const p7_matrix_facts *facts, double scale,
                        p7_precision precision) {
  const bool automatic = kind == P7_SMOOTHER_AUTO;
  const bool l1 = kind != P7_SMOOTHER_JACOBI && kind != P7_SMOOTHER_CHEBYSHEV;
  const bool one_diagonal = facts->diagonal_min == facts->diagonal_max && facts->diagonal_max != 0;
  if (one_diagonal && (!l1 || (automatic && facts->gershgorin <= LEAST_L1 * L1_ROUNDING))) {
    for (int k = 0; k < smoother->degree; k++)
      smoother->step[k] /= scale * facts->diagonal_max * (l1 ? LEAST_L1 : 1);
    return;
  }
  smoother->weight = p7_vector_new(ctx, P7_USE_SMOOTHER, precision, m->rows.count);
  P7_LAUNCH_REAL(ctx, precision, p7_smoother_weights, m->rows.count, .m = m->local,
                 .weight = smoother->weight, .scale = scale, .l1 = l1,
                 .least_l1 = automatic ? LEAST_L1 : 0);
}

void p7_smoother_create(p7_context *ctx, p7_smoother *smoother,
                        const p7_smoother_settings *settings, const p7_matrix *m,
                        const p7_matrix_facts *facts, double scale, p7_precision precision,
                        p7_spmv_plan *a) {
  *smoother = (p7_smoother){.a = a};
  set_steps(smoother, settings, facts->gershgorin);
  if (settings->kind == P7_SMOOTHER_GAUSS_SEIDEL || settings->kind == P7_SMOOTHER_DILU ||
      settings->kind == P7_SMOOTHER_SYMMETRIC_GAUSS_SEIDEL) {
    smoother->colours = p7_multicolour_create(ctx, settings->kind, m, scale, precision);
    smoother->correction = p7_vector_new(ctx, P7_USE_SMOOTHER, precision, m->rows.count);
  } else {
    set_weights(ctx, smoother, settings->kind, m, facts, scale, precision);
  }
}

void p7_smoother_create_by_node(p7_smoother *smoother, const p7_smoother_settings *settings,
                                p7_node_weights w, p7_spmv_plan *a) {
  *smoother = (p7_smoother){.a = a, .nodes = w};
  set_steps(smoother, settings, 0);
}

void p7_smoother_destroy(p7_context *ctx, p7_smoother *smoother) {
  if (smoother->colours)
    smoother->colours->destroy(ctx, smoother->colours);
  p7_free(ctx, smoother->correction);
  p7_free(ctx, smoother->weight);
  p7_free(ctx, smoother->nodes.value);
  *smoother = (p7_smoother){0};
}

static p7_spmv_precision spmv_precision(const p7_spmv_plan *a) {
  return a->values == P7_SINGLE ? P7_SPMV_SINGLE : P7_SPMV_DOUBLE;
}

void p7_spmv_axpby(p7_context *ctx, p7_spmv_plan *a, void *y, double gamma, const void *b,
                   double delta, const void *x) {
  p7_spmv_apply(
      ctx, a,
      (p7_fused_spmv){
          .precision = spmv_precision(a), .x = x, .y = y, .b = b, .gamma = gamma, .delta = delta});
}

/* From zero, the first step needs no product, and with a uniform weight two need only one. */
static int initial_steps(const p7_smoother *smoother, int steps) {
  return P7_MIN(steps, smoother->weight ? 1 : 2);
}

int p7_smoother_swaps(const p7_smoother *smoother, int sweeps, bool from_zero) {
  const int steps = smoother->colours || smoother->nodes.span ? 0 : sweeps * smoother->degree;
  return steps - (from_zero ? initial_steps(smoother, steps) : 0);
}

static void start_from_zero(p7_context *ctx, const p7_smoother *smoother, int steps, const void *b,
                            void *x) {
  p7_spmv_plan *a = smoother->a;
  const double first = smoother->step[0];
  const double second = smoother->step[1 % smoother->degree];
  if (steps == 2)
    p7_spmv_axpby(ctx, a, x, first + second, b, -first * second, b);
  else if (smoother->weight)
    p7_vector_weigh(ctx, a->values, a->view.rows, x, first, smoother->weight, b);
  else
    p7_vector_combine(ctx, a->values, a->view.rows, x, first, b, 0);
}

static void smooth_by_colours(p7_context *ctx, const p7_smoother *smoother, int sweeps,
                              const void *b, p7_level_iterate *x) {
  p7_spmv_plan *a = smoother->a;
  for (int sweep = 0; sweep < sweeps; sweep++, x->zero = false) {
    if (!x->zero)
      p7_spmv_axpby(ctx, a, x->other, 1, b, -1, x->now);
    smoother->colours->apply(ctx, smoother->colours, x->zero ? b : x->other, smoother->correction,
                             false);
    p7_vector_combine(ctx, a->values, a->view.rows, x->now, smoother->step[0], smoother->correction,
                      x->zero ? 0 : 1);
  }
}

static bool smooth_by_nodes(p7_context *ctx, const p7_smoother *smoother, int steps, const void *b,
                            p7_level_iterate *x, bool dot) {
  p7_spmv_plan *a = smoother->a;
  const p7_node_weights *w = &smoother->nodes;
  const int64_t nodes = w->rows ? p7_divide_up(w->rows + w->lead, w->span) : 0;
  for (int k = 0; k < steps; k++, x->zero = false) {
    if (!x->zero)
      p7_spmv_axpby(ctx, a, x->other, 1, b, -1, x->now);
    const void *residual = x->zero ? b : x->other;
    const double step = smoother->step[k % smoother->degree];
    if (dot && k == steps - 1)
      P7_LAUNCH_REAL(ctx, a->values, p7_node_step_dot, nodes, *w, residual, b, x->now, step,
                     x->zero);
    else
      P7_LAUNCH_REAL(ctx, a->values, p7_node_step, nodes, *w, residual, b, x->now, step, x->zero);
  }
  return dot && steps > 0;
}

bool p7_smooth(p7_context *ctx, const p7_smoother *smoother, int sweeps, const void *b,
               p7_level_iterate *x, bool dot) {
  if (smoother->colours) {
    smooth_by_colours(ctx, smoother, sweeps, b, x);
    return false;
  }
  const int steps = sweeps * smoother->degree;
  if (smoother->nodes.span)
    return smooth_by_nodes(ctx, smoother, steps, b, x, dot);
  const int initial = x->zero ? initial_steps(smoother, steps) : 0;
  if (initial > 0) {
    start_from_zero(ctx, smoother, initial, b, x->now);
    x->zero = false;
  }
  for (int k = initial; k < steps; k++) {
    const double step = smoother->step[k % smoother->degree];
    p7_spmv_apply(ctx, smoother->a,
                  (p7_fused_spmv){.precision = spmv_precision(smoother->a),
                                  .x = x->now,
                                  .y = x->other,
                                  .b = b,
                                  .weight = smoother->weight,
                                  .alpha = 1,
                                  .gamma = step,
                                  .delta = -step,
                                  .dot_with = dot && k == steps - 1 ? b : NULL});
    *x = (p7_level_iterate){x->other, x->now, false};
  }
  return dot && steps > initial;
}
