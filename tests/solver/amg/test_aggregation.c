#include "solver/amg/amg.h"
#include "solver/amg/coarsen.h"
#include "solver/amg/fold.h"
#include "solver/linalg/vector.h"
#include "tests/support/graphs.h"

static const double THRESHOLD = 0.25;

static void list_aggregates(p7_context *ctx, bool confined, const p7_matrix *a, p7_matrix *p) {
  const p7_aggregates aggregates = p7_mis2_aggregate(ctx, THRESHOLD, 1, confined, a);
  p7_prolongator_from_aggregates(ctx, aggregates.of_row, a->rows.count, aggregates.range, p);
}

static void tentative(p7_context *ctx, const p7_settings *settings, const p7_matrix *a,
                      p7_matrix *p) {
  (void)settings;
  list_aggregates(ctx, false, a, p);
}

static void confined(p7_context *ctx, const p7_settings *settings, const p7_matrix *a,
                     p7_matrix *p) {
  (void)settings;
  list_aggregates(ctx, true, a, p);
  assert_int_equal(p->halo.ghosts + p->halo.sends, 0);
}

static void smoothed(p7_context *ctx, const p7_settings *settings, const p7_matrix *a,
                     p7_matrix *p) {
  tentative(ctx, settings, a, p);
  p7_prolongator_smooth(ctx, (p7_smoothing){.threshold = THRESHOLD, .damping = 0.95, .width = 3}, a,
                        p7_prolongator_to_aggregates(ctx, a, p), p);
}

static int aggregate_of(const p7_graph *p, int i) {
  int found = -1;
  for (int c = 0; c < p->columns; c++)
    if (p7_graph_row(p, i)[c] != 0) {
      assert_int_equal(found, -1);
      found = c;
    }
  return found;
}

static void aggregates_follow_the_strong_axis(void **state) {
  enum { SIDE = 8 };
  const p7_graph g = p7_graph_cube(*state, SIDE, (double[]){1, 100, 1});
  const p7_graph p = p7_graph_coarsen(*state, tentative, NULL, &g);
  assert_in_range(p.columns, 2 * SIDE * SIDE, 3 * SIDE * SIDE);
  for (int i = 0; i < g.rows; i++) {
    assert_true(aggregate_of(&p, i) >= 0);
    for (int j = 0; j < i; j++)
      if (aggregate_of(&p, i) == aggregate_of(&p, j))
        assert_true((i - j) % SIDE == 0 && i / (SIDE * SIDE) == j / (SIDE * SIDE) &&
                    i - j <= 4 * SIDE);
  }
}

static void prolongators_keep_the_constant_on_any_partition(void **state) {
  p7_context *ctx = *state;
  for (uint64_t seed = 0; seed < 8; seed++) {
    const int kind = (int)(seed % P7_GRAPH_KINDS);
    const p7_graph g = p7_graph_random(ctx, 120, kind, seed);
    const p7_graph p = p7_graph_coarsen(ctx, smoothed, NULL, &g);
    assert_in_range(p.columns, 1, g.rows / 2);
    for (int i = 0; i < g.rows; i++) {
      double sum = 0;
      int entries = 0;
      for (int c = 0; c < p.columns; c++) {
        sum += p7_graph_row(&p, i)[c];
        entries += p7_graph_row(&p, i)[c] != 0;
      }
      assert_in_range(entries, 0, 3);
      assert_true(sum < 1 + 1e-6 && sum > (kind & P7_GRAPH_ROUGH ? -1e-6 : 1 - 1e-6));
    }
    const p7_graph aggregates = p7_graph_coarsen(ctx, tentative, NULL, &g);
    const p7_graph own = p7_graph_coarsen(ctx, confined, NULL, &g);
    for (int i = 0; i < g.rows && !(kind & P7_GRAPH_ROUGH); i++)
      assert_true(aggregate_of(&aggregates, i) >= 0 && aggregate_of(&own, i) >= 0);
  }
}

static void a_failed_allocation_unwinds(void **state) {
  const p7_graph g = p7_graph_random(*state, 40, 0, 1);
  p7_graph_assert_unwinds(*state, smoothed, NULL, &g);
}

