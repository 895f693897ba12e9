/* Classical coarsening against its definitions, worked out on dense host matrices. */
#include "solver/amg/classical/interpolate.h"
#include "solver/amg/classical/split.h"
#include "solver/amg/classical/strength.h"
#include "solver/amg/coarsen.h"
#include "tests/support/graphs.h"

enum { MOST_ROWS = 1000, RANDOM_CASES = 16 };
static const double threshold = 0.25, max_row_sum = 0.9;
static const double isotropic[3] = {1, 1, 1};

/* A split matrix, and the host's view of it. */
typedef struct {
  p7_matrix matrix;
  p7_splitting splitting;
  p7_graph a;      /* with its rows signed so that the diagonal is positive */
  p7_graph strong; /* by the definition */
  int n, coarse;
  uint8_t state[MOST_ROWS];
  int column[MOST_ROWS];
} example;

static double at(const p7_graph *g, int i, int j) {
  return p7_graph_row(g, i)[j];
}

static double row_sum(const p7_graph *g, int i) {
  double sum = 0;
  for (int j = 0; j < g->columns; j++)
    sum += at(g, i, j);
  return sum;
}

static void define_strength(p7_context *ctx, example *e, const p7_graph *g) {
  e->a = p7_graph_zeros(ctx, e->n, e->n);
  e->strong = p7_graph_zeros(ctx, e->n, e->n);
  for (int i = 0; i < e->n; i++) {
    double *row = p7_graph_row(&e->a, i);
    double lowest = 0;
    for (int j = 0; j < e->n; j++) {
      row[j] = at(g, i, i) < 0 ? -at(g, i, j) : at(g, i, j);
      lowest = fmin(lowest, row[j]);
    }
    const bool dominant = fabs(row_sum(&e->a, i)) > max_row_sum * row[i];
    for (int j = 0; j < e->n && !dominant; j++)
      p7_graph_row(&e->strong, i)[j] = row[j] < 0 && row[j] <= threshold * lowest;
  }
}

static void gather_states(p7_context *ctx, example *e) {
  memset(e->state, 0, sizeof e->state);
  p7_download(ctx, e->state + e->matrix.rows.first, e->splitting.state,
              (size_t)e->matrix.rows.count);
  p7_all_reduce(ctx, e->state, e->n, MPI_UINT8_T, MPI_MAX);
  assert_ok(ctx);
  e->coarse = 0;
  for (int i = 0; i < e->n; i++)
    e->column[i] = p7_point_is_coarse(e->state[i]) ? e->coarse++ : -1;
}

static void split(p7_context *ctx, example *e, const p7_graph *g, p7_selector selector) {
  e->n = g->rows;
  e->matrix = p7_graph_scatter(ctx, g, e->n % 2 == 1);
  if (e->n % 3 > 0)
    p7_matrix_pack(ctx, &e->matrix);
  const p7_sparse strong = p7_strength_create(ctx, &e->matrix, threshold, max_row_sum);
  e->splitting = p7_splitting_create(ctx, selector, &e->matrix, &strong);
  define_strength(ctx, e, g);
  gather_states(ctx, e);
}

static p7_selector selector_of(int seed) {
  return seed / P7_GRAPH_KINDS % 2 ? P7_SELECTOR_HMIS : P7_SELECTOR_PMIS;
}

/* Its fine points reach dozens of coarse ones. */
static p7_graph crowded_graph(p7_context *ctx) {
  const p7_graph g = p7_graph_zeros(ctx, 400, 400);
  for (int i = 0; i < g.rows; i++)
    for (int j = 0; j < i; j++)
      if (p7_hash_unit(p7_entry_seed(i, j)) < 0.05)
        p7_graph_connect(&g, i, j, 1 + p7_hash_unit(p7_entry_seed(j, i)));
  return g;
}

static p7_graph graph_of(p7_context *ctx, int seed) {
  if (seed > RANDOM_CASES)
    return crowded_graph(ctx);
  if (seed == RANDOM_CASES)
    return p7_graph_cube(ctx, 5, isotropic);
  return p7_graph_random(ctx, 60 + 7 * seed, seed % P7_GRAPH_KINDS, (uint64_t)seed);
}

/* Runs a check on random graphs of every kind, a cube and a crowded graph. */
static void for_examples(p7_context *ctx, void (*check)(p7_context *, example *, p7_selector)) {
  for (int seed = 0; seed < RANDOM_CASES + 2; seed++) {
    const int64_t mark = p7_scratch_mark(ctx);
    const p7_graph g = graph_of(ctx, seed);
    example e;
    split(ctx, &e, &g, selector_of(seed));
    check(ctx, &e, selector_of(seed));
    p7_matrix_destroy(ctx, &e.matrix);
    p7_scratch_rewind(ctx, mark);
  }
}

