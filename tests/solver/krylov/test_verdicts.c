/* When a solve ends, and what it says. */
#include "solver/linalg/vector.h"
#include "tests/support/trial.h"

static void init_poisson(p7_context *ctx, p7_trial *t, p7_method method) {
  p7_trial_init(ctx, t, p7_trial_poisson(ctx, 4), method);
  p7_trial_use_jacobi(ctx, t, P7_SINGLE, 1);
}

static void zero_rhs_and_exact_guesses_take_no_iteration(void **state) {
  for (p7_stop_rule rule = P7_STOP_RHS; rule <= P7_STOP_COMBINED; rule++) {
    p7_trial t;
    init_poisson(*state, &t, (p7_method)(P7_METHOD_CG + rule));
    t.settings.stop_rule = rule;
    for (int i = 0; i < t.a.rows; i++) {
      t.b[i] = p7_graph_row(&t.a, i)[9] / 3 + p7_graph_row(&t.a, i)[10] / 7;
      t.x[i] = i == 9 ? 1.0 / 3 : i == 10 ? 1.0 / 7 : 0;
    }
    assert_int_equal(p7_trial_solve(*state, &t), P7_OK);
    assert_int_equal(t.result.iterations, 0);
    memset(t.b, 0, sizeof t.b);
    assert_int_equal(p7_trial_solve(*state, &t), P7_OK);
    assert_int_equal(t.result.iterations, 0);
    assert_true(t.result.relative_residual == 0 && t.result.history[0] == 0 && t.x[9] == 0);
  }
}

static void the_limit_is_named_with_the_true_residual(void **state) {
  for (p7_method method = P7_METHOD_CG; method <= P7_METHOD_MINRES; method++)
    for (int limit = 0; limit <= 1; limit++) {
      p7_trial t;
      init_poisson(*state, &t, method);
      t.settings.max_iterations = limit;
      t.settings.fixed_iterations = method % 2;
      assert_int_equal(p7_trial_solve(*state, &t), P7_NOT_CONVERGED);
      assert_says(t, "iteration limit");
      assert_says(t, "--max-iters");
      assert_int_equal(t.result.iterations, limit);
      assert_close(t.result.relative_residual, p7_trial_relative_residual(&t), 1e-14);
    }
}

static void fixed_iterations_run_past_convergence(void **state) {
  for (p7_method method = P7_METHOD_CG; method <= P7_METHOD_MINRES; method++) {
    p7_trial t;
    init_poisson(*state, &t, method);
    t.settings.fixed_iterations = true;
    t.settings.max_iterations = 100;
    assert_int_equal(p7_trial_solve(*state, &t), P7_OK);
    assert_int_equal(t.result.iterations, 100);
    assert_true(p7_trial_relative_residual(&t) < 1e-8);
  }
}

static void stagnation_is_named_early(void **state) {
  for (p7_method method = P7_METHOD_CG; method <= P7_METHOD_MINRES; method++) {
    p7_trial t;
    init_poisson(*state, &t, method);
    t.settings.tolerance = method % 2 ? 1e-18 : 0;
    assert_int_equal(p7_trial_solve(*state, &t), P7_NOT_CONVERGED);
    assert_says(t, "stagnation");
    assert_true(t.result.iterations < (method == P7_METHOD_RICHARDSON ? 400 : 100));
    assert_true(p7_trial_relative_residual(&t) < 2e-15);
  }
}

/* Restarted GMRES never moves on a cyclic shift with b = e_1. */
static void a_stalled_gmres_is_named(void **state) {
  p7_trial t;
  p7_trial_init(*state, &t, p7_graph_zeros(*state, 9, 9), P7_METHOD_GMRES);
  for (int i = 0; i < 9; i++) {
    p7_graph_row(&t.a, (i + 1) % 9)[i] = 1;
    t.b[i] = i == 0;
  }
  t.settings.restart = 4;
  assert_int_equal(p7_trial_solve(*state, &t), P7_NOT_CONVERGED);
  assert_says(t, "stagnation");
  assert_int_equal(t.result.iterations, 8);
}

static void divergence_and_nan_are_named_under_each_norm(void **state) {
  for (p7_norm norm = P7_NORM_L2; norm <= P7_NORM_L1_SCALED; norm++)
    for (p7_method method = P7_METHOD_CG; method <= P7_METHOD_MINRES; method++) {
      const bool stationary = method == P7_METHOD_RICHARDSON;
      p7_trial t;
      init_poisson(*state, &t, method);
      p7_trial_use_jacobi(*state, &t, P7_SINGLE, stationary && norm % 2 ? 5 : NAN);
      t.settings.norm = norm;
      assert_int_equal(p7_trial_solve(*state, &t), P7_NOT_CONVERGED);
      assert_says(t, stationary ? "divergence" : "NaN");
      assert_false(t.result.relative_residual < 1);
      assert_true(t.result.iterations < 25);
    }
}

