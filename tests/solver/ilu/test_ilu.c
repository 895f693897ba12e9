/* The triangular preconditioners, as dense matrices, against their definitions. */
#include "solver/ilu/ilu.h"
#include "solver/linalg/vector.h"
#include "tests/support/trial.h"

typedef enum { ILU0, PARILUT, GAUSS_SEIDEL, SYMMETRIC_GAUSS_SEIDEL, DILU, KINDS } kind;

static p7_preconditioner *create(p7_context *ctx, kind k, const p7_settings *settings,
                                 const p7_matrix *a, p7_precision precision) {
  if (k <= PARILUT)
    return (k == ILU0 ? p7_ilu0_create : p7_parilut_create)(ctx, settings, a);
  const p7_smoother_kind smoother = (p7_smoother_kind)(P7_SMOOTHER_GAUSS_SEIDEL + k - GAUSS_SEIDEL);
  return p7_multicolour_create(ctx, smoother, a, 0.25, precision);
}

/* Gauss-Jordan elimination with row exchanges on the n x 2n matrix (m, I). */
static void invert(const p7_graph *m) {
  for (int k = 0; k < m->rows; k++) {
    int best = k;
    for (int i = k; i < m->rows; i++)
      best = fabs(p7_graph_row(m, i)[k]) > fabs(p7_graph_row(m, best)[k]) ? i : best;
    const double pivot = p7_graph_row(m, best)[k];
    for (int j = 0; j < m->columns; j++) {
      const double value = p7_graph_row(m, best)[j] / pivot;
      p7_graph_row(m, best)[j] = p7_graph_row(m, k)[j];
      p7_graph_row(m, k)[j] = value;
    }
    for (int i = 0; i < m->rows; i++)
      for (int j = m->columns - 1; i != k && j >= k; j--)
        p7_graph_row(m, i)[j] -= p7_graph_row(m, i)[k] * p7_graph_row(m, k)[j];
  }
}

/* The rank's block of the matrix, and the matrix whose inverse the preconditioner applies. */
typedef struct {
  p7_graph a, m;
  int64_t entries; /* of the factors, on all ranks */
} pair;

static pair expose(p7_context *ctx, kind k, const p7_settings *settings, const p7_graph *g) {
  p7_matrix a = p7_graph_scatter(ctx, g, g->rows % 2);
  p7_preconditioner *m = create(ctx, k, settings, &a, P7_DOUBLE);
  assert_ok(ctx);
  const int n = a.rows.count;
  const p7_graph both = p7_graph_zeros(ctx, n, 2 * n);
  double *z = P7_SCRATCH(ctx, n, double);
  for (int j = 0; j < n; j++) {
    double column[P7_TRIAL_MAX_ROWS] = {0};
    column[j] = p7_graph_row(&both, j)[n + j] = 1;
    m->apply(ctx, m, p7_test_to_device(ctx, column, n, sizeof *column), z, true);
    p7_download(ctx, column, z, sizeof *z * (size_t)n);
    assert_close(p7_sum_take(ctx), column[j], 0);
    for (int i = 0; i < n; i++)
      p7_graph_row(&both, i)[j] = m->scale * column[i];
  }
  invert(&both);
  const pair p = {p7_graph_zeros(ctx, n, n), p7_graph_zeros(ctx, n, n), m->levels[0].nonzeros};
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      p7_graph_row(&p.a, i)[j] = p7_graph_row(g, (int)a.rows.first + i)[a.rows.first + j];
      p7_graph_row(&p.m, i)[j] = p7_graph_row(&both, i)[n + j];
    }
  m->destroy(ctx, m);
  return p;
}

static p7_graph dominant(p7_context *ctx, int rows, int graph_kind, uint64_t seed) {
  const p7_graph g = p7_graph_random(ctx, rows, graph_kind, seed);
  for (int i = 0; i < rows; i++)
    p7_graph_row(&g, i)[i] *= 1.1;
  return g;
}

static void ilu0_equals_the_matrix_on_its_pattern(void **state) {
  const p7_settings settings = p7_settings_default();
  for (int seed = 0; seed < 8; seed++) {
    const p7_graph g = dominant(*state, 30 + 5 * seed, seed % P7_GRAPH_KINDS, (uint64_t)seed);
    const pair p = expose(*state, ILU0, &settings, &g);
    for (int at = 0; at < p.a.rows * p.a.rows; at++)
      if (p.a.value[at] != 0)
        assert_close(p.m.value[at], p.a.value[at], 1e-8);
  }
}

