/* poisson7_extended.h as a caller sees it: this program links the shared library alone. On one GPU,
 * the solvers without share-gpu have ranks that do not compute. */
#include <poisson7_extended.h>

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { EDGE = 16, ROWS = EDGE * EDGE * EDGE, MOST_ITERATIONS = 200 };
#define OK(call) assert_int_equal(call, P7_OK)
#define SOLVER(...) solver_with((const char *const[]){__VA_ARGS__, NULL})

/* This rank's rows of the 7-point Laplacian, and b = A exact. */
static int32_t rows;
static int64_t first, start[ROWS + 1], column[7 * ROWS];
static double value[7 * ROWS], b[ROWS];

static double exact(int64_t row) {
  return sin(0.37 * (double)row) + 2;
}

static void add_entry(int32_t i, int64_t j, double a) {
  column[start[i + 1]] = j;
  value[start[i + 1]++] = a;
  b[i] += a * exact(j);
}

/* Dealt unevenly, and so that rank 0 holds no rows unless it is alone. */
static void assemble(int rank, int ranks) {
  const int64_t shares = (int64_t)ranks * (ranks - 1);
  first = shares ? (int64_t)ROWS * rank * (rank - 1) / shares : 0;
  rows = shares ? (int32_t)((int64_t)ROWS * rank * (rank + 1) / shares - first) : ROWS;
  for (int32_t i = 0; i < rows; i++) {
    start[i + 1] = start[i];
    add_entry(i, first + i, 6);
    for (int stride = 1; stride < ROWS; stride *= EDGE) {
      const int64_t place = (first + i) / stride % EDGE;
      if (place > 0)
        add_entry(i, first + i - stride, -1);
      if (place < EDGE - 1)
        add_entry(i, first + i + stride, -1);
    }
  }
}

static p7_solver *solver_with(const char *const *options) {
  const char *backend = getenv("P7_TEST_BACKEND");
  p7_settings *settings = p7_settings_create();
  OK(p7_settings_set(settings, "backend", backend ? backend : "cpu"));
  OK(p7_settings_set(settings, "arena", "200MB"));
  for (; *options; options += 2)
    OK(p7_settings_set(settings, options[0], options[1]));
  p7_solver *solver = NULL;
  OK(p7_solver_create(MPI_COMM_WORLD, settings, NULL, NULL, &solver));
  p7_settings_destroy(settings);
  OK(p7_solver_set_csr(solver, P7_MEMORY_HOST, rows, start, column, value));
  return solver;
}

static double dot(const double *u, const double *v) {
  double sum = 0;
  for (int32_t i = 0; i < rows; i++)
    sum += u[i] * v[i];
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return sum;
}

static void assert_solution(const double *x) {
  for (int32_t i = 0; i < rows; i++)
    assert_true(fabs(x[i] - exact(first + i)) < 1e-5);
}

/* Plain CG of the caller's own. Returns its iterations. */
static int own_cg(p7_solver *solver) {
  double x[ROWS] = {0}, p[ROWS] = {0}, r[ROWS], z[ROWS], q[ROWS], last = 1;
  memcpy(r, b, sizeof r);
  int k = 0;
  for (; k < MOST_ITERATIONS && dot(r, r) > 1e-16 * dot(b, b); k++) {
    OK(p7_solver_apply(solver, P7_MEMORY_HOST, r, z));
    const double rho = dot(r, z);
    for (int32_t i = 0; i < rows; i++)
      p[i] = z[i] + rho / last * p[i];
    OK(p7_solver_multiply(solver, P7_MEMORY_HOST, p, q));
    const double alpha = rho / dot(p, q);
    for (int32_t i = 0; i < rows; i++) {
      x[i] += alpha * p[i];
      r[i] -= alpha * q[i];
    }
    last = rho;
  }
  assert_solution(x);
  return k;
}

static void a_callers_cg_takes_as_many_iterations_as_the_solvers(void **state) {
  (void)state;
  static const char *const choices[][2] = {{"precond", "amg"},       {"all-double", "true"},
                                           {"precond", "classical"}, {"precond", "ilu0"},
                                           {"precond", "jacobi"},    {"precond", "none"}};
  for (int k = 0; k < P7_COUNT_OF(choices); k++) {
    p7_solver *solver = SOLVER("solver", "cg", "cycle", "v", choices[k][0], choices[k][1]);
    bool symmetric = false;
    OK(p7_solver_apply_is_symmetric(solver, &symmetric));
    assert_true(symmetric);
    const int iterations = own_cg(solver);
    double x[ROWS] = {0};
    p7_summary summary;
    OK(p7_solver_solve(solver, P7_MEMORY_HOST, b, x));
    p7_solver_query(solver, &summary);
    assert_in_range(iterations, summary.iterations - 1, summary.iterations + 1);
    p7_solver_destroy(solver);
  }
}

