/* The automatic settings of algebraic multigrid, by the character of the matrix:
 * - high contrast, as in reservoirs and pore networks: a higher strength;
 * - anisotropy at an angle, or stretched elements: that, and P smoothed on every level;
 * - elements of high order in 3-D: less smoothing on the finest level, whose products are costly;
 * - convection: R smoothed with the transpose of A and P with A, so that the coarse matrices stay
 *   upwind, and four steps of damped Jacobi as the smoother. */
#include "solver/amg/amg.h"

#include "solver/base/settings_by_name.h"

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
  DEFAULT(smoother->postsweeps, P7_MAX(smoother->presweeps, 1));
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
