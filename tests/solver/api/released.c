/* A program for release 0.1.0, which makes every call of its header. It must build and run with
 * every later release, and the layouts that it was compiled with must stay. */
#include <poisson7.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define AT(type, member, offset) _Static_assert(offsetof(type, member) == (offset), #member)
_Static_assert(sizeof(p7_csr_arrays) == 32 && sizeof(p7_grid) == 80 && sizeof(p7_summary) == 88,
               "sizes");
AT(p7_csr_arrays, column, 8);
AT(p7_csr_arrays, value, 16);
AT(p7_csr_arrays, ghost_id, 24);
AT(p7_grid, parts, 24);
AT(p7_grid, weight, 40);
AT(p7_grid, boundary, 64);
AT(p7_summary, nonzeros, 8);
AT(p7_summary, iterations, 16);
AT(p7_summary, levels, 24);
AT(p7_summary, relative_residual, 32);
AT(p7_summary, operator_complexity, 40);
AT(p7_summary, setup_seconds, 48);
AT(p7_summary, solve_seconds, 56);
AT(p7_summary, arena_bytes, 64);
AT(p7_summary, peak_bytes, 72);
AT(p7_summary, memory, 80);
_Static_assert(P7_ERROR == 1 && P7_BAD_INPUT == 2 && P7_NOT_CONVERGED == 3 &&
                   P7_OUT_OF_MEMORY == 4 && P7_STOPPED == 5 && P7_LOG_WARNING == 1 &&
                   P7_MEMORY_DEVICE == 1 && P7_NEUMANN == 1 && P7_PERIODIC == 2,
               "values");

enum { ROWS = 8 }; /* on each rank */

static void expect(bool holds, const char *what) {
  if (holds)
    return;
  fprintf(stderr, "failed: %s\n", what);
  MPI_Abort(MPI_COMM_WORLD, 1);
}
#define OK(call) expect((call) == P7_OK, #call)

/* Every system here is a multiple of the identity. */
static void expect_solution(p7_solver *solver, double diagonal) {
  double b[ROWS], x[ROWS] = {0};
  for (int i = 0; i < ROWS; i++)
    b[i] = diagonal * (i + 1);
  OK(p7_solver_setup(solver));
  OK(p7_solver_solve(solver, P7_MEMORY_HOST, b, x));
  for (int i = 0; i < ROWS; i++)
    expect(fabs(x[i] - (i + 1)) < 1e-8, "x");
}

static void solve_matrices(p7_solver *solver, int rank) {
  int64_t start[ROWS + 1] = {0}, column[ROWS];
  double twos[ROWS], fives[ROWS];
  for (int i = 0; i < ROWS; i++) {
    start[i + 1] = i + 1;
    column[i] = ROWS * rank + i;
    twos[i] = 2;
    fives[i] = 5;
  }
  OK(p7_solver_set_csr(solver, P7_MEMORY_HOST, ROWS, start, column, twos));
  expect_solution(solver, 2);
  OK(p7_solver_update_values(solver, P7_MEMORY_HOST, start, column, fives));
  expect_solution(solver, 5);
  p7_csr_arrays arrays;
  OK(p7_solver_begin_csr(solver, ROWS, ROWS, 0, &arrays));
  for (int i = 0; i < ROWS; i++) {
    arrays.row_start[i + 1] = i + 1;
    arrays.column[i] = i;
    arrays.value[i] = 3;
  }
  OK(p7_solver_end_csr(solver, false));
  expect_solution(solver, 3);
}

/* A line of cells, on which -u'' = 2 has the solution i (n + 1 - i) for i from 1 to n. */
static void solve_grid(p7_solver *solver, int rank, int ranks) {
  const int n = ROWS * ranks;
  const p7_grid grid = {
      {n, 1, 1}, {ranks, 1, 1}, {1, 1, 1}, {P7_DIRICHLET, P7_NEUMANN, P7_PERIODIC}};
  double b[ROWS] = {2, 2, 2, 2, 2, 2, 2, 2}, x[ROWS] = {0};
  OK(p7_solver_begin_grid(solver, &grid, NULL));
  OK(p7_solver_end_grid(solver, false));
  OK(p7_solver_solve(solver, P7_MEMORY_HOST, b, x));
  for (int k = 0, i = ROWS * rank + 1; k < ROWS; k++, i++)
    expect(fabs(x[k] - i * (n + 1 - i)) < 1e-6, "x on the grid");
  p7_summary summary;
  p7_solver_query(solver, &summary);
  expect(summary.unknowns == n && summary.relative_residual <= 1e-10, "the summary");
}

int main(int argc, char **argv) {
  int provided = 0, rank = 0, ranks = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  p7_settings *settings = p7_settings_create();
  expect(p7_settings_set(settings, "tol", "soon") == P7_BAD_INPUT, "a refusal");
  expect(*p7_settings_message(settings), "its message");
  OK(p7_settings_set(settings, "tol", "1e-10"));
  OK(p7_settings_set(settings, "backend", "cpu"));
  p7_solver *solver = NULL;
  OK(p7_solver_create(MPI_COMM_WORLD, settings, NULL, NULL, &solver));
  p7_settings_destroy(settings);
  expect(p7_solver_setup(solver) == P7_BAD_INPUT && *p7_solver_message(solver), "no system");
  solve_matrices(solver, rank);
  solve_grid(solver, rank, ranks);
  p7_solver_destroy(solver);
  MPI_Finalize();
  return EXIT_SUCCESS;
}
