/* Every Krylov method reaches the answer, judged by a residual that the test computes. */
#include "solver/ilu/ilu.h"
#include "solver/krylov/run.h"
#include "solver/linalg/null_space.h"
#include "tests/support/trial.h"

#include <float.h>

static const double t3[] = {2, -1, 0, -1, 2, -1, 0, -1, 2};

static void assert_solves(p7_context *ctx, p7_trial *t) {
  p7_trial_solve(ctx, t);
  assert_string_equal(t->failure.message, "");
  const double residual = p7_trial_relative_residual(t);
  assert_true(residual <= t->settings.tolerance * 1.01);
  const double rounding = 50 * DBL_EPSILON; /* the two add up a row's terms in different orders */
  assert_close(t->result.relative_residual, residual, rounding);
  assert_close(t->result.history[t->result.iterations], residual, rounding);
}

static void solves_t3_and_its_negative(void **state) {
  for (p7_method method = P7_METHOD_CG; method <= P7_METHOD_MINRES; method++)
    for (int sign = -1; sign <= 1; sign += 2) {
      p7_trial t;
      p7_trial_init(*state, &t, p7_trial_matrix(*state, 3, t3), method);
      p7_trial_scale(&t.a, sign);
      t.b[0] = t.b[1] = t.b[2] = 1;
      if (method == P7_METHOD_RICHARDSON || sign < 0)
        p7_trial_use_jacobi(*state, &t, P7_SINGLE, 1);
      assert_solves(*state, &t);
      for (int i = 0; i < 3; i++)
        assert_close(t.x[i], sign * (i == 1 ? 2 : 1.5), 1e-7);
    }
}

static void reaches_twelve_digits_with_either_precision(void **state) {
  for (p7_method method = P7_METHOD_CG; method <= P7_METHOD_MINRES; method++)
    for (p7_precision precision = P7_DOUBLE; precision <= P7_SINGLE; precision++) {
      const bool symmetric = p7_method_needs_symmetry(method);
      p7_trial t;
      p7_trial_init(*state, &t, p7_trial_convection(*state, 4, symmetric ? 0 : 5), method);
      p7_trial_use_jacobi(*state, &t, precision, 1);
      t.settings.tolerance = 1e-12;
      t.settings.restart = 11;
      t.x[5] = 3;
      assert_solves(*state, &t);
      assert_true(t.result.iterations < (method == P7_METHOD_RICHARDSON ? 130 : 60));
    }
}

/* A Krylov space holds the solution once it has one dimension for each distinct eigenvalue. */
static void ends_with_the_minimal_polynomial(void **state) {
  const p7_graph a = p7_graph_zeros(*state, 40, 40);
  for (int i = 0; i < a.rows; i++)
    p7_graph_row(&a, i)[i] = 1 + i % 6;
  for (p7_method method = P7_METHOD_CG; method <= P7_METHOD_MINRES; method++)
    if (method != P7_METHOD_RICHARDSON) {
      p7_trial t;
      p7_trial_init(*state, &t, a, method);
      t.settings.shadow_dimension = 2;
      assert_solves(*state, &t);
      assert_int_equal(t.result.iterations, method == P7_METHOD_IDR ? 3 : 6);
    }
}

static int64_t iterations_when_scaled(p7_context *ctx, p7_method method, double of_a, double of_b) {
  p7_trial t;
  p7_trial_init(ctx, &t, p7_trial_poisson(ctx, 3), method);
  p7_trial_scale(&t.a, of_a);
  for (int i = 0; i < t.a.rows; i++)
    t.b[i] *= of_b;
  p7_trial_use_jacobi(ctx, &t, P7_SINGLE, 1);
  t.settings.tolerance = 1e-5;
  assert_solves(ctx, &t);
  return t.result.iterations;
}

static void scaling_leaves_the_iterations_alone(void **state) {
  static const double scales[][2] = {{1e60, 1},  {1e-60, 1},      {1, 1e60},  {1, 1e-60},
                                     {1e150, 1}, {1e-150, 1e140}, {1, 1e290}, {1e-9, 1e-290}};
  for (p7_method method = P7_METHOD_CG; method <= P7_METHOD_MINRES; method++) {
    const int64_t plain = iterations_when_scaled(*state, method, 1, 1);
    for (int k = 0; k < P7_COUNT_OF(scales); k++)
      assert_int_equal(iterations_when_scaled(*state, method, scales[k][0], scales[k][1]), plain);
  }
}

static void random_systems_are_solved(void **state) {
  for (uint64_t seed = 0; seed < 12; seed++) {
    const p7_method method = (p7_method)(P7_METHOD_CG + seed % 6);
    const int kind = p7_method_needs_symmetry(method) ? 0 : P7_GRAPH_UNSYMMETRIC;
    const p7_graph a = p7_graph_random(*state, 20 + 7 * (int)seed, kind, seed);
    for (int i = 0; i < a.rows; i++)
      p7_graph_row(&a, i)[i] += p7_hash_unit(seed + (uint64_t)i);
    p7_trial t;
    p7_trial_init(*state, &t, a, method);
    p7_trial_use_jacobi(*state, &t, seed < 6 ? P7_SINGLE : P7_DOUBLE, 1);
    assert_solves(*state, &t);
  }
}

