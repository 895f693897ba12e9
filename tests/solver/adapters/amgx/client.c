#include "client.h"

#include "gpu.h"

#include <ftw.h>

static char printed[1 << 14], folder[1024];

const char *client_printed(void) {
  return printed;
}

void client_forget(void) {
  printed[0] = '\0';
}

void client_listen(const char *text, int length) {
  const size_t used = strlen(printed);
  assert_int_equal(length, strlen(text));
  snprintf(printed + used, sizeof printed - used, "%s", text);
}

AMGX_RC client_create(amgx_client *c, system_form form, const char *more) {
  MPI_Comm comm = MPI_COMM_WORLD;
  memset(c, 0, offsetof(amgx_client, system));
  system_make(&c->system, form);
  client_forget();
  TRY(AMGX_config_create(&c->config, CG_WITH_AMG));
  TRY(AMGX_config_add_parameters(&c->config, form.column_major ? "block_format=COL_MAJOR" : ""));
  TRY(AMGX_config_add_parameters(&c->config, more));
  TRY(form.route == ALONE ? AMGX_resources_create_simple(&c->resources, c->config)
                          : AMGX_resources_create(&c->resources, c->config, &comm, 1, &(int){0}));
  TRY(AMGX_matrix_create(&c->matrix, c->resources, form.mode));
  TRY(AMGX_vector_create(&c->b, c->resources, form.mode));
  TRY(AMGX_vector_create(&c->x, c->resources, form.mode));
  return on_any_rank(AMGX_solver_create(&c->solver, c->resources, form.mode, c->config));
}

AMGX_RC client_load(amgx_client *c) {
  TRY(system_upload(&c->system, c->matrix));
  TRY(AMGX_vector_bind(c->b, c->matrix));
  TRY(AMGX_vector_bind(c->x, c->matrix));
  TRY(system_upload_vector(&c->system, c->b, c->system.b));
  TRY(AMGX_vector_set_zero(c->x, c->system.rows, c->system.form.block));
  return on_any_rank(AMGX_solver_setup(c->solver, c->matrix));
}

amgx_client *client_ready(system_form form, const char *more) {
  static amgx_client client;
  if (client_create(&client, form, more) || client_load(&client))
    fail_msg("%s", printed);
  return &client;
}

static AMGX_RC destroy_one(const amgx_client *c, int which) {
  switch (which) {
  case 0:
    return c->solver ? AMGX_solver_destroy(c->solver) : AMGX_RC_OK;
  case 1:
    return c->x ? AMGX_vector_destroy(c->x) : AMGX_RC_OK;
  case 2:
    return c->b ? AMGX_vector_destroy(c->b) : AMGX_RC_OK;
  case 3:
    return c->matrix ? AMGX_matrix_destroy(c->matrix) : AMGX_RC_OK;
  case 4:
    return c->resources ? AMGX_resources_destroy(c->resources) : AMGX_RC_OK;
  default:
    return c->config ? AMGX_config_destroy(c->config) : AMGX_RC_OK;
  }
}

void client_destroy(amgx_client *c, int order) {
  int left[CLIENT_HANDLES] = {0, 1, 2, 3, 4, 5};
  for (int count = CLIENT_HANDLES; count > 0; order /= count--) {
    OK(destroy_one(c, left[order % count]));
    left[order % count] = left[count - 1];
  }
}

AMGX_SOLVE_STATUS client_status(const amgx_client *c) {
  AMGX_SOLVE_STATUS status = AMGX_SOLVE_FAILED;
  OK(AMGX_solver_get_status(c->solver, &status));
  return status;
}

int client_iterations(const amgx_client *c) {
  int iterations = -1;
  OK(AMGX_solver_get_iterations_number(c->solver, &iterations));
  return iterations;
}

void client_assert_solved(const amgx_client *c) {
  const test_system *s = &c->system;
  const bool single = AMGX_GET_MODE_VAL(AMGX_VecPrecision, s->form.mode) == AMGX_vecFloat;
  double x[NODES * MOST_BLOCK];
  assert_int_equal(client_status(c), AMGX_SOLVE_SUCCESS);
  OK(system_download_vector(s, c->x, x));
  for (int k = 0; k < s->rows * s->form.block; k++)
    if (!(fabs(x[k] - s->x[k]) < (single ? 1e-3 : 1e-7)))
      fail_msg("x[%d] is %.9g, not %g, with the seed %d", k, x[k], s->x[k], s->form.seed);
}

const char *client_path(const char *name) {
  static char path[2 * sizeof folder];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  return path;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
  (void)facts, (void)kind, (void)place;
  return remove(path);
}

int client_main(int argc, char **argv, int (*const *groups)(void)) {
  int provided = 0, rank = 0, ranks = 0, failed = 0;
  const char *temporary = getenv("TMPDIR");
  gpu_is_used(); /* some transports of MPI want the CUDA context first */
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  snprintf(folder, sizeof folder, "%s/amgx-XXXXXX", temporary ? temporary : "/tmp");
  if (ranks > MOST_RANKS || (rank == 0 ? !mkdtemp(folder) : !freopen("/dev/null", "w", stdout)))
    MPI_Abort(MPI_COMM_WORLD, 1);
  MPI_Bcast(folder, sizeof folder, MPI_CHAR, 0, MPI_COMM_WORLD);
  if (ranks > 1) /* a rank that left a test alone would hang the others */
    setenv("CMOCKA_TEST_ABORT", "1", 1);
  AMGX_SAFE_CALL(AMGX_initialize());
  AMGX_SAFE_CALL(AMGX_register_print_callback(client_listen));
  for (; *groups; groups++)
    failed += (*groups)();
  AMGX_SAFE_CALL(AMGX_finalize());
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0)
    nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
  MPI_Finalize();
  return failed != 0;
}
