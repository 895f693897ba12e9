/* A property test against direct solves: what is called converged is right, and what can be solved
 * in double precision is. P7_TEST_SEEDS="FIRST COUNT" tries other cases. */
#include "tests/support/library.h"
#include "tests/support/networks.h"

#include <stdlib.h>

typedef struct {
  p7_status status;
  double error;
} attempt;

static attempt solve(p7_solver *solver, const p7_network *network) {
  const p7_placement *placement = p7_solver_placement(solver);
  const int first = network->rows * placement->rank / placement->ranks;
  const int rows = network->rows * (placement->rank + 1) / placement->ranks - first;
  static int64_t start[P7_NETWORK_MOST_ROWS + 1], column[40 * P7_NETWORK_MOST_ROWS];
  static double value[40 * P7_NETWORK_MOST_ROWS];
  double x[P7_NETWORK_MOST_ROWS] = {0};
  for (int i = 0; i < rows; i++) {
    start[i + 1] = start[i];
    for (int j = 0; j < network->rows; j++) {
      column[start[i + 1]] = j;
      value[start[i + 1]] = network->a[(first + i) * P7_NETWORK_MOST_ROWS + j];
      start[i + 1] += value[start[i + 1]] != 0;
    }
  }
  assert_solver_ok(solver, p7_solver_set_csr(solver, P7_MEMORY_HOST, rows, start, column, value));
  const p7_status status = p7_solver_solve(solver, P7_MEMORY_HOST, network->b + first, x);
  double squares[2] = {0};
  for (int i = 0; i < rows; i++) {
    squares[0] += pow(x[i] - network->exact[first + i], 2);
    squares[1] += pow(network->exact[first + i], 2);
  }
  MPI_Allreduce(MPI_IN_PLACE, squares, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return (attempt){status, sqrt(squares[0] / squares[1])};
}

typedef struct {
  int cases, solvable, solved, inclusions_solved, beyond_aim;
} tally;

/* Asserts that no case is wrongly called converged. */
static tally try_cases(p7_solver *solver, int count) {
  /* Ranks that share a GPU take turns at every launch. Their few seeds must have inclusions. */
  const bool crawls = p7_test_on_cuda() && p7_solver_placement(solver)->ranks > 1;
  const char *seeds = getenv("P7_TEST_SEEDS");
  char *rest = NULL;
  const long first = seeds ? strtol(seeds, &rest, 10) : crawls ? 20 : 0;
  tally t = {.cases = seeds ? (int)strtol(rest, NULL, 10) : crawls ? count / 10 : count};
  for (long seed = first; seed < first + t.cases; seed++) {
    p7_network network = p7_network_create((uint64_t)seed);
    const attempt done = solve(solver, &network);
    const bool solvable = network.exact_residual < 1e-9;
    const bool solved = done.status == P7_OK;
    if (seeds && (solved ? done.error > 1e-3 : solvable && count > 10))
      print_message("seed %ld: %s: error %.1e %s\n", seed, network.description, done.error,
                    p7_solver_message(solver));
    if (solved ? !(done.error < 1e-2) : done.status != P7_NOT_CONVERGED)
      fail_msg("seed %ld: %s: status %d, error %.1e %s", seed, network.description, done.status,
               done.error, p7_solver_message(solver));
    t.solvable += solvable;
    t.solved += solvable && solved;
    t.inclusions_solved += solvable && solved && network.has_inclusions;
    t.beyond_aim += solved && done.error > 1e-5;
    p7_network_destroy(&network);
  }
  print_message(
      "%d cases, %d solvable, %d of them solved (%d with inclusions), %d errors over 1e-5\n",
      t.cases, t.solvable, t.solved, t.inclusions_solved, t.beyond_aim);
  p7_solver_destroy(solver);
  return t;
}

static void the_defaults_solve_what_can_be_solved(void **state) {
  (void)state;
  const tally t = try_cases(P7_TEST_SOLVER(NULL), 100);
  assert_true(2 * t.solvable >= t.cases);
  assert_true(t.solved >= 0.95 * t.solvable);
  assert_true(t.inclusions_solved >= t.cases / 10);
}

static void no_named_method_calls_a_wrong_x_converged(void **state) {
  (void)state;
  static const char *const methods[][2] = {{"cg", "jacobi"},
                                           {"gmres", "ilu0"},
                                           {"bicgstab", "amg"},
                                           {"idr", "classical"},
                                           {"richardson", "classical"}};
  for (int k = 0; k < P7_COUNT_OF(methods); k++) {
    p7_solver *solver =
        P7_TEST_SOLVER("solver", methods[k][0], "precond", methods[k][1], "max-iters", "300");
    try_cases(solver, 10);
  }
}

/* In these the first x that meets the residual's test is many decades too large. */
static void a_closed_part_is_judged_by_the_refined_x(void **state) {
  (void)state;
  static const uint64_t seeds[] = {1124, 1330, 3039};
  p7_solver *solver = P7_TEST_SOLVER(NULL);
  for (int k = 0; k < P7_COUNT_OF(seeds); k++) {
    p7_network network = p7_network_create(seeds[k]);
    const attempt done = solve(solver, &network);
    assert_solver_ok(solver, done.status);
    assert_true(done.error < 1e-5);
    p7_network_destroy(&network);
  }
  p7_solver_destroy(solver);
}

P7_SUITE(errors, P7_TEST(a_closed_part_is_judged_by_the_refined_x),
         P7_TEST(the_defaults_solve_what_can_be_solved),
         P7_TEST(no_named_method_calls_a_wrong_x_converged))
