/* Each allocation of a run is refused in turn, on the last rank alone. */
#include "solver/api/state.h"
#include "tests/support/library.h"

/* Every refusal repeats the allocations before it, so builds whose ranks are slow take a sample. */
#if defined(P7_SANITIZED) || defined(MPICH_VERSION)
enum { EVERY = 7 };
#else
enum { EVERY = 1 };
#endif

typedef struct trial trial;
struct trial {
  p7_status (*lead_in)(const trial *t); /* may be NULL; nothing is refused in it */
  p7_status (*run)(const trial *t);
  const char *fallback; /* words from the name of a method to begin with, or NULL */
  int stride;           /* above 1 where another trial has been through the same allocations */
  int side;             /* of the matrix's grid; 0: small */
  int every;            /* unless 0, the rows of which this divides the number get ... */
  double diagonal;      /* ... this diagonal */
  p7_solver *solver;
  p7_test_system system;
};

static p7_status give_matrix(const trial *t) {
  const p7_status status = p7_test_system_give(t->solver, &t->system);
  for (int k = p7_method_count - 1; t->fallback && k >= 0; k--)
    if (strstr(p7_methods[k].name, t->fallback))
      t->solver->engine.policy.plan.fallback = &p7_methods[k];
  return status == P7_OK ? p7_solver_setup(t->solver) : status;
}

static p7_status solve_matrix(const trial *t) {
  const p7_status status = give_matrix(t);
  return status == P7_OK ? p7_test_system_solve(t->solver, &t->system) : status;
}

/* The system's b no longer belongs to a known x. */
static p7_status solve_changed(const trial *t) {
  const p7_status status = give_matrix(t);
  memset(t->system.x, 0, (size_t)t->system.rows * sizeof *t->system.x);
  return status == P7_OK ? p7_solver_solve(t->solver, P7_MEMORY_HOST, t->system.b, t->system.x)
                         : status;
}

/* Two parts, of which the second is closed and unsymmetric. Its rows are so light that x needs
 * refinement. */
static p7_status solve_closed_parts(const trial *t) {
  enum { HALF = 6, ROWS = 2 * HALF };
  const p7_placement *placement = p7_solver_placement(t->solver);
  const int first = ROWS * placement->rank / placement->ranks;
  const int rows = ROWS * (placement->rank + 1) / placement->ranks - first;
  int64_t start[ROWS + 1] = {0}, column[3 * ROWS];
  double value[3 * ROWS], b[ROWS] = {0}, x[ROWS] = {0};
  for (int i = 0, at = 0; i < rows; start[++i] = at) {
    const int row = first + i, base = row / HALF * HALF;
    const double scale = base ? 0x1p-40 : 1, back = 1 + row % 3;
    const double entries[] = {-scale * back, scale * (back + 1 + !base), -scale};
    for (int k = 0; k < 3; k++, at++) {
      column[at] = base + (row + HALF + k - 1) % HALF;
      value[at] = entries[k];
      b[i] += entries[k] * (double)column[at];
    }
  }
  p7_status status = p7_solver_set_csr(t->solver, P7_MEMORY_HOST, rows, start, column, value);
  if (status == P7_OK)
    status = p7_solver_solve(t->solver, P7_MEMORY_HOST, b, x);
  for (int i = 0; status == P7_OK && i < rows; i++)
    assert_close(x[i], first + i - (first + i < HALF ? 0 : 8.5), 1e-4);
  return status;
}

static p7_status solve_by_node(const trial *t) {
  p7_status status = p7_test_system_give(t->solver, &t->system);
  if (status == P7_OK)
    status = p7_solver_set_block_size(t->solver, 5);
  if (status == P7_OK)
    status = p7_solver_set_near_null(t->solver, P7_MEMORY_HOST, 1, t->system.exact);
  return status == P7_OK ? p7_test_system_solve(t->solver, &t->system) : status;
}

/* A plane truss, whose first line of joints is held. Its rotations are found from the matrix. */
static p7_status solve_truss(const trial *t) {
  enum { SIDE = 10, ROWS = 2 * SIDE * SIDE, WIDTH = 18 };
  const p7_placement *placement = p7_solver_placement(t->solver);
  const int first = ROWS * placement->rank / placement->ranks;
  const int rows = ROWS * (placement->rank + 1) / placement->ranks - first;
  static int64_t start[ROWS + 1], column[ROWS * 2 * WIDTH];
  static double value[ROWS * 2 * WIDTH];
  double b[ROWS], x[ROWS] = {0};
  for (int i = 0, at = 0; i < rows; start[++i] = at) {
    const int joint = (first + i) / 2, axis = (first + i) % 2;
    b[i] = axis;
    for (int k = 0; k < WIDTH; k++) {
      const int bar[2] = {k / 2 % 3 - 1, k / 6 - 1};
      const int u = joint % SIDE + bar[0], v = joint / SIDE + bar[1];
      if (u < 0 || u == SIDE || v == SIDE)
        continue;
      column[at] = 2 * joint + k % 2;
      value[at++] = bar[axis] * bar[k % 2];
      column[at] = 2 * (v * SIDE + u) + k % 2;
      value[at] = -bar[axis] * bar[k % 2];
      at += v >= 0;
    }
  }
  p7_status status = p7_solver_set_csr(t->solver, P7_MEMORY_HOST, rows, start, column, value);
  if (status == P7_OK)
    status = p7_solver_solve(t->solver, P7_MEMORY_HOST, b, x);
  const p7_outcome *outcome = p7_solver_outcome(t->solver);
  if (status == P7_OK && outcome->fallback_count == 0)
    assert_int_equal(outcome->modes, 3);
  return status;
}

