/* A coarse face has the conductance of the fine ones between its two points: those side by side are
 * added with the weights of the restriction, and the two sums are then put in series. That is exact
 * for layers in any direction, and close to the effective k of a random field. Cardwell and
 * Parsons, "Average permeabilities of heterogeneous oil sands", Trans. AIME 160, 1945.
 *
 * The sums travel as the cycle's residual does, so they need no messages of their own. */
#include "solver/structured/faces.h"

#include "solver/linalg/vector.h"
#include "solver/structured/cycle.h"
#include "solver/structured/faces_kernels.h"
#include "solver/structured/matrix.h"

/* Limits of the roughness, up to which the cheaper cycle makes up for its iterations. lognormal:1
 * has 1.8 on the finest level, and random layers of that spread have 1.2 on all. */
static const double SMOOTH_FINEST = 1.4, MILD_FINEST = 3, MILD_COARSE = 1.5;
/* Below islands, for level 1 and the rest. lognormal:3 has 6 and 1.5, and lognormal:4, which
 * algebraic multigrid serves better, has 20 and 3. */
static const double BELOW_ISLANDS[2] = {10, 2.5};
/* The Krylov method makes up for any fault of a level this small. */
enum { HARMLESS_CELLS = 64 };

static double roughness(p7_context *ctx, const p7_structured *self, const p7_grid_stage *level) {
  const bool finest = level == self->finest;
  p7_roughness_args args = {.walk = {.variant = !finest, .sum = true}, .weights = level->weights};
  const p7_pass pass = {P7_KERNEL_OF(p7_roughness, self->base.precision), &args.walk,
                        &level->weights.brick, P7_ALL_AXES, 0};
  if (finest)
    p7_route_run(ctx, NULL, NULL, pass);
  else
    p7_pass_run_within(ctx, pass, &level->own);
  double sums[2] = {p7_sum_take(ctx), (double)p7_volume(level->own.size)};
  p7_all_reduce(ctx, sums, 2, MPI_DOUBLE, MPI_SUM);
  return p7_ok(ctx) ? pow(sums[0] / sums[1], 0.25) : INFINITY;
}

bool p7_faces_suit_finest(p7_context *ctx, p7_structured *self) {
  const p7_precision precision = self->base.precision;
  p7_grid_stage *finest = self->finest;
  const double found = roughness(ctx, self, finest);
  if (found > MILD_FINEST && p7_layout_fits_matrix(&finest->layout))
    finest->islands = p7_islands_create(ctx, precision, &finest->layout, &finest->weights);
  const bool suit = found <= MILD_FINEST || finest->islands;
  self->rough = suit && found > SMOOTH_FINEST;
  return suit;
}

static bool suit_level(p7_context *ctx, const p7_structured *self, const p7_grid_stage *level) {
  return p7_layout_cells(&level->layout) <= HARMLESS_CELLS ||
         roughness(ctx, self, level) <=
             (self->finest->islands ? BELOW_ISLANDS[level->level > 1] : MILD_COARSE);
}

static void derive_side(p7_context *ctx, const p7_structured *self, p7_grid_stage *fine,
                        const p7_grid_stage *coarse, int d, int side, void *factors) {
  const p7_precision precision = self->base.precision;
  const p7_axis axis = fine->layout.axes[d], next = coarse->layout.axes[d];
  P7_LAUNCH_REAL(ctx, precision, p7_half_factors, fine->weights.brick.size[d], .axis = axis,
                 .first = fine->weights.brick.first[d], .side = side,
                 .halved = next.halvings > axis.halvings,
                 .folds = p7_axis_boundary(next) != next.boundary, .factors = factors);
  p7_half_faces_args args = {
      .walk.variant = d + 3 * (fine != self->finest),
      .weights = fine->weights,
      .side = side,
      .factors = factors,
      .most = p7_scalar_of(fine->islands ? fine->islands->rigid_weight : INFINITY),
      .out = self->spare};
  p7_route_run(ctx, NULL, NULL,
               (p7_pass){P7_KERNEL_OF(p7_half_faces, precision), &args.walk, &fine->weights.brick,
                         1 << d, 0});
  p7_structured_restrict(ctx, fine, self->spare);
  p7_faces_join_args join = {
      .walk.variant = d + 3 * side, .weights = coarse->weights, .halves = coarse->f};
  p7_route_run(
      ctx, NULL, NULL,
      (p7_pass){P7_KERNEL_OF(p7_faces_join, precision), &join.walk, &coarse->weights.brick, 0, 0});
}

static bool derive_levels(p7_context *ctx, const p7_structured *self, void *factors) {
  for (p7_grid_stage *fine = self->finest, *stage = fine->next; stage; stage = stage->next) {
    if (stage->degree == 0)
      continue;
    for (int face = 5; face >= 0; face--)
      derive_side(ctx, self, fine, stage, face / 2, face % 2, factors);
    if (!suit_level(ctx, self, stage))
      return false;
    fine = stage;
  }
  return true;
}

static int longest_side(const p7_grid_stage *stage) {
  const int *size = stage->weights.brick.size;
  return P7_MAX(size[0], P7_MAX(size[1], size[2]));
}

bool p7_faces_derive(p7_context *ctx, p7_structured *self) {
  const p7_precision precision = self->base.precision;
  int longest = longest_side(self->finest);
  for (p7_grid_stage *stage = self->finest->next; stage; stage = stage->next) {
    longest = P7_MAX(longest, longest_side(stage));
    ctx->level = stage->level;
    if (stage->degree > 0)
      stage->weights.faces =
          p7_vector_new(ctx, P7_USE_MATRIX, precision, p7_faces_count(stage->weights.brick.size));
  }
  ctx->level = 0;
  void *factors = p7_vector_new(ctx, P7_USE_SCRATCH, precision, 2 * (int64_t)longest);
  const bool suit = p7_agree(ctx) && derive_levels(ctx, self, factors);
  p7_free(ctx, factors);
  return suit;
}