static void singular_systems_give_the_zero_mean_solution(void **state) {
  for (p7_method method = P7_METHOD_CG; method <= P7_METHOD_MINRES; method++)
    for (int kind = 0; kind <= !p7_method_needs_symmetry(method); kind++) {
      p7_trial t;
      p7_trial_init(*state, &t, p7_graph_random(*state, 30, kind, 5), method);
      p7_trial_use_jacobi(*state, &t, P7_SINGLE, 0.9);
      p7_null_space null_space = {.parts = p7_parts_whole(t.op.rows)};
      if (kind) /* the transpose's null vector is not known */
        null_space.left = P7_ZEROS((p7_context *)*state, P7_USE_MATRIX, t.op.rows, double);
      p7_null_space_prepare(*state, &null_space);
      t.op.singular = true;
      t.op.null_space = &null_space;
      t.settings.tolerance = 1e-11;
      for (int i = 0; i < 30; i++) { /* the solution is i - 14.5 */
        t.x[i] = 7;
        t.b[i] = 0;
        for (int j = 0; j < 30; j++)
          t.b[i] += p7_graph_row(&t.a, i)[j] * j;
      }
      assert_solves(*state, &t);
      for (int i = 0; i < 30; i++)
        assert_close(t.x[i], i - 14.5, 1e-7);
    }
}

typedef struct {
  p7_context *ctx;
  int64_t bytes;
} vectors_held;

static void count_vectors(void *user, int64_t iteration, double residual) {
  (void)iteration, (void)residual;
  vectors_held *held = user;
  const p7_arena *arena = &held->ctx->arena;
  held->bytes = 0;
  for (const p7_block *b = arena->blocks; b < arena->blocks + arena->block_count; b++)
    held->bytes += b->use == P7_USE_KRYLOV && b->space == P7_SPACE_DEVICE ? b->bytes : 0;
}

static void each_method_holds_the_workspace_that_it_states(void **state) {
  for (p7_method method = P7_METHOD_CG; method <= P7_METHOD_MINRES; method++)
    for (int kind = 0; kind < 8; kind++) {
      p7_trial t;
      vectors_held held = {*state, 0};
      p7_trial_init(*state, &t, p7_trial_poisson(*state, 5), method);
      p7_trial_use_jacobi(*state, &t, kind & 1 ? P7_SINGLE : P7_DOUBLE, 1);
      t.preconditioner->varies = kind & 2;
      if (kind & 4)
        p7_trial_use_advance(&t);
      t.settings.restart = 3;
      t.settings.max_iterations = 4;
      t.hooks = (p7_krylov_hooks){.user = &held, .progress = count_vectors};
      p7_trial_solve(*state, &t);
      if (t.op.rows > 0)
        assert_int_equal(held.bytes,
                         t.op.rows * p7_krylov_workspace(&t.settings, &t.op, t.preconditioner));
    }
}

static void cg_wastes_no_work(void **state) {
  p7_context *ctx = *state;
  ctx->checking = true; /* a replayed iteration would not be counted */
  p7_trial t;
  p7_trial_init(ctx, &t, p7_trial_poisson(ctx, 6), P7_METHOD_CG);
  p7_trial_use_jacobi(ctx, &t, P7_SINGLE, 1);
  p7_trial_use_advance(&t);
  t.settings.max_iterations = 50;
  const int64_t reductions = p7_timers_current(ctx)->reductions;
  const int64_t used = ctx->arena.compute.peak = ctx->arena.compute.used;
  assert_solves(ctx, &t);
  assert_int_equal(t.jacobi.applications, t.result.iterations);
  assert_int_equal(t.multiplications, t.result.iterations + 1);
  assert_true(ctx->arena.compute.peak - used <= 20 * t.op.rows + (int64_t)p7_cg.size + 500);
  if (ctx->ranks > 1)
    assert_true(p7_timers_current(ctx)->reductions - reductions <= 2 * t.result.iterations + 10);
}

/* Plain CG does not converge with this unsymmetric preconditioner. */
static void cg_is_flexible_when_the_preconditioner_varies(void **state) {
  p7_context *ctx = *state;
  p7_trial t;
  p7_trial_init(ctx, &t, p7_trial_poisson(ctx, 5), P7_METHOD_CG);
  p7_matrix a = p7_graph_scatter(ctx, &t.a, false);
  t.preconditioner = p7_multicolour_create(ctx, P7_SMOOTHER_GAUSS_SEIDEL, &a, 1, P7_SINGLE);
  t.settings.max_iterations = 80;
  assert_solves(ctx, &t);
  p7_trial_reset_guess(&t);
  t.preconditioner->varies = false;
  assert_int_equal(p7_trial_solve(ctx, &t), P7_NOT_CONVERGED);
}

