#include "tests/support/graphs.h"
#include "solver/linalg/global_rows.h"

p7_graph p7_graph_zeros(p7_context *ctx, int rows, int columns) {
  const p7_graph g = {rows, columns, P7_SCRATCH_HOST(ctx, (int64_t)rows * columns, double)};
  assert_ok(ctx);
  memset(g.value, 0, sizeof *g.value * (size_t)rows * (size_t)columns);
  return g;
}

static void add_dependence(const p7_graph *g, int i, int j, double weight) {
  p7_graph_row(g, i)[j] -= weight;
  p7_graph_row(g, i)[i] += weight;
}

void p7_graph_connect(const p7_graph *g, int i, int j, double weight) {
  add_dependence(g, i, j, weight);
  add_dependence(g, j, i, weight);
}

p7_graph p7_graph_cube(p7_context *ctx, int side, const double axis_weight[3]) {
  const int n = side * side * side;
  const p7_graph g = p7_graph_zeros(ctx, n, n);
  for (int i = 0; i < n; i++)
    for (int axis = 0, stride = 1; axis < 3; axis++, stride *= side) {
      const int place = i / stride % side;
      if (place > 0)
        p7_graph_connect(&g, i, i - stride, axis_weight[axis]);
      p7_graph_row(&g, i)[i] += axis_weight[axis] * ((place == 0) + (place == side - 1));
    }
  return g;
}

static void roughen_row(const p7_graph *g, int i, uint64_t key) {
  double *row = p7_graph_row(g, i);
  const uint64_t choice = p7_hash(key) % 16;
  for (int j = 0; j < g->columns; j++) {
    if (j != i && p7_hash(key + 1 + (uint64_t)j) % 8 == 0)
      row[j] *= -0.5;
    if (choice == 0 && j != i)
      row[j] = 0;
    row[j] *= choice == 1 && j == i ? 100 : choice > 12 ? -1 : 1;
  }
}

p7_graph p7_graph_random(p7_context *ctx, int rows, int kind, uint64_t seed) {
  const p7_graph g = p7_graph_zeros(ctx, rows, rows);
  uint64_t key = p7_hash(seed);
  const uint64_t most_edges = 2 + p7_hash(key++) % 6;
  for (int i = 0; i < rows; i++)
    for (uint64_t edges = 1 + p7_hash(key++) % most_edges; edges > 0; edges--) {
      const int j = (i + 1 + (int)(p7_hash(key++) % (uint64_t)(rows - 1))) % rows;
      const double weight = exp(3 * p7_hash_unit(key++));
      add_dependence(&g, i, j, weight);
      if (!(kind & P7_GRAPH_UNSYMMETRIC))
        add_dependence(&g, j, i, weight);
    }
  for (int i = 0; i < rows && (kind & P7_GRAPH_ROUGH); i++)
    roughen_row(&g, i, p7_hash(key++));
  return g;
}

static int first_row(int rows, int rank, int ranks) {
  return rank >= ranks ? rows : rows * rank * (rank + 3) / (ranks * (ranks + 3));
}

p7_matrix p7_graph_scatter(p7_context *ctx, const p7_graph *g, bool last_rank_empty) {
  const int sharing = ctx->ranks - (last_rank_empty && ctx->ranks > 2);
  const int first = first_row(g->rows, ctx->rank, sharing);
  p7_global_rows global_rows = {.rows = first_row(g->rows, ctx->rank + 1, sharing) - first};
  int64_t *start = P7_SCRATCH_HOST(ctx, global_rows.rows + 1, int64_t);
  int64_t *column = P7_SCRATCH_HOST(ctx, (int64_t)global_rows.rows * g->columns, int64_t);
  double *value = P7_SCRATCH_HOST(ctx, (int64_t)global_rows.rows * g->columns, double);
  assert_ok(ctx);
  start[0] = 0;
  for (int i = 0; i < global_rows.rows; i++) {
    const double *row = p7_graph_row(g, first + i);
    for (int j = 0; j < g->columns; j++)
      if (row[j] != 0) {
        column[global_rows.entries] = j;
        value[global_rows.entries++] = row[j];
      }
    start[i + 1] = global_rows.entries;
  }
  global_rows.start = p7_test_to_device(ctx, start, global_rows.rows + 1, sizeof *start);
  global_rows.column = p7_test_to_device(ctx, column, global_rows.entries, sizeof *column);
  global_rows.value = p7_test_to_device(ctx, value, global_rows.entries, sizeof *value);
  p7_matrix m;
  p7_matrix_from_global_rows(ctx, &m, P7_USE_MATRIX, &global_rows,
                             p7_range_create(ctx, global_rows.rows));
  assert_ok(ctx);
  return m;
}