static p7_graph interpolate(p7_context *ctx, const example *e, bool multipass, int width) {
  p7_matrix p = {0};
  (multipass ? p7_interpolate_multipass : p7_interpolate_extended)(ctx, &e->splitting, width, &p);
  assert_ok(ctx);
  assert_int_equal(p.columns.total, e->coarse);
  const p7_graph dense = p7_graph_gather(ctx, &p);
  p7_matrix_destroy(ctx, &p);
  return dense;
}

static void assert_same(const p7_graph *g, const p7_graph *expected) {
  for (int k = 0; k < g->rows * g->columns; k++)
    assert_close(g->value[k], expected->value[k], 1e-12);
}

static void check_strength(p7_context *ctx, example *e, p7_selector selector) {
  (void)selector;
  p7_matrix pattern = e->matrix;
  pattern.local = e->splitting.strong;
  const p7_graph strong = p7_graph_gather(ctx, &pattern);
  assert_same(&strong, &e->strong);
}

static void strength_follows_its_definition(void **state) {
  for_examples(*state, check_strength);
}

static void check_independence(p7_context *ctx, example *e, p7_selector selector) {
  (void)ctx, (void)selector;
  assert_in_range(e->coarse, 1, e->n - 1);
  for (int i = 0; i < e->n; i++) {
    bool needed = false, served = false;
    for (int j = 0; j < e->n; j++) {
      needed |= at(&e->strong, j, i) != 0;
      served |= at(&e->strong, i, j) != 0 && e->column[j] >= 0;
      if (e->column[i] >= 0 && e->column[j] >= 0)
        assert_false(at(&e->strong, i, j) != 0 && at(&e->strong, j, i) != 0);
    }
    assert_int_not_equal(e->state[i], P7_POINT_OPEN);
    assert_int_equal(e->state[i] == P7_POINT_ISOLATED, row_sum(&e->strong, i) == 0);
    assert_true(e->state[i] != P7_POINT_FINE || served || !needed);
  }
}

static void coarse_points_are_a_maximal_independent_set(void **state) {
  for_examples(*state, check_independence);
}

/* Whether i depends on j, directly or through a fine point. */
static bool reaches(const example *e, const uint8_t *state, int i, int j) {
  bool found = at(&e->strong, i, j) != 0;
  for (int k = 0; k < e->n && !found; k++)
    found = state[k] == P7_POINT_FINE && at(&e->strong, i, k) != 0 && at(&e->strong, k, j) != 0;
  return found;
}

static void check_thinning(p7_context *ctx, example *e, p7_selector selector) {
  const example before = *e;
  assert_false(p7_splitting_thin(ctx, selector, &e->splitting, e->coarse));
  gather_states(ctx, e);
  assert_memory_equal(e->state, before.state, sizeof e->state);
  assert_true(p7_splitting_thin(ctx, selector, &e->splitting, 1));
  gather_states(ctx, e);
  assert_in_range(e->coarse, 1, before.coarse - 1);
  for (int i = 0; i < e->n; i++) {
    bool served = false;
    for (int j = 0; j < e->n && before.column[i] >= 0; j++)
      if (j != i && e->column[j] >= 0 && reaches(e, before.state, i, j)) {
        served = true;
        assert_false(e->column[i] >= 0 && reaches(e, before.state, j, i));
      }
    if (e->state[i] != before.state[i])
      assert_true(e->state[i] == P7_POINT_FINE && served);
  }
}

static void aggressive_points_are_independent_at_distance_two(void **state) {
  for_examples(*state, check_thinning);
}

static void divide_row(const p7_graph *p, int i, double diagonal) {
  const double divisor = fmax(diagonal, row_sum(p, i) / 2);
  for (int c = 0; c < p->columns && divisor > 0; c++)
    p7_graph_row(p, i)[c] /= divisor;
}

static void define_extended_row(const example *e, int i, const p7_graph *p) {
  bool in_reach[MOST_ROWS];
  for (int j = 0; j < e->n; j++)
    in_reach[j] = e->column[j] >= 0 && reaches(e, e->state, i, j);
  double *w = p7_graph_row(p, i);
  double diagonal = 0;
  for (int k = 0; k < e->n; k++) {
    const double a_ik = e->state[k] == P7_POINT_ISOLATED ? 0 : at(&e->a, i, k);
    double s_k = 0;
    for (int l = 0; l < e->n && at(&e->strong, i, k) != 0; l++)
      s_k += in_reach[l] || l == i ? fmin(at(&e->a, k, l), 0) : 0;
    if (in_reach[k] && a_ik < 0) {
      w[e->column[k]] -= a_ik;
    } else if (s_k < 0) {
      diagonal += a_ik * fmin(at(&e->a, k, i), 0) / s_k;
      for (int j = 0; j < e->n; j++)
        if (in_reach[j])
          w[e->column[j]] -= a_ik * fmin(at(&e->a, k, j), 0) / s_k;
    } else {
      diagonal += a_ik;
    }
  }
  divide_row(p, i, diagonal);
}

