/* The public calls, as an application makes them. */
#include "tests/support/library.h"

static const p7_test_recipe plain = {.n = 8, .scale = 1};

static void assert_refused(p7_solver *solver, p7_status status, const char *words) {
  assert_int_equal(status, P7_BAD_INPUT);
  if (!strstr(p7_solver_message(solver), words))
    fail_msg("'%s' is not in '%s'", words, p7_solver_message(solver));
}

static p7_method method_for(p7_solver *solver, p7_test_recipe recipe) {
  p7_test_system s = p7_test_system_create(recipe);
  assert_solver_ok(solver, p7_test_system_give(solver, &s));
  assert_solver_ok(solver, p7_solver_setup(solver));
  assert_solver_ok(solver, p7_test_system_solve(solver, &s));
  p7_summary summary;
  p7_solver_query(solver, &summary);
  assert_int_equal(summary.unknowns, s.total);
  assert_int_equal(summary.nonzeros, 7 * s.total - 6 * recipe.n * recipe.n);
  assert_true(summary.relative_residual <= 1e-10 && summary.iterations > 0);
  assert_int_equal(p7_solver_outcome(solver)->fallback_count, 0);
  p7_test_system_destroy(&s);
  return p7_solver_settings(solver)->krylov.method;
}

static void chooses_the_method_by_symmetry_at_any_scale(void **state) {
  (void)state;
  p7_solver *solver = P7_TEST_SOLVER("tol", "1e-10");
  const double scales[] = {1, -1, 1e-60, 1e60};
  for (int k = 0; k < P7_COUNT_OF(scales); k++) {
    p7_test_recipe recipe = {.n = 6 + k, .scale = scales[k], .spread = k};
    assert_in_range(method_for(solver, recipe), P7_METHOD_CG, P7_METHOD_FCG);
    recipe.wind = k % 2 ? 1e-6 : 2;
    assert_in_range(method_for(solver, recipe), P7_METHOD_GMRES, P7_METHOD_FGMRES);
  }
  p7_solver_destroy(solver);
}

static void takes_device_arrays_at_any_alignment(void **state) {
  p7_context *ctx = *state;
  p7_solver *solver = P7_TEST_SOLVER(NULL);
  p7_test_system s = p7_test_system_create(plain);
  const int64_t entries = s.start[s.rows];
  assert_solver_ok(solver, p7_solver_set_csr(solver, P7_MEMORY_DEVICE, s.rows,
                                             p7_test_to_device(ctx, s.start, s.rows + 1, 8),
                                             p7_test_to_device(ctx, s.column, entries, 8),
                                             p7_test_to_device(ctx, s.value, entries, 8)));
  const double *b = p7_test_to_device(ctx, s.b, s.rows, 8);
  for (int offset = 0; offset < 2; offset++) {
    double *x = P7_ZEROS(ctx, P7_USE_SCRATCH, s.rows + 1, double) + offset;
    p7_synchronize(ctx);
    assert_solver_ok(solver, p7_solver_solve(solver, P7_MEMORY_DEVICE, b, x));
    const double *found = p7_test_to_host(ctx, x, s.rows, 8);
    for (int32_t i = 0; i < s.rows; i++)
      assert_close(found[i], s.exact[i], 1e-5);
  }
  p7_test_system_destroy(&s);
  p7_solver_destroy(solver);
}

static void takes_narrow_device_indices_that_count_from_one(void **state) {
  p7_context *ctx = *state;
  p7_solver *solver = P7_TEST_SOLVER(NULL);
  p7_test_system s = p7_test_system_create(plain);
  const int64_t entries = s.start[s.rows];
  int32_t *start = P7_SCRATCH_HOST(ctx, s.rows + 1, int32_t);
  int32_t *column = P7_SCRATCH_HOST(ctx, entries, int32_t);
  for (int32_t i = 0; i <= s.rows; i++)
    start[i] = (int32_t)s.start[i] + 1;
  for (int64_t k = 0; k < entries; k++)
    column[k] = (int32_t)s.column[k] + 1;
  assert_solver_ok(solver, p7_solver_set_indexed_csr(solver, P7_MEMORY_DEVICE, s.rows,
                                                     p7_test_to_device(ctx, start, s.rows + 1, 4),
                                                     p7_test_to_device(ctx, column, entries, 4),
                                                     p7_test_to_device(ctx, s.value, entries, 8), 4,
                                                     1, false));
  assert_solver_ok(solver, p7_test_system_solve(solver, &s));
  p7_test_system_destroy(&s);
  p7_solver_destroy(solver);
}