/* u . M v for two vectors of noise. */
static double bilinear(p7_context *ctx, p7_preconditioner *m, p7_range rows, uint64_t u,
                       uint64_t v) {
  double *host = P7_SCRATCH_HOST(ctx, 2 * (int64_t)rows.count, double);
  assert_ok(ctx);
  for (int32_t i = 0; i < rows.count; i++) {
    host[i] = p7_hash_unit(u + 8 * (uint64_t)(rows.first + i)) - 0.3;
    host[rows.count + i] = p7_hash_unit(v + 8 * (uint64_t)(rows.first + i)) - 0.3;
  }
  const double *both = p7_test_to_device(ctx, host, 2 * (int64_t)rows.count, sizeof *host);
  double *z = P7_SCRATCH(ctx, rows.count, double);
  m->apply(ctx, m, both + rows.count, z, u == v);
  if (u != v)
    p7_vector_dot(ctx, P7_DOUBLE, rows.count, both, z, 0);
  double sum = p7_sum_take(ctx);
  p7_all_sum_fused(ctx, &sum, 1);
  return sum;
}

/* CG relies on this wherever a cycle does not declare that it varies. */
static void fixed_cycles_are_symmetric_and_positive(void **state) {
  p7_context *ctx = *state;
  const p7_graph g = p7_graph_cube(ctx, 9, (double[]){1, 2, 1});
  p7_system system = {.matrix = p7_graph_scatter(ctx, &g, true)};
  p7_system_prepare(ctx, &system, false);
  for (int variant = 0; variant < 3 * (P7_SMOOTHER_DILU + 1); variant++) {
    p7_settings s = p7_settings_default();
    s.precond = variant % 3 == 2 ? P7_PRECOND_CLASSICAL : P7_PRECOND_AMG;
    s.amg.cycle = variant % 3 == 1 ? P7_CYCLE_W : P7_CYCLE_V;
    s.smoother.kind = (p7_smoother_kind)(variant / 3);
    s.smoother.presweeps = 1 + variant % 2;
    s.amg.coarse_rows = 8;
    s.all_double = true;
    p7_amg_resolve(&s);
    p7_preconditioner *m = p7_amg_create(ctx, &s, &system);
    assert_ok(ctx);
    assert_true(m->level_count >= 3);
    assert_true(m->levels[1].ranks == ctx->ranks || m->levels[1].ranks == 1);
    assert_int_equal(m->varies, s.smoother.kind == P7_SMOOTHER_GAUSS_SEIDEL);
    const p7_range rows = system.matrix.rows;
    const double cross = bilinear(ctx, m, rows, 1, 2);
    if (!m->varies)
      assert_close(bilinear(ctx, m, rows, 2, 1), cross, 1e-11 * fabs(cross));
    assert_true(cross * cross < bilinear(ctx, m, rows, 1, 1) * bilinear(ctx, m, rows, 2, 2));
    m->destroy(ctx, m);
  }
  p7_system_destroy(ctx, &system);
}

static double *noise_after_cycle(p7_context *ctx, p7_preconditioner *m, int32_t rows) {
  double *host = P7_SCRATCH_HOST(ctx, rows, double), *wide = P7_SCRATCH(ctx, rows, double);
  void *r = p7_vector_new(ctx, P7_USE_SCRATCH, m->precision, rows);
  void *z = p7_vector_new(ctx, P7_USE_SCRATCH, m->precision, rows);
  assert_ok(ctx);
  for (int32_t i = 0; i < rows; i++)
    host[i] = p7_hash_unit((uint64_t)i);
  p7_vector_convert(ctx, rows, m->precision, r, 1, P7_DOUBLE,
                    p7_test_to_device(ctx, host, rows, sizeof *host));
  m->apply(ctx, m, r, z, false);
  p7_vector_convert(ctx, rows, P7_DOUBLE, wide, 1, m->precision, z);
  return p7_test_to_host(ctx, wide, rows, sizeof *wide);
}

