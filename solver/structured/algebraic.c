#include "solver/structured/algebraic.h"

#include "solver/amg/amg.h"
#include "solver/linalg/vector.h"
#include "solver/structured/matrix.h"

typedef struct {
  p7_preconditioner base;
  p7_system system;
  p7_preconditioner *amg;
  void *f, *u; /* in the precision of `amg`, if the caller has another */
} algebraic;

static void apply(p7_context *ctx, p7_preconditioner *base, const void *r, void *z, bool dot) {
  p7_preconditioner *amg = ((algebraic *)base)->amg;
  amg->apply(ctx, amg, r, z, dot);
}

static void destroy(p7_context *ctx, p7_preconditioner *base) {
  algebraic *self = (algebraic *)base;
  if (self->amg)
    self->amg->destroy(ctx, self->amg);
  p7_system_destroy(ctx, &self->system);
  p7_free(ctx, self->f);
  p7_free(ctx, self->u);
  p7_free(ctx, self);
}

/* The options of algebraic multigrid have no effect on `structured`, so it takes the defaults. On a
 * coarse level a smoothed first prolongator is cheap and saves iterations; but it magnifies the
 * rounding errors in the null vectors that solid cells leave there. */
static p7_settings default_amg(const p7_settings *asked, const p7_weights *weights,
                               bool stretched) {
  p7_settings settings = p7_settings_default();
  settings.precond = P7_PRECOND_AMG;
  settings.all_double = asked->all_double;
  settings.krylov.method = asked->krylov.method;
  if (weights->kind == P7_WEIGHTS_STORED)
    settings.amg.plain_levels = 0;
  settings.amg.exact_sums = p7_weights_are_flow(weights->kind);
  if (stretched)
    p7_amg_resolve_stretched(&settings);
  p7_amg_resolve(&settings);
  return settings;
}

p7_preconditioner *p7_algebraic_create(p7_context *ctx, const p7_settings *settings,
                                       const p7_layout *layout, const p7_weights *weights,
                                       p7_precision precision, double magnitude, bool stretched) {
  algebraic *self = P7_NEW_HOST(ctx, P7_USE_MATRIX, 1, algebraic);
  if (!self) {
    p7_agree(ctx);
    return NULL;
  }
  *self = (algebraic){.system = {.symmetric = true, .conserves = true}};
  const p7_settings chosen = default_amg(settings, weights, stretched);
  p7_weights_assemble(ctx, layout, weights, precision, magnitude, &self->system.matrix);
  if (p7_agree(ctx))
    p7_system_prepare(ctx, &self->system, false);
  if (p7_agree(ctx))
    self->amg = p7_amg_create(ctx, &chosen, &self->system);
  if (!self->amg) {
    destroy(ctx, &self->base);
    return NULL;
  }
  self->base = *self->amg;
  self->base.apply = apply;
  self->base.destroy = destroy;
  self->base.drop_values = self->base.refresh = NULL;
  return &self->base;
}

void p7_algebraic_equip(p7_context *ctx, p7_preconditioner *base, p7_precision precision) {
  algebraic *self = (algebraic *)base;
  if (base->precision == precision)
    return;
  self->f = p7_vector_new(ctx, P7_USE_VECTORS, base->precision, self->system.op.rows);
  self->u = p7_vector_new(ctx, P7_USE_VECTORS, base->precision, self->system.op.rows);
}

void p7_algebraic_solve(p7_context *ctx, p7_preconditioner *base, p7_precision precision,
                        const void *f, void *u) {
  const algebraic *self = (const algebraic *)base;
  const int64_t rows = self->system.op.rows;
  if (base->precision == precision) {
    apply(ctx, base, f, u, false);
    p7_vector_combine(ctx, precision, rows, u, base->scale, u, 0);
  } else {
    p7_vector_convert(ctx, rows, base->precision, self->f, 1, precision, f);
    apply(ctx, base, self->f, self->u, false);
    p7_vector_convert(ctx, rows, precision, u, base->scale, base->precision, self->u);
  }
}