/* tridiag(-1, 2, -1) on the last rank, shuffled and with its entries in pieces. */
static void sums_repeated_entries(void **state) {
  const p7_context *ctx = *state;
  const int64_t start[] = {0, 3, 9, 11};
  const int64_t column[] = {0, 1, 0, 2, 1, 0, 1, 2, 1, 2, 1};
  const double value[] = {0.5, -1, 1.5, -3, 1, -1, 0.5, 2, 0.5, 2, -1};
  const double b[] = {1, 1, 1};
  double x[] = {0, 0, 0};
  const int32_t rows = ctx->rank == ctx->ranks - 1 ? 3 : 0;
  p7_solver *solver = P7_TEST_SOLVER(NULL);
  assert_solver_ok(solver, p7_solver_set_csr(solver, P7_MEMORY_HOST, rows, rows ? start : NULL,
                                             rows ? column : NULL, rows ? value : NULL));
  assert_solver_ok(solver,
                   p7_solver_solve(solver, P7_MEMORY_HOST, rows ? b : NULL, rows ? x : NULL));
  p7_summary summary;
  p7_solver_query(solver, &summary);
  assert_int_equal(summary.nonzeros, 7);
  for (int32_t i = 0; i < rows; i++)
    assert_close(x[i], i == 1 ? 2 : 1.5, 1e-7);
  p7_solver_destroy(solver);
}

static void refuses_bad_rows_and_goes_on(void **state) {
  const p7_context *ctx = *state;
  p7_solver *solver = P7_TEST_SOLVER(NULL);
  const char *const words[] = {"row 511 of the matrix (counted from 1) has a column outside",
                               "row 511 of the matrix (counted from 1) has a column outside",
                               "row 511 of the matrix (counted from 1) has a value that is not",
                               "row 510 of the matrix (counted from 1) does not fit row_start",
                               "it must rise from 0",
                               "it must rise from 0"};
  for (int fault = 0; fault < P7_COUNT_OF(words); fault++) {
    p7_test_system s = p7_test_system_create(plain);
    int64_t *const targets[] = {&s.column[s.start[s.rows - 2]],
                                &s.column[s.start[s.rows - 2]],
                                (int64_t *)&s.value[s.start[s.rows - 2]],
                                &s.start[s.rows - 2],
                                &s.start[0],
                                &s.start[s.rows]};
    const int64_t spoilt[] = {-1, s.total, p7_double_bits(INFINITY), INT64_MAX, 1, -5};
    if (ctx->rank == ctx->ranks - 1)
      memcpy(targets[fault], &spoilt[fault], sizeof spoilt[fault]);
    assert_refused(solver, p7_test_system_give(solver, &s), words[fault]);
    assert_refused(solver, p7_solver_setup(solver), "no system");
    p7_test_system_destroy(&s);
  }
  p7_test_system s = p7_test_system_create(plain);
  assert_solver_ok(solver, p7_test_system_give(solver, &s));
  assert_solver_ok(solver, p7_test_system_solve(solver, &s));
  p7_test_system_destroy(&s);
  p7_solver_destroy(solver);
}

