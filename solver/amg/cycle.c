/* Multigrid cycles. A visit to a level does
 *
 *   x = smooth(x),   x += step P (the next level's solution for R (b - A x)),   x = smooth(x).
 *
 * The next level is visited once (V), twice (W), by a W- and then a V-cycle (F), or by steps of
 * flexible CG that a visit preconditions (K). Trottenberg, Oosterlee and Schueller, "Multigrid",
 * 2001; Notay and Vassilevski, "Recursive Krylov-based multigrid cycles", Numer. Linear Algebra
 * Appl. 15, 2008. */
#include "solver/amg/hierarchy.h"
#include "solver/amg/replica.h"
#include "solver/linalg/vector.h"

/* An optimal step is taken along the correction after this much smoothing, within these bounds.
 * All three are those of AMGX's error_scaling, which this stands for. */
enum { CORRECTION_SWEEPS = 2 };
static const double SHORTEST_STEP = 0.3;
static const double LONGEST_STEP = 10;

typedef struct {
  p7_context *ctx;
  const p7_settings *settings;
  p7_precision precision;
} cycle;

typedef struct {
  p7_cycle kind;
  const void *b;
  void *x;
  bool zero; /* start from zero, not from x */
  bool dot;  /* accumulator 0 += b . x */
} visit;

static void run_visit(const cycle *c, p7_level *level, visit v);

static int32_t rows_of(const p7_level *level) {
  return level->matrix->rows.count;
}

/* (x1 . y1) / (x2 . y2) over the whole level, or 0 if that is no number. */
static double quotient(const cycle *c, const p7_level *level, const void *x1, const void *y1,
                       const void *x2, const void *y2) {
  double sums[2];
  p7_vector_dot(c->ctx, c->precision, rows_of(level), x1, y1, 0);
  p7_vector_dot(c->ctx, c->precision, rows_of(level), x2, y2, 1);
  p7_sums_take(c->ctx, sums, 2);
  if (!level->copies)
    p7_all_sum_fused(c->ctx, sums, 2);
  return sums[1] != 0 ? sums[0] / sums[1] : 0;
}

/* Steps of flexible CG on the level's own b, which becomes the residual. */
static void solve_by_cg(const cycle *c, p7_level *level) {
  void *z = level->krylov[0];
  void *p = level->krylov[1];
  void *q = level->krylov[2];
  const int32_t n = rows_of(level);
  for (int k = 0; k < c->settings->amg.cycle_iterations; k++) {
    run_visit(c, level, (visit){.kind = P7_CYCLE_K, .b = level->b, .x = k ? z : p, .zero = true});
    if (k > 0)
      p7_vector_combine(c->ctx, c->precision, n, p, 1, z, -quotient(c, level, z, q, p, q));
    p7_spmv_axpby(c->ctx, &level->a, q, 0, NULL, 1, p);
    const double alpha = quotient(c, level, p, level->b, p, q);
    p7_vector_combine(c->ctx, c->precision, n, level->x, alpha, p, k ? 1 : 0);
    if (k + 1 < c->settings->amg.cycle_iterations)
      p7_vector_combine(c->ctx, c->precision, n, level->b, -alpha, q, 1);
  }
}

static void solve_coarse(const cycle *c, p7_level *level, p7_cycle kind);

/* x = keep x + step P (the coarse solution for R residual); keep is 0 or 1. */
static void correct(const cycle *c, p7_level *level, p7_cycle kind, const void *residual, void *x,
                    bool keep, double step) {
  p7_level *next = level->next;
  const bool replicates = next->copies != level->copies;
  p7_transfer *prolongation = replicates ? &level->replica.prolongation : &level->prolongation;
  if (replicates)
    p7_replica_restrict(c->ctx, &level->replica, residual, next->b);
  else
    p7_spmv_axpby(c->ctx, &level->restriction.spmv, next->b, 0, NULL, 1, residual);
  c->ctx->level = next->depth;
  solve_coarse(c, next, kind);
  c->ctx->level = level->depth;
  p7_spmv_axpby(c->ctx, &prolongation->spmv, x, 1, keep ? x : NULL, step, next->x);
}

