/* Each allocation that the library makes for a client is refused in turn, on the last rank alone.
 * The client then tries again with the same handles, or destroys them in some order. */
#include "file_routes.h"
#include "ledger.h"

#include <jansson.h>

/* Every refusal repeats the allocations before it, so builds whose ranks are slow take a sample. */
#if defined(P7_SANITIZED) || defined(MPICH_VERSION)
enum { EVERY = 5 };
#else
enum { EVERY = 1 };
#endif

/* The solver's own tests refuse each allocation of the larger methods. */
#define LIGHT "config_version=2,main:preconditioner(amg)=BLOCK_JACOBI,main:print_solve_stats=1"
#define FORM(...) ((system_form){.mode = AMGX_mode_hDDI, .scattered = true, __VA_ARGS__})

static amgx_client client;

typedef struct {
  system_form form;
  const char *config;
  AMGX_RC (*lead_in)(amgx_client *c); /* may be NULL; nothing is refused in it */
  AMGX_RC (*run)(amgx_client *c);     /* NULL: the creation of the handles is starved */
  int stride;
} trial;

static AMGX_RC load_and_solve(amgx_client *c) {
  TRY(client_load(c));
  return on_any_rank(AMGX_solver_solve(c->solver, c->b, c->x));
}

/* Returns whether the refusal took place. */
static bool refuse_one(const trial *t, int nth) {
  const int blocks = ledger_blocks();
  if (t->run)
    OK(client_create(&client, t->form, t->config));
  if (t->lead_in)
    OK(t->lead_in(&client));
  ledger_refuse(client.system.rank == client.system.ranks - 1 ? nth : 0);
  const AMGX_RC code = t->run ? t->run(&client) : client_create(&client, t->form, t->config);
  const bool happened = on_any_rank(ledger_has_refused());
  ledger_refuse(0);
  if (code && !(happened && code == AMGX_RC_NO_MEMORY))
    fail_msg("allocation %d gave the code %d: %s", nth, code, client_printed());
  assert_null(strstr(client_printed(), "EB allowed")); /* a limit is shown only if there is one */
  assert_null(strstr(client_printed(), " --arena"));
  assert_null(strstr(client_printed(), " --precond"));
  if (!code && t->run == load_and_solve) /* perhaps by a method that needs less */
    client_assert_solved(&client);
  if (t->run && nth % 4 == 0) {
    OK(load_and_solve(&client));
    client_assert_solved(&client);
  }
  client_destroy(&client, 7 * nth);
  if (ledger_blocks() != blocks)
    fail_msg("allocation %d left %d blocks", nth, ledger_blocks() - blocks);
  return happened;
}

static void starve(trial t) {
  int nth = 1;
  system_make(&client.system, t.form);
  while (refuse_one(&t, nth))
    nth += EVERY * (t.stride ? t.stride : 1);
  print_message("%d allocations\n", nth);
  assert_true(nth > 5);
  amgx_client *c = client_ready(t.form, t.config);
  OK(AMGX_solver_solve(c->solver, c->b, c->x));
  client_assert_solved(c);
  client_destroy(c, 0);
}

/* The words are short, because Jansson 2.14 overruns its buffer for a word if that cannot grow. */
static void creation(void **state) {
  (void)state;
  starve((trial){FORM(.route = GLOBAL_64, .block = 1),
                 "{\"print_config\": 1, \"scaling\": \"NONE\"}", NULL, NULL, 1});
}

static AMGX_RC upload(amgx_client *c) {
  TRY(system_upload(&c->system, c->matrix));
  return on_any_rank(system_upload_vector(&c->system, c->b, c->system.b));
}

static void uploads(void **state) {
  (void)state;
  for (upload_route route = ALONE; route < ROUTES; route++) {
    system_form form = FORM(.route = route, .block = 1 + route % 2, .outside_diagonal = true);
    form.mode = route % 3 ? AMGX_mode_hFFI : form.mode;
    starve((trial){form, LIGHT, NULL, upload, 1});
  }
}

static void a_set_up_and_a_solve(void **state) {
  (void)state;
  starve((trial){FORM(.route = OFFSETS_32, .block = 2), LIGHT, NULL, load_and_solve, 1});
}

static AMGX_RC renew(amgx_client *c) {
  TRY(system_replace(&c->system, c->matrix));
  TRY(AMGX_vector_set_zero(c->x, c->system.rows, 1));
  return on_any_rank(AMGX_solver_solve(c->solver, c->b, c->x));
}

static void multigrid_and_new_values(void **state) {
  (void)state;
  starve((trial){FORM(.route = GLOBAL_64, .block = 1), "", NULL, load_and_solve, 11});
  starve((trial){FORM(.route = GLOBAL_64, .block = 1), "", load_and_solve, renew, 11});
}

static AMGX_RC inspect(amgx_client *c) {
  static test_system found;
  int answer = 0;
  double norms[2];
  void *diagonal = NULL;
  const AMGX_RC code =
      AMGX_matrix_download_all(c->matrix, found.start, found.column, found.value, &diagonal);
  free(diagonal);
  TRY(code);
  TRY(AMGX_config_get_default_number_of_rings(c->config, &answer));
  TRY(AMGX_matrix_check_diag_dominant(c->matrix, &answer));
  TRY(AMGX_vector_set_zero(c->x, 0, 1));
  TRY(AMGX_matrix_vector_multiply(c->matrix, c->b, c->x));
  TRY(AMGX_solver_calculate_residual_norm(c->solver, c->matrix, c->b, c->x, norms));
  TRY(AMGX_write_system(c->matrix, c->b, c->x, client_path("out.mtx")));
  return on_any_rank(AMGX_matrix_check_symmetry(c->matrix, &answer, &answer));
}

static void questions_and_writing(void **state) {
  (void)state;
  starve((trial){FORM(.route = GLOBAL_32, .block = 1, .outside_diagonal = true), LIGHT, upload,
                 inspect, 1});
}

static read_route route_of_reading;
static AMGX_RC read_file(amgx_client *c) {
  return client_read(c, route_of_reading, client_path("in.mtx"), false);
}

static AMGX_RC generate(amgx_client *c) {
  return on_any_rank(AMGX_generate_distributed_poisson_7pt(c->matrix, c->b, c->x, 1, 1, 3, 3, 3, 1,
                                                           c->system.ranks, 1));
}

static void reading_and_the_generator(void **state) {
  (void)state;
  const system_form form = FORM(.route = RING_MAPS, .block = 1);
  system_make(&client.system, form);
  system_write(&client.system, client_path("in.mtx"));
  for (route_of_reading = READ_DISTRIBUTED; route_of_reading < READ_ROUTES; route_of_reading++)
    starve((trial){form, LIGHT, NULL, read_file, 1});
  starve((trial){form, LIGHT, NULL, generate, 1});
}

static int test_starvation(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(creation),
                                     cmocka_unit_test(uploads),
                                     cmocka_unit_test(a_set_up_and_a_solve),
                                     cmocka_unit_test(multigrid_and_new_values),
                                     cmocka_unit_test(questions_and_writing),
                                     cmocka_unit_test(reading_and_the_generator)};
  return cmocka_run_group_tests_name("starvation", tests, NULL, NULL);
}

int main(int argc, char **argv) {
  json_set_alloc_funcs(malloc, free); /* they are the ledger's */
  return client_main(argc, argv, (int (*const[])(void)){test_starvation, NULL});
}
