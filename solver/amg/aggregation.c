/* The transfers of a level of aggregation, and the step of its coarse correction. */
#include "solver/amg/aggregation.h"

#include "solver/amg/boxes.h"
#include "solver/amg/coarsen.h"

/* A smoothed prolongator spreads the next level's couplings over more, and weaker, entries. */
static const double SPREAD_THRESHOLD = 0.5;
/* Keeps an entry that lies on the threshold strong, however the matrix is scaled and rounded. */
static const double TIE = 1 - 1e-10;
/* Below 1, so that a row always keeps a weight on its own aggregate. */
static const double DAMPING = 0.95;
/* The part of a tentative prolongator's overcorrection that a smoothed one still gains from. */
static const double SMOOTHED_OVERCORRECTION = 0.3;
/* The steps between aggregates of fewer rows are lower: they want this part of the overcorrection,
 * and smoothing leaves nothing of them. */
enum { SMALL_AGGREGATE = 6 };
static const double SMALL_OVERCORRECTION = 0.5;
/* Above the ratio of an inner cell's diagonal to a corner's, between closed walls. */
static const double EVEN_DIAGONAL = 2.1;

double p7_aggregation_threshold(const p7_amg_settings *amg, int depth) {
  return amg->strength_threshold * (depth > amg->plain_levels ? SPREAD_THRESHOLD : 1) * TIE;
}

double p7_aggregation_step(const p7_amg_settings *amg, int depth) {
  return depth < amg->plain_levels ? amg->overcorrection
                                   : 1 + SMOOTHED_OVERCORRECTION * (amg->overcorrection - 1);
}

static bool is_uneven(const p7_hierarchy *h) {
  return h->system->facts.magnitude_max > EVEN_DIAGONAL * h->system->facts.magnitude_min;
}

/* Where the coefficient varies or flows, a coarse level's weak entries are weak in earnest. */
static p7_smoothing smoothing_of(const p7_hierarchy *h, const p7_level *level) {
  const p7_amg_settings *amg = &h->settings.amg;
  const int depth = is_uneven(h) || level->two_sided ? 0 : level->depth;
  return (p7_smoothing){.threshold = p7_aggregation_threshold(amg, depth),
                        .damping = DAMPING,
                        .width = amg->interpolation_width,
                        .exact_sums = amg->exact_sums};
}

/* Under an even diagonal, the heavy rows of a coarse level are only its larger aggregates, and gain
 * nothing as roots. */
static void aggregate(p7_context *ctx, const p7_hierarchy *h, const p7_level *level, p7_matrix *p) {
  const p7_amg_settings *amg = &h->settings.amg;
  const p7_matrix *a = level->matrix;
  const p7_smoothing smoothing = smoothing_of(h, level);
  const bool smoothed = level->depth >= amg->plain_levels;
  p7_aggregates aggregates;
  if (amg->selector == P7_SELECTOR_PAIRWISE) {
    p7_pairwise_coarsen(ctx, &h->settings, a, p);
    if (!smoothed)
      return;
    aggregates = p7_prolongator_to_aggregates(ctx, a, p);
  } else {
    const bool confined = p7_amg_confines(amg, level->depth, (double)a->rows.total,
                                          (double)p7_all_sum(ctx, a->halo.ghosts));
    const double unit = is_uneven(h) ? h->system->facts.magnitude_max : 0;
    aggregates = p7_mis2_aggregate(ctx, smoothing.threshold, unit, confined, a);
  }
  if (smoothed && aggregates.range.total > 0)
    p7_prolongator_smooth(ctx, smoothing, a, aggregates, p);
  else
    p7_prolongator_from_aggregates(ctx, aggregates.of_row, a->rows.count, aggregates.range, p);
}

/* The character has already judged the boxes of the first level. */
static bool coarsen_by_boxes(p7_context *ctx, const p7_hierarchy *h, p7_level *level) {
  const bool judged = level == h->first && h->system->character == P7_CHARACTER_REGULAR;
  p7_raster raster;
  if (!p7_raster_find(ctx, level->matrix, &raster) ||
      !(judged ||
        p7_boxes_hold_together(ctx, level->matrix, raster, h->system->facts.diagonal_max)))
    return false;
  p7_boxes_coarsen(ctx, level->matrix, raster, &level->prolongation.matrix,
                   &level->restriction.matrix);
  level->step = h->settings.amg.overcorrection;
  return true;
}

void p7_aggregation_coarsen(p7_context *ctx, const p7_hierarchy *h, p7_level *level) {
  const p7_amg_settings *amg = &h->settings.amg;
  level->boxed = amg->selector == P7_SELECTOR_BOXES && coarsen_by_boxes(ctx, h, level);
  if (level->boxed)
    return;
  p7_matrix *p = &level->prolongation.matrix;
  const bool smoothed = level->depth >= amg->plain_levels;
  level->two_sided =
      smoothed && h->character == P7_CHARACTER_CONVECTIVE && amg->selector == P7_SELECTOR_MIS2;
  if (level->two_sided)
    p7_convective_coarsen(ctx, smoothing_of(h, level), level == h->first, level->matrix, p,
                          &level->restriction.matrix);
  else
    aggregate(ctx, h, level, p);
  const bool small = p->rows.total < SMALL_AGGREGATE * p->columns.total;
  const double step = p7_aggregation_step(amg, level->depth);
  level->step = !small ? step : smoothed ? 1 : 1 + SMALL_OVERCORRECTION * (step - 1);
}
