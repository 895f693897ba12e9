/* Algebraic multigrid as a preconditioner. */
#include "solver/amg/amg.h"

#include "solver/amg/hierarchy.h"
#include "solver/linalg/vector.h"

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
