/* Wrong handles, sizes and arrays give a code and a message, and the objects stay usable. */
#include "client.h"
#include "gpu.h"

#define FORM(...) ((system_form){.mode = AMGX_mode_dDDI, .block = 1, .on_gpu = true, __VA_ARGS__})
#define BAD(call) REFUSED(call, "handle is")

static void finish_with_a_solve(amgx_client *c) {
  system_make(&c->system, c->system.form);
  OK(client_load(c));
  OK(AMGX_solver_solve(c->solver, c->b, c->x));
  client_assert_solved(c);
  client_destroy(c, 0);
}

static void refuse_as_config_or_resources(const amgx_client *c, void *bad) {
  static amgx_client made;
  MPI_Comm comm = MPI_COMM_WORLD;
  int n = 0, *list = NULL, **lists = NULL;
  void *array = NULL;
  BAD(AMGX_config_add_parameters(&(AMGX_config_handle){bad}, ""));
  BAD(AMGX_config_get_default_number_of_rings(bad, &n));
  BAD(AMGX_config_destroy(bad));
  BAD(AMGX_resources_create(&made.resources, bad, &comm, 1, &n));
  BAD(AMGX_resources_create_simple(&made.resources, bad));
  BAD(AMGX_solver_create(&made.solver, c->resources, AMGX_mode_dDDI, bad));
  BAD(AMGX_resources_destroy(bad));
  BAD(AMGX_matrix_create(&made.matrix, bad, AMGX_mode_dDDI));
  BAD(AMGX_vector_create(&made.b, bad, AMGX_mode_dDDI));
  BAD(AMGX_solver_create(&made.solver, bad, AMGX_mode_dDDI, c->config));
  BAD(AMGX_read_system_global(&n, &n, &n, &n, &list, &array, &array, &array, &array, &array, bad,
                              AMGX_mode_dDDI, "a.mtx", 1, 1, NULL, 0, NULL));
  BAD(AMGX_read_system_maps_one_ring(&n, &n, &n, &n, &list, &list, &array, &array, &array, &array,
                                     &n, &list, &list, &lists, &list, &lists, bad, AMGX_mode_dDDI,
                                     "a.mtx", 1, 1, NULL, 0, NULL));
  assert_true(!made.resources && !made.matrix && !made.b && !made.solver);
}

static void refuse_as_matrix(const amgx_client *c, void *bad) {
  int n = 0, start[] = {0, 1};
  double one = 1;
  BAD(AMGX_matrix_upload_all(bad, 1, 1, 1, 1, start, start, &one, NULL));
  BAD(AMGX_matrix_upload_all_global(bad, 1, 1, 1, 1, 1, start, &(int64_t){0}, &one, NULL, 1, 1,
                                    NULL));
  BAD(AMGX_matrix_upload_all_global_32(bad, 1, 1, 1, 1, 1, start, start, &one, NULL, 1, 1, NULL));
  BAD(AMGX_matrix_upload_distributed(bad, 1, 1, 1, 1, 1, start, start, &one, NULL, NULL));
  BAD(AMGX_matrix_comm_from_maps(bad, 1, 1, 0, NULL, NULL, NULL, NULL, NULL));
  BAD(AMGX_matrix_comm_from_maps_one_ring(bad, 1, 0, NULL, NULL, NULL, NULL, NULL));
  BAD(AMGX_matrix_replace_coefficients(bad, 1, 1, &one, NULL));
  BAD(AMGX_matrix_download_all(bad, start, start, &one, &(void *){NULL}));
  BAD(AMGX_matrix_get_size(bad, &n, &n, &n));
  BAD(AMGX_matrix_get_nnz(bad, &n));
  BAD(AMGX_matrix_vector_multiply(bad, c->b, c->x));
  BAD(AMGX_matrix_set_boundary_separation(bad, 0));
  BAD(AMGX_matrix_attach_coloring(bad, &n, 1, 1));
  BAD(AMGX_matrix_attach_geometry(bad, &one, &one, &one, 1));
  BAD(AMGX_matrix_check_symmetry(bad, &n, &n));
  BAD(AMGX_matrix_check_diag_dominant(bad, &n));
  BAD(AMGX_matrix_destroy(bad));
  BAD(AMGX_vector_bind(c->b, bad));
  BAD(AMGX_solver_setup(c->solver, bad));
  BAD(AMGX_solver_resetup(c->solver, bad));
  BAD(AMGX_solver_calculate_residual_norm(c->solver, bad, c->b, c->x, &one));
  BAD(AMGX_read_system(bad, c->b, c->x, "a.mtx"));
  BAD(AMGX_read_system_distributed(bad, c->b, c->x, "a.mtx", 1, 1, NULL, 0, NULL));
  BAD(AMGX_write_system(bad, c->b, c->x, client_path("a.mtx")));
  BAD(AMGX_write_system_distributed(bad, c->b, c->x, client_path("a.mtx"), 1, 1, NULL, 0, NULL));
  BAD(AMGX_generate_distributed_poisson_7pt(bad, c->b, c->x, 1, 1, 2, 2, 2, 1, 1, 1));
}

