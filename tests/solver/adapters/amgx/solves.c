/* Uploads in every form, solves, and what can be asked about them. */
#include "client.h"
#include "gpu.h"

#define FORM(...) ((system_form){.mode = AMGX_mode_dDDI, .on_gpu = true, __VA_ARGS__})
#define SCALAR FORM(.route = GLOBAL_64, .block = 1, .scattered = true)
#define ONE_CYCLE                                                                                  \
  "config_version=2,solver(main)=AMG,main:max_iters=1,main:monitor_residual=0,"                    \
  "main:preconditioner(amg)=NOSOLVER"

enum { LENGTH = NODES * MOST_BLOCK };

static const AMGX_Mode modes[] = {AMGX_mode_dDDI, AMGX_mode_hDDI, AMGX_mode_dDFI,
                                  AMGX_mode_hDFI, AMGX_mode_dFFI, AMGX_mode_hFFI};

/* Of b - A x, for one component of the blocks or, with -1, for all. `power` is 1 or 2. */
static double residual_norm(const amgx_client *c, int component, double power) {
  const test_system *s = &c->system;
  const int block = s->form.block;
  double own[LENGTH], x[LENGTH] = {0}, sum = 0;
  OK(system_download_vector(s, c->x, own));
  for (int k = 0; k < s->rows * block; k++)
    x[s->node[k / block] * block + k % block] = own[k];
  MPI_Allreduce(MPI_IN_PLACE, x, LENGTH, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  for (int k = 0; k < s->rows * block; k++) {
    double r = s->b[k];
    for (int column = 0; column < NODES * block; column++)
      r -= system_entry(s, s->node[k / block] * block + k % block, column) * x[column];
    sum += component < 0 || k % block == component ? pow(fabs(r), power) : 0;
  }
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return pow(sum, 1 / power);
}

static void assert_near(double found, double expected) {
  if (!(fabs(found - expected) <= 1e-5 * fabs(expected)))
    fail_msg("%.9g is not %.9g", found, expected);
}

static double history(const amgx_client *c, int iteration, int component) {
  double norm = NAN;
  OK(AMGX_solver_get_iteration_residual(c->solver, iteration, component, &norm));
  return norm;
}

static void renew_values(amgx_client *c, int seed) {
  system_reseed(&c->system, seed);
  OK(system_replace(&c->system, c->matrix));
  OK(system_upload_vector(&c->system, c->b, c->system.b));
}

static void every_route_and_mode_solves_and_takes_new_values(void **state) {
  (void)state;
  for (int seed = 0; seed < 6 * ROUTES; seed++) {
    const unsigned draw = (unsigned)(seed + 1) * 0x9e3779b1U >> 20;
    const system_form form = {.mode = modes[seed / ROUTES],
                              .route = seed % ROUTES,
                              .block = 1 + (int)(draw % MOST_BLOCK),
                              .seed = seed,
                              .outside_diagonal = draw & 4,
                              .column_major = draw & 8,
                              .scattered = draw & 16,
                              .on_gpu = draw & 96};
    amgx_client *c =
        client_ready(form, draw & 128 ? "config_version=2,amg:structure_reuse_levels=-1" : "");
    OK(AMGX_solver_solve(c->solver, c->b, c->x));
    client_assert_solved(c);
    renew_values(c, seed + 1000);
    if (seed % 3)
      OK((seed % 3 == 1 ? AMGX_solver_resetup : AMGX_solver_setup)(c->solver, c->matrix));
    OK(AMGX_solver_solve(c->solver, c->b, c->x));
    client_assert_solved(c);
    client_destroy(c, seed * 67);
  }
}

static void a_matrix_can_be_uploaded_again_in_another_form(void **state) {
  (void)state;
  amgx_client *c = client_ready(SCALAR, "config_version=2,amg:structure_reuse_levels=-1");
  const upload_route routes[] = {RING_MAPS, OFFSETS_32, ALONE, GLOBAL_32};
  for (int k = 0; k < 4; k++) {
    system_make(&c->system, FORM(.route = routes[k], .block = 1 + k % 2, .seed = k));
    OK(client_load(c));
    OK(AMGX_solver_solve(c->solver, c->b, c->x));
    client_assert_solved(c);
  }
  client_destroy(c, 0);
}

static void the_history_holds_the_true_norms(void **state) {
  (void)state;
  amgx_client *c = client_ready(SCALAR, "config_version=2,main:tolerance=1e-6");
  const double first = residual_norm(c, 0, 2);
  OK(AMGX_solver_solve(c->solver, c->b, c->x));
  const int iterations = client_iterations(c);
  const double after_two = history(c, 2, 0);
  assert_near(history(c, 0, 0), first);
  assert_near(history(c, iterations, 0), residual_norm(c, 0, 2));
  assert_true(history(c, iterations, 0) <= 1e-6 * first);
  assert_true(history(c, iterations - 1, 0) > 1e-6 * first);
  REFUSED(AMGX_solver_get_iteration_residual(c->solver, iterations + 1, 0, &(double){0}),
          "the iterations 0 to");
  REFUSED(AMGX_solver_get_iteration_residual(c->solver, 0, 1, &(double){0}), "components");
  client_destroy(c, 1);

  c = client_ready(SCALAR, "config_version=2,main:max_iters=2");
  OK(AMGX_solver_solve(c->solver, c->b, c->x));
  assert_int_equal(client_status(c), AMGX_SOLVE_NOT_CONVERGED);
  assert_int_equal(client_iterations(c), 2);
  assert_int_equal(strstr(client_printed(), "raise max_iters") != NULL, c->system.rank == 0);
  assert_near(after_two, residual_norm(c, 0, 2));
  client_destroy(c, 2);
}

static void norms_go_by_component_unless_they_are_scalar(void **state) {
  (void)state;
  const char *configs[] = {"config_version=2,main:max_iters=2",
                           "config_version=2,main:max_iters=2,main:use_scalar_norm=1,main:norm=L1"};
  for (int scalar = 0; scalar < 2; scalar++) {
    amgx_client *c = client_ready(FORM(.route = OFFSETS_32, .block = 3), configs[scalar]);
    const double first = residual_norm(c, scalar ? -1 : 0, 2 - scalar);
    double norms[3] = {0};
    OK(AMGX_solver_solve(c->solver, c->b, c->x));
    OK(AMGX_solver_calculate_residual_norm(c->solver, c->matrix, c->b, c->x, norms));
    assert_near(history(c, 0, 0), first);
    for (int k = 0; k < (scalar ? 1 : 3); k++) {
      assert_near(norms[k], residual_norm(c, scalar ? -1 : k, 2 - scalar));
      assert_near(history(c, 2, k), norms[k]);
    }
    assert_true(!scalar || norms[1] == 0);
    client_destroy(c, 3);
  }
}

static void a_norm_has_the_type_of_the_vectors_and_the_latest_values(void **state) {
  (void)state;
  amgx_client *c =
      client_ready((system_form){.mode = AMGX_mode_dFFI, .route = GLOBAL_32, .block = 1}, "");
  float norm[2] = {0};
  OK(system_upload_vector(&c->system, c->x, c->system.x));
  renew_values(c, 5);
  OK(AMGX_solver_calculate_residual_norm(c->solver, c->matrix, c->b, c->x, norm));
  assert_near(norm[0], residual_norm(c, 0, 2));
  assert_true(norm[1] == 0);
  client_destroy(c, 4);
}

static void a_solve_starts_from_x_unless_told_otherwise(void **state) {
  (void)state;
  amgx_client *c = client_ready(SCALAR, "");
  OK(system_upload_vector(&c->system, c->x, c->system.x));
  OK(AMGX_solver_solve(c->solver, c->b, c->x));
  assert_int_equal(client_iterations(c), 0);
  client_assert_solved(c);
  OK(AMGX_solver_solve_with_0_initial_guess(c->solver, c->b, c->x));
  assert_true(client_iterations(c) > 2);
  client_assert_solved(c);
  client_destroy(c, 5);
}

static void one_unmonitored_cycle_is_a_preconditioner(void **state) {
  (void)state;
  amgx_client *c = client_ready(SCALAR, ONE_CYCLE);
  double once[LENGTH], again[LENGTH], last = residual_norm(c, 0, 2);
  client_forget();
  for (int cycle = 0; cycle < 5; cycle++) {
    OK(AMGX_solver_solve(c->solver, c->b, c->x));
    assert_int_equal(client_status(c), AMGX_SOLVE_SUCCESS);
    assert_int_equal(client_iterations(c), 1);
    const double norm = residual_norm(c, 0, 2);
    assert_true(norm < last);
    last = norm;
    if (cycle == 0)
      OK(system_download_vector(&c->system, c->x, once));
  }
  OK(AMGX_solver_solve_with_0_initial_guess(c->solver, c->b, c->x));
  OK(system_download_vector(&c->system, c->x, again));
  for (int i = 0; i < c->system.rows; i++)
    assert_near(again[i], once[i]);
  assert_string_equal(client_printed(), "");
  REFUSED(AMGX_solver_get_iteration_residual(c->solver, 0, 0, &last), "monitor_residual=1");
  client_destroy(c, 6);
}

static void divergence_and_numbers_that_are_none_are_no_success(void **state) {
  (void)state;
  amgx_client *c =
      client_ready(SCALAR, "config_version=2,solver(main)=BLOCK_JACOBI,main:relaxation_factor=1.9,"
                           "main:max_iters=5000,main:preconditioner(amg)=NOSOLVER");
  test_system *s = &c->system;
  OK(AMGX_solver_solve(c->solver, c->b, c->x));
  assert_int_equal(client_status(c), AMGX_SOLVE_DIVERGED);
  client_destroy(c, 7);

  c = client_ready(SCALAR, "");
  s->b[0] = s->rank == s->ranks - 1 ? NAN : s->b[0];
  OK(system_upload_vector(s, c->b, s->b));
  OK(AMGX_solver_solve(c->solver, c->b, c->x));
  assert_int_not_equal(client_status(c), AMGX_SOLVE_SUCCESS);
  renew_values(c, 1);
  OK(AMGX_solver_solve_with_0_initial_guess(c->solver, c->b, c->x));
  client_assert_solved(c);
  client_destroy(c, 8);
}

static void a_matrix_multiplies_and_tells_its_properties(void **state) {
  (void)state;
  amgx_client *c =
      client_ready(FORM(.route = RING_MAPS, .block = 2, .scattered = true, .seed = 3), "");
  test_system *s = &c->system;
  double product[LENGTH];
  int pattern = 0, values = 0, dominant = 0;
  OK(system_upload_vector(s, c->b, s->x));
  OK(AMGX_matrix_vector_multiply(c->matrix, c->b, c->x));
  OK(system_download_vector(s, c->x, product));
  assert_memory_equal(product, s->b, s->rows * sizeof(double[2]));
  OK(AMGX_matrix_check_symmetry(c->matrix, &pattern, &values));
  OK(AMGX_matrix_check_diag_dominant(c->matrix, &dominant));
  assert_true(pattern && values && dominant);

  s->value[4] -= s->rank == s->ranks - 1;
  OK(system_replace(s, c->matrix));
  OK(AMGX_matrix_check_symmetry(c->matrix, &pattern, &values));
  OK(AMGX_matrix_check_diag_dominant(c->matrix, &dominant));
  assert_true(pattern && !values && !dominant);

  system_make(s, FORM(.route = GLOBAL_64, .block = 1));
  s->column[1] = s->rank == 0 ? NODES - 1 : s->column[1];
  OK(system_upload(s, c->matrix));
  OK(AMGX_matrix_check_symmetry(c->matrix, &pattern, &values));
  assert_true(!pattern && !values);
  client_destroy(c, 9);
}

static void a_matrix_comes_back_as_it_went_in(void **state) {
  (void)state;
  for (int outside = 0; outside < 2; outside++) {
    amgx_client *c = client_ready(FORM(.block = 3, .outside_diagonal = outside), "");
    const test_system *s = &c->system;
    static test_system found;
    int across = 0, down = 0;
    const size_t bytes = s->entries * sizeof(double[9]);
    void *diagonal = &found, *value = gpu_allocate(bytes);
    OK(AMGX_matrix_get_size(c->matrix, &found.rows, &across, &down));
    OK(AMGX_matrix_get_nnz(c->matrix, &found.entries));
    assert_true(found.rows == NODES && found.entries == s->entries && across == 3 && down == 3);
    OK(AMGX_matrix_replace_coefficients(c->matrix, NODES, s->entries, NULL, NULL));
    OK(AMGX_matrix_download_all(c->matrix, found.start, found.column, value, &diagonal));
    gpu_copy(found.value, value, bytes);
    assert_memory_equal(found.start, s->start, sizeof s->start);
    assert_memory_equal(found.column, s->column, s->entries * sizeof(int));
    assert_memory_equal(found.value, s->value, bytes);
    assert_int_equal(diagonal != NULL, outside);
    if (diagonal)
      assert_memory_equal(diagonal, s->diagonal, sizeof(double[NODES][9]));
    free(diagonal);
    gpu_free(value);
    client_destroy(c, 10);
  }
}

static void a_matrix_of_zeros_may_come_with_a_spare_entry(void **state) {
  (void)state;
  amgx_client *c = client_ready(FORM(.block = 1), "");
  int entries = -1;
  OK(AMGX_matrix_upload_all(c->matrix, 2, 1, 1, 1, (int[]){0, 0, 0}, &(int){1}, &(double){0},
                            NULL));
  OK(AMGX_matrix_get_nnz(c->matrix, &entries));
  assert_int_equal(entries, 0);
  client_destroy(c, 0);
}

/* The solver cannot recognise the blocks of an unsymmetric matrix by itself. */
static void aggregation_keeps_the_blocks(void **state) {
  (void)state;
  amgx_client *c = client_ready(
      FORM(.block = 4),
      "config_version=2,amg:algorithm=AGGREGATION,amg:selector=SIZE_2,amg:print_grid_stats=1");
  int levels = 0;
  c->system.value[1] /= 2;
  client_forget();
  OK(client_load(c));
  const char *device = gpu_is_used() ? "(D)" : "(H)";
  for (const char *level = client_printed(); (level = strstr(level, device)); levels++)
    assert_int_equal(strtol(level += strlen(device), NULL, 10) % 4, 0);
  assert_true(levels > 3);
  client_destroy(c, 0);
}

/* Each entry of a scalar system times a block with 1 on its diagonal and 1/2 beside it. Jacobi by
 * blocks converges as on the scalar system, and Jacobi by rows diverges. */
static void strongly_coupled_blocks_converge_under_jacobi(void **state) {
  (void)state;
  enum { BLOCK = 3, AREA = BLOCK * BLOCK };
  static test_system scalar;
  amgx_client *c = client_ready(SCALAR, "");
  test_system *s = &c->system;
  scalar = *s;
  s->form.block = BLOCK;
  for (int k = 0; k < s->entries * AREA; k++)
    s->value[k] = scalar.value[k / AREA] * (k % AREA % (BLOCK + 1) ? 0.5 : 1);
  for (int k = 0; k < s->rows * BLOCK; k++) {
    s->x[k] = scalar.x[k / BLOCK] * (1 + k % BLOCK);
    s->b[k] = scalar.b[k / BLOCK] * (3 + 0.5 * (1 + k % BLOCK));
  }
  client_forget();
  OK(client_load(c));
  assert_int_equal(strstr(client_printed(), "Jacobi on blocks") != NULL, s->rank == 0);
  OK(AMGX_solver_solve(c->solver, c->b, c->x));
  client_assert_solved(c);
  assert_in_range(client_iterations(c), 1, 50);
  assert_null(strstr(client_printed(), " --"));
  client_destroy(c, 0);
}

static void hints_are_taken_and_vectors_are_filled(void **state) {
  (void)state;
  amgx_client *c = client_ready(FORM(.block = 2), "");
  double x[LENGTH] = {0}, y[LENGTH], mean = 0;
  int colours[NODES] = {0}, rows = 0, block = 0;
  OK(AMGX_matrix_set_boundary_separation(c->matrix, 1));
  OK(AMGX_matrix_attach_coloring(c->matrix, colours, NODES, 1));
  OK(AMGX_matrix_attach_geometry(c->matrix, x, x, NULL, NODES));
  OK(AMGX_vector_set_random(c->x, NODES));
  OK(AMGX_vector_get_size(c->x, &rows, &block));
  assert_true(rows == NODES && block == 2);
  OK(AMGX_pin_memory(x, sizeof x));
  OK(AMGX_vector_download(c->x, x));
  OK(AMGX_unpin_memory(x));
  OK(AMGX_vector_set_random(c->x, NODES));
  OK(AMGX_vector_download(c->x, y));
  for (int k = 0; k < 2 * NODES; k++) {
    assert_true(x[k] > 0 && x[k] < 1 && x[k] != y[k]);
    mean += x[k] / (2 * NODES);
  }
  assert_true(fabs(mean - 0.5) < 0.1);
  OK(AMGX_solver_solve(c->solver, c->b, c->x));
  client_assert_solved(c);
  client_destroy(c, 11);
}

static void objects_work_after_those_that_made_them_are_destroyed(void **state) {
  (void)state;
  amgx_client *c = client_ready(SCALAR, "");
  OK(AMGX_config_destroy(c->config));
  OK(AMGX_resources_destroy(c->resources));
  OK(AMGX_matrix_destroy(c->matrix));
  c->config = NULL, c->resources = NULL, c->matrix = NULL;
  OK(AMGX_finalize());
  OK(AMGX_initialize());
  OK(AMGX_solver_solve(c->solver, c->b, c->x));
  client_assert_solved(c);
  client_destroy(c, 12);
}

static void the_summaries_go_to_the_callback_of_the_first_rank(void **state) {
  (void)state;
  amgx_client *c = client_ready(SCALAR, "config_version=2,amg:print_grid_stats=1,"
                                        "main:print_solve_stats=1,main:obtain_timings=1");
  char total[64];
  OK(AMGX_solver_solve(c->solver, c->b, c->x));
  snprintf(total, sizeof total, "Total Iterations: %d\n", client_iterations(c));
  const char *lines[] = {"Number of Levels:", total, "solve(per iteration):"};
  for (int k = 0; k < 3; k++)
    assert_int_equal(strstr(client_printed(), lines[k]) != NULL, c->system.rank == 0);
  assert_int_equal(strstr(client_printed(), "device modes run on the CPU") != NULL,
                   c->system.rank == 0 && !gpu_is_used());
  client_destroy(c, 13);
}

int test_solves(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_route_and_mode_solves_and_takes_new_values),
      cmocka_unit_test(a_matrix_can_be_uploaded_again_in_another_form),
      cmocka_unit_test(the_history_holds_the_true_norms),
      cmocka_unit_test(norms_go_by_component_unless_they_are_scalar),
      cmocka_unit_test(a_norm_has_the_type_of_the_vectors_and_the_latest_values),
      cmocka_unit_test(a_solve_starts_from_x_unless_told_otherwise),
      cmocka_unit_test(one_unmonitored_cycle_is_a_preconditioner),
      cmocka_unit_test(divergence_and_numbers_that_are_none_are_no_success),
      cmocka_unit_test(a_matrix_multiplies_and_tells_its_properties),
      cmocka_unit_test(a_matrix_comes_back_as_it_went_in),
      cmocka_unit_test(a_matrix_of_zeros_may_come_with_a_spare_entry),
      cmocka_unit_test(aggregation_keeps_the_blocks),
      cmocka_unit_test(strongly_coupled_blocks_converge_under_jacobi),
      cmocka_unit_test(hints_are_taken_and_vectors_are_filled),
      cmocka_unit_test(objects_work_after_those_that_made_them_are_destroyed),
      cmocka_unit_test(the_summaries_go_to_the_callback_of_the_first_rank)};
  return cmocka_run_group_tests_name("solves", tests, NULL, NULL);
}
