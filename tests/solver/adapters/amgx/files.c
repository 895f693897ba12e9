/* Systems from files, to files, and from the generator. */
#include "file_routes.h"

static amgx_client client;

static void solve(const amgx_client *c) {
  OK(AMGX_solver_setup(c->solver, c->matrix));
  OK(AMGX_solver_solve(c->solver, c->b, c->x));
}

static void every_way_of_reading_gives_the_system(void **state) {
  (void)state;
  const AMGX_Mode modes[] = {AMGX_mode_dDDI, AMGX_mode_dFFI, AMGX_mode_hDFI};
  for (int seed = 0; seed < 2 * READ_ROUTES; seed++) {
    const read_route route = seed / 2;
    OK(client_create(&client,
                     (system_form){.mode = modes[seed % 3],
                                   .route = route == READ_ALONE ? ALONE : GLOBAL_64,
                                   .block = seed % 2 ? 3 : 1,
                                   .seed = seed,
                                   .scattered = seed % 3},
                     ""));
    system_write(&client.system, client_path("in.mtx"));
    OK(client_read(&client, route, client_path("in.mtx"), false));
    solve(&client);
    client_assert_solved(&client);
    client_destroy(&client, seed);
  }
}

static void without_a_partition_ranks_get_even_runs_of_rows(void **state) {
  (void)state;
  test_system *s = &client.system;
  for (read_route route = READ_DISTRIBUTED; route < READ_ROUTES; route++) {
    OK(client_create(&client, (system_form){.mode = AMGX_mode_dDDI, .route = GLOBAL_64, .block = 2},
                     ""));
    system_write(s, client_path("in.mtx"));
    OK(client_read(&client, route, client_path("in.mtx"), true));
    solve(&client);
    int block = 0, end = 0;
    OK(AMGX_vector_get_size(client.x, &s->rows, &block));
    assert_true(block == 2 && abs(s->rows * s->ranks - NODES) < s->ranks);
    MPI_Scan(&s->rows, &end, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    for (int i = 0; i < s->rows; i++)
      s->node[i] = end - s->rows + i;
    system_reseed(s, 0);
    client_assert_solved(&client);
    client_destroy(&client, route);
  }
}

/* The reader is checked above, against a file of the test's own. */
static void a_written_system_has_the_callers_numbering(void **state) {
  (void)state;
  const upload_route routes[] = {GLOBAL_32, RING_MAPS, OFFSETS_64};
  for (int k = 0; k < 3; k++) {
    system_form form = {.mode = AMGX_mode_dDDI,
                        .route = routes[k],
                        .block = 1 + k,
                        .outside_diagonal = k == 1,
                        .column_major = k == 2,
                        .scattered = true};
    amgx_client *c = client_ready(form, "");
    const test_system *s = &c->system;
    double x[NODES * MOST_BLOCK];
    OK(system_upload_vector(s, c->x, s->x));
    OK(k == 1 ? AMGX_write_system_distributed(c->matrix, c->b, c->x, client_path("out.mtx"), 1,
                                              s->ranks, NULL, NODES, s->owner)
              : AMGX_write_system(c->matrix, c->b, c->x, client_path("out.mtx")));
    client_destroy(c, k);
    form.route = ALONE;
    OK(client_create(&client, form, ""));
    OK(client_read(&client, READ_ALONE, client_path("out.mtx"), false));
    OK(AMGX_vector_download(client.x, x));
    assert_memory_equal(x, client.system.x, sizeof(double[NODES]) * form.block);
    OK(AMGX_vector_set_zero(client.x, NODES, form.block));
    solve(&client);
    client_assert_solved(&client);
    client_destroy(&client, k);
  }
}

static void bad_files_are_named_and_the_handles_stay_usable(void **state) {
  (void)state;
  amgx_client *c =
      client_ready((system_form){.mode = AMGX_mode_dDDI, .route = GLOBAL_64, .block = 1}, "");
  system_write(&c->system, client_path("in.mtx"));
  for (read_route route = 0; route < READ_ROUTES; route++)
    FAILS(client_read(c, route, client_path("absent.mtx"), false), AMGX_RC_IO_ERROR, "absent.mtx");
  FAILS(AMGX_read_system_distributed(c->matrix, c->b, c->x, client_path("in.mtx"), 1,
                                     c->system.ranks, NULL, NODES - 1, c->system.owner),
        AMGX_RC_IO_ERROR, "the partition vector has 209");
  FAILS(AMGX_write_system(c->matrix, c->b, c->x, client_path("absent/out.mtx")), AMGX_RC_IO_ERROR,
        "absent/out.mtx");
  solve(c);
  client_assert_solved(c);
  client_destroy(c, 0);
}

/* A product of sines is an eigenvector of the 7-point operator. */
static void the_generator_makes_the_seven_point_operator(void **state) {
  (void)state;
  enum { NX = 5, NY = 4, NZ = 3, CELLS = NX * NY * NZ };
  const int cells[] = {NX, NY, NZ}, strides[] = {1, NX, NX * NY};
  for (int cut = 0; cut < 3; cut++) {
    OK(client_create(&client,
                     (system_form){.mode = cut ? AMGX_mode_dDDI : AMGX_mode_dDFI,
                                   .route = GLOBAL_64,
                                   .block = 1},
                     ""));
    int parts[] = {1, 1, 1};
    parts[cut] = client.system.ranks;
    OK(AMGX_generate_distributed_poisson_7pt(client.matrix, client.b, client.x, 1, 1, NX, NY, NZ,
                                             parts[0], parts[1], parts[2]));
    double b[CELLS], x[CELLS], mode[CELLS], eigenvalue = 6;
    OK(AMGX_vector_download(client.b, b));
    OK(AMGX_vector_download(client.x, x));
    for (int i = 0; i < CELLS; i++) {
      assert_true(b[i] == 1 && x[i] == 1);
      mode[i] = 1;
    }
    for (int axis = 0; axis < 3; axis++) {
      const double angle = M_PI * (axis + 1) / (cells[axis] * parts[axis] + 1);
      const int first = axis == cut ? client.system.rank * cells[axis] : 0;
      eigenvalue -= 2 * cos(angle);
      for (int i = 0; i < CELLS; i++) {
        const int place = first + i / strides[axis] % cells[axis];
        mode[i] *= sin(angle * (place + 1));
      }
    }
    OK(AMGX_vector_upload(client.b, CELLS, 1, mode));
    solve(&client);
    OK(AMGX_vector_download(client.x, x));
    for (int i = 0; i < CELLS; i++)
      assert_true(fabs(eigenvalue * x[i] - mode[i]) < 1e-7);
    client_destroy(&client, cut);
  }
}

int test_files(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_way_of_reading_gives_the_system),
      cmocka_unit_test(without_a_partition_ranks_get_even_runs_of_rows),
      cmocka_unit_test(a_written_system_has_the_callers_numbering),
      cmocka_unit_test(bad_files_are_named_and_the_handles_stay_usable),
      cmocka_unit_test(the_generator_makes_the_seven_point_operator)};
  return cmocka_run_group_tests_name("files", tests, NULL, NULL);
}