static void a_cycle_says_truly_whether_it_is_symmetric(void **state) {
  (void)state;
  static const char *const choices[][2] = {
      {"cycle", "v"}, {"cycle", "w"}, {"cycle", "k"}, {"postsweeps", "3"}};
  for (int k = 0; k < P7_COUNT_OF(choices); k++) {
    p7_solver *solver =
        SOLVER("all-double", "true", "coarse-rows", "10", choices[k][0], choices[k][1]);
    double u[ROWS] = {0}, mu[ROWS], mb[ROWS];
    for (int32_t i = 0; i < rows; i++)
      u[i] = (double)((first + i) % 7);
    bool symmetric = false;
    OK(p7_solver_apply_is_symmetric(solver, &symmetric));
    OK(p7_solver_apply(solver, P7_MEMORY_HOST, u, mu));
    OK(p7_solver_apply(solver, P7_MEMORY_HOST, b, mb));
    assert_int_equal(symmetric, fabs(dot(b, mu) / dot(u, mb) - 1) < 1e-11);
    assert_int_equal(symmetric, k < 2);
    p7_solver_destroy(solver);
  }
}

static void one_cycle_approximates_the_inverse_at_any_scale(void **state) {
  (void)state;
  p7_solver *solver = SOLVER("precond", "amg");
  double r[ROWS], z[ROWS], plain[ROWS], error[ROWS], solution[ROWS];
  OK(p7_solver_apply(solver, P7_MEMORY_HOST, b, plain));
  for (int32_t i = 0; i < rows; i++) {
    solution[i] = exact(first + i);
    error[i] = plain[i] - solution[i];
  }
  assert_true(dot(error, error) < 0.5 * dot(solution, solution));
  for (int exponent = -800; exponent <= 800; exponent += 1600) {
    for (int32_t i = 0; i < rows; i++)
      r[i] = ldexp(b[i], exponent);
    OK(p7_solver_apply(solver, P7_MEMORY_HOST, r, z));
    for (int32_t i = 0; i < rows; i++)
      assert_true(z[i] == ldexp(plain[i], exponent));
  }
  p7_solver_destroy(solver);
}

static void applying_in_place_allocates_only_at_first(void **state) {
  (void)state;
  p7_solver *solver = SOLVER("share-gpu", "true");
  p7_context *ctx = p7_solver_context(solver);
  const size_t bytes = (size_t)rows * sizeof *b;
  double *r = NULL, *z = NULL, from_device[ROWS], from_host[ROWS];
  OK(p7_solver_vectors(solver, &r, &z));
  p7_upload(ctx, r, b, bytes);
  OK(p7_solver_apply(solver, P7_MEMORY_DEVICE, r, z));
  p7_solver_clear_peaks(solver);
  const int64_t held = p7_solver_memory(solver).peak;
  OK(p7_solver_multiply(solver, P7_MEMORY_DEVICE, r, z));
  OK(p7_solver_apply(solver, P7_MEMORY_DEVICE, r, z));
  assert_int_equal(p7_solver_memory(solver).peak, held);
  p7_download(ctx, from_device, z, bytes);
  OK(p7_solver_apply(solver, P7_MEMORY_HOST, b, from_host));
  assert_memory_equal(from_device, from_host, bytes);

  assert_int_equal(p7_solver_apply(solver, P7_MEMORY_DEVICE, r, r), P7_BAD_INPUT);
  p7_solver_drop(solver);
  assert_int_equal(p7_solver_apply(solver, P7_MEMORY_HOST, b, from_host), P7_BAD_INPUT);
  assert_non_null(strstr(p7_solver_message(solver), "no system"));
  assert_true(p7_solver_memory(solver).used < 1000);
  p7_solver_destroy(solver);
}

/* With rows that sum to zero, the range of A is all that has no mean. */
static void a_projected_right_hand_side_has_a_solution(void **state) {
  (void)state;
  static double closed[7 * ROWS];
  double projected[ROWS], ones[ROWS] = {0}, x[ROWS] = {0};
  memcpy(closed, value, sizeof closed);
  for (int32_t i = 0; i < rows; i++) {
    closed[start[i]] = (double)(start[i + 1] - start[i] - 1);
    ones[i] = 1;
  }
  const double mean = dot(b, ones) / ROWS;
  p7_solver *solver = SOLVER("precond", "amg");
  OK(p7_solver_project(solver, P7_MEMORY_HOST, b, projected));
  assert_memory_equal(projected, b, (size_t)rows * sizeof *b);
  OK(p7_solver_set_csr(solver, P7_MEMORY_HOST, rows, start, column, closed));
  OK(p7_solver_project(solver, P7_MEMORY_HOST, b, projected));
  for (int32_t i = 0; i < rows; i++)
    assert_true(fabs(projected[i] - (b[i] - mean)) < 1e-12);
  OK(p7_solver_solve(solver, P7_MEMORY_HOST, projected, x));
  p7_solver_destroy(solver);
}

