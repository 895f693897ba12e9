/* The defaults of algebraic multigrid, and its face as a preconditioner. */
#include "solver/amg/amg.h"

#include "solver/amg/hierarchy.h"
#include "solver/base/settings_by_name.h"
#include "solver/linalg/vector.h"

#define DEFAULT(setting, value) ((setting) = (setting) == P7_AUTO ? (value) : (setting))

/* Undamped Jacobi leaves the highest modes as they are; 4/5 is the textbook weight in 2-D. */
static const double JACOBI_WEIGHT = 0.8;
/* The lowest degree that is more than damped Jacobi. */
enum { DEGREE = 2 };
/* Aggregates of stretched cells are long and thin, and leave more to the smoother. On ducts
 * stretched 100 to 1 this saves a tenth of the iterations, in about the same time. */
enum { STRETCHED_DEGREE = 3 };
/* A step carries an error one cell downstream, and costs less than the vectors of GMRES. */
enum { CONVECTIVE_DEGREE = 4 };
/* Ruge and Stueben's value. */
static const double STRENGTH_THRESHOLD = 0.25;
/* Where couplings differ widely, the weakest in an aggregate sets the rate of convergence. */
static const double CONTRASTED_THRESHOLD = 0.33;
/* Bilinear elements couple across the direction of anisotropy with up to half the largest entry. */
static const double MISALIGNED_THRESHOLD = 0.52;
/* A tentative prolongator overrates the energy of a smooth error, by its steps between aggregates,
 * so that its correction falls short (Braess, Computing 55, 1995). Below 2 it cannot overshoot by
 * more than the error. */
static const double OVERCORRECTION = 1.7;
/* Boxes overrate it by just this factor. */
static const double BOX_OVERCORRECTION = 2;
/* A dense inverse of this size takes two million operations to make. */
enum { COARSE_ROWS = 128 };
/* The next level of so many rows would have a few nodes only, too few to bend a body. */
enum { NODE_COARSE_ROWS = 400 };

static void resolve_smoother(p7_smoother_settings *smoother, p7_precond precond) {
  if (precond == P7_PRECOND_JACOBI)
    smoother->kind = P7_SMOOTHER_JACOBI;
  const bool damped = smoother->kind == P7_SMOOTHER_JACOBI && precond != P7_PRECOND_JACOBI;
  DEFAULT(smoother->weight, damped ? JACOBI_WEIGHT : 1);
  DEFAULT(smoother->degree, DEGREE);
  DEFAULT(smoother->presweeps, 1);
  DEFAULT(smoother->postsweeps, smoother->presweeps);
}

int p7_amg_coarse_rows(const p7_amg_settings *amg) {
  return amg->coarse_rows == P7_AUTO ? COARSE_ROWS : amg->coarse_rows;
}

/* Smoothing a prolongator lowers its energy, which only a symmetric matrix defines. */
void p7_amg_resolve_nodes(p7_settings *settings, bool symmetric) {
  p7_amg_settings *amg = &settings->amg;
  if (!p7_amg_coarsens_nodes(settings))
    return;
  DEFAULT(amg->plain_levels, symmetric && amg->cycle != P7_CYCLE_K ? 0 : P7_MAX_LEVELS);
  DEFAULT(amg->coarse_rows, NODE_COARSE_ROWS);
}

/* One V-cycle stays positive definite whatever its steps, but repeating it could diverge. */
static bool cycles_once(const p7_settings *settings) {
  return settings->amg.cycle == P7_CYCLE_V && settings->precond_repeats == 1 &&
         settings->krylov.method != P7_METHOD_RICHARDSON;
}

static double overcorrection_of(const p7_settings *settings) {
  const bool boxes = settings->amg.selector == P7_SELECTOR_BOXES;
  return !cycles_once(settings) ? 1 : boxes ? BOX_OVERCORRECTION : OVERCORRECTION;
}

/* Boxes need their overcorrection, and would leave the options of other aggregates idle. */
static bool may_choose_boxes(const p7_settings *settings) {
  const p7_amg_settings *amg = &settings->amg;
  return (settings->precond == P7_PRECOND_AUTO || p7_amg_coarsens_nodes(settings)) &&
         cycles_once(settings) && amg->selector == P7_SELECTOR_AUTO &&
         amg->plain_levels == P7_AUTO && amg->strength_threshold == P7_AUTO &&
         !p7_settings_is_given(settings, "interp-width");
}

p7_character p7_amg_heeded_character(const p7_settings *asked, p7_character character) {
  const bool idle = character == P7_CHARACTER_REGULAR && !may_choose_boxes(asked);
  return idle ? P7_CHARACTER_DIFFUSIVE : character;
}