static void solve_coarse(const cycle *c, p7_level *level, p7_cycle kind) {
  visit v = {
      .kind = kind == P7_CYCLE_F ? P7_CYCLE_W : kind, .b = level->b, .x = level->x, .zero = true};
  if (level->relay) {
    correct(c, level, kind, level->b, level->x, false, 1);
  } else if (kind == P7_CYCLE_V || !level->next) {
    run_visit(c, level, v);
  } else if (kind == P7_CYCLE_K) {
    solve_by_cg(c, level);
  } else {
    run_visit(c, level, v);
    v.kind = kind == P7_CYCLE_F ? P7_CYCLE_V : kind;
    v.zero = false;
    run_visit(c, level, v);
  }
}

static void correct_optimally(const cycle *c, p7_level *level, p7_cycle kind, const void *residual,
                              const p7_level_iterate *x) {
  p7_level_iterate e = {level->correction[0], level->correction[1], false};
  void *image = level->correction[2];
  correct(c, level, kind, residual, e.now, false, 1);
  p7_smooth(c->ctx, &level->smoother, CORRECTION_SWEEPS, residual, &e, false);
  p7_spmv_axpby(c->ctx, &level->a, image, 0, NULL, 1, e.now);
  const void *test = c->settings->amg.correction == P7_CORRECTION_ENERGY ? e.now : image;
  const double step = quotient(c, level, test, residual, test, image);
  p7_vector_combine(c->ctx, c->precision, rows_of(level), x->now,
                    copysign(fmin(fmax(fabs(step), SHORTEST_STEP), LONGEST_STEP), step), e.now,
                    x->zero ? 0 : 1);
}

static void correct_iterate(const cycle *c, p7_level *level, const visit *v, p7_level_iterate *x) {
  if (!x->zero)
    p7_spmv_axpby(c->ctx, &level->a, x->other, 1, v->b, -1, x->now);
  const void *residual = x->zero ? v->b : x->other;
  if (c->settings->amg.correction == P7_CORRECTION_FIXED)
    correct(c, level, v->kind, residual, x->now, !x->zero, level->step);
  else
    correct_optimally(c, level, v->kind, residual, x);
  x->zero = false;
}

/* Returns true if it took the dot product. */
static bool smooth_and_correct(const cycle *c, p7_level *level, const visit *v) {
  const p7_smoother *smoother = &level->smoother;
  const p7_settings *s = c->settings;
  const int before = level->next ? s->smoother.presweeps : P7_MAX(s->amg.coarse_sweeps, 1);
  const int after = level->next ? s->smoother.postsweeps : 0;
  /* From zero, begin in the vector from which the last step lands in x. */
  const int swaps =
      p7_smoother_swaps(smoother, before, v->zero) + p7_smoother_swaps(smoother, after, false);
  p7_level_iterate x = v->zero && swaps % 2 ? (p7_level_iterate){level->spare, v->x, true}
                                            : (p7_level_iterate){v->x, level->spare, v->zero};
  p7_smooth(c->ctx, smoother, before, v->b, &x, false);
  if (level->next)
    correct_iterate(c, level, v, &x);
  const bool dotted = p7_smooth(c->ctx, smoother, after, v->b, &x, v->dot);
  if (x.now != v->x)
    p7_copy(c->ctx, v->x, x.now, (size_t)rows_of(level) * p7_precision_size(c->precision));
  return dotted;
}

static void run_visit(const cycle *c, p7_level *level, visit v) {
  bool dotted = false;
  if (level->direct.inverse.spmv.matrix)
    p7_inverse_solve(c->ctx, &level->direct, c->precision, v.b, v.x);
  else
    dotted = smooth_and_correct(c, level, &v);
  if (v.dot && !dotted)
    p7_vector_dot(c->ctx, c->precision, rows_of(level), v.b, v.x, 0);
}

void p7_hierarchy_apply(p7_context *ctx, p7_preconditioner *self, const void *r, void *z,
                        bool dot) {
  p7_hierarchy *h = (p7_hierarchy *)self;
  const cycle c = {ctx, &h->settings, self->precision};
  const int repeats = h->settings.precond_repeats;
  p7_trace_push(ctx, "cycle");
  for (int k = 0; k < repeats; k++)
    run_visit(&c, h->first, (visit){h->settings.amg.cycle, r, z, k == 0, dot && k == repeats - 1});
  p7_trace_pop(ctx);
}