typedef struct {
  p7_context *ctx;
  int64_t stop_at;
  p7_krylov_state state;
  double vectors[P7_STATE_VECTORS][ROWS], history[MOST_ITERATIONS], seen[MOST_ITERATIONS];
} checkpoint;

static size_t bytes_of(const p7_state_vector *vector) {
  return (size_t)rows * (vector->precision == P7_SINGLE ? sizeof(float) : sizeof(double));
}

/* Only the last rank asks. */
static p7_requests ask_to_stop(void *user, int64_t iteration) {
  const checkpoint *c = user;
  return (p7_requests){.stop = iteration >= c->stop_at && first + rows == ROWS};
}

static void note_residual(void *user, int64_t iteration, double relative_residual) {
  ((checkpoint *)user)->seen[iteration] = relative_residual;
}

static void save(void *user, const p7_krylov_state *state) {
  checkpoint *c = user;
  c->state = *state;
  memcpy(c->history, state->history, (size_t)(state->iteration + 1) * sizeof(double));
  for (int k = 0; k < state->vector_count; k++)
    p7_download(c->ctx, c->vectors[k], state->vectors[k].data, bytes_of(&state->vectors[k]));
}

static p7_restored restore(void *user, p7_krylov_state *state) {
  const checkpoint *c = user;
  assert_true(state->history_room > c->state.iteration);
  state->iteration = c->state.iteration;
  memcpy(state->scalars, c->state.scalars, sizeof state->scalars);
  memcpy(state->history, c->history, (size_t)(state->iteration + 1) * sizeof(double));
  for (int k = 0; k < state->vector_count; k++)
    p7_upload(c->ctx, state->vectors[k].data, c->vectors[k], bytes_of(&state->vectors[k]));
  return P7_RESTORED_ALL;
}

static void another_solver_continues_a_stopped_solve_bit_for_bit(void **state) {
  (void)state;
  static checkpoint whole, part = {.stop_at = 3};
  const p7_krylov_hooks hooks[] = {{&whole, NULL, note_residual, NULL, NULL},
                                   {&part, ask_to_stop, note_residual, save, NULL},
                                   {&part, NULL, note_residual, NULL, restore}};
  double x[3][ROWS] = {{0}};
  uint64_t checksum[3];
  for (int k = 0; k < 3; k++) {
    p7_solver *solver = SOLVER("share-gpu", "true", "max-iters", k == 2 ? "150" : "100");
    part.ctx = p7_solver_context(solver);
    p7_solver_set_hooks(solver, &hooks[k], sizeof *hooks);
    assert_int_equal(p7_solver_solve(solver, P7_MEMORY_HOST, b, x[k]), k == 1 ? P7_STOPPED : P7_OK);
    const p7_krylov_result *result = &p7_solver_outcome(solver)->krylov;
    assert_int_equal(result->ending, k == 1 ? P7_ENDING_STOPPED : P7_ENDING_CONVERGED);
    assert_int_equal(result->resumed_from, k == 2 ? part.state.iteration : 0);
    assert_memory_equal(result->history, whole.seen, (size_t)result->iterations * sizeof(double));
    checksum[k] = p7_solver_method_checksum(solver);
    p7_solver_destroy(solver);
  }
  assert_in_range(part.state.iteration, 3, 4);
  assert_int_equal(checksum[1], checksum[2]);
  assert_solution(x[2]);
  assert_memory_equal(x[0], x[2], sizeof x[0]);
}

static bool after_ten_questions(void *count) {
  return ++*(int *)count > 10;
}

static void a_set_up_can_be_interrupted_and_made_again(void **state) {
  (void)state;
  p7_solver *solver = SOLVER("precond", "amg");
  int questions = 0;
  double x[ROWS] = {0};
  p7_solver_set_interrupt(solver, after_ten_questions, &questions);
  assert_int_equal(p7_solver_setup(solver), P7_STOPPED);
  p7_solver_set_interrupt(solver, NULL, NULL);
  OK(p7_solver_solve(solver, P7_MEMORY_HOST, b, x));
  assert_solution(x);
  p7_solver_destroy(solver);
}

static void assert_levels(const p7_outcome *outcome) {
  assert_true(outcome->symmetric && !outcome->singular && outcome->fallback_count == 0);
  assert_true(outcome->level_count > 1);
  assert_int_equal(outcome->levels[0].rows, ROWS);
  assert_int_equal(outcome->levels[0].nonzeros, 7 * ROWS - 6 * EDGE * EDGE);
  for (int level = 1; level < outcome->level_count; level++)
    assert_in_range(outcome->levels[level].rows, 1, outcome->levels[level - 1].rows / 2);
}