static double distance(p7_context *ctx, const pair *p) {
  double largest = 0;
  for (int at = 0; at < p->a.rows * p->a.rows; at++)
    largest = fmax(largest, fabs(p->m.value[at] - p->a.value[at]));
  return p7_all_max(ctx, largest);
}

static void parilut_keeps_its_limit_and_approaches_lu(void **state) {
  p7_settings settings = p7_settings_default();
  const p7_graph g = p7_trial_convection(*state, 5, 3);
  const pair ilu0 = expose(*state, ILU0, &settings, &g);
  double previous = distance(*state, &ilu0);
  for (int fill = 2; fill <= 8; fill *= 2) {
    settings.ilu = (p7_ilu_settings){.sweeps = 3 * fill, .fill = fill};
    const pair p = expose(*state, PARILUT, &settings, &g);
    assert_in_range(p.entries, ilu0.entries, fill * ilu0.entries);
    assert_true(distance(*state, &p) < fmax(previous / 2, 1e-10));
    previous = distance(*state, &p);
  }
  assert_true(previous < 1e-10);
  settings.ilu.fill = 0.01;
  assert_int_equal(expose(*state, PARILUT, &settings, &g).entries, g.rows);
}

/* M = D + L for some order of the rows: it holds one entry of every symmetric pair. */
static void gauss_seidel_is_a_triangle_of_the_matrix(void **state) {
  for (int seed = 0; seed < 4; seed++) {
    const p7_graph g = dominant(*state, seed ? 40 + seed : 150, 0, (uint64_t)seed);
    for (int i = 0; seed == 0 && i < 70 * 70; i++) /* a clique needs more than 64 colours */
      p7_graph_connect(&g, 149 - i / 70, 149 - i % 70, 0.01);
    const pair p = expose(*state, GAUSS_SEIDEL, NULL, &g);
    for (int i = 0; i < p.a.rows; i++)
      for (int j = 0; j <= i; j++) {
        const double below = p7_graph_row(&p.m, i)[j];
        const double above = i == j ? 0 : p7_graph_row(&p.m, j)[i];
        assert_close(below + above, p7_graph_row(&p.a, i)[j], 1e-9);
        assert_close(below * above, 0, 1e-9);
      }
  }
}

static void symmetric_gauss_seidel_is_a_sweep_and_its_transpose(void **state) {
  const p7_graph g = dominant(*state, 51, 0, 3);
  const p7_graph forward = expose(*state, GAUSS_SEIDEL, NULL, &g).m;
  const pair p = expose(*state, SYMMETRIC_GAUSS_SEIDEL, NULL, &g);
  for (int i = 0; i < p.a.rows; i++)
    for (int j = 0; j < p.a.rows; j++) {
      double product = 0;
      for (int k = 0; k < p.a.rows; k++)
        product +=
            p7_graph_row(&forward, i)[k] * p7_graph_row(&forward, j)[k] / p7_graph_row(&p.a, k)[k];
      assert_close(p7_graph_row(&p.m, i)[j], product, 1e-9);
    }
}

/* A grid's graph has no triangles, so DILU is ILU(0) in the order of the colours. */
static void dilu_equals_a_grid_matrix_on_its_pattern(void **state) {
  const p7_graph g = p7_trial_convection(*state, 4, 3);
  const pair p = expose(*state, DILU, NULL, &g);
  for (int at = 0; at < p.a.rows * p.a.rows; at++)
    if (p.a.value[at] != 0)
      assert_close(p.m.value[at], p.a.value[at], 1e-10);
}

static void count_shifts(void *user, p7_log_level level, const char *line) {
  *(int *)user += level == P7_LOG_WARNING && strstr(line, "shifted");
}

/* Solves with GMRES, and returns the number of shifts reported. */
static int solve(p7_context *ctx, kind k, p7_precision precision, p7_trial *t) {
  int shifts = 0;
  ctx->log = count_shifts;
  ctx->log_user = &shifts;
  const p7_settings settings = p7_settings_default();
  p7_matrix a = p7_graph_scatter(ctx, &t->a, false);
  t->preconditioner = create(ctx, k, &settings, &a, precision);
  ctx->log = NULL;
  assert_ok(ctx);
  p7_matrix_destroy(ctx, &a);
  t->settings.restart = t->a.rows;
  p7_trial_solve(ctx, t);
  assert_string_equal(t->failure.message, "");
  assert_true(p7_trial_relative_residual(t) <= 1.01e-8);
  return (int)p7_all_sum(ctx, shifts);
}