void p7_amg_resolve_character(p7_settings *settings, p7_character character) {
  p7_amg_settings *amg = &settings->amg;
  const bool aggregates =
      (settings->precond == P7_PRECOND_AMG || settings->precond == P7_PRECOND_AGGREGATION) &&
      (amg->selector == P7_SELECTOR_AUTO || amg->selector == P7_SELECTOR_MIS2) &&
      amg->cycle != P7_CYCLE_K;
  const bool automatic_smoother = settings->smoother.kind == P7_SMOOTHER_AUTO;
  if (character == P7_CHARACTER_CONVECTIVE && automatic_smoother)
    DEFAULT(settings->smoother.degree, CONVECTIVE_DEGREE);
  if (character == P7_CHARACTER_CONVECTIVE && aggregates) {
    DEFAULT(amg->plain_levels, 0);
    DEFAULT(amg->overcorrection, 1);
  }
  if (character == P7_CHARACTER_REGULAR && may_choose_boxes(settings))
    amg->selector = P7_SELECTOR_BOXES;
  if (character == P7_CHARACTER_CONTRASTED && aggregates)
    DEFAULT(amg->strength_threshold, CONTRASTED_THRESHOLD);
  if (character == P7_CHARACTER_MISALIGNED && aggregates) {
    DEFAULT(amg->strength_threshold, MISALIGNED_THRESHOLD);
    DEFAULT(amg->plain_levels, 0);
    DEFAULT(amg->overcorrection, amg->plain_levels <= 1 ? overcorrection_of(settings) : 1);
  }
  if (character == P7_CHARACTER_HIGH_ORDER && aggregates && automatic_smoother)
    DEFAULT(settings->smoother.degree, 1);
}

void p7_amg_resolve_stretched(p7_settings *settings) {
  if (settings->precond == P7_PRECOND_AMG)
    DEFAULT(settings->smoother.degree, STRETCHED_DEGREE);
}

void p7_amg_resolve(p7_settings *settings) {
  p7_amg_settings *amg = &settings->amg;
  resolve_smoother(&settings->smoother, settings->precond);
  if (amg->selector == P7_SELECTOR_AUTO)
    amg->selector = settings->precond == P7_PRECOND_CLASSICAL ? P7_SELECTOR_PMIS : P7_SELECTOR_MIS2;
  DEFAULT(amg->strength_threshold, STRENGTH_THRESHOLD);
  DEFAULT(amg->plain_levels, amg->cycle == P7_CYCLE_K ? P7_MAX_LEVELS : 1);
  DEFAULT(amg->overcorrection, amg->plain_levels == 1 ? overcorrection_of(settings) : 1);
  amg->coarse_rows = p7_amg_coarse_rows(amg);
}

static bool varies(const p7_settings *s) {
  const bool unsymmetric = s->smoother.kind == P7_SMOOTHER_GAUSS_SEIDEL;
  if (p7_is_one_level(s->precond))
    return unsymmetric;
  return unsymmetric || s->smoother.presweeps != s->smoother.postsweeps ||
         s->amg.cycle == P7_CYCLE_K || s->amg.cycle == P7_CYCLE_F ||
         s->amg.correction != P7_CORRECTION_FIXED;
}

static p7_precision choose_precision(const p7_settings *settings, const p7_system *system) {
  const p7_matrix_facts *facts = &system->facts;
  const bool tiny = system->op.total_rows <= settings->amg.coarse_rows;
  const bool wide = facts->magnitude_max > P7_WIDEST_SINGLE_RANGE * facts->magnitude_min;
  return settings->all_double || wide || tiny || p7_is_one_level(settings->precond) ? P7_DOUBLE
                                                                                    : P7_SINGLE;
}

static void refresh(p7_context *ctx, p7_preconditioner *self) {
  p7_hierarchy *h = (p7_hierarchy *)self;
  const p7_matrix_facts *facts = &h->system->facts;
  if (facts->zero_diagonal_row >= 0) {
    p7_matrix_refuse_row(ctx, &h->system->matrix, facts->zero_diagonal_row,
                         "has no diagonal entry, which this preconditioner divides by");
    return;
  }
  const p7_precision precision = choose_precision(&h->settings, h->system);
  if (precision != self->precision)
    p7_hierarchy_clear(ctx, h);
  self->precision = precision;
  self->scale = precision == P7_SINGLE ? p7_unit_scale(facts->magnitude_max) : 1;
  p7_hierarchy_build(ctx, h);
}

static void destroy(p7_context *ctx, p7_preconditioner *self) {
  p7_hierarchy_clear(ctx, (p7_hierarchy *)self);
  p7_free(ctx, self);
}

p7_preconditioner *p7_amg_create(p7_context *ctx, const p7_settings *settings, p7_system *system) {
  p7_hierarchy *h = P7_NEW_HOST(ctx, P7_USE_MATRIX, 1, p7_hierarchy);
  if (!h) {
    p7_agree(ctx);
    return NULL;
  }
  *h = (p7_hierarchy){.base = {.varies = varies(settings),
                               .apply = p7_hierarchy_apply,
                               .drop_values = p7_hierarchy_drop_values,
                               .refresh = refresh,
                               .destroy = destroy},
                      .settings = *settings,
                      .system = system,
                      .character = system->character};
  h->settings.amg.exact_sums |= system->op.null_space && !system->op.singular;
  if (p7_is_one_level(settings->precond)) {
    h->settings.amg.max_levels = 1;
    h->settings.amg.direct_coarse = false;
    h->settings.amg.coarse_sweeps = settings->smoother.presweeps;
  }
  refresh(ctx, &h->base);
  if (p7_ok(ctx))
    return &h->base;
  destroy(ctx, &h->base);
  return NULL;
}
