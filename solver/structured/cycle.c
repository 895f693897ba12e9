/* The V-cycle. A visit to a level does
 *
 *   u = smooth(0),   u += P (the next level's u for P^T (f - A u)),   u = smooth(u). */
#include "solver/structured/cycle.h"

#include "solver/structured/algebraic.h"
#include "solver/structured/bottom.h"
#include "solver/structured/chebyshev.h"
#include "solver/structured/cycle_kernels.h"
#include "solver/structured/fused.h"
#include "solver/structured/seam.h"
#include "solver/structured/tensor.h"

/* 1 / the largest diagonal entry of uniform weights; 0 if they have none. */
static double uniform_inverse(const p7_grid_stage *level) {
  double diagonal = 0;
  for (int d = 0; d < 3; d++) {
    const p7_axis axis = level->layout.axes[d];
    const bool one_sided = axis.boundary == P7_NEUMANN && axis.finest == 2;
    diagonal += (one_sided ? 1 : 2) * level->weights.axis[d].wide;
  }
  return diagonal > 0 ? 1 / diagonal : 0;
}

static p7_relax_args relax_args(const p7_grid_stage *level, const void *f, const void *u,
                                void *out) {
  return (p7_relax_args){.walk.variant = (int)level->weights.kind,
                         .weights = level->weights,
                         .u = p7_route_field(&level->halo, u, level->halo.channel.receive),
                         .f = f,
                         .old = u,
                         .out = out,
                         .gain = p7_scalar_of(1)};
}

/* With NULL for u, starts from 0. Of an overlap, the result is needed in `depth` layers; rows stay
 * whole. */
static void relax(p7_context *ctx, p7_grid_stage *level, p7_relax_args *args, int depth,
                  bool read_next) {
  static const int weight_reals[] = {0, 1, 1, 0, 3, P7_CENTRE, P7_CENTRE};
  const p7_precision precision = level->halo.precision;
  const void *u = args->u.data;
  const int reals = 2 + (u && u != args->f) + (args->old != u) + weight_reals[level->weights.kind] +
                    (level->weights.shift != NULL);
  if (!u)
    args->u.data = args->f;
  const p7_pass pass = {
      u ? P7_KERNEL_OF(p7_relax, precision) : P7_KERNEL_OF(p7_relax_start, precision), &args->walk,
      &level->weights.brick, P7_ALL_AXES, reals * (double)p7_precision_size(precision)};
  if (level->overlap == 0) {
    p7_seam_run(ctx, &level->halo, &level->weights, u, pass,
                (p7_seam_target){.factor = -args->constant.wide * args->gain.wide,
                                 .to = args->out,
                                 .precision = precision,
                                 .with = args->f,
                                 .read_next = read_next});
    return;
  }
  p7_brick part = p7_brick_overlapping(level->own, depth);
  part.first[0] = pass.brick->first[0];
  part.size[0] = pass.brick->size[0];
  p7_pass_run_within(ctx, pass, &part);
}

/* The steps go from u to the spare vector and back. */
static void smooth(p7_context *ctx, const p7_structured *self, p7_grid_stage *level, const void *f,
                   void *u, bool from_zero, bool dot) {
  const bool uniform = level->weights.kind == P7_WEIGHTS_UNIFORM;
  const double factor = uniform ? uniform_inverse(level) : !p7_grid_stage_is_null(self, level);
  for (int k = uniform && from_zero; k < level->degree; k++) {
    const p7_relaxation now = p7_chebyshev_step(level->degree, k);
    void *in = k % 2 ? self->spare : u, *out = k % 2 ? u : self->spare;
    p7_relax_args args = relax_args(level, f, from_zero && k == 0 ? NULL : in, out);
    args.walk.sum = dot && k == level->degree - 1;
    args.keep = p7_scalar_of(now.keep);
    *(uniform ? &args.constant : &args.step) = p7_scalar_of(factor * now.step);
    if (now.back != 0 && !(from_zero && k == 1)) {
      args.back = p7_scalar_of(now.back);
      args.old = out;
    }
    if (uniform && from_zero) { /* the first step's result is a multiple of f */
      args.old = args.u.data = f;
      args.keep = args.gain = p7_scalar_of(factor * p7_chebyshev_step(level->degree, 0).step);
    }
    const bool read_next = k + 1 < level->degree || (from_zero && level->next);
    relax(ctx, level, &args, level->degree - k + from_zero, read_next);
  }
}