static void zero_pivots_are_mended_by_a_reported_shift(void **state) {
  static const double matrices[][9] = {{0, 1, 0, 1, 0, 1, 0, 1, 1}, {0, 0, 1, 0, 1, 0, 1, 0, 0}};
  for (kind k = ILU0; k < KINDS; k++)
    for (int m = 0; m < P7_COUNT_OF(matrices); m++) {
      p7_trial t;
      p7_trial_init(*state, &t, p7_trial_matrix(*state, 3, matrices[m]), P7_METHOD_GMRES);
      assert_int_equal(solve(*state, k, P7_DOUBLE, &t), 1);
    }
}

/* Every pivot is 1, yet the forward solve grows like 3^n. */
static void unstable_factors_are_shifted(void **state) {
  p7_context *ctx = *state;
  const p7_graph g = p7_graph_zeros(ctx, 250, 250);
  for (int i = 0; i < g.rows; i++) {
    p7_graph_row(&g, i)[i] = 1;
    p7_graph_row(&g, i)[(i + g.rows - 1) % g.rows] = -3;
  }
  p7_trial t;
  p7_trial_init(ctx, &t, g, P7_METHOD_GMRES);
  assert_int_equal(solve(ctx, ILU0, P7_DOUBLE, &t), 1);
}

static void scaling_and_precision_leave_the_iterations_alone(void **state) {
  for (kind k = ILU0; k < KINDS; k++) {
    int64_t iterations[2];
    for (int variant = 0; variant < 2; variant++) {
      p7_trial t;
      p7_trial_init(*state, &t, p7_trial_convection(*state, 5, 4), P7_METHOD_GMRES);
      p7_trial_scale(&t.a, variant && k <= PARILUT ? -1e-200 : 1);
      assert_int_equal(solve(*state, k, variant ? P7_SINGLE : P7_DOUBLE, &t), 0);
      iterations[variant] = t.result.iterations;
    }
    /* A basis in single precision costs GMRES a restart. */
    assert_in_range(iterations[1], iterations[0] - 1, iterations[0] + 2);
  }
}

/* On a GPU, a row waits for its neighbours until they no longer hold a NaN with every bit set. */
static void nan_passes_through_the_solves(void **state) {
  p7_context *ctx = *state;
  const p7_settings settings = p7_settings_default();
  const p7_graph g = p7_trial_convection(ctx, 5, 1);
  const p7_matrix a = p7_graph_scatter(ctx, &g, false);
  p7_preconditioner *m = p7_ilu0_create(ctx, &settings, &a);
  double *r = P7_SCRATCH(ctx, a.rows.count, double);
  double *z = P7_SCRATCH(ctx, a.rows.count, double);
  p7_fill_bytes(ctx, r, 0xff, sizeof *r * (size_t)a.rows.count);
  m->apply(ctx, m, r, z, true);
  assert_true(isnan(p7_sum_take(ctx)));
}

static void any_allocation_may_fail(void **state) {
  p7_context *ctx = *state;
  p7_settings settings = p7_settings_default();
  settings.ilu.sweeps = 1;
  const p7_graph g = p7_trial_convection(ctx, 3, 1);
  const p7_matrix a = p7_graph_scatter(ctx, &g, false);
  const int blocks = ctx->arena.block_count;
  for (kind k = ILU0; k < KINDS; k++) {
    p7_preconditioner *m = NULL;
    int refused = 0;
    for (; !m; refused++) {
      assert_int_equal(ctx->arena.block_count, blocks);
      ctx->arena.refuse_at = ctx->rank == ctx->ranks / 2 ? ctx->arena.serial + refused + 1 : 0;
      m = create(ctx, k, &settings, &a, P7_SINGLE);
      assert_int_equal(ctx->failure.status, m ? P7_OK : P7_OUT_OF_MEMORY);
      p7_recover(ctx);
    }
    assert_true(refused > 10);
    m->destroy(ctx, m);
  }
  assert_int_equal(ctx->arena.block_count, blocks);
}

P7_SUITE(ilu, P7_TEST(ilu0_equals_the_matrix_on_its_pattern),
         P7_TEST(parilut_keeps_its_limit_and_approaches_lu),
         P7_TEST(gauss_seidel_is_a_triangle_of_the_matrix),
         P7_TEST(symmetric_gauss_seidel_is_a_sweep_and_its_transpose),
         P7_TEST(dilu_equals_a_grid_matrix_on_its_pattern),
         P7_TEST(zero_pivots_are_mended_by_a_reported_shift), P7_TEST(unstable_factors_are_shifted),
         P7_TEST(scaling_and_precision_leave_the_iterations_alone),
         P7_TEST(nan_passes_through_the_solves), P7_TEST(any_allocation_may_fail))