static void refuse_as_vector(const amgx_client *c, void *bad) {
  int n = 0;
  double one = 1;
  BAD(AMGX_vector_upload(bad, 1, 1, &one));
  BAD(AMGX_vector_download(bad, &one));
  BAD(AMGX_vector_set_zero(bad, 1, 1));
  BAD(AMGX_vector_set_random(bad, 1));
  BAD(AMGX_vector_get_size(bad, &n, &n));
  BAD(AMGX_vector_bind(bad, c->matrix));
  BAD(AMGX_vector_destroy(bad));
  BAD(AMGX_matrix_vector_multiply(c->matrix, bad, c->x));
  BAD(AMGX_matrix_vector_multiply(c->matrix, c->b, bad));
  BAD(AMGX_solver_solve(c->solver, bad, c->x));
  BAD(AMGX_solver_solve_with_0_initial_guess(c->solver, c->b, bad));
  BAD(AMGX_solver_calculate_residual_norm(c->solver, c->matrix, bad, c->x, &one));
  BAD(AMGX_solver_calculate_residual_norm(c->solver, c->matrix, c->b, bad, &one));
  if (!bad) /* a whole system may go without its vectors */
    return;
  BAD(AMGX_read_system(c->matrix, bad, c->x, "a.mtx"));
  BAD(AMGX_write_system(c->matrix, c->b, bad, client_path("a.mtx")));
  BAD(AMGX_generate_distributed_poisson_7pt(c->matrix, bad, c->x, 1, 1, 2, 2, 2, 1, 1, 1));
}

static void refuse_as_solver(const amgx_client *c, void *bad) {
  double norm = 0;
  BAD(AMGX_solver_setup(bad, c->matrix));
  BAD(AMGX_solver_resetup(bad, c->matrix));
  BAD(AMGX_solver_solve(bad, c->b, c->x));
  BAD(AMGX_solver_solve_with_0_initial_guess(bad, c->b, c->x));
  BAD(AMGX_solver_get_status(bad, &(AMGX_SOLVE_STATUS){0}));
  BAD(AMGX_solver_get_iterations_number(bad, &(int){0}));
  BAD(AMGX_solver_get_iteration_residual(bad, 0, 0, &norm));
  BAD(AMGX_solver_calculate_residual_norm(bad, c->matrix, c->b, c->x, &norm));
  BAD(AMGX_solver_destroy(bad));
}

static void refuse_as_distribution(const amgx_client *c, void *bad) {
  const int start[] = {0, 1};
  BAD(AMGX_distribution_set_partition_data(bad, AMGX_DIST_PARTITION_VECTOR, start));
  BAD(AMGX_distribution_set_32bit_colindices(bad, 1));
  BAD(AMGX_distribution_destroy(bad));
  REFUSED(AMGX_matrix_upload_distributed(c->matrix, 1, 1, 1, 1, 1, start, start, &(double){1}, NULL,
                                         bad),
          "distribution handle");
}

