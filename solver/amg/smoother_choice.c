/* The degree and the range of eigenvalues of each level's automatic smoother. */
#include "solver/amg/level.h"
#include "solver/amg/nodes/levels.h"

/* A coarse level with less than this part of the system's entries is cheap to smooth. */
static const double CHEAP_LEVEL = 0.08;
/* Aggregation leaves longer rows only where it coarsens in three dimensions. Elsewhere the levels
 * are many, and what each leaves unsmoothed adds up. */
enum { LONG_COARSE_ROW = 11 };
/* Over the automatic smoother's divisor, which is twice the diagonal: Jacobi damped by 4/5. */
static const double CONVECTIVE_STEP = 1.6;
/* Entries of both signs cancel, so the l1 norms overrate the spectrum. Below 2 a step is safe. */
static const double HIGH_ORDER_STEP = 1.95;
/* Boxes leave only the roughest modes to the smoother, and their long step magnifies those. So its
 * range of eigenvalues, from 1 down, has a lower ratio: this much, plus so much times d^2. */
static const double LEAST_BOX_RATIO = 3, BOX_RATIO_PER_DEGREE = 0.5;
/* A GPU multiplies by so many entries in the time of an exchange. */
static const double EXCHANGE_ENTRIES = 1e7;

/* A costly level with long rows below a tentative prolongator halves the degree, as does any costly
 * one under convection. Cheap levels double it, unless their time goes to exchanges. A system of
 * high order has half the usual degree on the first level only. */
static int coarse_degree(const p7_hierarchy *h, const p7_level *level) {
  const int degree =
      h->settings.smoother.degree * (h->character == P7_CHARACTER_HIGH_ORDER ? 2 : 1);
  const bool convective = h->character == P7_CHARACTER_CONVECTIVE;
  const double entries = (double)level->matrix->nonzeros;
  const int holders = h->base.levels[level->depth].ranks;
  const bool shared = !level->copies && holders > 1;
  const bool long_rows = entries >= LONG_COARSE_ROW * (double)level->matrix->rows.total;
  const bool below_plain = level->depth <= h->settings.amg.plain_levels;
  if (entries >= CHEAP_LEVEL * (double)h->system->matrix.nonzeros)
    return convective || (long_rows && below_plain) ? (degree + 1) / 2 : degree;
  const bool exchanges = shared && entries < EXCHANGE_ENTRIES * holders;
  return exchanges || convective ? degree : 2 * degree;
}

/* Convection spreads the spectrum over a disc, on which no polynomial beats equal steps. */
p7_smoother_settings p7_level_choose_smoother(const p7_hierarchy *h, const p7_level *level) {
  if (level->nodes.modes)
    return p7_nodes_smoother(h, level);
  p7_smoother_settings smoother = h->settings.smoother;
  if (smoother.kind == P7_SMOOTHER_AUTO && level != h->first)
    smoother.degree = coarse_degree(h, level);
  if (smoother.kind != P7_SMOOTHER_AUTO || smoother.lambda_max > 0 || smoother.lambda_min > 0)
    return smoother;
  if (level->boxed)
    smoother.lambda_min = 1 / (LEAST_BOX_RATIO + BOX_RATIO_PER_DEGREE * pow(smoother.degree, 2));
  if (h->character == P7_CHARACTER_CONVECTIVE)
    smoother.lambda_min = smoother.lambda_max = 1 / CONVECTIVE_STEP;
  if (h->character == P7_CHARACTER_HIGH_ORDER && smoother.degree == 1)
    smoother.lambda_min = smoother.lambda_max = 1 / HIGH_ORDER_STEP;
  return smoother;
}
