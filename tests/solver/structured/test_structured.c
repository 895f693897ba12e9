/* The structured cycle is symmetric, contracts the error, and does not depend on the partition. */
#include "tests/support/grid_cases.h"

#include "solver/linalg/vector.h"

/* The cycle's approximation of the inverse of A times r. */
static double *precondition(p7_context *ctx, const p7_case *p, const double *r,
                            p7_precision precision) {
  const int64_t mark = p7_scratch_mark(ctx);
  p7_operator *op = p7_case_stencil(ctx, p);
  p7_preconditioner *cycle = p7_case_cycle(ctx, op, precision);
  assert_ok(ctx);
  void *part = p7_vector_new(ctx, P7_USE_SCRATCH, precision, op->rows);
  cycle->apply(ctx, cycle, p7_case_distribute(ctx, p, r, precision), part, true);
  double *z = p7_case_collect(ctx, p, part, precision);
  assert_close(p7_test_total_sum(ctx), p7_case_dot(p, r, z), 1e-5 * p7_case_dot(p, r, z));
  for (int64_t i = 0; i < p7_case_cells(p); i++)
    z[i] *= cycle->scale;
  cycle->destroy(ctx, cycle);
  p7_stencil_destroy(ctx, op);
  p7_scratch_rewind(ctx, mark);
  return z;
}

static void check_cycle(p7_context *ctx, p7_context *alone, p7_case p, p7_precision precision) {
  const p7_case whole = p7_case_split(p, 1);
  double *error = p7_case_noise(&p, 4), *r = p7_case_multiply(&p, error);
  double *z = precondition(alone, &whole, r, P7_DOUBLE);
  p7_case_assert_same(&p, precondition(ctx, &p, r, precision), z,
                      precision == P7_SINGLE ? 1e-3 : 1e-9);

  double *other = p7_case_noise(&p, 5), *other_r = p7_case_multiply(&p, other);
  double *other_z = precondition(alone, &whole, other_r, P7_DOUBLE);
  assert_close(p7_case_dot(&p, other_r, z), p7_case_dot(&p, r, other_z),
               1e-11 * sqrt(p7_case_dot(&p, r, z) * p7_case_dot(&p, other_r, other_z)));

  const double before = p7_case_dot(&p, error, r);
  for (int64_t i = 0; i < p7_case_cells(&p); i++)
    error[i] -= z[i];
  double *left = p7_case_multiply(&p, error);
  assert_true(p7_case_dot(&p, error, left) <= 0.05 * before);
  double *vectors[] = {error, r, z, other, other_r, other_z, left};
  for (int k = 0; k < P7_COUNT_OF(vectors); k++)
    free(vectors[k]);
}

static void cycle_is_symmetric_contracts_and_ignores_the_partition(void **state) {
  p7_context *ctx = *state, *alone = p7_test_open_alone();
  for (int number = 0; number < 48; number++)
    check_cycle(ctx, alone, p7_case_random(number, 14, ctx->ranks), number % 4 / 2);
  for (int number = 0; number < 12; number++)
    check_cycle(ctx, alone, p7_case_with_flow(p7_case_random(number, 14, ctx->ranks)), number % 2);
  ctx->gpu_layout = false; /* nothing is fused */
  for (int number = 0; number < 24; number++)
    check_cycle(ctx, alone,
                p7_case_made_of(p7_case_random(number, 14, ctx->ranks), P7_BLOCKS + number % 2),
                number % 4 / 2);
  check_cycle(ctx, alone, p7_case_made_of(p7_case_large(0, ctx->ranks), P7_BLOCKS), P7_SINGLE);
  for (int number = 0; number < 4; number += 3)
    check_cycle(ctx, alone, p7_case_large(number, ctx->ranks), P7_SINGLE);
  ctx->gpu_layout = ctx->device != NULL;
  p7_test_close_alone(alone);
}

/* Boxes that are thick enough to overlap on two levels, and thin ones that must be gathered. */
static void overlapping_levels_ignore_the_partition(void **state) {
  p7_context *ctx = *state, *alone = p7_test_open_alone();
  const p7_grid grids[] = {{{75, 67, 61}, .weight = {1, 1, 1}},
                           {{701, 650, 1}, .weight = {1, 1, 1}},
                           {{14, 190, 190}, .weight = {300, 1, 1}}};
  for (int number = 0; number <= P7_COUNT_OF(grids); number++) {
    p7_case p = {.grid = grids[number % 3], .variable = number == 3};
    for (int d = 0; d < 3; d++) {
      p.grid.boundary[d] = (p7_boundary)((d + number + P7_PERIODIC) % 3);
      p.grid.parts[d] = d == 0 ? ctx->ranks : 1;
    }
    const p7_case whole = p7_case_split(p, 1);
    double *r = p7_case_noise(&p, 7), *z = precondition(alone, &whole, r, P7_DOUBLE);
    ctx->self_halos = ctx->ranks == 1;
    p7_case_assert_same(&p, precondition(ctx, &p, r, P7_DOUBLE), z, 1e-9);
    ctx->gpu_layout = true; /* a GPU updates the last overlap early */
    p7_case_assert_same(&p, precondition(ctx, &p, r, P7_DOUBLE), z, 1e-9);
    ctx->gpu_layout = ctx->device != NULL;
    ctx->self_halos = false;
    free(r);
    free(z);
  }
  p7_test_close_alone(alone);
}

