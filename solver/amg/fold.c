/* On a GPU, each product with a small level takes the time of a launch, and a visit has a dozen. A
 * V-cycle is linear, so set-up runs it once on the columns of the identity. The result then serves
 * like the inverse of a last level. */
#include "solver/amg/fold.h"

#include "solver/amg/fold_kernels.h"
#include "solver/linalg/vector.h"

/* The dense product of this size still takes little more than a launch. */
enum { MOST_ROWS = 1024 };
/* Rows times entries. The cycle on the identity then costs what about ten iterations gain. */
static const double MOST_WORK = 4e7;
/* The dense matrix has at most this part of a rank's entries, so its memory hardly counts. */
static const double MOST_SHARE = 0.02;

typedef struct {
  p7_context *ctx;
  const p7_hierarchy *h;
  int32_t width;
} folding;

static void *new_block(const folding *f, const p7_level *level) {
  return p7_vector_new(f->ctx, P7_USE_SCRATCH, f->h->base.precision,
                       (int64_t)level->matrix->rows.count * f->width);
}

static void multiply(const folding *f, const p7_spmv_plan *m, p7_fold_multiply_args args) {
  args.m = m->view.rest;
  args.width = f->width;
  const bool single = f->h->base.precision == P7_SINGLE;
  p7_launch(f->ctx, single ? &p7_fold_multiply_kernel_single : &p7_fold_multiply_kernel_double,
            (int64_t)m->view.rows * p7_fold_threads_per_row(f->width), &args);
}

static void smooth(const folding *f, const p7_level *level, int sweeps, const void *b,
                   p7_level_iterate *x) {
  const p7_smoother *smoother = &level->smoother;
  for (int k = 0; k < sweeps * smoother->degree; k++) {
    const double step = smoother->step[k % smoother->degree];
    multiply(f, &level->a,
             (p7_fold_multiply_args){.x = x->zero ? NULL : x->now,
                                     .b = b,
                                     .y = x->other,
                                     .weight = smoother->weight,
                                     .alpha = 1,
                                     .gamma = step,
                                     .delta = -step});
    *x = (p7_level_iterate){x->other, x->now, false};
  }
}

/* The visit of cycle.c for a block. The result is scratch. */
static void *visit(const folding *f, const p7_level *level, const void *b) {
  const p7_settings *s = &f->h->settings;
  p7_level_iterate x = {new_block(f, level), new_block(f, level), true};
  if (level->direct.inverse.spmv.matrix) {
    multiply(f, &level->direct.inverse.spmv,
             (p7_fold_multiply_args){.x = b, .y = x.now, .delta = 1});
    return x.now;
  }
  smooth(f, level, level->next ? s->smoother.presweeps : P7_MAX(s->amg.coarse_sweeps, 1), b, &x);
  if (!level->next)
    return x.now;
  const void *now = x.zero ? NULL : x.now;
  void *coarse = new_block(f, level->next);
  multiply(f, &level->a,
           (p7_fold_multiply_args){.x = now, .b = b, .y = x.other, .gamma = 1, .delta = -1});
  multiply(f, &level->restriction.spmv,
           (p7_fold_multiply_args){.x = x.other, .y = coarse, .delta = 1});
  multiply(f, &level->prolongation.spmv,
           (p7_fold_multiply_args){.x = visit(f, level->next, coarse),
                                   .b = now,
                                   .y = x.now,
                                   .gamma = 1,
                                   .delta = level->step});
  x.zero = false;
  smooth(f, level, s->smoother.postsweeps, b, &x);
  return x.now;
}

/* As a GPU's small matrices are. */
static bool is_in_csr(const p7_spmv_plan *m) {
  return m->view.form == P7_FORM_CSR;
}

/* An inverse that needs more precision than the cycle has would lose it in the dense matrix. */
static bool can_fold(const p7_level *level) {
  for (; level; level = level->next)
    if (level->relay || level->smoother.colours || level->smoother.nodes.span || level->direct.b ||
        !is_in_csr(&level->a) || !is_in_csr(&level->restriction.spmv) ||
        !is_in_csr(&level->prolongation.spmv))
      return false;
  return true;
}

static p7_level *choose_level(const p7_context *ctx, const p7_hierarchy *h, int64_t most_rows) {
  const bool alone = ctx->ranks == 1 && !p7_system_is_wrapped(h->system);
  for (p7_level *level = h->first->next; level; level = level->next) {
    const int64_t rows = level->matrix->rows.total;
    if ((alone || level->copies) && rows <= most_rows &&
        (double)rows * (double)level->matrix->nonzeros <= MOST_WORK)
      return level->next && can_fold(level) ? level : NULL;
  }
  return NULL;
}

int64_t p7_fold_most_rows(const p7_context *ctx, const p7_hierarchy *h) {
  const double entries = MOST_SHARE * (double)h->system->matrix.nonzeros / ctx->ranks;
  return ctx->device ? (int64_t)fmin(sqrt(entries), MOST_ROWS) : 0;
}

const p7_level *p7_hierarchy_fold(p7_context *ctx, p7_hierarchy *h, int64_t most_rows) {
  const p7_amg_settings *amg = &h->settings.amg;
  const bool linear = amg->cycle == P7_CYCLE_V && amg->correction == P7_CORRECTION_FIXED;
  p7_level *level =
      p7_ok(ctx) && linear && !h->settings.vendor_spmv ? choose_level(ctx, h, most_rows) : NULL;
  if (!level)
    return NULL;
  const p7_membership membership = p7_alone_begin(ctx);
  const int64_t mark = p7_scratch_mark(ctx);
  const folding f = {ctx, h, level->matrix->rows.count};
  ctx->level = level->depth;
  const p7_precision precision = h->base.precision;
  const int64_t entries = (int64_t)f.width * f.width;
  void *identity = new_block(&f, level);
  double *dense = P7_SCRATCH(ctx, entries, double);
  P7_LAUNCH_REAL(ctx, precision, p7_fold_identity, entries, identity, f.width);
  p7_vector_convert(ctx, entries, P7_DOUBLE, dense, 1, precision, visit(&f, level, identity));
  p7_inverse_adopt(ctx, &level->direct, level->matrix->rows, dense, precision);
  p7_scratch_rewind(ctx, mark);
  p7_alone_end(ctx, membership);
  return level;
}
