/* --self-halos: the cycle of one rank exchanges with itself wherever that of a rank among several
 * would. The levels and smoothers are those of one rank, and are built without exchanges. */
#include "solver/amg/self_halos.h"

#include "solver/amg/coarsen.h"

static void wrap(p7_context *ctx, const p7_hierarchy *h, p7_spmv_plan *spmv, p7_matrix *wrapped,
                 p7_places rows, p7_places columns) {
  const p7_matrix *m = spmv->matrix;
  p7_spmv_plan_destroy(ctx, spmv);
  p7_matrix_wrap(ctx, m, rows, columns, wrapped);
  p7_spmv_plan_create(ctx, spmv, wrapped, h->base.precision, 1, h->settings.vendor_spmv);
}

void p7_hierarchy_wrap(p7_context *ctx, p7_hierarchy *h, bool fresh) {
  const int64_t mark = p7_scratch_mark(ctx);
  p7_places places = h->system->places;
  for (p7_level *level = h->first; level && !level->copies && p7_ok(ctx); level = level->next) {
    ctx->level = level->depth;
    if (level != h->first)
      wrap(ctx, h, &level->a, &level->wrapped, places, places);
    if (!level->next || level->next->copies || !p7_ok(ctx))
      break;
    p7_transfer *p = &level->prolongation, *r = &level->restriction;
    const p7_places coarse = p7_places_restrict(ctx, &r->matrix, places);
    if (fresh && !level->boxed &&
        !p7_amg_confines(&h->settings.amg, level->depth, level->matrix->rows.count,
                         level->a.matrix->halo.ghosts)) {
      wrap(ctx, h, &p->spmv, &p->wrapped, places, coarse);
      wrap(ctx, h, &r->spmv, &r->wrapped, coarse, places);
    }
    places = coarse;
  }
  p7_scratch_rewind(ctx, mark);
}