/* Jacobi with a weight of 1.3 diverges, here from a good first guess. */
static void a_diverged_run_returns_its_best_iterate_unless_the_count_is_fixed(void **state) {
  for (int fixed = 0; fixed <= 1; fixed++) {
    p7_trial t;
    init_poisson(*state, &t, P7_METHOD_CG);
    t.settings.tolerance = 1e-4;
    assert_int_equal(p7_trial_solve(*state, &t), P7_OK);
    const double guess = p7_trial_relative_residual(&t);
    p7_trial_use_jacobi(*state, &t, P7_DOUBLE, 1.3);
    t.settings = p7_settings_default().krylov;
    t.settings.method = P7_METHOD_RICHARDSON;
    t.settings.fixed_iterations = fixed;
    assert_int_equal(p7_trial_solve(*state, &t), P7_NOT_CONVERGED);
    const double returned = p7_trial_relative_residual(&t);
    assert_int_equal(t.result.ending, P7_ENDING_DIVERGENCE);
    assert_close(t.result.relative_residual, returned, 1e-9 * returned);
    assert_true(fixed ? returned > 1e10 : returned <= guess);
  }
}

static void an_indefinite_system_is_solved_or_a_breakdown(void **state) {
  for (p7_method method = P7_METHOD_CG; method <= P7_METHOD_IDR; method++) {
    p7_trial t;
    p7_trial_init(*state, &t, p7_trial_matrix(*state, 2, (const double[]){1, 0, 0, -1}), method);
    t.b[0] = t.b[1] = 1;
    p7_trial_solve(*state, &t);
    if (method <= P7_METHOD_FCG) {
      assert_int_equal(t.failure.status, P7_NOT_CONVERGED);
      assert_says(t, "breakdown");
    } else {
      assert_string_equal(t.failure.message, "");
      assert_close(t.x[0], 1, 1e-8);
      assert_close(t.x[1], -1, 1e-8);
    }
  }
}

static void input_that_is_not_finite_is_refused_with_its_row(void **state) {
  for (p7_norm norm = P7_NORM_L2; norm <= P7_NORM_L1_SCALED; norm++) {
    p7_trial t;
    init_poisson(*state, &t, P7_METHOD_CG);
    t.settings.norm = norm;
    t.x[40] = t.x[3] = norm % 2 ? NAN : INFINITY;
    assert_int_equal(p7_trial_solve(*state, &t), P7_BAD_INPUT);
    assert_says(t, "first guess is not finite (NaN or Inf) in row 4,");
    t.b[63] = norm % 2 ? -INFINITY : NAN;
    assert_int_equal(p7_trial_solve(*state, &t), P7_BAD_INPUT);
    assert_says(t, "right-hand side is not finite (NaN or Inf) in row 64,");
  }
}

static void a_solution_beyond_double_precision_does_not_pass(void **state) {
  for (int sign = -1; sign <= 1; sign += 2) {
    p7_trial t;
    p7_trial_init(*state, &t, p7_trial_matrix(*state, 1, (const double[]){pow(1e100, sign)}),
                  P7_METHOD_CG);
    t.b[0] = pow(1e-250, sign);
    assert_int_equal(p7_trial_solve(*state, &t), P7_NOT_CONVERGED);
  }
}

static void an_incompatible_singular_system_is_refused(void **state) {
  p7_trial t;
  p7_trial_init(*state, &t, p7_graph_random(*state, 30, 0, 1), P7_METHOD_CG);
  t.op.singular = true;
  for (int i = 0; i < 30; i++)
    t.b[i] = i - 14.5 + 1e-6;
  assert_int_equal(p7_trial_solve(*state, &t), P7_BAD_INPUT);
  assert_says(t, "no solution");
  t.settings.tolerance = 2e-7; /* the mean is 1.2e-7 of b */
  assert_int_equal(p7_trial_solve(*state, &t), P7_OK);
  assert_true(p7_trial_relative_residual(&t) <= 2e-7);
}

/* What AMGX divides the L1 norm by. */
static double l1_reference(const p7_trial *t) {
  p7_trial other = *t;
  double mean = 0;
  for (int i = 0; i < t->a.rows; i++)
    mean += t->x[i] / t->a.rows;
  for (int i = 0; i < t->a.rows; i++)
    other.x[i] = mean;
  const double of_rhs = p7_trial_residual_norm(&other, P7_NORM_L1);
  for (int i = 0; i < t->a.rows; i++) {
    other.b[i] = 0;
    other.x[i] = t->x[i] - mean;
  }
  return of_rhs + p7_trial_residual_norm(&other, P7_NORM_L1);
}