static void null_stale_and_foreign_handles_are_refused(void **state) {
  (void)state;
  static amgx_client old;
  AMGX_distribution_handle live = NULL, stale = NULL;
  OK(client_create(&old, FORM(.route = GLOBAL_64), ""));
  OK(AMGX_distribution_create(&stale, old.config));
  OK(AMGX_distribution_destroy(stale));
  client_destroy(&old, 0);
  amgx_client *c = client_ready(FORM(.route = GLOBAL_64), "");
  OK(AMGX_distribution_create(&live, c->config));
  const struct {
    void (*refuse)(const amgx_client *, void *);
    void *bad[4];
  } kinds[] = {{refuse_as_config_or_resources, {NULL, old.config, old.resources, live}},
               {refuse_as_vector, {NULL, old.b, c->matrix, c}},
               {refuse_as_matrix, {NULL, old.matrix, c->b, c}},
               {refuse_as_solver, {NULL, old.solver, c->config, c}},
               {refuse_as_distribution, {NULL, stale, c->solver, c}}};
  for (int k = 0; k < 5 * 4; k++)
    kinds[k / 4].refuse(c, kinds[k / 4].bad[k % 4]);
  OK(AMGX_distribution_destroy(live));
  finish_with_a_solve(c);
}

static void objects_of_other_modes_or_resources_do_not_mix(void **state) {
  (void)state;
  static amgx_client other;
  amgx_client *c = client_ready(FORM(.route = OFFSETS_32), "");
  AMGX_vector_handle single = NULL;
  OK(client_create(&other, c->system.form, ""));
  OK(AMGX_vector_create(&single, c->resources, AMGX_mode_dFFI));
  REFUSED(AMGX_solver_solve(c->solver, c->b, single), "different modes");
  REFUSED(AMGX_solver_solve(c->solver, other.b, c->x), "different resources");
  REFUSED(AMGX_solver_setup(other.solver, c->matrix), "different resources");
  REFUSED(AMGX_solver_solve(c->solver, c->x, c->x), "different vectors");
  REFUSED(AMGX_matrix_vector_multiply(c->matrix, c->x, c->x), "different");
  REFUSED(AMGX_solver_solve(other.solver, other.b, other.x), "set it up first");
  REFUSED(AMGX_solver_setup(other.solver, other.matrix), "upload it first");
  assert_int_equal(client_status(c), AMGX_SOLVE_FAILED);
  OK(AMGX_vector_destroy(single));
  FAILS(AMGX_vector_create(&single, c->resources, AMGX_mode_dZZI), AMGX_RC_BAD_MODE, "real");
  FAILS(AMGX_vector_create(&single, c->resources, AMGX_unset), AMGX_RC_BAD_MODE, "real");
  finish_with_a_solve(&other);
  finish_with_a_solve(c);
}

static void null_pointers_are_refused(void **state) {
  (void)state;
  amgx_client *c = client_ready(FORM(.route = GLOBAL_32), "");
  const test_system *s = &c->system;
  MPI_Comm comm = MPI_COMM_WORLD, none = MPI_COMM_NULL;
  AMGX_resources_handle resources = NULL;
  REFUSED(AMGX_get_api_version(NULL, NULL), "null");
  REFUSED(AMGX_get_build_info_strings(NULL, NULL, NULL), "null");
  REFUSED(AMGX_get_error_string(AMGX_RC_OK, NULL, 8), "null");
  REFUSED(AMGX_config_create(NULL, ""), "null");
  REFUSED(AMGX_config_create(&(AMGX_config_handle){NULL}, NULL), "null");
  REFUSED(AMGX_config_create_from_file(&(AMGX_config_handle){NULL}, NULL), "null");
  REFUSED(AMGX_config_add_parameters(NULL, ""), "null");
  REFUSED(AMGX_config_get_default_number_of_rings(c->config, NULL), "null");
  REFUSED(AMGX_resources_create(&resources, c->config, &comm, 1, NULL), "devices");
  REFUSED(AMGX_resources_create(&resources, c->config, &none, 1, &(int){0}), "null");
  REFUSED(AMGX_resources_create_simple(NULL, c->config), "null");
  REFUSED(AMGX_matrix_create(NULL, c->resources, AMGX_mode_dDDI), "null");
  REFUSED(AMGX_solver_create(NULL, c->resources, AMGX_mode_dDDI, c->config), "null");
  REFUSED(AMGX_matrix_get_size(c->matrix, NULL, NULL, NULL), "null");
  REFUSED(AMGX_matrix_get_nnz(c->matrix, NULL), "null");
  REFUSED(AMGX_matrix_download_all(c->matrix, NULL, NULL, NULL, NULL), "null");
  REFUSED(AMGX_matrix_check_symmetry(c->matrix, NULL, NULL), "null");
  REFUSED(AMGX_matrix_check_diag_dominant(c->matrix, NULL), "null");
  REFUSED(AMGX_vector_upload(c->b, 1, 1, NULL), "null");
  REFUSED(on_any_rank(AMGX_vector_download(c->b, NULL)), s->rows ? "null" : "");
  REFUSED(AMGX_vector_get_size(c->b, NULL, NULL), "null");
  REFUSED(AMGX_solver_get_status(c->solver, NULL), "null");
  REFUSED(AMGX_solver_get_iterations_number(c->solver, NULL), "null");
  REFUSED(AMGX_solver_get_iteration_residual(c->solver, 0, 0, NULL), "null");
  REFUSED(AMGX_solver_calculate_residual_norm(c->solver, c->matrix, c->b, c->x, NULL), "null");
  REFUSED(AMGX_read_system(c->matrix, c->b, c->x, NULL), "null");
  REFUSED(AMGX_write_system(c->matrix, c->b, c->x, NULL), "null");
  REFUSED(AMGX_matrix_upload_all(c->matrix, NODES, 1, 1, 1, NULL, NULL, NULL, NULL), "null");
  finish_with_a_solve(c);
}

