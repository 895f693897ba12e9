/* The set-up of the structured multigrid. From one level to the next the strongly coupled axes are
 * halved, down to one cell or to a level that is left to algebraic multigrid. Ashby and Falgout, "A
 * parallel multigrid preconditioned conjugate gradient algorithm for groundwater flow simulations",
 * Nucl. Sci. Eng. 124, 1996. */
#include "solver/structured/hierarchy.h"

#include "solver/structured/algebraic.h"
#include "solver/structured/chebyshev.h"
#include "solver/structured/coarsen.h"
#include "solver/structured/cycle.h"
#include "solver/structured/faces.h"
#include "solver/structured/fused.h"
#include "solver/structured/tensor.h"
#include "solver/structured/traps.h"

#include "solver/linalg/vector.h"

/* Each step is a launch and a halo update, however small the level. */
enum { HIGHEST_DEGREE = 64 };
/* The degree may grow as this power of the level's shrinking, and the cycle's work stay linear. */
static const double AFFORDABLE_POWER = 2.0 / 3;

static p7_grid_stage *new_stage(p7_context *ctx, const p7_layout *layout) {
  p7_grid_stage *stage = P7_NEW_HOST(ctx, P7_USE_MATRIX, 1, p7_grid_stage);
  const p7_brick own = p7_brick_claim(ctx, layout);
  if (stage)
    *stage = (p7_grid_stage){.layout = *layout,
                             .own = own,
                             .weights.brick = own,
                             .level = ctx->level,
                             .move = P7_MOVE_NONE};
  return stage;
}

/* An island of large k that the next level cannot see is left to the smoother, whose reach grows
 * with the square of its degree. The smaller a level, the higher a degree it can afford. A
 * polynomial need not reach further than twice across the level. */
static int choose_degree(const p7_structured *self, const p7_grid_stage *level, double contrast) {
  if (self->rough && level->level < 2) /* the finest level sets the pace */
    return level->level == 0 ? P7_ROUGH_DEGREE : P7_FINEST_DEGREE;
  const double cells = (double)p7_layout_cells(&level->layout);
  const double needed = p7_weights_are_lumped(level->weights.kind)
                            ? P7_TENSOR_DEGREE
                            : P7_FINEST_DEGREE * sqrt(contrast);
  const double affordable =
      P7_FINEST_DEGREE * pow((double)self->stencil->op.total_rows / cells, AFFORDABLE_POWER);
  const double useful = fmin(2 * cbrt(cells), HIGHEST_DEGREE);
  return 2 * (int)fmax(1, round(fmin(needed, fmin(affordable, useful)) / 2));
}

static void make_level(p7_context *ctx, p7_structured *self, p7_grid_stage *stage,
                       double contrast) {
  const p7_weights_kind kind = stage->weights.kind;
  stage->level = ctx->level = self->base.level_count++;
  stage->degree = choose_degree(self, stage, contrast);
  self->base.levels[stage->level] = (p7_level_facts){
      .rows = p7_layout_cells(&stage->layout),
      .nonzeros = p7_layout_nonzeros(&stage->layout, p7_weights_are_stored(kind)),
      .ranks = stage->layout.everywhere ? ctx->ranks : p7_layout_holders(&stage->layout),
      .storage = p7_weights_storage(kind)};
}

/* Appends the stages that halve `axes`, and returns the last; NULL on failure. */
static p7_grid_stage *descend(p7_context *ctx, const p7_structured *self, p7_grid_stage *stage,
                              int axes) {
  const bool faces = self->finest->weights.kind != P7_WEIGHTS_UNIFORM;
  for (p7_layout layout = stage->layout;; stage = stage->next) {
    const int move = self->linear ? p7_layout_advance_together(&layout, &axes, ctx->ranks, faces)
                                  : p7_layout_advance(&layout, &axes);
    if (move == P7_MOVE_NONE)
      return stage;
    stage->next = new_stage(ctx, &layout);
    if (!stage->next)
      return NULL;
    stage->move = move;
    if (move == P7_MOVE_GATHER)
      stage->gather = p7_route_gather(&stage->layout, &layout, ctx->rank);
    if (self->linear)
      p7_tensor_follow(&stage->next->weights, &stage->weights);
    else
      p7_grid_stage_coarsen(ctx, self->base.precision, stage);
    if (stage->degree == 0)
      p7_weights_destroy(ctx, &stage->weights);
  }
}

