/* Set-ups poll in proportion to their work, and a stop at any poll of one rank ends all cleanly. */
#include "solver/amg/coarsen.h"
#include "solver/ilu/ilu.h"
#include "solver/linalg/product.h"
#include "tests/support/trial.h"

typedef struct {
  int polls, stop_at;
} alarm_clock;

static bool rings(void *user) {
  alarm_clock *clock = user;
  return ++clock->polls == clock->stop_at;
}

typedef void set_up(p7_context *ctx, const p7_settings *settings, const p7_matrix *a);

static void discard(p7_context *ctx, p7_preconditioner *m) {
  assert_int_equal(m != NULL, p7_ok(ctx));
  if (m)
    m->destroy(ctx, m);
}

static void ilu0(p7_context *ctx, const p7_settings *settings, const p7_matrix *a) {
  discard(ctx, p7_ilu0_create(ctx, settings, a));
}

static void parilut(p7_context *ctx, const p7_settings *settings, const p7_matrix *a) {
  discard(ctx, p7_parilut_create(ctx, settings, a));
}

static void colouring(p7_context *ctx, const p7_settings *settings, const p7_matrix *a) {
  (void)settings;
  discard(ctx, p7_multicolour_create(ctx, P7_SMOOTHER_DILU, a, 1, P7_DOUBLE));
}

static void classical(p7_context *ctx, const p7_settings *settings, const p7_matrix *a) {
  p7_matrix p = {0};
  p7_classical_coarsen(ctx, settings, 1, a, &p);
  p7_matrix_destroy(ctx, &p);
}

static void product(p7_context *ctx, const p7_settings *settings, const p7_matrix *a) {
  p7_matrix square = {0};
  p7_matrix_multiply(ctx, settings->spgemm, a, a, &square);
  p7_matrix_destroy(ctx, &square);
}

/* Returns the polls of rank 0, which stops at poll `stop_at` unless that is 0. */
static int run(p7_context *ctx, set_up *build, const p7_matrix *a, int stop_at) {
  p7_settings settings = p7_settings_default();
  settings.ilu.sweeps = 1;
  settings.amg.selector = P7_SELECTOR_PMIS;
  settings.amg.strength_threshold = 0.25;
  alarm_clock clock = {.stop_at = ctx->rank == 0 ? stop_at : 0};
  const int blocks = ctx->arena.block_count;
  ctx->interrupted = rings;
  ctx->interrupted_user = &clock;
  build(ctx, &settings, a);
  p7_agree(ctx);
  ctx->interrupted = NULL;
  assert_int_equal(ctx->failure.status, stop_at ? P7_STOPPED : P7_OK);
  p7_recover(ctx);
  p7_sum_take(ctx);
  assert_int_equal(ctx->arena.block_count, blocks);
  return (int)p7_all_sum(ctx, ctx->rank == 0 ? clock.polls : 0);
}

/* Every row is coupled to every other. */
static p7_matrix clique(p7_context *ctx, int rows) {
  const p7_graph g = p7_graph_zeros(ctx, rows, rows);
  for (int i = 0; i < rows; i++) {
    p7_graph_row(&g, i)[i] += 1;
    for (int j = 0; j < i; j++)
      p7_graph_connect(&g, i, j, 1);
  }
  return p7_graph_scatter(ctx, &g, false);
}

static void more_work_is_polled_more_often(void **state) {
  p7_context *ctx = *state;
  set_up *const builds[] = {ilu0, parilut, colouring, product};
  const p7_matrix small = clique(ctx, 12), large = clique(ctx, 180);
  const int rows = (int)p7_all_sum(ctx, ctx->rank == 0 ? large.rows.count : 0);
  for (int k = 0; k < P7_COUNT_OF(builds) - p7_test_on_cuda(); k++)
    assert_true(run(ctx, builds[k], &large, 0) >= run(ctx, builds[k], &small, 0) + rows / 8);
}

static void a_stop_at_any_poll_ends_all_ranks(void **state) {
  enum { STOPS = 12 };
  p7_context *ctx = *state;
  set_up *const builds[] = {ilu0, parilut, colouring, classical, product};
  const p7_graph g = p7_trial_convection(ctx, 5, 1);
  const p7_matrix a = p7_graph_scatter(ctx, &g, false);
  for (int k = 0; k < P7_COUNT_OF(builds); k++) {
    const int polls = run(ctx, builds[k], &a, 0);
    for (int stop_at = 1; stop_at <= polls; stop_at += 1 + polls / STOPS)
      run(ctx, builds[k], &a, stop_at);
  }
}

P7_SUITE(pace, P7_TEST(more_work_is_polled_more_often), P7_TEST(a_stop_at_any_poll_ends_all_ranks))