static void wrong_sizes_on_one_rank_are_refused_on_all(void **state) {
  (void)state;
  amgx_client *c = client_ready(FORM(.route = GLOBAL_32, .scattered = true), "");
  const test_system *s = &c->system;
  const int last = s->rank == s->ranks - 1;
  double norm = 0;
  OK(AMGX_vector_set_zero(c->x, s->rows - last, 1));
  REFUSED(AMGX_solver_solve(c->solver, c->b, c->x), "x has");
  REFUSED(AMGX_solver_solve(c->solver, c->x, c->b), "b has");
  REFUSED(AMGX_matrix_vector_multiply(c->matrix, c->b, c->x), "y has");
  REFUSED(AMGX_solver_calculate_residual_norm(c->solver, c->matrix, c->b, c->x, &norm), "x has");
  REFUSED(AMGX_write_system(c->matrix, c->b, c->x, client_path("a.mtx")), "x has");
  REFUSED(AMGX_matrix_replace_coefficients(c->matrix, s->rows, s->entries + last, s->value, NULL),
          "were uploaded");
  REFUSED(AMGX_matrix_replace_coefficients(c->matrix, s->rows, s->entries, s->value, s->value),
          "outside diagonal");
  OK(AMGX_matrix_replace_coefficients(c->matrix, NODES, s->entries, s->value, NULL));
  REFUSED(AMGX_matrix_attach_coloring(c->matrix, &(int){0}, s->rows + 1, 1), "rows are given");
  REFUSED(AMGX_vector_upload(c->b, -1, 1, s->b), "cannot have");
  REFUSED(AMGX_vector_set_zero(c->b, 1, 0), "cannot have");
  REFUSED(AMGX_generate_distributed_poisson_7pt(c->matrix, c->b, c->x, 1, 1, 2, 2, 2, 1, 2, 5),
          "parts do not make");
  REFUSED(AMGX_generate_distributed_poisson_7pt(c->matrix, c->b, c->x, 1, 1, 2000, 2000, 2000,
                                                s->ranks, 1, 1),
          "cannot hold");
#define UPLOAD(all_rows, rows, entries, across, down)                                              \
  AMGX_matrix_upload_all_global_32(c->matrix, all_rows, rows, entries, across, down, s->start,     \
                                   s->column, s->value, NULL, 1, 1, s->owner)
  REFUSED(UPLOAD(NODES + last, s->rows, s->entries, 1, 1), "is said to have");
  REFUSED(UPLOAD(NODES, last ? -1 : s->rows, s->entries, 1, 1), "cannot have");
  REFUSED(UPLOAD(NODES, s->rows, s->entries - last, 1, 1), "row pointers");
  REFUSED(UPLOAD(NODES, s->rows, s->entries, 1 - last, 1), "cannot have");
  FAILS(UPLOAD(NODES, s->rows, s->entries, 1 + last, 1), AMGX_RC_NOT_SUPPORTED_BLOCKSIZE, "square");
  REFUSED(AMGX_solver_solve(c->solver, c->b, c->x), "upload it first");
  finish_with_a_solve(c);
}