static void transfer(p7_context *ctx, p7_grid_stage *stage, bool down, const void *from, void *to) {
  const bool adding = !down && stage->degree > 0;
  if (stage->move == P7_MOVE_GATHER) {
    p7_route_move(ctx, down ? &stage->gather : &stage->scatter, from, to, adding);
    return;
  }
  if (p7_weights_are_lumped(stage->next->weights.kind)) {
    if (down)
      p7_tensor_descend(ctx, stage, from);
    else
      p7_tensor_ascend(ctx, stage, to, to);
    return;
  }
  p7_route *halo = down ? &stage->halo : &stage->next->halo;
  p7_restrict_args args = {.walk.variant = stage->move,
                           .fine = stage->weights.brick,
                           .coarse = stage->next->weights.brick,
                           .offset = p7_grid_stage_offset(stage),
                           .interpolation = stage->interpolation,
                           .from = p7_route_field(halo, from, halo->channel.receive),
                           .adding = adding,
                           .to = to};
  const double reals = down ? 4 : 2.5 + adding;
  p7_route_run(ctx, halo, from,
               (p7_pass){down ? P7_KERNEL_OF(p7_restrict, halo->precision)
                              : P7_KERNEL_OF(p7_prolong, halo->precision),
                         &args.walk, down ? &args.coarse : &args.fine, 1 << stage->move,
                         reals * (double)p7_precision_size(halo->precision)});
}

void p7_structured_restrict(p7_context *ctx, p7_grid_stage *stage, const void *from) {
  do {
    if (p7_volume(stage->own.size) > 0)
      transfer(ctx, stage, true, from, stage->next->f);
    stage = stage->next;
    from = stage->f;
  } while (stage->degree == 0);
  if (p7_volume(stage->own.size) > 0)
    p7_route_move(ctx, &stage->halo, from, stage->f, false);
}

/* Leaves the residual in the spare vector. */
static void smooth_down(p7_context *ctx, p7_structured *self, p7_grid_stage *stage, const void *f,
                        void *u) {
  if (stage->fused)
    p7_fused_smooth_down(ctx, self, stage, f, u);
  else
    smooth(ctx, self, stage, f, u, true, false);
  if (!stage->fused && stage->next && stage->degree > 0) {
    p7_relax_args residual = relax_args(stage, f, u, self->spare);
    residual.constant = p7_scalar_of(1);
    relax(ctx, stage, &residual, 1, false);
  }
  if (stage->islands)
    p7_islands_descend(ctx, stage->islands, self->spare, u);
}

static void correct_and_smooth(p7_context *ctx, p7_structured *self, p7_grid_stage *stage,
                               const void *f, void *u, bool dot) {
  void *corrected = stage->fused ? self->spare : u;
  if (stage->fused)
    p7_tensor_ascend(ctx, stage, u, corrected);
  else if (stage->next)
    transfer(ctx, stage, false, stage->next->u, u);
  if (stage->islands)
    p7_islands_ascend(ctx, stage->islands, corrected);
  if (stage->overlap > 0 && !stage->overlap_tables.index)
    p7_route_move(ctx, &stage->halo, corrected, corrected, false);
  if (stage->fused)
    p7_fused_smooth_up(ctx, self, stage, f, u, dot);
  else
    smooth(ctx, self, stage, f, u, false, dot);
}

static void visit(p7_context *ctx, p7_structured *self, p7_grid_stage *stage, const void *f,
                  void *u, bool dot);

/* Solves on the next stage, and updates the overlap of u while the levels that every rank holds
 * run. */
static void visit_replicas(p7_context *ctx, p7_structured *self, p7_grid_stage *stage) {
  p7_grid_stage *whole = stage->next->next;
  p7_tensor_descend(ctx, stage->next, NULL);
  p7_route_start(ctx, &stage->halo, stage->u, stage->u, false);
  visit(ctx, self, whole, whole->f, whole->u, false);
  ctx->level = stage->level;
  p7_route_end(ctx, &stage->halo, stage->u, false);
}

static void visit(p7_context *ctx, p7_structured *self, p7_grid_stage *stage, const void *f,
                  void *u, bool dot) {
  p7_grid_stage *next = stage->next;
  const bool idle = p7_volume(stage->weights.brick.size) == 0;
  if (self->algebraic && (idle || !next))
    p7_algebraic_solve(ctx, self->algebraic, self->base.precision, f, u);
  if (idle || (self->algebraic && !next))
    return;
  ctx->level = stage->level;
  if (p7_structured_bottom(ctx, self, stage))
    return;
  if (stage->overlap > 0 && stage->degree > 0)
    p7_route_move(ctx, &stage->halo, f, stage->f, false);
  smooth_down(ctx, self, stage, f, u);
  if (next) {
    transfer(ctx, stage, true, stage->degree > 0 ? self->spare : f, next->f);
    if (stage->overlap_tables.index)
      visit_replicas(ctx, self, stage);
    else
      visit(ctx, self, next, next->f, next->u, false);
    ctx->level = stage->level;
  }
  correct_and_smooth(ctx, self, stage, f, u, dot);
}

void p7_structured_apply(p7_context *ctx, p7_preconditioner *self, const void *r, void *z,
                         bool dot) {
  p7_structured *structured = (p7_structured *)self;
  visit(ctx, structured, structured->finest, r, z, dot);
}
