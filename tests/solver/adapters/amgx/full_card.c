/* p7_amgx_test full-card: a GPU that is really full. It needs the card to itself, and one rank. */
#include "client.h"
#include "gpu.h"

enum { EDGE = 160, MOST_PIECES = 256, MEBIBYTE = 1 << 20 };

static AMGX_RC solve_poisson(amgx_client *c) {
  TRY(client_create(c, (system_form){.mode = AMGX_mode_dDDI, .block = 1}, ""));
  TRY(AMGX_generate_distributed_poisson_7pt(c->matrix, c->b, c->x, 1, 1, EDGE, EDGE, EDGE, 1, 1,
                                            1));
  TRY(AMGX_solver_setup(c->solver, c->matrix));
  return AMGX_solver_solve(c->solver, c->b, c->x);
}

/* Takes all but `left` bytes, and counts the pieces. */
static int fill_card(void **pieces, size_t left) {
  void *spared = gpu_allocate(left);
  int count = 0;
  for (size_t bytes = (size_t)1 << 36; bytes >= MEBIBYTE && count < MOST_PIECES;)
    if ((pieces[count] = gpu_allocate(bytes)))
      count++;
    else
      bytes /= 2;
  gpu_free(spared);
  return count;
}

static void a_full_card_is_reported_and_the_next_solve_works(void **state) {
  (void)state;
  static amgx_client client;
  void *pieces[MOST_PIECES];
  int refusals = 0;
  if (!gpu_is_used())
    skip();
  for (size_t left = 1; left < 4000; left += left / 2 + 100) {
    int count = fill_card(pieces, left * MEBIBYTE);
    const AMGX_RC code = solve_poisson(&client);
    printf("%zu MiB free: code %d\n%s", left, code, code ? client_printed() : "");
    assert_true(code == AMGX_RC_NO_MEMORY || (!code && !client_status(&client)));
    refusals += code == AMGX_RC_NO_MEMORY;
    client_destroy(&client, (int)left);
    while (count > 0)
      gpu_free(pieces[--count]);
    OK(solve_poisson(&client));
    assert_int_equal(client_status(&client), AMGX_SOLVE_SUCCESS);
    client_destroy(&client, 0);
  }
  assert_true(refusals > 2);
}

int test_full_card(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_full_card_is_reported_and_the_next_solve_works)};
  return cmocka_run_group_tests_name("full card", tests, NULL, NULL);
}