static void refuses_calls_out_of_turn(void **state) {
  (void)state;
  p7_solver *solver = P7_TEST_SOLVER(NULL);
  p7_test_system s = p7_test_system_create(plain);
  assert_refused(solver, p7_test_system_solve(solver, &s), "no system");
  assert_refused(solver, p7_solver_end_csr(solver, false), "begin_csr");
  assert_refused(solver, p7_solver_end_grid(solver, false), "begin_grid");
  assert_refused(solver,
                 p7_solver_update_values(solver, P7_MEMORY_HOST, s.start, s.column, s.value),
                 "no matrix");
  assert_refused(solver, p7_solver_set_csr(solver, P7_MEMORY_HOST, 0, NULL, NULL, NULL), "no rows");
  assert_refused(solver, p7_solver_begin_grid(solver, &(p7_grid){0}, NULL), "axis x");
  assert_solver_ok(solver, p7_test_system_give(solver, &s));
  assert_refused(solver, p7_solver_solve(solver, P7_MEMORY_HOST, s.x, s.x), "two different arrays");
  assert_solver_ok(solver, p7_test_system_solve(solver, &s));
  p7_test_system_destroy(&s);
  p7_solver_destroy(solver);
}

/* Every column is given as a ghost, the rank's own ones too. */
static p7_status fill_in_place(p7_solver *solver, const p7_test_system *s, int64_t stray) {
  p7_context *ctx = p7_solver_context(solver);
  const int32_t entries = (int32_t)s->start[s->rows];
  p7_csr_arrays arrays;
  assert_solver_ok(solver, p7_solver_begin_csr(solver, s->rows, entries, entries, &arrays));
  int32_t column[7 * 512];
  for (int32_t k = 0; k < entries; k++)
    column[k] = s->rows + k;
  s->column[0] += stray;
  p7_upload(ctx, arrays.row_start, s->start, (size_t)(s->rows + 1) * 8);
  p7_upload(ctx, arrays.column, column, (size_t)entries * 4);
  p7_upload(ctx, arrays.value, s->value, (size_t)entries * 8);
  p7_upload(ctx, arrays.ghost_id, s->column, (size_t)entries * 8);
  s->column[0] -= stray;
  return p7_solver_end_csr(solver, false);
}

static void takes_rows_filled_in_place(void **state) {
  (void)state;
  p7_solver *solver = P7_TEST_SOLVER(NULL);
  p7_test_system s = p7_test_system_create(plain);
  assert_refused(solver, fill_in_place(solver, &s, s.total), "ghost_id");
  assert_solver_ok(solver, fill_in_place(solver, &s, 0));
  assert_solver_ok(solver, p7_test_system_solve(solver, &s));
  p7_test_system_destroy(&s);
  p7_solver_destroy(solver);
}

/* With k = 2 on a 3^3 grid, corners hold 11/51 and the centre 7/17. */
static void takes_a_grid(void **state) {
  const p7_context *world = *state;
  p7_solver *solver = P7_TEST_SOLVER(NULL);
  const p7_grid grid = {{3, 3, 3}, {1, 1, 1}, {1, 1, 1}, {0}};
  const size_t cells = world->rank == 0 ? 27 : 0;
  double k[27];
  double b[27];
  double x[27] = {0};
  for (int good = 0; good < 2; good++) {
    double *coefficient = NULL;
    for (int i = 0; i < 27; i++) {
      k[i] = good || i != 4 ? 2 : -1;
      b[i] = 1;
    }
    assert_solver_ok(solver, p7_solver_begin_grid(solver, &grid, &coefficient));
    p7_upload(p7_solver_context(solver), coefficient, k, cells * sizeof *k);
    if (!good)
      assert_refused(solver, p7_solver_end_grid(solver, false), "row 5 of the coefficient");
  }
  assert_solver_ok(solver, p7_solver_end_grid(solver, false));
  assert_solver_ok(solver, p7_solver_solve(solver, P7_MEMORY_HOST, b, x));
  assert_close(x[0], cells ? 11.0 / 51 : 0, 1e-7);
  assert_close(x[13], cells ? 7.0 / 17 : 0, 1e-7);
  p7_solver_destroy(solver);
}

static int64_t step_to(p7_solver *solver, double spread) {
  p7_test_system s = p7_test_system_create((p7_test_recipe){.n = 14, .scale = 1, .spread = spread});
  assert_solver_ok(solver, spread == 0 ? p7_test_system_give(solver, &s)
                                       : p7_solver_update_values(solver, P7_MEMORY_HOST, s.start,
                                                                 s.column, s.value));
  assert_solver_ok(solver, p7_test_system_solve(solver, &s));
  p7_test_system_destroy(&s);
  return p7_solver_outcome(solver)->krylov.iterations;
}

