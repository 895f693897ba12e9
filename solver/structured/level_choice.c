/* Chooses the levels of the structured multigrid. It tries the cheapest kind first: linear
 * interpolation, then Galerkin levels, and algebraic ones where those would not serve. */
#include "solver/structured/structured.h"

#include "solver/krylov/krylov.h"
#include "solver/structured/algebraic.h"
#include "solver/structured/faces.h"
#include "solver/structured/hierarchy.h"
#include "solver/structured/matrix.h"

static p7_preconditioner *create_algebraic(p7_context *ctx, const p7_settings *settings,
                                           const p7_stencil *stencil) {
  return p7_algebraic_create(ctx, settings, &stencil->layout, &stencil->weights, P7_DOUBLE,
                             stencil->op.magnitude, stencil->has_widths);
}

p7_preconditioner *p7_structured_create_algebraic(p7_context *ctx, const p7_settings *settings,
                                                  p7_operator *op) {
  return create_algebraic(ctx, settings, (const p7_stencil *)op);
}

bool p7_stencil_has_matrix(const p7_operator *op) {
  const p7_stencil *stencil = (const p7_stencil *)op;
  return stencil->weights.kind != P7_WEIGHTS_UNIFORM && p7_layout_fits_matrix(&stencil->layout);
}

/* *algebraic_from is the first algebraic level, or -1; also after a failure. */
static p7_preconditioner *create(p7_context *ctx, const p7_settings *settings,
                                 const p7_stencil *stencil, bool minds_traps, int *algebraic_from) {
  const p7_weights_kind kind = stencil->weights.kind;
  p7_structured *self = p7_structured_begin(ctx, settings, stencil);
  *algebraic_from = -1;
  if (self && (kind == P7_WEIGHTS_UNIFORM ||
               (kind == P7_WEIGHTS_CELLS && p7_faces_suit_finest(ctx, self)))) {
    const bool serves = p7_structured_build_linear(ctx, self);
    if (p7_agree(ctx) && serves)
      return &self->base;
    self->base.destroy(ctx, &self->base);
    self = p7_ok(ctx) ? p7_structured_begin(ctx, settings, stencil) : NULL;
  }
  if (!self)
    return NULL;
  *algebraic_from = p7_structured_build_galerkin(ctx, settings, self, minds_traps);
  if (p7_agree(ctx) && *algebraic_from != 0)
    return &self->base;
  self->base.destroy(ctx, &self->base);
  return p7_ok(ctx) ? create_algebraic(ctx, settings, stencil) : NULL;
}

/* Fails unless b, x and the vectors of the Krylov method fit beside the preconditioner. */
static void try_vectors(p7_context *ctx, const p7_settings *settings, p7_operator *op,
                        p7_preconditioner *made) {
  p7_krylov_settings cg = settings->krylov;
  cg.method = P7_METHOD_CG;
  const int64_t bytes =
      op->rows * (2 * (int64_t)sizeof(double) + p7_krylov_workspace(&cg, op, made));
  if (bytes > p7_arena_room(ctx))
    p7_fail(ctx, P7_OUT_OF_MEMORY, "no room for the vectors");
}

p7_preconditioner *p7_structured_create(p7_context *ctx, const p7_settings *settings,
                                        p7_operator *op) {
  const p7_stencil *stencil = (const p7_stencil *)op;
  const int64_t mark = p7_scratch_mark(ctx);
  int level = -1;
  p7_preconditioner *made = create(ctx, settings, stencil, p7_stencil_has_matrix(op), &level);
  if (settings->no_fallback || !p7_stencil_has_matrix(op))
    return made;
  if (made && level >= 0)
    try_vectors(ctx, settings, op, made);
  if (p7_agree(ctx) || ctx->failure.status != P7_OUT_OF_MEMORY || level < 0)
    return made;
  if (made)
    made->destroy(ctx, made);
  p7_scratch_rewind(ctx, mark);
  p7_forget_failure(ctx);
  p7_log(ctx, P7_LOG_WARNING,
         "this grid calls for algebraic multigrid from level %d on, which does not fit in memory: "
         "all levels stay structured, and may need many more iterations",
         level);
  return create(ctx, settings, stencil, false, &level);
}