static void gmres_holds_its_basis_to_what_fits(void **state) {
  p7_context *ctx = *state;
  p7_trial t;
  p7_trial_init(ctx, &t, p7_trial_convection(ctx, 6, 2), P7_METHOD_FGMRES);
  t.settings.restart = t.settings.max_iterations = 100;
  const int64_t used = ctx->arena.compute.peak = ctx->arena.compute.used;
  assert_solves(ctx, &t);
  assert_int_equal(t.result.restart, 100);
  const int64_t needed = ctx->arena.compute.peak - used;
  assert_true(needed < (t.result.iterations + 2) * 16 * t.op.rows + 24000);

  if (ctx->rank == ctx->ranks - 1)
    ctx->arena.compute.cap = ctx->arena.compute.used + needed / 2;
  p7_trial_reset_guess(&t);
  assert_int_equal(p7_trial_solve(ctx, &t), P7_OUT_OF_MEMORY);
  p7_trial_reset_guess(&t);
  t.may_shrink = true;
  assert_solves(ctx, &t);
  assert_in_range(t.result.restart, 4, 20);
}

/* Its basis has seven digits, so each cycle must end where they do. */
static void gmres_loses_little_to_a_rounded_basis(void **state) {
  int64_t iterations[2];
  for (p7_precision precision = P7_DOUBLE; precision <= P7_SINGLE; precision++) {
    p7_trial t;
    p7_trial_init(*state, &t, p7_trial_convection(*state, 6, 2), P7_METHOD_FGMRES);
    p7_trial_use_jacobi(*state, &t, precision, 1);
    t.settings.tolerance = 1e-13;
    t.settings.restart = 100;
    assert_solves(*state, &t);
    iterations[precision] = t.result.iterations;
  }
  assert_true(iterations[P7_DOUBLE] > 33 &&
              iterations[P7_SINGLE] < 1.4 * (double)iterations[P7_DOUBLE]);
}

/* Without restarts GMRES minimises the same residual. */
static void minres_follows_gmres_on_indefinite_systems(void **state) {
  for (uint64_t seed = 0; seed < 4; seed++) {
    const p7_graph a = p7_graph_random(*state, 30 + 5 * (int)seed, 0, seed);
    for (int i = 0; i < a.rows; i++)
      p7_graph_row(&a, i)[i] *= i % 3 ? 2 : -2;
    p7_trial minres, gmres;
    p7_trial_init(*state, &minres, a, P7_METHOD_MINRES);
    p7_trial_init(*state, &gmres, a, P7_METHOD_GMRES);
    gmres.settings.restart = 100;
    assert_solves(*state, &minres);
    assert_solves(*state, &gmres);
    for (int k = 1; k <= 8; k++)
      assert_close(minres.result.history[k], gmres.result.history[k], 1e-9);
  }
}

static void any_allocation_may_fail(void **state) {
  p7_context *ctx = *state;
  for (p7_method method = P7_METHOD_CG; method <= P7_METHOD_MINRES; method++) {
    p7_trial t;
    p7_trial_init(ctx, &t, p7_trial_matrix(ctx, 3, t3), method);
    p7_trial_use_jacobi(ctx, &t, P7_SINGLE, 1);
    t.settings.norm = method % 2 ? P7_NORM_MAX : P7_NORM_L1_SCALED;
    p7_status status = P7_OUT_OF_MEMORY;
    int refused = 0;
    for (; status == P7_OUT_OF_MEMORY; refused++) {
      t.x[0] = t.x[1] = t.x[2] = 1;
      ctx->arena.refuse_at = ctx->rank == ctx->ranks / 2 ? ctx->arena.serial + refused + 1 : 0;
      status = p7_trial_solve(ctx, &t);
    }
    ctx->arena.refuse_at = 0;
    assert_int_equal(status, P7_OK);
    assert_true(refused > 6);
  }
}

P7_SUITE(methods, P7_TEST(solves_t3_and_its_negative),
         P7_TEST(reaches_twelve_digits_with_either_precision),
         P7_TEST(ends_with_the_minimal_polynomial), P7_TEST(scaling_leaves_the_iterations_alone),
         P7_TEST(random_systems_are_solved), P7_TEST(singular_systems_give_the_zero_mean_solution),
         P7_TEST(each_method_holds_the_workspace_that_it_states), P7_TEST(cg_wastes_no_work),
         P7_TEST(cg_is_flexible_when_the_preconditioner_varies),
         P7_TEST(gmres_holds_its_basis_to_what_fits),
         P7_TEST(gmres_loses_little_to_a_rounded_basis),
         P7_TEST(minres_follows_gmres_on_indefinite_systems), P7_TEST(any_allocation_may_fail))