/* Coarse levels of 7 points overlap. So, by one layer, does a stage that is gathered
 * after a halving, since it is interpolated. */
static void plan_halo(const p7_context *ctx, p7_grid_stage *stage, int arrival) {
  const bool level = stage->degree > 0;
  const p7_weights_kind kind = stage->weights.kind;
  if (!p7_weights_are_lumped(kind)) {
    const int axes = P7_ALL_AXES & (level ? P7_ALL_AXES : 1 << arrival | 1 << stage->move);
    stage->halo =
        p7_route_halo(&stage->layout, ctx->rank, axes, level && p7_weights_are_stored(kind));
  } else if (level || (arrival == P7_MOVE_HALVE_TOGETHER && stage->move == P7_MOVE_GATHER)) {
    stage->overlap = P7_OVERLAP(stage->degree, level && kind == P7_WEIGHTS_FACES);
    stage->weights.brick = p7_brick_overlapping(stage->own, stage->overlap);
    stage->halo = p7_route_overlap(&stage->layout, ctx->rank, stage->overlap);
  }
}

static void open_routes(p7_context *ctx, p7_precision precision, p7_grid_stage *stage) {
  if (stage->move == P7_MOVE_GATHER) {
    p7_regions_embed(&stage->gather.out, &stage->own, &stage->weights.brick);
    p7_regions_embed(&stage->gather.in, &stage->next->own, &stage->next->weights.brick);
    stage->scatter = p7_route_reversed(&stage->gather);
  }
  p7_route_open(ctx, &stage->halo, precision);
  p7_route_open(ctx, &stage->border, precision);
  p7_route_open(ctx, &stage->gather, precision);
  p7_route_open(ctx, &stage->scatter, precision);
}

/* Makes the vectors and message buffers. */
static void equip(p7_context *ctx, p7_structured *self) {
  const p7_precision precision = self->base.precision;
  int64_t largest = 0;
  int arrival = P7_MOVE_NONE;
  for (p7_grid_stage *stage = self->finest; stage; arrival = stage->move, stage = stage->next)
    plan_halo(ctx, stage, arrival);
  for (p7_grid_stage *stage = self->finest; stage && p7_ok(ctx); stage = stage->next) {
    const int64_t cells = p7_volume(stage->weights.brick.size);
    const bool level = stage->degree > 0;
    ctx->level = stage->level;
    p7_tensor_equip(ctx, precision, stage);
    p7_fused_equip(ctx, self, stage);
    open_routes(ctx, precision, stage);
    largest = P7_MAX(largest, level ? cells : 0);
    if (stage != self->finest && stage->move != P7_MOVE_REPLICATE) {
      stage->f = p7_vector_new(ctx, P7_USE_VECTORS, precision, cells);
      stage->u = level ? p7_vector_new(ctx, P7_USE_VECTORS, precision, cells) : stage->f;
    }
  }
  ctx->level = 0;
  self->spare = p7_vector_new(ctx, P7_USE_VECTORS, precision, largest);
}

/* Makes algebraic multigrid solve on a coarse level, which is then the last. */
static void hand_over(p7_context *ctx, const p7_settings *settings, p7_structured *self,
                      p7_grid_stage *level) {
  const p7_precision precision = self->base.precision;
  p7_preconditioner *below = self->algebraic = p7_algebraic_create(
      ctx, settings, &level->layout, &level->weights, precision, 1, self->stencil->has_widths);
  p7_weights_destroy(ctx, &level->weights);
  if (!below)
    return;
  p7_algebraic_equip(ctx, below, precision);
  self->base.level_count = P7_MIN(level->level + below->level_count, P7_MAX_LEVELS);
  for (int l = level->level; l < self->base.level_count; l++)
    self->base.levels[l] = below->levels[l - level->level];
}

/* A coarse level must be smaller than the finest in entries too. Closed rooms shrink to points
 * whose rows are mere rounding errors, which only the finest level's exact matrix can tell. */