static void folding_leaves_the_cycle_as_it_is(void **state) {
  p7_context *ctx = *state;
  const p7_graph g = p7_graph_cube(ctx, 11, (double[]){1, 2, 1});
  p7_system system = {.matrix = p7_graph_scatter(ctx, &g, true)};
  p7_system_prepare(ctx, &system, false);
  const int32_t rows = system.matrix.rows.count;
  ctx->gpu_layout = true;
  for (int variant = 0; variant < 3 * (P7_SMOOTHER_DILU + 1); variant++) {
    p7_settings s = p7_settings_default();
    s.precond = variant % 4 == 2 ? P7_PRECOND_CLASSICAL : P7_PRECOND_AMG;
    s.smoother.kind = (p7_smoother_kind)(variant / 3);
    s.smoother.presweeps = variant % 3;
    s.smoother.postsweeps = (variant + 1) % 3;
    s.amg.coarse_rows = 4;
    s.amg.direct_coarse = variant % 5 > 0;
    s.all_double = variant % 2;
    p7_amg_resolve(&s);
    p7_preconditioner *m = p7_amg_create(ctx, &s, &system);
    assert_ok(ctx);
    const double *expected = noise_after_cycle(ctx, m, rows);
    const p7_level *level = p7_hierarchy_fold(ctx, (p7_hierarchy *)m, 1000);
    const bool coloured = ((p7_hierarchy *)m)->first->smoother.colours != NULL;
    assert_true(coloured ? !level : level != NULL);
    const double *folded = noise_after_cycle(ctx, m, rows);
    for (int32_t i = 0; i < rows; i++)
      assert_close(folded[i], expected[i], (s.all_double ? 1e-12 : 1e-5) * (1 + fabs(expected[i])));
    m->destroy(ctx, m);
  }
  ctx->gpu_layout = ctx->device != NULL;
  p7_system_destroy(ctx, &system);
}

/* Of a cycle that has been refreshed. Gives the exchanges of one application. */
static double cycle_on(p7_context *ctx, const p7_settings *s, p7_system *system, p7_tally *counts) {
  p7_preconditioner *m = p7_amg_create(ctx, s, system);
  assert_ok(ctx);
  m->drop_values(ctx, m);
  m->refresh(ctx, m);
  p7_timers_clear(&ctx->timers);
  const double product = bilinear(ctx, m, system->matrix.rows, 1, 2);
  *counts = p7_timers_counts(ctx);
  m->destroy(ctx, m);
  return product;
}

static void self_halos_leave_the_cycle_as_it_is(void **state) {
  enum { SIDE = 12, PLANE = SIDE * SIDE };
  p7_context *ctx = *state;
  const p7_membership membership = p7_alone_begin(ctx);
  const p7_grid grid = {.cells = {SIDE, SIDE, SIDE},
                        .boundary = {P7_PERIODIC, P7_DIRICHLET, P7_PERIODIC}};
  const p7_graph g = p7_graph_cube(ctx, SIDE, (double[]){1, 2, 1});
  for (int k = 0; k < PLANE; k++) {
    p7_graph_connect(&g, k * SIDE, k * SIDE + SIDE - 1, 1);
    p7_graph_connect(&g, k, k + (SIDE - 1) * PLANE, 0.5 + p7_hash_unit((uint64_t)k));
  }
  for (int variant = 0; variant < 3; variant++) {
    p7_settings s = p7_settings_default();
    s.precond = variant == 2 ? P7_PRECOND_CLASSICAL : P7_PRECOND_AMG;
    s.amg.plain_levels = variant;
    s.amg.coarse_rows = 8;
    s.smoother.kind = P7_SMOOTHER_L1_CHEBYSHEV;
    s.all_double = true;
    p7_amg_resolve(&s);
    p7_system system = {.matrix = p7_graph_scatter(ctx, &g, false)};
    p7_system_prepare(ctx, &system, false);
    p7_tally plain, wrapped;
    const double expected = cycle_on(ctx, &s, &system, &plain);
    p7_system_wrap(ctx, &system, &grid, false);
    assert_int_equal(system.wrapped.halo.ghosts, 4 * PLANE);
    assert_int_equal(system.wrapped.halo.to.count, 4);
    assert_close(cycle_on(ctx, &s, &system, &wrapped), expected, 1e-11 * fabs(expected));
    assert_int_equal(plain.exchanges, 0);
    assert_in_range(wrapped.exchanges, 4 + 2 + 4 + 1, 4 + 2 * (2 + 4) + 1);
    p7_system_destroy(ctx, &system);
  }
  p7_alone_end(ctx, membership);
}

P7_SUITE(aggregation, P7_TEST(self_halos_leave_the_cycle_as_it_is),
         P7_TEST(folding_leaves_the_cycle_as_it_is), P7_TEST(aggregates_follow_the_strong_axis),
         P7_TEST(prolongators_keep_the_constant_on_any_partition),
         P7_TEST(a_failed_allocation_unwinds), P7_TEST(fixed_cycles_are_symmetric_and_positive))
