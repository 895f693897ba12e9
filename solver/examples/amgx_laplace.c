/* Solves -u'' = 1 on (0, 1) with u = 0 at both ends, through AMGX's C interface and without MPI.
 * An argument is added to the config. */
#include <amgx_c.h>

#include <math.h>

enum { ROWS = 999 };

static const char *const method =
    "config_version=2, exception_handling=1, solver(main)=PCG, main:monitor_residual=1,"
    "main:convergence=RELATIVE_INI, main:tolerance=1e-9, main:preconditioner(amg)=AMG,"
    "amg:max_iters=1";

int main(int argc, char **argv) {
  static int start[ROWS + 1], column[3 * ROWS];
  static double value[3 * ROWS], f[ROWS], u[ROWS];
  const double h = 1.0 / (ROWS + 1);
  int entries = 0;
  for (int i = 0; i < ROWS; start[++i] = entries) {
    for (int j = i > 0 ? i - 1 : 0; j <= i + 1 && j < ROWS; j++) {
      column[entries] = j;
      value[entries++] = j == i ? 2 : -1;
    }
    f[i] = h * h;
  }

  AMGX_config_handle config = NULL;
  AMGX_resources_handle resources = NULL;
  AMGX_SAFE_CALL(AMGX_initialize());
  AMGX_SAFE_CALL(AMGX_config_create(&config, method));
  AMGX_SAFE_CALL(AMGX_config_add_parameters(&config, argc > 1 ? argv[1] : ""));
  AMGX_SAFE_CALL(AMGX_resources_create_simple(&resources, config));

  /* From here on, exception_handling=1 ends the program after an error. */
  AMGX_matrix_handle matrix = NULL;
  AMGX_vector_handle b = NULL, x = NULL;
  AMGX_solver_handle solver = NULL;
  AMGX_matrix_create(&matrix, resources, AMGX_mode_dDDI);
  AMGX_vector_create(&b, resources, AMGX_mode_dDDI);
  AMGX_vector_create(&x, resources, AMGX_mode_dDDI);
  AMGX_solver_create(&solver, resources, AMGX_mode_dDDI, config);
  AMGX_matrix_upload_all(matrix, ROWS, entries, 1, 1, start, column, value, NULL);
  AMGX_vector_upload(b, ROWS, 1, f);
  AMGX_vector_set_zero(x, ROWS, 1);
  AMGX_solver_setup(solver, matrix);
  AMGX_solver_solve(solver, b, x);
  AMGX_vector_download(x, u);

  AMGX_SOLVE_STATUS status = AMGX_SOLVE_FAILED;
  int iterations = 0;
  double error = 0;
  AMGX_solver_get_status(solver, &status);
  AMGX_solver_get_iterations_number(solver, &iterations);
  for (int i = 0; i < ROWS; i++)
    error = fmax(error, fabs(u[i] - (i + 1) * h * (1 - (i + 1) * h) / 2));
  printf("status %d after %d iterations, largest error %.1e\n", (int)status, iterations, error);

  AMGX_solver_destroy(solver);
  AMGX_vector_destroy(x);
  AMGX_vector_destroy(b);
  AMGX_matrix_destroy(matrix);
  AMGX_resources_destroy(resources);
  AMGX_config_destroy(config);
  AMGX_finalize();
  return (int)status;
}