static void rebuilds_a_hierarchy_that_has_slowed(void **state) {
  (void)state;
  p7_solver *solver = P7_TEST_SOLVER("tol", "1e-10", "precond", "classical");
  const p7_outcome *outcome = p7_solver_outcome(solver);
  const int64_t first = step_to(solver, 0);
  assert_true(step_to(solver, 0.02) <= first + 2 && outcome->reused);
  assert_true(step_to(solver, 0.04) <= first + 2 && outcome->reused);
  const int64_t slowed = step_to(solver, 5);
  assert_true(step_to(solver, 5.01) < slowed && !outcome->reused);
  assert_int_equal(outcome->fallback_count, 0);
  p7_solver_destroy(solver);
}

static void a_tolerance_out_of_reach_ends_at_once(void **state) {
  (void)state;
  for (int wind = 0; wind <= 1; wind++) {
    p7_solver *solver = P7_TEST_SOLVER("tol", "1e-17");
    const p7_outcome *outcome = p7_solver_outcome(solver);
    p7_test_system s = p7_test_system_create((p7_test_recipe){10, 1, 2, wind});
    assert_solver_ok(solver, p7_test_system_give(solver, &s));
    assert_int_equal(p7_test_system_solve(solver, &s), P7_NOT_CONVERGED);
    assert_int_equal(outcome->krylov.ending, P7_ENDING_STAGNATION);
    assert_int_equal(outcome->fallback_count, 0);
    assert_true(outcome->krylov.iterations < 100 && outcome->krylov.relative_residual < 1e-14);
    p7_test_system_destroy(&s);
    p7_solver_destroy(solver);
  }
}

/* An unsymmetric matrix with a diagonal of a third of its size defeats multigrid. */
static void a_fallback_ends_with_its_system(void **state) {
  (void)state;
  p7_solver *solver = P7_TEST_SOLVER("tol", "1e-10");
  const p7_outcome *outcome = p7_solver_outcome(solver);
  p7_test_system s = p7_test_system_create(plain);
  for (int32_t i = 0; i < s.rows; i++) {
    s.value[s.start[i]] = 2.1;
    s.value[s.start[i] + 1] *= 2;
  }
  assert_solver_ok(solver, p7_test_system_give(solver, &s));
  assert_solver_ok(solver, p7_solver_solve(solver, P7_MEMORY_HOST, s.b, s.x));
  assert_true(outcome->fallback_count > 0 && outcome->level_count == 1);
  for (int32_t i = 0; i < s.rows; i++) {
    s.value[s.start[i]] = 6;
    s.value[s.start[i] + 1] /= 2;
  }
  assert_solver_ok(solver,
                   p7_solver_update_values(solver, P7_MEMORY_HOST, s.start, s.column, s.value));
  assert_solver_ok(solver, p7_test_system_solve(solver, &s));
  assert_true(outcome->fallback_count == 0 && outcome->level_count > 1);
  assert_int_equal(outcome->precision, P7_SINGLE);
  p7_test_system_destroy(&s);
  p7_solver_destroy(solver);
}

P7_SUITE(library, P7_TEST(a_tolerance_out_of_reach_ends_at_once),
         P7_TEST(a_fallback_ends_with_its_system),
         P7_TEST(chooses_the_method_by_symmetry_at_any_scale),
         P7_TEST(takes_device_arrays_at_any_alignment),
         P7_TEST(takes_narrow_device_indices_that_count_from_one), P7_TEST(sums_repeated_entries),
         P7_TEST(refuses_bad_rows_and_goes_on), P7_TEST(refuses_calls_out_of_turn),
         P7_TEST(takes_rows_filled_in_place), P7_TEST(takes_a_grid),
         P7_TEST(rebuilds_a_hierarchy_that_has_slowed))
