/* Nothing piles up in a solver that is used again and again. */
#include "tests/support/library.h"

/* MPI hands out the lowest free handle, so a leaked communicator moves the next one. */
static int64_t next_handle(void) {
  MPI_Comm comm;
  MPI_Comm_dup(MPI_COMM_SELF, &comm);
  const int64_t handle = MPI_Comm_c2f(comm);
  MPI_Comm_free(&comm);
  return handle;
}

static void go_round(bool updates) {
  p7_solver *solver = P7_TEST_SOLVER("checking", "false");
  const p7_arena *arena = &p7_solver_context(solver)->arena;
  int64_t second[4] = {0};
  const int rounds = p7_solver_context(solver)->ranks > 1 ? 6 : 300;
  for (int k = 1; k <= rounds; k++) {
    p7_test_system s = p7_test_system_create((p7_test_recipe){.n = 16, .scale = k});
    for (int32_t i = 0; i < s.rows; i++) {
      s.b[i] /= k;
      s.exact[i] /= k;
    }
    assert_solver_ok(solver, updates && k > 1 ? p7_solver_update_values(solver, P7_MEMORY_HOST,
                                                                        s.start, s.column, s.value)
                                              : p7_test_system_give(solver, &s));
    assert_solver_ok(solver, p7_test_system_solve(solver, &s));
    assert_true(p7_solver_outcome(solver)->reused == (updates && k > 1));
    p7_test_system_destroy(&s);
    const int64_t now[4] = {arena->block_count, arena->compute.used + arena->host.used,
                            arena->compute.peak, next_handle()};
    if (k <= 2 + updates) /* the arena begins to reuse blocks in the second refresh */
      memcpy(second, now, sizeof now);
    assert_memory_equal(now, second, sizeof now);
  }
  p7_solver_destroy(solver);
}

static void new_matrices_leave_memory_flat(void **state) {
  (void)state;
  go_round(false);
}

static void new_values_leave_memory_flat(void **state) {
  (void)state;
  go_round(true);
}

/* On one rank, where no halo outweighs the small matrix. */
static void steps_reuse_their_blocks_and_rounds_do_not(void **state) {
  (void)state;
  p7_solver *solver = P7_TEST_SOLVER("checking", "false", "coarse-rows", "16");
  const p7_context *ctx = p7_solver_context(solver);
  p7_test_system s = p7_test_system_create((p7_test_recipe){.n = 40, .scale = 1});
  for (int k = 0; k < 6 && ctx->ranks == 1; k++) {
    const bool step = k == 3 || k == 4;
    assert_solver_ok(
        solver, step ? p7_solver_update_values(solver, P7_MEMORY_HOST, s.start, s.column, s.value)
                     : p7_test_system_give(solver, &s));
    assert_solver_ok(solver, p7_test_system_solve(solver, &s));
    if (k != 3) /* the first step may differ from the set-up before it */
      assert_int_equal(ctx->arena.slab_count > 0, step);
  }
  p7_test_system_destroy(&s);
  p7_solver_destroy(solver);
}

static p7_memory_source real_source;

static void *refuse_pinning(p7_context *ctx, p7_space space, size_t bytes) {
  return space == P7_SPACE_PINNED ? NULL : real_source.take(ctx, space, bytes);
}

static void count_warnings(void *user, p7_log_level level, const char *line) {
  *(int *)user += level == P7_LOG_WARNING && strstr(line, "pinned");
}

static void refused_pinning_costs_one_warning(void **state) {
  (void)state;
  p7_solver *solver = P7_TEST_SOLVER("coarse-rows", "16");
  p7_context *ctx = p7_solver_context(solver);
  int warnings = 0;
  real_source = ctx->arena.source;
  ctx->arena.source.take = refuse_pinning;
  ctx->log = count_warnings;
  ctx->log_user = &warnings;
  p7_test_system s = p7_test_system_create((p7_test_recipe){.n = 8, .scale = 1});
  for (int round = 0; round < 2; round++) {
    assert_solver_ok(solver, p7_test_system_give(solver, &s));
    assert_solver_ok(solver, p7_test_system_solve(solver, &s));
    assert_non_null(p7_alloc(ctx, P7_SPACE_PINNED, P7_USE_IO, 1, 1)); /* the CPU pins no halos */
  }
  assert_int_equal(warnings, ctx->rank == 0);
  p7_test_system_destroy(&s);
  p7_solver_destroy(solver);
}

P7_SUITE(rounds, P7_TEST(steps_reuse_their_blocks_and_rounds_do_not),
         P7_TEST(refused_pinning_costs_one_warning), P7_TEST(new_matrices_leave_memory_flat),
         P7_TEST(new_values_leave_memory_flat))