static p7_status update_matrix(const trial *t) {
  const p7_test_system *s = &t->system;
  const p7_status status =
      p7_solver_update_values(t->solver, P7_MEMORY_HOST, s->start, s->column, s->value);
  return status == P7_OK ? p7_solver_setup(t->solver) : status;
}

/* The arena would find no gain in so small a system, so the decision is taken for it. */
static p7_status give_and_update(const trial *t) {
  p7_status status = solve_matrix(t);
  t->solver->ctx.arena.reuse.on = true;
  t->solver->ctx.arena.reuse.decided = INT64_MAX;
  if (status == P7_OK)
    status = update_matrix(t);
  assert_true(t->solver->ctx.arena.reuse.on);
  return status;
}

static void fill_rows(p7_solver *solver, double *v, int byte) {
  const int64_t rows = solver->team.count[solver->ctx.rank][P7_PER_ROW];
  p7_fill_bytes(&solver->ctx, v, byte, (size_t)rows * sizeof *v);
}

static p7_status give_grid(const trial *t) {
  const int ranks = t->solver->ctx.ranks;
  const p7_grid grid = {{6, 6, 6 + ranks}, {1, 1, ranks}, {1, 1, 1}, {0}};
  double *k = NULL;
  p7_status status = p7_solver_begin_grid(t->solver, &grid, &k);
  if (status != P7_OK)
    return status;
  fill_rows(t->solver, k, 0x3f);
  status = p7_solver_end_grid(t->solver, true);
  return status == P7_OK ? p7_solver_setup(t->solver) : status;
}

static p7_status solve_grid(const trial *t) {
  double *b = NULL;
  double *x = NULL;
  p7_status status = give_grid(t);
  if (status == P7_OK)
    status = p7_solver_vectors(t->solver, &b, &x);
  if (status != P7_OK)
    return status;
  fill_rows(t->solver, b, 0x3f);
  fill_rows(t->solver, x, 0);
  return p7_solver_solve(t->solver, P7_MEMORY_DEVICE, b, x);
}

/* Solid cells cut the grid into rooms, of which the first is closed. Widths that jump from cell to
 * cell leave it to algebraic multigrid. */
static p7_status solve_rooms(const trial *t) {
  enum { SIDE = 8, MOST = SIDE * SIDE * SIDE };
  const p7_grid grid = {{SIDE, SIDE, SIDE},
                        {1, P7_MIN(t->solver->ctx.ranks, SIDE), 1},
                        {1, 1, 1},
                        {P7_FACES(P7_NEUMANN, P7_WALL), P7_NEUMANN, P7_PERIODIC}};
  const double width[SIDE] = {0.01, 0.01, 0.01, 1, 1, 1, 1, 1};
  double k[MOST], b[MOST], x[MOST] = {0};
  for (int i = 0; i < MOST; i++) {
    k[i] = i % SIDE != 3;
    b[i] = i % SIDE >= 3;
  }
  p7_status status =
      p7_solver_set_grid(t->solver, &grid, (const double *[]){width, width, NULL}, k, NULL, false);
  if (status == P7_OK)
    status = p7_solver_solve(t->solver, P7_MEMORY_HOST, b, x);
  for (int i = 0; status == P7_OK && i <= 3; i++)
    assert_close(x[i], 0, i < 3 ? 1e-10 : 0);
  return status;
}

