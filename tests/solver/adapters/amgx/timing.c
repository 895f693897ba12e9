/* p7_amgx_timing EDGE CONFIG times the 7-point problem with b = 1 through AMGX's interface, on one
 * rank. With P7_TEST_BACKEND=cuda its arrays lie on the GPU. It prints a line for each round. */
#include "gpu.h"

#include <amgx_c.h>

#include <math.h>
#include <stdint.h>
#include <time.h>

enum { ROUNDS = 3, LONGEST_EDGE = 674 }; /* the entries must be countable in 32 bits */

typedef struct {
  int rows, entries;
  int *start, *column;
  double *value, *b;
} problem;

static double seconds_since(struct timespec *last) {
  const struct timespec before = *last;
  clock_gettime(CLOCK_MONOTONIC, last);
  return (double)(last->tv_sec - before.tv_sec) + 1e-9 * (double)(last->tv_nsec - before.tv_nsec);
}

static void *allocate(size_t count, size_t size) {
  void *memory = calloc(count, size);
  if (!memory)
    abort();
  return memory;
}

static problem assemble(int edge) {
  const size_t rows = (size_t)edge * edge * edge;
  problem p = {(int)rows,
               0,
               allocate(rows + 1, sizeof(int)),
               allocate(7 * rows, sizeof(int)),
               allocate(7 * rows, sizeof(double)),
               allocate(rows, sizeof(double))};
  const int steps[] = {-edge * edge, -edge, -1, 0, 1, edge, edge * edge};
  for (int i = 0; i < p.rows; p.start[++i] = p.entries) {
    const int x = i % edge, y = i / edge % edge, z = i / edge / edge;
    const bool inside[] = {z > 0, y > 0, x > 0, true, x < edge - 1, y < edge - 1, z < edge - 1};
    for (int k = 0; k < 7; k++)
      if (inside[k]) {
        p.column[p.entries] = i + steps[k];
        p.value[p.entries++] = steps[k] ? -1 : 6;
      }
    p.b[i] = 1;
  }
  return p;
}

static double relative_residual(const problem *p, const double *x) {
  double sum = 0;
  for (int i = 0; i < p->rows; i++) {
    double r = p->b[i];
    for (int k = p->start[i]; k < p->start[i + 1]; k++)
      r -= p->value[k] * x[p->column[k]];
    sum += r * r;
  }
  return sqrt(sum / p->rows);
}

static bool time_rounds(const problem *p, const char *path, double *solution) {
  AMGX_config_handle config = NULL;
  AMGX_resources_handle resources = NULL;
  AMGX_matrix_handle matrix = NULL;
  AMGX_vector_handle b = NULL, x = NULL;
  AMGX_solver_handle solver = NULL;
  AMGX_SOLVE_STATUS status = AMGX_SOLVE_FAILED;
  AMGX_SAFE_CALL(AMGX_config_create_from_file_and_string(&config, path, "exception_handling=1"));
  AMGX_SAFE_CALL(AMGX_resources_create_simple(&resources, config));
  AMGX_matrix_create(&matrix, resources, AMGX_mode_dDDI);
  AMGX_vector_create(&b, resources, AMGX_mode_dDDI);
  AMGX_vector_create(&x, resources, AMGX_mode_dDDI);
  AMGX_solver_create(&solver, resources, AMGX_mode_dDDI, config);
  for (int round = 1, iterations = 0; round <= ROUNDS; round++) {
    struct timespec clock = {0};
    seconds_since(&clock);
    AMGX_matrix_upload_all(matrix, p->rows, p->entries, 1, 1, p->start, p->column, p->value, NULL);
    AMGX_vector_upload(b, p->rows, 1, p->b);
    AMGX_vector_set_zero(x, p->rows, 1);
    const double upload = seconds_since(&clock);
    AMGX_solver_setup(solver, matrix);
    const double setup = seconds_since(&clock);
    AMGX_solver_solve(solver, b, x);
    const double solve = seconds_since(&clock);
    AMGX_solver_get_iterations_number(solver, &iterations);
    printf("round %d: upload %.4f s, set-up %.4f s, solve %.4f s, %d iterations\n", round, upload,
           setup, solve, iterations);
  }
  AMGX_solver_get_status(solver, &status);
  AMGX_vector_download(x, solution);
  AMGX_solver_destroy(solver);
  AMGX_vector_destroy(x);
  AMGX_vector_destroy(b);
  AMGX_matrix_destroy(matrix);
  AMGX_resources_destroy(resources);
  AMGX_config_destroy(config);
  return status == AMGX_SOLVE_SUCCESS;
}

static void destroy(const problem *p, void (*release)(void *)) {
  release(p->start);
  release(p->column);
  release(p->value);
  release(p->b);
}

int main(int argc, char **argv) {
  const long edge = argc == 3 ? strtol(argv[1], NULL, 10) : 0;
  if (edge < 1 || edge > LONGEST_EDGE) {
    fprintf(stderr, "usage: p7_amgx_timing EDGE CONFIG, with an edge of 1 to %d\n", LONGEST_EDGE);
    return 2;
  }
  const problem host = assemble((int)edge);
  const size_t rows = host.rows, entries = host.entries;
  const problem placed = {host.rows,
                          host.entries,
                          gpu_copy_of(host.start, (rows + 1) * sizeof(int)),
                          gpu_copy_of(host.column, entries * sizeof(int)),
                          gpu_copy_of(host.value, entries * sizeof(double)),
                          gpu_copy_of(host.b, rows * sizeof(double))};
  double *x = allocate(rows, sizeof *x);
  const bool converged = time_rounds(&placed, argv[2], x);
  printf("relative residual %.3e\n", relative_residual(&host, x));
  free(x);
  destroy(&placed, gpu_free);
  destroy(&host, free);
  return converged ? 0 : 3;
}
