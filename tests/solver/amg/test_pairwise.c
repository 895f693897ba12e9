/* Pairwise aggregation against aggregates known in advance, and its properties on random graphs. */
#include "solver/amg/coarsen.h"
#include "tests/support/graphs.h"

enum { MOST_ROWS = 512, RANDOM_CASES = 12 };

static p7_settings settings_of(int passes) {
  return (p7_settings){.amg = {.selector = P7_SELECTOR_PAIRWISE, .pairwise_passes = passes}};
}

/* Gives each row's aggregate, or -1, and returns the number of aggregates. */
static int aggregate_rows(p7_context *ctx, const p7_graph *g, int passes, int *aggregate) {
  const p7_settings settings = settings_of(passes);
  const p7_graph p = p7_graph_coarsen(ctx, p7_pairwise_coarsen, &settings, g);
  for (int i = 0; i < g->rows; i++) {
    aggregate[i] = -1;
    for (int c = 0; c < p.columns; c++)
      if (p7_graph_row(&p, i)[c] != 0) {
        assert_true(p7_graph_row(&p, i)[c] == 1 && aggregate[i] < 0);
        aggregate[i] = c;
      }
  }
  return p.columns;
}

static void assert_boxes(p7_context *ctx, const double axis_weight[3], int passes,
                         const int box[3]) {
  enum { SIDE = 8 };
  const p7_graph g = p7_graph_cube(ctx, SIDE, axis_weight);
  int aggregate[MOST_ROWS] = {0};
  assert_int_equal(aggregate_rows(ctx, &g, passes, aggregate), g.rows >> passes);
  for (int i = 0; i < g.rows; i++) {
    const int x = i % SIDE / box[0], y = i / SIDE % SIDE / box[1], z = i / SIDE / SIDE / box[2];
    assert_int_equal(aggregate[i], x + SIDE / box[0] * (y + SIDE / box[1] * z));
  }
}

static void a_regular_grid_gives_boxes(void **state) {
  const double isotropic[3] = {1, 1, 1};
  assert_boxes(*state, isotropic, 1, (int[]){2, 1, 1});
  assert_boxes(*state, isotropic, 2, (int[]){2, 2, 1});
  assert_boxes(*state, isotropic, 3, (int[]){2, 2, 2});
  assert_boxes(*state, (double[]){-1e-60, -1e-60, -1e-60}, 3, (int[]){2, 2, 2});
}

static void aggregates_follow_the_strong_axis(void **state) {
  assert_boxes(*state, (double[]){1, 1, 100}, 2, (int[]){1, 1, 4});
}

/* No row has its successor's column, so only one end of each edge knows of it. */
static void a_one_way_chain_is_paired(void **state) {
  p7_context *ctx = *state;
  for (int step = -1; step <= 1; step += 2) {
    const p7_graph g = p7_graph_zeros(ctx, 42, 42);
    for (int i = 0; i < g.rows; i++) {
      p7_graph_row(&g, i)[i] = 1;
      if (i + step >= 0 && i + step < g.rows)
        p7_graph_row(&g, i)[i + step] = -1;
    }
    int aggregate[MOST_ROWS] = {0};
    aggregate_rows(ctx, &g, 1, aggregate);
    for (int i = 0; i < g.rows; i++)
      assert_int_equal(aggregate[i], i / 2);
  }
}

/* In the path 0 - 1 = 2 - 3 the heavy edge pairs and its ends are joined. Row 4 is isolated. */
static void leftovers_join_and_isolated_rows_stay_out(void **state) {
  p7_context *ctx = *state;
  const p7_graph g = p7_graph_zeros(ctx, 5, 5);
  for (int i = 0; i < g.rows; i++)
    p7_graph_row(&g, i)[i] = 10;
  for (int i = 0; i < 3; i++)
    p7_graph_connect(&g, i, i + 1, i == 1 ? 2 : 1);
  int aggregate[MOST_ROWS] = {0};
  assert_int_equal(aggregate_rows(ctx, &g, 1, aggregate), 1);
  assert_memory_equal(aggregate, ((int[]){0, 0, 0, 0, -1}), 5 * sizeof(int));
}

/* The number of connected parts that the aggregates have in g. */
static int count_parts(const p7_graph *g, const int *aggregate) {
  int part[MOST_ROWS] = {0};
  int parts = 0;
  for (int i = 0; i < g->rows; i++) {
    part[i] = i;
    parts += aggregate[i] >= 0;
  }
  for (int i = 0; i < g->rows; i++)
    for (int j = 0; j < g->rows && aggregate[i] >= 0; j++) {
      const int absorbed = part[j];
      if (aggregate[j] != aggregate[i] || absorbed == part[i] || p7_graph_row(g, i)[j] == 0)
        continue;
      for (int k = 0; k < g->rows; k++)
        part[k] = part[k] == absorbed ? part[i] : part[k];
      parts--;
    }
  return parts;
}

static void aggregates_are_connected_and_cover_the_graph(void **state) {
  p7_context *ctx = *state;
  for (int seed = 0; seed < RANDOM_CASES; seed++) {
    const int kind = seed % P7_GRAPH_KINDS, passes = 1 + seed % 3;
    const p7_graph g = p7_graph_random(ctx, 200 + seed, kind, (uint64_t)seed);
    int aggregate[MOST_ROWS] = {0};
    const int aggregates = aggregate_rows(ctx, &g, passes, aggregate);
    assert_int_equal(count_parts(&g, aggregate), aggregates);
    assert_in_range(aggregates, g.rows >> (2 * passes), g.rows >> passes);
    for (int i = 0; i < g.rows && !(kind & P7_GRAPH_ROUGH); i++)
      assert_true(aggregate[i] >= 0);
  }
}

static void the_partition_does_not_matter(void **state) {
  p7_context *ctx = *state;
  for (int seed = 0; seed < RANDOM_CASES; seed++) {
    const p7_graph g = p7_graph_random(ctx, 90 + seed, seed % P7_GRAPH_KINDS, 50 + (uint64_t)seed);
    const p7_settings settings = settings_of(1 + seed % 3);
    p7_graph_assert_partition_free(ctx, p7_pairwise_coarsen, &settings, &g);
  }
}

static void failed_allocations_unwind(void **state) {
  const p7_graph g = p7_graph_cube(*state, 3, (double[]){1, 1, 1});
  const p7_settings settings = settings_of(2);
  p7_graph_assert_unwinds(*state, p7_pairwise_coarsen, &settings, &g);
}

P7_SUITE(pairwise, P7_TEST(a_regular_grid_gives_boxes), P7_TEST(aggregates_follow_the_strong_axis),
         P7_TEST(a_one_way_chain_is_paired), P7_TEST(leftovers_join_and_isolated_rows_stay_out),
         P7_TEST(aggregates_are_connected_and_cover_the_graph),
         P7_TEST(the_partition_does_not_matter), P7_TEST(failed_allocations_unwind))