static void assert_stops_in_time(p7_context *ctx, p7_norm norm, p7_stop_rule rule) {
  p7_trial t;
  init_poisson(ctx, &t, P7_METHOD_CG);
  t.settings = (p7_krylov_settings){P7_METHOD_CG, 1e-4, 1e-3, norm, rule, .max_iterations = 99};
  const double of_rhs = p7_trial_residual_norm(&t, norm);
  for (int i = 0; i < t.a.rows; i++)
    t.x[i] = i % 5;
  const double unit = norm == P7_NORM_L1_SCALED ? 1 / l1_reference(&t) : 1;
  const double initial = unit * p7_trial_residual_norm(&t, norm);
  assert_int_equal(p7_trial_solve(ctx, &t), P7_OK);
  double largest = 0;
  for (int k = 0; k <= t.result.iterations; k++)
    largest = fmax(largest, unit * of_rhs * t.result.history[k]);
  const double targets[] = {1e-4 * unit * of_rhs, 1e-4 * initial, 1e-4 * largest, 1e-4,
                            fmax(1e-4, 1e-3 * initial)};
  assert_close(t.result.initial_norm, initial, 1e-12 * initial);
  assert_close(t.result.final_norm, unit * p7_trial_residual_norm(&t, norm), 1e-12);
  assert_true(t.result.final_norm <= targets[rule]);
  assert_true(unit * of_rhs * t.result.history[t.result.iterations - 1] > targets[rule]);
  assert_close(t.result.relative_residual, p7_trial_relative_residual(&t), 1e-12);
}

static void each_rule_stops_at_its_first_chance_in_each_norm(void **state) {
  for (p7_norm norm = P7_NORM_L2; norm <= P7_NORM_L1_SCALED; norm++)
    for (p7_stop_rule rule = P7_STOP_RHS; rule <= P7_STOP_COMBINED; rule++)
      assert_stops_in_time(*state, norm, rule);
}

/* From this far away, the recurrence's residual parts from the true one above the tolerance. */
static void a_false_claim_of_the_recurrence_is_repaired(void **state) {
  for (p7_method method = P7_METHOD_CG; method <= P7_METHOD_IDR; method++) {
    p7_trial t;
    init_poisson(*state, &t, method);
    t.x[17] = 1e13;
    assert_int_equal(p7_trial_solve(*state, &t), P7_OK);
    assert_true(p7_trial_relative_residual(&t) <= 1e-8);
  }
}

/* As rounding can: the residual of an unchanged x is a little smaller each time. */
static void multiply_drifting(p7_context *ctx, p7_operator *self, p7_precision precision,
                              const void *x, double *y, bool energy) {
  (void)precision, (void)x, (void)energy;
  p7_trial *t = (p7_trial *)self;
  assert_true(++t->multiplications < 100);
  p7_vector_convert(ctx, self->rows, P7_DOUBLE, y, 1e-3 * t->multiplications, P7_DOUBLE,
                    t->device_b);
}

static void breakdowns_without_an_iteration_between_them_end_the_run(void **state) {
  p7_trial t;
  init_poisson(*state, &t, P7_METHOD_CG);
  p7_trial_use_jacobi(*state, &t, P7_DOUBLE, 0);
  t.op.multiply = multiply_drifting;
  assert_int_equal(p7_trial_solve(*state, &t), P7_NOT_CONVERGED);
  assert_int_equal(t.result.ending, P7_ENDING_BREAKDOWN);
}

P7_SUITE(verdicts, P7_TEST(a_diverged_run_returns_its_best_iterate_unless_the_count_is_fixed),
         P7_TEST(zero_rhs_and_exact_guesses_take_no_iteration),
         P7_TEST(the_limit_is_named_with_the_true_residual),
         P7_TEST(fixed_iterations_run_past_convergence), P7_TEST(stagnation_is_named_early),
         P7_TEST(a_stalled_gmres_is_named), P7_TEST(divergence_and_nan_are_named_under_each_norm),
         P7_TEST(an_indefinite_system_is_solved_or_a_breakdown),
         P7_TEST(breakdowns_without_an_iteration_between_them_end_the_run),
         P7_TEST(input_that_is_not_finite_is_refused_with_its_row),
         P7_TEST(a_solution_beyond_double_precision_does_not_pass),
         P7_TEST(an_incompatible_singular_system_is_refused),
         P7_TEST(each_rule_stops_at_its_first_chance_in_each_norm),
         P7_TEST(a_false_claim_of_the_recurrence_is_repaired))