/* Returns whether the refusal took place. */
static bool refuse_one(const trial *t, int64_t nth) {
  p7_context *ctx = &t->solver->ctx;
  p7_arena *arena = &ctx->arena;
  const int blocks = arena->block_count;
  if (t->lead_in)
    assert_solver_ok(t->solver, t->lead_in(t));
  const int64_t refused = arena->serial + nth;
  arena->refuse_at = ctx->rank == ctx->ranks - 1 ? refused : 0;
  const p7_status status = t->run(t);
  const bool happened = p7_all_sum(ctx, arena->refuse_at && arena->serial >= refused) > 0;
  arena->refuse_at = 0;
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

/* The last run meets no refusal, and must succeed. */
static void starve(p7_solver *solver, trial t) {
  t.solver = solver;
  t.system = p7_test_system_create((p7_test_recipe){t.side ? t.side : 5, 1, 1, 0});
  for (int32_t i = 0; t.every && i < t.system.rows; i++)
    if ((t.system.first + i) % t.every == 0)
      t.system.value[t.system.start[i]] = t.diagonal;
  /* On a GPU that ranks share, every launch waits for its turn. */
  const int sample = p7_test_on_cuda() && solver->ctx.ranks > 1 ? 97 : EVERY;
  const int stride = P7_MAX(sample, t.stride);
  int refusals = 0;
  while (refuse_one(&t, 1 + refusals * stride))
    refusals++;
  print_message("%d refusals, one in every %d allocations\n", refusals, stride);
  assert_true(refusals * stride > 8);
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
  assert_int_equal(solver->engine.effective.precond, P7_PRECOND_JACOBI);
  assert_int_equal(solver->engine.outcome.fallback_count, 2);
  p7_solver_destroy(solver);
}

#define STARVE(name, how, ...)                                                                     \
  static void name(void **state) {                                                                 \
    (void)state;                                                                                   \
    starve(P7_TEST_SOLVER("checking", p7_test_on_cuda() ? "false" : "true", "coarse-rows", "16",   \
                          __VA_ARGS__),                                                            \
           how);                                                                                   \
  }

static const trial matrix = {.run = solve_matrix};
static const trial sampled = {.run = solve_matrix, .stride = 23};
/* On three ranks, level 1 is too large for each to hold, and moves to two. */
static const trial relayed = {.run = solve_matrix, .stride = 13, .side = 15};
static const trial new_values = {.lead_in = give_matrix, .run = update_matrix, .stride = 5};
static const trial recycled = {.lead_in = give_and_update, .run = update_matrix, .stride = 3};
static const trial scaled = {.run = solve_matrix, .fallback = "unit diagonal"};
static const trial factored = {.run = solve_matrix, .fallback = "banded LU"};
static const trial closed_parts = {.run = solve_closed_parts};
static const trial by_node = {.run = solve_by_node, .stride = 3};
static const trial truss = {.run = solve_truss, .stride = 7};
static const trial constraints = {.run = solve_changed, .stride = 3, .every = 4};
static const trial border = {.run = solve_changed, .stride = 3, .every = 100};
static const trial waves = {.run = solve_changed, .stride = 3, .every = 1, .diagonal = 4.9};
static const trial grid = {.run = solve_grid};
static const trial rooms = {.run = solve_rooms, .stride = 3};
static const trial new_coefficient = {.lead_in = give_grid, .run = give_grid};

STARVE(amg, matrix, "precond", "amg")
STARVE(amg_relay, relayed, "precond", "amg", "max-levels", "2")
STARVE(classical, matrix, "precond", "classical", "max-levels", "2")
STARVE(aggregation, matrix, "precond", "aggregation", "selector", "pairwise", "pairwise-passes",
       "2", "cycle", "k", "max-levels", "2")
STARVE(nodes, by_node, "precond", "amg", "max-levels", "2")
STARVE(rotations, truss, "precond", "amg", "max-levels", "2")
STARVE(schur, constraints, "precond", "schur", "max-levels", "1")
STARVE(bordered, border, "precond", "schur", "max-levels", "1")
STARVE(shifted, waves, "precond", "amg", "max-levels", "1")
STARVE(polynomial, waves, "no-fallback", "true")
STARVE(structured, grid, "precond", "structured")
STARVE(flow_grid, rooms, "precond", "structured", "share-gpu", "true")
STARVE(ilu0, matrix, "precond", "ilu0", "solver", "bicgstab")
STARVE(parilut, matrix, "precond", "parilut", "ilu-sweeps", "1")
STARVE(jacobi, matrix, "precond", "jacobi")
STARVE(none, matrix, "precond", "none")
STARVE(refinement, closed_parts, "precond", "jacobi")
STARVE(stepping_down, sampled, NULL)
STARVE(equilibration, scaled, "max-levels", "1", "no-fallback", "true")
STARVE(direct, factored, "no-fallback", "true")
STARVE(amg_refresh, new_values, "precond", "amg", "max-levels", "2")
STARVE(amg_recycled, recycled, "precond", "amg", "max-levels", "2", "checking", "false")
STARVE(structured_renewal, new_coefficient, "precond", "structured")

P7_SUITE(starvation, P7_TEST(a_matrix_steps_down_as_far_as_jacobi), P7_TEST(none), P7_TEST(jacobi),
         P7_TEST(direct), P7_TEST(ilu0), P7_TEST(parilut), P7_TEST(amg), P7_TEST(amg_relay),
         P7_TEST(classical), P7_TEST(aggregation), P7_TEST(nodes), P7_TEST(rotations),
         P7_TEST(stepping_down), P7_TEST(refinement), P7_TEST(equilibration), P7_TEST(schur),
         P7_TEST(bordered), P7_TEST(shifted), P7_TEST(polynomial), P7_TEST(structured),
         P7_TEST(flow_grid), P7_TEST(amg_refresh), P7_TEST(amg_recycled),
         P7_TEST(structured_renewal))