static bool can_hand_over(const p7_structured *self, const p7_grid_stage *level) {
  const p7_null_space *null_space = self->stencil->op.null_space;
  const int closed = null_space ? (int)P7_MIN(null_space->dimension, 2) : 0;
  return self->base.levels[level->level].nonzeros < self->base.levels[0].nonzeros &&
         closed <= !self->stencil->is_held;
}

bool p7_structured_build_linear(p7_context *ctx, p7_structured *self) {
  const p7_scalar *axis = self->finest->weights.axis;
  const double weight[3] = {axis[0].wide, axis[1].wide, axis[2].wide};
  self->linear = true;
  self->fuses = p7_fused_agree(ctx, self->base.precision);
  for (p7_grid_stage *stage = self->finest; stage;) {
    const int axes = p7_layout_uniform_axes(&stage->layout, weight);
    make_level(ctx, self, stage, 1);
    const bool last = axes == 0 || self->base.level_count == P7_MAX_LEVELS;
    stage = last ? NULL : descend(ctx, self, stage, axes);
  }
  equip(ctx, self);
  if (self->finest->weights.kind == P7_WEIGHTS_UNIFORM)
    return true;
  const bool serves = p7_faces_derive(ctx, self);
  if (serves && self->finest->fused)
    p7_fused_pack_finest(ctx, self->finest);
  return serves;
}

int p7_structured_build_galerkin(p7_context *ctx, const p7_settings *settings, p7_structured *self,
                                 bool minds_traps) {
  const p7_precision precision = self->base.precision;
  p7_grid_stage *stage = self->finest;
  while (stage) {
    const p7_grid_couplings survey = p7_grid_stage_survey(ctx, precision, stage);
    make_level(ctx, self, stage, survey.contrast);
    const bool last = survey.axes == 0 || self->base.level_count == P7_MAX_LEVELS;
    if (minds_traps && !last && p7_grid_stage_has_traps(ctx, precision, stage, survey))
      break;
    stage = last ? NULL : descend(ctx, self, stage, survey.axes);
  }
  if (stage && !can_hand_over(self, stage))
    return 0;
  if (stage)
    hand_over(ctx, settings, self, stage);
  equip(ctx, self);
  return stage ? stage->level : -1;
}

static void destroy(p7_context *ctx, p7_preconditioner *base) {
  p7_structured *self = (p7_structured *)base;
  while (self->finest) {
    p7_grid_stage *stage = self->finest;
    self->finest = stage->next;
    p7_free(ctx, stage->u == stage->f ? NULL : stage->u);
    p7_free(ctx, stage->f);
    p7_route_close(ctx, &stage->scatter);
    p7_route_close(ctx, &stage->gather);
    p7_route_close(ctx, &stage->border);
    p7_route_close(ctx, &stage->halo);
    p7_channel_destroy(ctx, &stage->replicas);
    p7_free(ctx, stage->replica_source);
    p7_free(ctx, stage->fused);
    p7_free(ctx, stage->overlap_tables.share);
    p7_free(ctx, stage->overlap_tables.index);
    p7_free(ctx, stage->tables.share);
    p7_free(ctx, stage->tables.index);
    p7_islands_destroy(ctx, stage->islands);
    p7_field_destroy(ctx, &stage->interpolation);
    p7_weights_destroy(ctx, &stage->weights);
    p7_free(ctx, stage);
  }
  if (self->algebraic)
    self->algebraic->destroy(ctx, self->algebraic);
  p7_route_close(ctx, &self->rhs_halo);
  p7_free(ctx, self->spare);
  p7_free(ctx, self);
}

p7_structured *p7_structured_begin(p7_context *ctx, const p7_settings *settings,
                                   const p7_stencil *stencil) {
  const p7_precision precision = settings->all_double ? P7_DOUBLE : P7_SINGLE;
  p7_structured *self = P7_NEW_HOST(ctx, P7_USE_MATRIX, 1, p7_structured);
  ctx->level = 0;
  if (self)
    *self = (p7_structured){
        .base = {.precision = precision, .apply = p7_structured_apply, .destroy = destroy},
        .stencil = stencil,
        .finest = new_stage(ctx, &stencil->layout)};
  if (self && self->finest)
    self->base.scale = p7_grid_stage_scale_weights(ctx, precision, self->finest, stencil);
  if (p7_agree(ctx) && self && self->finest)
    return self;
  if (self)
    destroy(ctx, &self->base);
  return NULL;
}