p7_graph p7_graph_gather(p7_context *ctx, const p7_matrix *m) {
  const p7_graph g = p7_graph_zeros(ctx, (int)m->rows.total, (int)m->columns.total);
  const p7_global_rows global_rows = p7_matrix_export(ctx, m, NULL, m->rows.count);
  const int64_t *start =
      p7_test_to_host(ctx, global_rows.start, global_rows.rows + 1, sizeof *start);
  const int64_t *column =
      p7_test_to_host(ctx, global_rows.column, global_rows.entries, sizeof *column);
  const double *value = global_rows.value ? p7_test_to_host(ctx, global_rows.value,
                                                            global_rows.entries, sizeof *value)
                                          : NULL;
  for (int i = 0; i < global_rows.rows; i++)
    for (int64_t at = start[i]; at < start[i + 1]; at++) {
      assert_true(column[at] >= 0 && column[at] < g.columns);
      double *entry = &p7_graph_row(&g, (int)m->rows.first + i)[column[at]];
      assert_true(*entry == 0);
      *entry = value ? value[at] : 1;
    }
  p7_all_reduce(ctx, g.value, g.rows * g.columns, MPI_DOUBLE, MPI_SUM);
  return g;
}

p7_graph p7_graph_coarsen(p7_context *ctx, p7_graph_coarsener *coarsen, const p7_settings *settings,
                          const p7_graph *g) {
  p7_matrix a = p7_graph_scatter(ctx, g, g->rows % 2 == 1);
  p7_matrix p = {0};
  p7_matrix_pack(ctx, &a);
  coarsen(ctx, settings, &a, &p);
  assert_ok(ctx);
  const p7_graph prolongator = p7_graph_gather(ctx, &p);
  p7_matrix_destroy(ctx, &p);
  p7_matrix_destroy(ctx, &a);
  return prolongator;
}

void p7_graph_assert_partition_free(p7_context *ctx, p7_graph_coarsener *coarsen,
                                    const p7_settings *settings, const p7_graph *g) {
  p7_context *alone = p7_test_open_alone();
  const p7_graph expected = p7_graph_coarsen(alone, coarsen, settings, g);
  const p7_graph p = p7_graph_coarsen(ctx, coarsen, settings, g);
  assert_int_equal(p.columns, expected.columns);
  for (int at = 0; at < p.rows * p.columns; at++)
    assert_close(p.value[at], expected.value[at], 1e-12);
  p7_test_close_alone(alone);
}

void p7_graph_assert_unwinds(p7_context *ctx, p7_graph_coarsener *coarsen,
                             const p7_settings *settings, const p7_graph *g) {
  if (p7_test_on_cuda() && ctx->ranks > 1)
    skip(); /* ranks take turns on one GPU: minutes, for the same host code */
  const p7_matrix a = p7_graph_scatter(ctx, g, false);
  const int blocks = ctx->arena.block_count;
  int failures = 0;
  for (bool failed = true; failed; failures += failed) {
    if (ctx->rank == ctx->ranks / 2)
      ctx->arena.refuse_at = ctx->arena.serial + failures + 1;
    p7_matrix p = {0};
    coarsen(ctx, settings, &a, &p);
    failed = !p7_agree(ctx);
    assert_int_equal(ctx->failure.status, failed ? P7_OUT_OF_MEMORY : P7_OK);
    p7_matrix_destroy(ctx, &p);
    assert_int_equal(ctx->arena.block_count, blocks);
    p7_recover(ctx);
  }
  ctx->arena.refuse_at = 0;
  assert_true(failures > 10);
}
