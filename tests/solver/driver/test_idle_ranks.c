/* Ranks beyond the GPUs. The tests reseat the ranks as if they had been dealt in turn to two GPUs,
 * so that the ranks of one GPU are not neighbours. */
#include "solver/api/state.h"
#include "tests/support/library.h"

#include <time.h>

static p7_solver *solver_with_idle_ranks(const char *max_iterations) {
  p7_solver *solver = P7_TEST_SOLVER("max-iters", max_iterations);
  p7_placement *placement = &solver->placement;
  p7_context *ctx = &solver->ctx;
  if (placement->ranks < 3) {
    p7_solver_destroy(solver);
    skip();
  }
  for (int rank = 0; rank < placement->ranks; rank++)
    placement->bindings[rank].leader = rank % 2;
  placement->computes = placement->rank < 2;
  placement->computing_ranks = 2;
  MPI_Comm_free(&placement->computing);
  MPI_Comm_split(solver->comm, placement->computes ? 0 : MPI_UNDEFINED, 0, &placement->computing);
  ctx->comm = placement->computes ? placement->computing : MPI_COMM_SELF;
  MPI_Comm_rank(ctx->comm, &ctx->rank);
  MPI_Comm_size(ctx->comm, &ctx->ranks);
  p7_team_attach(&solver->team, solver->comm);
  return solver;
}

static void idle_ranks_get_their_own_rows_back(void **state) {
  (void)state;
  p7_solver *solver = solver_with_idle_ranks("1000");
  for (int n = 2; n < 13; n += 5) {
    p7_test_system s = p7_test_system_create((p7_test_recipe){n, 1, 1, 0.5});
    assert_solver_ok(solver, p7_test_system_give(solver, &s));
    assert_solver_ok(solver, p7_test_system_solve(solver, &s));
    assert_solver_ok(solver,
                     p7_solver_update_values(solver, P7_MEMORY_HOST, s.start, s.column, s.value));
    assert_solver_ok(solver, p7_test_system_solve(solver, &s));
    p7_summary summary;
    p7_solver_query(solver, &summary);
    assert_int_equal(summary.nonzeros, 7 * s.total - 6 * n * n);
    assert_true(summary.iterations > 0);
    p7_test_system_destroy(&s);
  }
  p7_solver_destroy(solver);
}

static void idle_ranks_may_give_device_arrays_longer_than_the_staging_buffer(void **state) {
  p7_context *ctx = *state;
  p7_solver *solver = solver_with_idle_ranks("1000");
  p7_test_system s = p7_test_system_create((p7_test_recipe){.n = 54, .scale = 1});
  const int64_t entries = s.start[s.rows];
  assert_solver_ok(solver, p7_solver_set_csr(solver, P7_MEMORY_DEVICE, s.rows,
                                             p7_test_to_device(ctx, s.start, s.rows + 1, 8),
                                             p7_test_to_device(ctx, s.column, entries, 8),
                                             p7_test_to_device(ctx, s.value, entries, 8)));
  /* The exact solution passes as a first guess only if every entry has arrived. */
  assert_solver_ok(solver,
                   p7_solver_solve(solver, P7_MEMORY_DEVICE, p7_test_to_device(ctx, s.b, s.rows, 8),
                                   p7_test_to_device(ctx, s.exact, s.rows, 8)));
  assert_int_equal(solver->summary.iterations, 0);
  p7_test_system_destroy(&s);
  p7_solver_destroy(solver);
}

static void failures_reach_idle_ranks_in_their_numbering(void **state) {
  const p7_context *world = *state;
  p7_solver *solver = solver_with_idle_ranks("1");
  p7_test_system s = p7_test_system_create((p7_test_recipe){.n = 12, .scale = 1});
  const bool is_last = world->rank == world->ranks - 1;
  double *last_value = &s.value[s.start[s.rows - 1]];
  *last_value = is_last ? NAN : 6;
  assert_int_equal(p7_test_system_give(solver, &s), P7_BAD_INPUT);
  assert_non_null(strstr(p7_solver_message(solver), "row 1728 "));
  *last_value = 6;
  assert_solver_ok(solver, p7_test_system_give(solver, &s));
  assert_int_equal(p7_test_system_solve(solver, &s), P7_NOT_CONVERGED);
  assert_true(s.x[0] != 0);
  s.b[s.rows - 1] = is_last ? NAN : 0;
  assert_int_equal(p7_test_system_solve(solver, &s), P7_BAD_INPUT);
  assert_non_null(strstr(p7_solver_message(solver), "row 1728 "));
  p7_csr_arrays arrays;
  assert_int_equal(p7_solver_begin_csr(solver, 1, 1, 0, &arrays), P7_BAD_INPUT);
  p7_test_system_destroy(&s);
  p7_solver_destroy(solver);
}