static void levels_timers_and_memory_can_be_read(void **state) {
  (void)state;
  p7_solver *solver = SOLVER("share-gpu", "true", "profile", "true");
  double x[ROWS] = {0};
  OK(p7_solver_solve(solver, P7_MEMORY_HOST, b, x));
  const p7_outcome *outcome = p7_solver_outcome(solver);
  assert_levels(outcome);

  const p7_memory_usage memory = p7_solver_memory(solver);
  assert_int_equal(memory.cap, 200000000);
  assert_in_range(memory.peak, memory.used, memory.cap);
  assert_in_range(memory.phase_peak[P7_PHASE_INPUT], 12 * start[rows], memory.peak);
  assert_in_range(outcome->memory[0][P7_USE_KRYLOV], 8 * rows, memory.phase_peak[P7_PHASE_SOLVE]);

  const p7_tally *tally = p7_solver_tally(solver, P7_PHASE_SOLVE, 0);
  assert_true(tally->reductions >= outcome->krylov.iterations);
  assert_null(p7_solver_tally(solver, P7_PHASE_SOLVE, P7_MAX_LEVELS));
  double seconds = 0;
  const p7_kernel_tally *kernel = NULL;
  for (int k = 0; (kernel = p7_solver_kernel_tally(solver, k)); k++)
    seconds += kernel->phase == P7_PHASE_SOLVE && kernel->level == 0 ? kernel->seconds : 0;
  assert_true(rows == 0 || seconds > 0);
  assert_true(fabs(seconds - tally->seconds[P7_WORK_COMPUTE]) <= 1e-9 * seconds);
  p7_solver_clear_timers(solver);
  assert_true(tally->reductions == 0 && !p7_solver_kernel_tally(solver, 0));
  p7_solver_destroy(solver);
}

/* Counts the ranks in the job, and fails on the last of them. */
static p7_status count_and_fail(p7_solver *solver, void *count) {
  p7_context *ctx = p7_solver_context(solver);
  *(int *)count = 1;
  p7_all_reduce(ctx, count, 1, MPI_INT, MPI_SUM);
  if (p7_context_rank(ctx) == p7_context_ranks(ctx) - 1)
    assert_null(P7_NEW(ctx, P7_USE_IO, INT64_C(1) << 40, double));
  return p7_solver_conclude(solver);
}

static void a_job_runs_on_the_computing_ranks_and_shares_its_failure(void **state) {
  (void)state;
  p7_solver *solver = SOLVER("precond", "jacobi");
  const p7_placement *placement = p7_solver_placement(solver);
  int count = 0;
  assert_int_equal(p7_solver_run(solver, count_and_fail, NULL, &count), P7_OUT_OF_MEMORY);
  assert_int_equal(count, placement->computes ? placement->computing_ranks : 0);
  assert_int_equal(placement->bindings[placement->rank].leader == placement->rank,
                   placement->computes);
  OK(p7_solver_setup(solver));
  p7_solver_destroy(solver);
}

static void a_declared_grid_that_cannot_fit_is_refused(void **state) {
  (void)state;
  p7_solver *solver = SOLVER("share-gpu", "true");
  const p7_grid grid = {{1000, 1000, 1000}, {1, 1, 1}, {1, 1, 1}, {P7_DIRICHLET}};
  assert_int_equal(p7_solver_declare_grid(solver, &grid), P7_OUT_OF_MEMORY);
  assert_non_null(strstr(p7_solver_message(solver), "a grid of"));
  p7_solver_destroy(solver);
}

int main(int argc, char **argv) {
  int provided = 0, rank = 0, ranks = 0;
  p7_transport_prepare();
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  assemble(rank, ranks);
  setenv("CMOCKA_TEST_ABORT", "1", 1); /* or the other ranks would wait for ever */
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_callers_cg_takes_as_many_iterations_as_the_solvers),
      cmocka_unit_test(a_cycle_says_truly_whether_it_is_symmetric),
      cmocka_unit_test(one_cycle_approximates_the_inverse_at_any_scale),
      cmocka_unit_test(applying_in_place_allocates_only_at_first),
      cmocka_unit_test(a_projected_right_hand_side_has_a_solution),
      cmocka_unit_test(another_solver_continues_a_stopped_solve_bit_for_bit),
      cmocka_unit_test(a_set_up_can_be_interrupted_and_made_again),
      cmocka_unit_test(levels_timers_and_memory_can_be_read),
      cmocka_unit_test(a_job_runs_on_the_computing_ranks_and_shares_its_failure),
      cmocka_unit_test(a_declared_grid_that_cannot_fit_is_refused)};
  const int failed = cmocka_run_group_tests(tests, NULL, NULL);
  MPI_Finalize();
  return failed;
}
