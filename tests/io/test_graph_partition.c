#include "io/matrix_file.h"
#include "io/partition/scotch.h"
#include "tests/support/files.h"
#include "tests/support/harness.h"

#include <stdio.h>
#include <string.h>

enum { MOST_NODES = 240, MOST_LINKS = 4 };

/* Nodes of `size` rows. `linked` is one-way: the matrix has a dense block there. */
typedef struct {
  int nodes, size, entries;
  bool linked[MOST_NODES][MOST_NODES];
} network;

static network drawn;

static double value_at(int64_t row, int64_t column) {
  return 1 + (double)row + (double)column / 1024;
}

/* Each node has up to `links` links to nodes at random; with `star`, node 0 has one to all. */
static p7_path draw(p7_context *ctx, int nodes, int size, int links, bool star, uint64_t seed) {
  static char text[MOST_NODES * (MOST_LINKS + 2) * 9 * 32];
  memset(&drawn, 0, sizeof drawn);
  drawn.nodes = nodes, drawn.size = size;
  for (int v = 0; v < nodes; v++) {
    drawn.linked[v][v] = true;
    drawn.linked[0][v] |= star;
    for (uint64_t k = p7_hash(++seed) % (uint64_t)(links + 1); k > 0; k--)
      drawn.linked[v][p7_hash(++seed) % (uint64_t)nodes] = true;
  }
  const int rows = nodes * size;
  for (int k = 0; k < nodes * nodes; k++)
    drawn.entries += size * size * drawn.linked[k / nodes][k % nodes];
  char *end = text + sprintf(text, "%%%%MatrixMarket matrix coordinate real general\n%d %d %d\n",
                             rows, rows, drawn.entries);
  for (int j = 0; j < rows; j++)
    for (int i = 0; i < rows; i++)
      if (drawn.linked[i / size][j / size])
        end += sprintf(end, "%d %d %.10f\n", i + 1, j + 1, value_at(i, j));
  return p7_test_text_file(ctx, text);
}

static int size_unknown(p7_context *ctx, const void *user, int block) {
  (void)ctx, (void)user, (void)block;
  return 0;
}

static int size_given(p7_context *ctx, const void *user, int block) {
  (void)ctx, (void)user, (void)block;
  return drawn.size;
}

/* Checks the graph against the network, and deals its vertices out in turn. */
static const char *deal_out(p7_context *ctx, const p7_graph *graph, int64_t *part) {
  assert_int_equal(graph->split[ctx->ranks], drawn.nodes);
  for (int64_t i = 0; i < graph->vertices; i++) {
    const int64_t v = graph->split[ctx->rank] + i;
    int64_t at = graph->start[i];
    for (int w = 0; w < drawn.nodes; w++)
      if (w != v && (drawn.linked[v][w] || drawn.linked[w][v]))
        assert_int_equal(graph->neighbour[at++], w);
    assert_int_equal(at, graph->start[i + 1]);
    assert_true(graph->weight[i] > 0);
    part[i] = v % ctx->ranks;
  }
  return NULL;
}

static p7_matrix_file read_with(p7_context *ctx, const p7_path *path, p7_partition_request graph) {
  p7_matrix_file file;
  p7_matrix_file_read(ctx, &file, &(p7_matrix_source){.path = path->text, .graph = graph});
  return file;
}

static void assert_whole(p7_context *ctx, const p7_matrix_file *file) {
  assert_ok(ctx);
  assert_int_equal(file->nonzeros, drawn.entries);
  for (int32_t i = 0; i < file->rows.count; i++) {
    const int64_t row = p7_matrix_file_index(file, i);
    if (file->partition.by_graph)
      assert_int_equal(row % drawn.size, i % drawn.size);
    for (int64_t at = file->csr.row_start[i]; at < file->csr.row_start[i + 1]; at++)
      assert_true(file->csr.value[at] ==
                  value_at(row, p7_matrix_file_index(file, file->csr.column[at])));
  }
}

static void the_graph_joins_the_nodes_that_the_pattern_shows(void **state) {
  p7_context *ctx = *state;
  for (int size = 1; size <= 3; size++) {
    const p7_path path = draw(ctx, 60, size, MOST_LINKS, false, 1000ULL * (uint64_t)size);
    const p7_matrix_file file =
        read_with(ctx, &path, (p7_partition_request){deal_out, true, size_unknown, NULL});
    assert_whole(ctx, &file);
    assert_int_equal(file.partition.by_graph, ctx->ranks > 1);
    for (int32_t i = 0; i < file.rows.count; i++)
      assert_int_equal(p7_matrix_file_index(&file, i) / size % ctx->ranks, ctx->rank);
    p7_test_file_remove(ctx, &path);
  }
}

/* Down to fewer nodes than ranks, and no edges at all. */
static void scotch_takes_any_graph_and_repeats(void **state) {
  p7_context *ctx = *state;
  if (!p7_scotch_version())
    skip();
  const p7_partition_request request = {p7_scotch_partition, true, size_given, NULL};
  for (int k = 0; k < 16; k++) {
    const p7_path path = draw(ctx, 1 + k * k, 1 + k % 2, k % 5, k % 3 == 0, 1000ULL * (uint64_t)k);
    const p7_matrix_file file = read_with(ctx, &path, request);
    const p7_matrix_file again = read_with(ctx, &path, request);
    assert_whole(ctx, &file);
    assert_int_equal(file.rows.count, again.rows.count);
    for (int32_t i = 0; i < file.rows.count; i++)
      assert_int_equal(p7_matrix_file_index(&file, i), p7_matrix_file_index(&again, i));
    p7_test_file_remove(ctx, &path);
  }
}

/* While the graph is built, a failure leaves the rows consecutive. */
static void any_allocation_may_fail_on_one_rank(void **state) {
  p7_context *ctx = *state;
  const p7_path path = draw(ctx, MOST_NODES, 1, MOST_LINKS, false, 1);
  int survived = 0;
  for (int refused = 1;; refused++) {
    const bool refuses = ctx->rank == ctx->ranks - 1;
    const int64_t serial = ctx->arena.serial + refused;
    ctx->arena.refuse_at = refuses ? serial : 0;
    p7_matrix_file file =
        read_with(ctx, &path, (p7_partition_request){deal_out, false, size_unknown, NULL});
    const bool read = p7_ok(ctx);
    if (read)
      assert_whole(ctx, &file);
    else
      assert_int_equal(ctx->failure.status, P7_OUT_OF_MEMORY);
    p7_recover(ctx);
    p7_matrix_file_destroy(ctx, &file);
    assert_int_equal(ctx->arena.block_count, 0);
    if (read && p7_all_true(ctx, !refuses || ctx->arena.serial < serial))
      break;
    survived += read;
  }
  ctx->arena.refuse_at = 0;
  assert_true(ctx->ranks == 1 || ctx->ranks > MOST_NODES / 64 || survived > 10);
  p7_test_file_remove(ctx, &path);
}

P7_SUITE(graph_partition, P7_TEST(the_graph_joins_the_nodes_that_the_pattern_shows),
         P7_TEST(scotch_takes_any_graph_and_repeats), P7_TEST(any_allocation_may_fail_on_one_rank))