/* By the upload or by the set-up. */
static void refuse_system(amgx_client *c, const char *words) {
  REFUSED(client_load(c), words);
  system_make(&c->system, c->system.form);
}

static void wrong_arrays_on_one_rank_are_refused_on_all(void **state) {
  (void)state;
  for (upload_route route = ALONE; route <= DISTRIBUTED_VECTOR; route++) {
    amgx_client *c = client_ready(FORM(.route = route, .scattered = true), "");
    test_system *s = &c->system;
    const bool spoils = route == ALONE || s->rank == s->ranks - 1;
    s->start[2] = spoils ? s->start[1] - 1 : s->start[2];
    refuse_system(c, "row pointers");
    s->column[3] = spoils ? NODES : s->column[3];
    refuse_system(c, "outside");
    s->column[3] = spoils ? -1 : s->column[3];
    refuse_system(c, "outside");
    s->value[3] = spoils ? INFINITY : s->value[3];
    refuse_system(c, "finite");
    if (route != ALONE) {
      s->owner[NODES - 1] = s->ranks;
      refuse_system(c, s->form.scattered ? "partition vector" : "offsets");
    }
    finish_with_a_solve(c);
  }
}

static void maps_that_do_not_fit_are_refused(void **state) {
  (void)state;
  amgx_client *c = client_ready(FORM(.route = FLAT_MAPS), "");
  const int ranks = c->system.ranks, partner = ranks - 1 - c->system.rank;
  const int start[] = {0, 1}, none[] = {0, 0}, zero = 0, one = 1;
#define MAPS(depth, neighbour, send, receive_start, receive)                                       \
  AMGX_matrix_comm_from_maps(c->matrix, depth, 1, 1, neighbour, start, send, receive_start, receive)
#define UPLOAD_ONE AMGX_matrix_upload_all(c->matrix, 1, 1, 1, 1, start, &zero, &(double){1}, NULL)
  REFUSED(MAPS(2, &partner, &zero, start, &one), "depth 1");
  REFUSED(MAPS(1, &ranks, &zero, start, &one), "must be a rank");
  REFUSED(MAPS(1, &partner, NULL, start, &one), "null");
  OK(MAPS(1, &partner, &one, start, &one));
  REFUSED(UPLOAD_ONE, "send map");
  OK(MAPS(1, &partner, &zero, start, &zero));
  REFUSED(UPLOAD_ONE, "each halo column once");
  OK(MAPS(1, &partner, &zero, none, &one));
  REFUSED(UPLOAD_ONE, "sends 1 rows");
  finish_with_a_solve(c);
}

static void a_gpu_that_does_not_exist_is_named(void **state) {
  (void)state;
  if (!gpu_is_used())
    skip();
  amgx_client *c = client_ready(FORM(.route = ALONE), "");
  AMGX_resources_handle resources = NULL;
  OK(AMGX_resources_create(&resources, c->config, NULL, 1, &(int){1000}));
  FAILS(AMGX_vector_create(&(AMGX_vector_handle){NULL}, resources, AMGX_mode_dDDI),
        AMGX_RC_CUDA_FAILURE, "GPU 1000, which the resources name");
  OK(AMGX_resources_destroy(resources));
  finish_with_a_solve(c);
}

int test_refusals(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(null_stale_and_foreign_handles_are_refused),
      cmocka_unit_test(objects_of_other_modes_or_resources_do_not_mix),
      cmocka_unit_test(null_pointers_are_refused),
      cmocka_unit_test(wrong_sizes_on_one_rank_are_refused_on_all),
      cmocka_unit_test(wrong_arrays_on_one_rank_are_refused_on_all),
      cmocka_unit_test(maps_that_do_not_fit_are_refused),
      cmocka_unit_test(a_gpu_that_does_not_exist_is_named)};
  return cmocka_run_group_tests_name("refusals", tests, NULL, NULL);
}
