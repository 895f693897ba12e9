/* Runs out of memory, recovers and solves a smaller system with the same solver.
 *
 *   mpicc recover.c $(pkg-config --cflags --libs poisson7) -o recover
 *   mpirun -np 2 ./recover
 */
#include <poisson7.h>

#include <stdio.h>
#include <stdlib.h>

static void print_line(void *user, p7_log_level level, const char *line) {
  (void)user;
  fprintf(level == P7_LOG_WARNING ? stderr : stdout, "%s\n", line);
}

static void *allocate(int64_t count, size_t size) {
  void *memory = calloc((size_t)count + 1, size);
  if (!memory)
    MPI_Abort(MPI_COMM_WORLD, P7_OUT_OF_MEMORY);
  return memory;
}

/* Hands over `rows` rows, from `first` on, of the 7-point Laplacian on an n x n x n grid. */
static p7_status set_laplacian(p7_solver *solver, int64_t n, int64_t first, int32_t rows) {
  int64_t *row_start = allocate(rows + 1, sizeof *row_start);
  int64_t *column = allocate(7 * (int64_t)rows, sizeof *column);
  double *value = allocate(7 * (int64_t)rows, sizeof *value);
  int64_t entries = 0;
  for (int32_t i = 0; i < rows; i++) {
    const int64_t row = first + i;
    column[entries] = row;
    value[entries++] = 6;
    for (int64_t stride = 1; stride < n * n * n; stride *= n)
      for (int side = -1; side <= 1; side += 2) {
        const int64_t place = row / stride % n + side;
        if (place >= 0 && place < n) {
          column[entries] = row + side * stride;
          value[entries++] = -1;
        }
      }
    row_start[i + 1] = entries;
  }
  const p7_status status =
      p7_solver_set_csr(solver, P7_MEMORY_HOST, rows, row_start, column, value);
  free(row_start);
  free(column);
  free(value);
  return status;
}

static p7_status solve_laplacian(p7_solver *solver, int64_t n, int rank, int ranks) {
  const int64_t first = n * n * n * rank / ranks;
  const int32_t rows = (int32_t)(n * n * n * (rank + 1) / ranks - first);
  double *b = allocate(rows, sizeof *b);
  double *x = allocate(rows, sizeof *x);
  for (int32_t i = 0; i < rows; i++)
    b[i] = 1;
  p7_status status = set_laplacian(solver, n, first, rows);
  if (status == P7_OK)
    status = p7_solver_setup(solver);
  if (status == P7_OK)
    status = p7_solver_solve(solver, P7_MEMORY_HOST, b, x);
  free(b);
  free(x);
  return status;
}

/* Halves the grid until it fits. Every rank gets the same status, so all take the same path. */
static p7_status solve_what_fits(p7_solver *solver, int rank, int ranks) {
  int64_t n = 2;
  while (n * n * n < INT64_C(400000) * ranks)
    n++;
  p7_status status = P7_OUT_OF_MEMORY;
  for (; status == P7_OUT_OF_MEMORY && n > 1; n /= 2) {
    status = solve_laplacian(solver, n, rank, ranks);
    p7_summary summary;
    p7_solver_query(solver, &summary);
    if (rank == 0 && status == P7_OK)
      printf("%d^3: solved in %d iterations, relative residual %.1e\n", (int)n,
             (int)summary.iterations, summary.relative_residual);
    else if (rank == 0)
      printf("%d^3: %s\n", (int)n, p7_solver_message(solver));
  }
  return status;
}

int main(int argc, char **argv) {
  int threading = 0;
  int rank = 0;
  int ranks = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  p7_settings *settings = p7_settings_create();
  if (!settings || p7_settings_set(settings, "arena", "32MB") != P7_OK)
    MPI_Abort(MPI_COMM_WORLD, P7_ERROR);
  p7_solver *solver = NULL;
  p7_status status = p7_solver_create(MPI_COMM_WORLD, settings, print_line, NULL, &solver);
  p7_settings_destroy(settings);
  if (status == P7_OK)
    status = solve_what_fits(solver, rank, ranks);
  else if (rank == 0)
    fprintf(stderr, "%s\n", p7_solver_message(solver));
  p7_solver_destroy(solver);
  MPI_Finalize();
  return (int)status;
}
