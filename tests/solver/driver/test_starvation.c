/* Each allocation of a run is refused in turn, on the last rank alone. */
#include "solver/driver/state.h"
#include "tests/support/library.h"

typedef struct {
  p7_solver *solver;
  p7_test_system system;
  p7_plan_kind plan;
} trial;

/* A solve, new values and another solve. */
static p7_status run_matrix(const trial *t) {
  const p7_test_system *s = &t->system;
  p7_status status = p7_test_system_give(t->solver, s);
  t->solver->plan.now.kind = t->plan;
  if (status == P7_OK)
    status = p7_test_system_solve(t->solver, s);
  if (status != P7_OK || !t->solver->preconditioner || !t->solver->preconditioner->refresh)
    return status;
  status = p7_solver_update_values(t->solver, P7_MEMORY_HOST, s->start, s->column, s->value);
  return status == P7_OK ? p7_solver_setup(t->solver) : status;
}

static p7_status run_grid(const trial *t) {
  p7_context *ctx = &t->solver->ctx;
  const p7_grid grid = {{6, 6, 6 + ctx->ranks}, {1, 1, ctx->ranks}, {1, 1, 1}, {0}};
  p7_status status = P7_OK;
  for (int step = 0; step < 2 && status == P7_OK; step++) {
    double *k = NULL;
    double *b = NULL;
    double *x = NULL;
    status = p7_solver_begin_grid(t->solver, &grid, &k);
    if (status != P7_OK)
      break;
    const size_t bytes = (size_t)t->solver->team.count[ctx->rank][P7_PER_ROW] * sizeof *k;
    p7_fill_bytes(ctx, k, 0x3f + step, bytes);
    status = p7_solver_end_grid(t->solver, true);
    if (status == P7_OK)
      status = p7_solver_vectors(t->solver, &b, &x);
    if (status != P7_OK)
      break;
    p7_fill_bytes(ctx, b, 0x3f, bytes);
    p7_fill_bytes(ctx, x, 0, bytes);
    status = p7_solver_solve(t->solver, P7_MEMORY_DEVICE, b, x);
  }
  return status;
}

/* Returns whether the refusal took place. */
static bool refuse_one(const trial *t, p7_status (*run)(const trial *), int64_t nth) {
  p7_context *ctx = &t->solver->ctx;
  p7_arena *arena = &ctx->arena;
  const int blocks = arena->block_count;
  const int64_t refused = arena->serial + nth;
  arena->refuse_at = ctx->rank == ctx->ranks - 1 ? refused : 0;
  const p7_status status = run(t);
  const bool happened = p7_all_sum(ctx, arena->refuse_at && arena->serial >= refused) > 0;
  if (status != P7_OK && (status != P7_OUT_OF_MEMORY || !happened))
    fail_msg("refusal %d: %s", (int)nth, p7_solver_message(t->solver));
  assert_true(p7_all_max(ctx, status) == status);
  p7_solver_drop(t->solver);
  assert_ok(ctx);
  if (arena->block_count != blocks)
    fail_msg("refusal %d leaks a block for %s: %s", (int)nth,
             p7_use_name(arena->blocks[blocks].use), p7_solver_message(t->solver));
  return happened;
}

static void starve(p7_solver *solver, p7_status (*run)(const trial *), p7_plan_kind plan) {
  trial t = {solver, p7_test_system_create((p7_test_recipe){5, 1, 1, 0}), plan};
  /* A sample does where amg has been through the same allocations, and on a GPU that ranks share,
   * where every launch waits for its turn. */
  const bool shares_gpu = p7_test_on_cuda() && solver->ctx.ranks > 1;
  const int stride = shares_gpu                                                 ? 97
                     : plan == P7_PLAN_ASKED && p7_plan_is_open(&solver->asked) ? 7
                                                                                : 1;
  int64_t nth = 1;
  while (refuse_one(&t, run, nth))
    nth += stride;
  assert_true(nth > 8);
  solver->ctx.arena.refuse_at = 0;
  assert_solver_ok(solver, run(&t));
  p7_test_system_destroy(&t.system);
  p7_solver_destroy(solver);
}