/* The reference is one CPU's. It fuses only the finest level; and for a rough k, whose smoother
 * has the same degree either way, not even that. */
static void check_fused_cycle(p7_context *ctx, p7_context *alone, p7_case p) {
  const p7_case whole = p7_case_split(p, 1);
  double *error = p7_case_noise(&p, 8), *r = p7_case_multiply(&p, error);
  double *z = precondition(alone, &whole, r, p.medium == P7_ROUGH ? P7_DOUBLE : P7_SINGLE);
  p7_case_assert_same(&p, precondition(ctx, &p, r, P7_SINGLE), z,
                      p.medium == P7_ROUGH ? 1e-2
                      : p.variable         ? 2e-3
                                           : 1e-4);
  const double before = p7_case_dot(&p, error, r);
  for (int64_t i = 0; i < p7_case_cells(&p); i++)
    error[i] -= z[i];
  double *left = p7_case_multiply(&p, error);
  assert_true(p7_case_dot(&p, error, left) <= (p.variable ? 1e-2 : 2e-4) * before);
  double *vectors[] = {error, r, z, left};
  for (int k = 0; k < P7_COUNT_OF(vectors); k++)
    free(vectors[k]);
}

/* Sizes at which a GPU's tiles overlap in each way, with each kind of face on each axis. */
static void fused_smoothers_match_separate_passes(void **state) {
  p7_context *ctx = *state, *alone = p7_test_open_alone();
  const int boxes[][3] = {{60, 28, 16}, {61, 29, 17}, {115, 50, 23}, {122, 57, 34}, {64, 75, 21}};
  ctx->gpu_layout = alone->gpu_layout = true;
  for (int turn = 0; turn < 2 * P7_COUNT_OF(boxes) - 2; turn++) {
    const int number = turn % P7_COUNT_OF(boxes);
    if (!ctx->device && (number == 2 || number == 4)) /* the CPU has no tiles */
      continue;
    p7_case p = {.grid.weight = {1, 1.2, 0.9}, .variable = turn != number};
    p.medium = !p.variable ? P7_MILD : number == 1 ? P7_GRAINS : P7_ROUGH;
    for (int d = 0; d < 3; d++) {
      const p7_boundary kinds[] = {P7_PERIODIC, P7_DIRICHLET, P7_NEUMANN, P7_WALL, P7_PERIODIC};
      p.grid.boundary[d] = kinds[(number + d) % P7_COUNT_OF(kinds)];
      p.grid.parts[d] = d == (number + 2) % 3 ? ctx->ranks : 1;
      p.grid.cells[d] = (int64_t)boxes[number][d] * p.grid.parts[d];
    }
    for (int looped = 0; looped <= (ctx->ranks == 1); looped++) {
      ctx->self_halos = looped;
      check_fused_cycle(ctx, alone, p);
    }
  }
  ctx->gpu_layout = ctx->device != NULL;
  ctx->self_halos = false;
  p7_test_close_alone(alone);
}

/* A caller's grid may have fewer parts than there are ranks. */
static void fused_smoothers_allow_ranks_without_cells(void **state) {
  p7_context *ctx = *state, *alone = p7_test_open_alone();
  const p7_case p = {.grid = {{60, 28, 16}, {1, 1, 1}, {1, 1, 1}, {P7_DIRICHLET, P7_PERIODIC}}};
  ctx->gpu_layout = alone->gpu_layout = true;
  if (ctx->ranks > 1) {
    check_fused_cycle(ctx, alone, p);
    check_fused_cycle(ctx, alone, p7_case_made_of(p, P7_GRAINS));
  }
  ctx->gpu_layout = ctx->device != NULL;
  p7_test_close_alone(alone);
}

static void halos_to_oneself_change_nothing(void **state) {
  p7_context *ctx = *state, *alone = p7_test_open_alone();
  ctx->self_halos = ctx->ranks == 1;
  for (int number = 48; number < 96 && ctx->self_halos; number++) {
    const p7_case p = p7_case_random(number, 14, 1);
    ctx->gpu_layout = ctx->device || number % 4 < 2;
    check_cycle(ctx, alone, p, P7_DOUBLE);
  }
  assert_true(!ctx->self_halos || p7_timers_counts(ctx).exchanges > 0);
  ctx->gpu_layout = ctx->device != NULL;
  ctx->self_halos = false;
  p7_test_close_alone(alone);
}

P7_SUITE(structured, P7_TEST(cycle_is_symmetric_contracts_and_ignores_the_partition),
         P7_TEST(overlapping_levels_ignore_the_partition),
         P7_TEST(fused_smoothers_match_separate_passes),
         P7_TEST(fused_smoothers_allow_ranks_without_cells),
         P7_TEST(halos_to_oneself_change_nothing))