static bool always(void *user) {
  (void)user;
  return true;
}

static p7_status wait_for_stop(p7_solver *solver, void *user) {
  (void)user;
  while (!p7_all_sum(p7_solver_context(solver), p7_solver_stop_wanted(solver)))
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
  return P7_STOPPED;
}

static p7_status find_no_stop(p7_solver *solver, void *user) {
  (void)user;
  return p7_solver_stop_wanted(solver) ? P7_ERROR : p7_solver_conclude(solver);
}

static void an_idle_rank_can_stop_a_job(void **state) {
  (void)state;
  p7_solver *solver = solver_with_idle_ranks("1000");
  assert_int_equal(p7_solver_run(solver, wait_for_stop, always, NULL), P7_STOPPED);
  assert_int_equal(p7_solver_run(solver, find_no_stop, NULL, NULL), P7_OK);
  p7_solver_destroy(solver);
}

static void idle_ranks_get_their_rows_of_a_product_and_of_a_cycle(void **state) {
  (void)state;
  p7_solver *solver = solver_with_idle_ranks("1000");
  p7_test_system s = p7_test_system_create((p7_test_recipe){3, 1, 1, 0.5});
  assert_solver_ok(solver, p7_test_system_give(solver, &s));
  assert_solver_ok(solver, p7_solver_multiply(solver, P7_MEMORY_HOST, s.exact, s.x));
  for (int32_t i = 0; i < s.rows; i++)
    assert_close(s.x[i], s.b[i], 1e-12);
  /* So small a system is its own coarsest level, which is solved directly. */
  assert_solver_ok(solver, p7_solver_apply(solver, P7_MEMORY_HOST, s.b, s.x));
  for (int32_t i = 0; i < s.rows; i++)
    assert_close(s.x[i], s.exact[i], 1e-4);
  bool symmetric = true;
  assert_solver_ok(solver, p7_solver_apply_is_symmetric(solver, &symmetric));
  assert_false(symmetric);
  p7_test_system_destroy(&s);
  p7_solver_destroy(solver);
}

static void idle_ranks_hand_over_their_part_of_a_near_null_vector(void **state) {
  (void)state;
  p7_solver *solver = solver_with_idle_ranks("1000");
  p7_test_system s = p7_test_system_create((p7_test_recipe){12, 1, 1, 0});
  assert_solver_ok(solver, p7_test_system_give(solver, &s));
  assert_solver_ok(solver, p7_solver_set_near_null(solver, P7_MEMORY_HOST, 1, s.exact));
  double *gathered = solver->placement.computes ? (double *)solver->engine.nodes.mode : NULL;
  p7_team_scatter(&solver->team, P7_MEMORY_HOST, gathered, s.x);
  for (int32_t i = 0; i < s.rows; i++)
    assert_close(s.x[i], s.exact[i], 0);
  assert_solver_ok(solver, p7_test_system_solve(solver, &s));
  p7_test_system_destroy(&s);
  p7_solver_destroy(solver);
}

P7_SUITE(idle_ranks, P7_TEST(idle_ranks_get_their_rows_of_a_product_and_of_a_cycle),
         P7_TEST(idle_ranks_get_their_own_rows_back),
         P7_TEST(idle_ranks_may_give_device_arrays_longer_than_the_staging_buffer),
         P7_TEST(failures_reach_idle_ranks_in_their_numbering),
         P7_TEST(idle_ranks_hand_over_their_part_of_a_near_null_vector),
         P7_TEST(an_idle_rank_can_stop_a_job))