/* Sets up, cuts the last rank's arena to `cap` and solves. Gives what the solve has taken there. */
static p7_status solve_within(p7_solver *solver, int64_t *cap) {
  p7_context *ctx = &solver->ctx;
  p7_test_system s = p7_test_system_create((p7_test_recipe){12, 1, 1, 0});
  assert_solver_ok(solver, p7_test_system_give(solver, &s));
  assert_solver_ok(solver, p7_solver_setup(solver));
  if (ctx->rank == ctx->ranks - 1)
    ctx->arena.compute.cap = P7_MIN(*cap, ctx->arena.compute.cap);
  const p7_status status = p7_test_system_solve(solver, &s);
  *cap = ctx->arena.phase_peak[P7_PHASE_SOLVE];
  p7_test_system_destroy(&s);
  return status;
}

static void a_matrix_steps_down_as_far_as_jacobi(void **state) {
  (void)state;
  int64_t cap = INT64_MAX;
  p7_solver *solver = P7_TEST_SOLVER("precond", "jacobi");
  assert_solver_ok(solver, solve_within(solver, &cap));
  p7_solver_destroy(solver);

  solver = P7_TEST_SOLVER("no-fallback", "true");
  assert_int_equal(solve_within(solver, &(int64_t){cap}), P7_OUT_OF_MEMORY);
  assert_non_null(strstr(p7_solver_message(solver), "--precond jacobi"));
  p7_solver_destroy(solver);

  solver = P7_TEST_SOLVER(NULL);
  assert_solver_ok(solver, solve_within(solver, &cap));
  assert_int_equal(solver->outcome.settings.precond, P7_PRECOND_JACOBI);
  assert_int_equal(solver->outcome.fallback_count, 2);
  p7_solver_destroy(solver);
}

#define STARVE(name, run, plan, ...)                                                               \
  static void name(void **state) {                                                                 \
    (void)state;                                                                                   \
    starve(P7_TEST_SOLVER("checking", p7_test_on_cuda() ? "false" : "true", "coarse-rows", "16",   \
                          __VA_ARGS__),                                                            \
           run, plan);                                                                             \
  }

STARVE(amg, run_matrix, P7_PLAN_ASKED, "precond", "amg")
STARVE(classical, run_matrix, P7_PLAN_ASKED, "precond", "classical")
STARVE(aggregation, run_matrix, P7_PLAN_ASKED, "precond", "aggregation", "selector", "pairwise",
       "cycle", "k", "max-levels", "2")
STARVE(structured, run_grid, P7_PLAN_ASKED, "precond", "structured")
STARVE(ilu0, run_matrix, P7_PLAN_ASKED, "precond", "ilu0", "solver", "bicgstab")
STARVE(parilut, run_matrix, P7_PLAN_ASKED, "precond", "parilut")
STARVE(jacobi, run_matrix, P7_PLAN_ASKED, "precond", "jacobi")
STARVE(none, run_matrix, P7_PLAN_ASKED, "precond", "none")
STARVE(stepping_down, run_matrix, P7_PLAN_ASKED, NULL)
STARVE(balanced, run_matrix, P7_PLAN_BALANCED, "max-levels", "1", "no-fallback", "true")
STARVE(direct, run_matrix, P7_PLAN_DIRECT, "no-fallback", "true")

P7_SUITE(starvation, P7_TEST(a_matrix_steps_down_as_far_as_jacobi), P7_TEST(none), P7_TEST(jacobi),
         P7_TEST(direct), P7_TEST(ilu0), P7_TEST(parilut), P7_TEST(amg), P7_TEST(classical),
         P7_TEST(aggregation), P7_TEST(stepping_down), P7_TEST(balanced), P7_TEST(structured))