static p7_graph injection(p7_context *ctx, const example *e) {
  const p7_graph p = p7_graph_zeros(ctx, e->n, e->coarse);
  for (int i = 0; i < e->n; i++)
    if (e->column[i] >= 0)
      p7_graph_row(&p, i)[e->column[i]] = 1;
  return p;
}

static void check_extended(p7_context *ctx, example *e, p7_selector selector) {
  (void)selector;
  const p7_graph expected = injection(ctx, e);
  for (int i = 0; i < e->n; i++)
    if (e->state[i] == P7_POINT_FINE)
      define_extended_row(e, i, &expected);
  const p7_graph p = interpolate(ctx, e, false, 0);
  assert_same(&p, &expected);
}

static void extended_weights_follow_the_formula(void **state) {
  for_examples(*state, check_extended);
}

static void define_multipass_row(const example *e, int i, const bool *done, const p7_graph *p) {
  double positive = 0, negative = 0, used = 0;
  for (int k = 0; k < e->n; k++) {
    const double a_ik = e->state[k] == P7_POINT_ISOLATED ? 0 : at(&e->a, i, k);
    *(a_ik > 0 ? &positive : &negative) += a_ik;
    if (!done[k] || at(&e->strong, i, k) == 0)
      continue;
    used += a_ik;
    for (int c = 0; c < e->coarse; c++)
      p7_graph_row(p, i)[c] -= a_ik * at(p, k, c);
  }
  if (used < 0)
    divide_row(p, i, positive * used / negative);
}

static void check_multipass(p7_context *ctx, example *e, p7_selector selector) {
  p7_splitting_thin(ctx, selector, &e->splitting, 0);
  gather_states(ctx, e);
  const p7_graph expected = injection(ctx, e);
  for (int pass = 0; pass < 8; pass++) {
    bool done[MOST_ROWS] = {false};
    for (int i = 0; i < e->n; i++)
      done[i] = row_sum(&expected, i) > 0;
    for (int i = 0; i < e->n; i++)
      if (!done[i])
        define_multipass_row(e, i, done, &expected);
  }
  const p7_graph p = interpolate(ctx, e, true, 0);
  assert_same(&p, &expected);
}

static void multipass_weights_follow_the_formula(void **state) {
  for_examples(*state, check_multipass);
}

static void check_truncation(p7_context *ctx, example *e, p7_selector selector) {
  (void)selector;
  enum { WIDTH = 3 };
  const p7_graph full = interpolate(ctx, e, false, 0);
  const p7_graph cut = interpolate(ctx, e, false, WIDTH);
  for (int i = 0; i < e->n; i++) {
    int had = 0, kept = 0;
    double kept_sum = 0, least_kept = INFINITY, most_dropped = 0;
    for (int c = 0; c < e->coarse; c++) {
      const double weight = at(&full, i, c);
      const bool keeps = at(&cut, i, c) != 0;
      had += weight != 0;
      kept += keeps;
      kept_sum += keeps ? weight : 0;
      least_kept = fmin(least_kept, keeps ? weight : INFINITY);
      most_dropped = fmax(most_dropped, keeps ? 0 : weight);
    }
    assert_int_equal(kept, P7_MIN(had, WIDTH));
    assert_true(least_kept >= most_dropped * (1 - 1e-4));
    for (int c = 0; c < e->coarse; c++)
      if (at(&cut, i, c) != 0)
        assert_close(at(&cut, i, c), at(&full, i, c) * row_sum(&full, i) / kept_sum, 1e-12);
  }
}

static void truncation_keeps_the_largest_weights_and_the_sum(void **state) {
  for_examples(*state, check_truncation);
}

static void coarsen(p7_context *ctx, const p7_settings *settings, const p7_matrix *a,
                    p7_matrix *p) {
  p7_classical_coarsen(ctx, settings, 0, a, p);
}

static p7_settings settings_of(p7_selector selector, int aggressive_levels, int width) {
  return (p7_settings){.amg = {.selector = selector,
                               .strength_threshold = threshold,
                               .max_row_sum = max_row_sum,
                               .aggressive_levels = aggressive_levels,
                               .interpolation_width = width}};
}

static void constants_are_preserved(void **state) {
  p7_context *ctx = *state;
  for (int seed = 0; seed < RANDOM_CASES; seed++) {
    const p7_graph g = p7_graph_random(ctx, 150 + seed, seed % 2, 100 + (uint64_t)seed);
    const p7_settings settings = settings_of(selector_of(seed), seed / 2 % 2, seed % 5);
    const p7_graph p = p7_graph_coarsen(ctx, coarsen, &settings, &g);
    for (int i = 0; i < p.rows; i++)
      assert_close(row_sum(&p, i), 1, 1e-12);
  }
}

static void the_partition_does_not_matter(void **state) {
  p7_context *ctx = *state;
  for (int seed = 0; seed < RANDOM_CASES; seed++) {
    const p7_graph g = seed % 5 == 4 ? p7_graph_cube(ctx, 9, isotropic) : graph_of(ctx, seed);
    const p7_settings settings = settings_of(selector_of(seed), seed / 8, 4);
    p7_graph_assert_partition_free(ctx, coarsen, &settings, &g);
  }
}

static void the_scale_does_not_matter(void **state) {
  p7_context *ctx = *state;
  const p7_graph g = p7_graph_cube(ctx, 6, (double[]){4, 1, 4});
  const p7_graph tiny = p7_graph_cube(ctx, 6, (double[]){-4e-160, -1e-160, -4e-160});
  for (int aggressive = 0; aggressive < 2; aggressive++) {
    const p7_settings settings = settings_of(P7_SELECTOR_PMIS, aggressive, 2);
    const p7_graph expected = p7_graph_coarsen(ctx, coarsen, &settings, &g);
    const p7_graph p = p7_graph_coarsen(ctx, coarsen, &settings, &tiny);
    assert_int_equal(p.columns, expected.columns);
    assert_same(&p, &expected);
  }
}

/* Ruge and Stueben's pass colours a 7-point grid red and black; PMIS takes about a third. */
static void hmis_coarsens_a_grid_like_a_chessboard(void **state) {
  p7_context *ctx = *state;
  const p7_graph g = p7_graph_cube(ctx, 10, isotropic);
  const p7_settings pmis = settings_of(P7_SELECTOR_PMIS, 0, 4);
  const p7_settings hmis = settings_of(P7_SELECTOR_HMIS, 0, 4);
  assert_in_range(p7_graph_coarsen(ctx, coarsen, &pmis, &g).columns, 280, 380);
  assert_in_range(p7_graph_coarsen(ctx, coarsen, &hmis, &g).columns, 420, 500);
}

/* Were one of two joined stars' centres fine, its leaves' rows would fill in. */
static void hubs_stay_coarse(void **state) {
  p7_context *ctx = *state;
  const p7_graph g = p7_graph_zeros(ctx, 400, 400);
  for (int i = 1; i < g.rows; i++)
    p7_graph_connect(&g, i, i == 1 ? 0 : i % 2, 1);
  for (int aggressive = 0; aggressive < 2; aggressive++) {
    const p7_settings settings = settings_of(P7_SELECTOR_PMIS, aggressive, 0);
    const p7_graph p = p7_graph_coarsen(ctx, coarsen, &settings, &g);
    assert_int_equal(p.columns, 2);
    for (int i = 0; i < p.rows; i++)
      assert_close(at(&p, i, i % 2), 1, 1e-15);
  }
}

static void a_diagonal_matrix_does_not_coarsen(void **state) {
  p7_context *ctx = *state;
  const p7_graph g = p7_graph_zeros(ctx, 9, 9);
  for (int i = 0; i < g.rows; i++)
    p7_graph_row(&g, i)[i] = 2;
  for (int aggressive = 0; aggressive < 2; aggressive++) {
    const p7_settings settings = settings_of(P7_SELECTOR_HMIS, aggressive, 4);
    const p7_graph p = p7_graph_coarsen(ctx, coarsen, &settings, &g);
    assert_int_equal(p.rows, 9);
    assert_int_equal(p.columns, 0);
  }
}

static void failed_allocations_unwind(void **state) {
  p7_context *ctx = *state;
  const p7_graph g = p7_graph_cube(ctx, 3, isotropic);
  for (int aggressive = 0; aggressive < 2; aggressive++) {
    const p7_settings settings = settings_of(P7_SELECTOR_PMIS, aggressive, 4);
    p7_graph_assert_unwinds(ctx, coarsen, &settings, &g);
  }
}

P7_SUITE(classical, P7_TEST(strength_follows_its_definition),
         P7_TEST(coarse_points_are_a_maximal_independent_set),
         P7_TEST(aggressive_points_are_independent_at_distance_two),
         P7_TEST(extended_weights_follow_the_formula),
         P7_TEST(multipass_weights_follow_the_formula),
         P7_TEST(truncation_keeps_the_largest_weights_and_the_sum),
         P7_TEST(constants_are_preserved), P7_TEST(the_partition_does_not_matter),
         P7_TEST(the_scale_does_not_matter), P7_TEST(hmis_coarsens_a_grid_like_a_chessboard),
         P7_TEST(hubs_stay_coarse), P7_TEST(a_diagonal_matrix_does_not_coarsen),
         P7_TEST(failed_allocations_unwind))
