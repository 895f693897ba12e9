/* Transposes and products, row by row against dense sums over the recipes. */
#include "solver/linalg/block_matrix.h"
#include "solver/linalg/global_rows.h"
#include "solver/linalg/pack_blocks.h"
#include "solver/linalg/pieces.h"
#include "solver/linalg/product.h"
#include "tests/support/recipes.h"

typedef struct {
  const p7_recipe *factor[3];
  int count;
} chain;

/* Adds weight * (row `index` of the product from factor `from` on) to a dense row. */
static void add_row(const chain *c, int from, int64_t index, double weight, double *sum,
                    bool *present) {
  static p7_recipe_row rows[3];
  p7_recipe_row *row = &rows[from];
  p7_recipe_get_row(c->factor[from], index, row);
  for (int k = 0; k < row->length; k++)
    if (from + 1 < P7_MIN(c->count, P7_COUNT_OF(rows))) {
      add_row(c, from + 1, row->column[k], weight * row->value[k], sum, present);
    } else {
      sum[row->column[k]] += weight * row->value[k];
      present[row->column[k]] = true;
    }
}

static void assert_product(p7_context *ctx, const p7_matrix *m, chain c, double tolerance) {
  static double sum[P7_RECIPE_LONGEST];
  static bool present[P7_RECIPE_LONGEST];
  const p7_global_rows rows = p7_matrix_export(ctx, m, NULL, m->rows.count);
  const int64_t *start = p7_test_to_host(ctx, rows.start, rows.rows + 1, sizeof *start);
  const int64_t *column = p7_test_to_host(ctx, rows.column, rows.entries, sizeof *column);
  const double *value =
      rows.value ? p7_test_to_host(ctx, rows.value, rows.entries, sizeof *value) : NULL;
  assert_int_equal(m->rows.total, c.factor[0]->rows);
  assert_int_equal(m->columns.total, c.factor[c.count - 1]->columns);
  for (int32_t i = 0; i < rows.rows; i++) {
    memset(sum, 0, (size_t)m->columns.total * sizeof *sum);
    add_row(&c, 0, m->rows.first + i, 1, sum, present);
    for (int64_t at = start[i]; at < start[i + 1]; at++) {
      assert_true(present[column[at]]);
      present[column[at]] = false;
      assert_close(value ? value[at] : 1, sum[column[at]], tolerance);
    }
    assert_null(memchr(present, true, (size_t)m->columns.total));
  }
}

static void check_triple(p7_context *ctx, p7_recipe left, p7_recipe middle, p7_recipe right,
                         bool narrow) {
  const int64_t mark = p7_scratch_mark(ctx);
  p7_matrix m[4] = {p7_recipe_build(ctx, &left), p7_recipe_build(ctx, &middle),
                    p7_recipe_build(ctx, &right)};
  for (int k = 0; k < 3 && left.seed % 2; k++)
    p7_matrix_pack(ctx, &m[k]);
  if (narrow)
    p7_matrix_narrow(ctx, &m[2], 1);
  const p7_spgemm last = p7_test_on_cuda() ? P7_SPGEMM_ALG1 : P7_SPGEMM_OWN;
  for (p7_spgemm spgemm = P7_SPGEMM_OWN; spgemm <= last; spgemm++) {
    p7_matrix_galerkin(ctx, spgemm, &m[0], &m[1], &m[2], &m[3], NULL);
    assert_product(ctx, &m[3], (chain){{&left, &middle, &right}, 3}, narrow ? 1e-5 : 1e-12);
    p7_matrix_destroy(ctx, &m[3]);
    p7_matrix_multiply(ctx, spgemm, &m[1], &m[2], &m[3]);
    assert_product(ctx, &m[3], (chain){{&middle, &right}, 2}, narrow ? 1e-5 : 1e-12);
    p7_matrix_destroy(ctx, &m[3]);
  }
  for (int k = 0; k < 3; k++)
    p7_matrix_destroy(ctx, &m[k]);
  p7_scratch_rewind(ctx, mark);
}

static void products_match_dense_sums(void **state) {
  for (uint64_t seed = 0; seed < 6; seed++) {
    const p7_recipe left = {P7_RECIPE_SCATTERED, 90, 700, 4 + 5 * (int)seed, 0, 0, seed};
    const p7_recipe middle = {(p7_recipe_kind)(seed % 5), 700, 700, 7, 6, 0, seed + 10};
    check_triple(*state, left, middle, (p7_recipe){P7_RECIPE_ONES, 700, 90, 1, 0, 0, seed}, false);
    check_triple(*state, left, middle, (p7_recipe){P7_RECIPE_SCATTERED, 700, 90, 4, 0, 0, seed},
                 true);
    check_triple(*state, left, middle, (p7_recipe){P7_RECIPE_SCATTERED, 700, 333, 9, 0, 0, seed},
                 false);
  }
}

/* Each factor has a hub. */
static void a_factor_in_pieces_gives_the_same_product(void **state) {
  p7_context *ctx = *state;
  for (uint64_t seed = 0; seed < 4; seed++) {
    const p7_recipe left = {
        seed % 2 ? P7_RECIPE_ONES : P7_RECIPE_SCATTERED, 60, 2500, 30, 0, 2000, seed};
    const p7_recipe middle = {P7_RECIPE_SCATTERED, 2500, 2500, 6, 0, 2200, seed + 10};
    const p7_recipe right = {P7_RECIPE_SCATTERED, 2500, seed < 2 ? 40 : 3000, 3, 0, 0, seed};
    p7_matrix m[4] = {p7_recipe_build(ctx, &left), p7_recipe_build(ctx, &middle),
                      p7_recipe_build(ctx, &right)};
    p7_pieces pieces = {0};
    p7_pieces_cut(ctx, &m[0], 1024, 1, &pieces);
    assert_int_equal(pieces.sum.rows.total, 0);
    p7_pieces_cut(ctx, &m[0], 20, 1, &pieces);
    assert_true(pieces.rows.rows.total >= left.rows + 99);
    p7_pieces_multiply(ctx, &pieces, &m[1], &m[2], &m[3]);
    assert_product(ctx, &m[3], (chain){{&left, &middle, &right}, 3}, 1e-11);
    p7_pieces_destroy(ctx, &pieces);
    for (int k = 0; k < 4; k++)
      p7_matrix_destroy(ctx, &m[k]);
    check_triple(ctx, left, middle, right, false);
  }
}

/* The CPU keeps counted rows in the room below the peak: none, some or all of them. A GPU drafts
 * them there, but for those that its sample has not led it to expect. */
static void any_room_below_the_peak_gives_the_product(void **state) {
  p7_context *ctx = *state;
  for (int64_t room = 0; room <= 3200000; room += 200000) {
    ctx->gpu_layout = ctx->device || room % 400000 == 0;
    ctx->arena.compute.peak = ctx->arena.compute.used + room;
    check_triple(ctx, (p7_recipe){P7_RECIPE_SCATTERED, 200, 700, 9, 0, 0, 1},
                 (p7_recipe){P7_RECIPE_SCATTERED, 700, 700, 7, 6, 0, 2},
                 (p7_recipe){P7_RECIPE_SCATTERED, 700, 333, 4, 0, 0, 3}, true);
  }
  ctx->arena.compute.peak = ctx->arena.compute.used + 100000000;
  check_triple(ctx, (p7_recipe){P7_RECIPE_SCATTERED, 4000, 700, 2, 0, 300, 1},
               (p7_recipe){P7_RECIPE_SCATTERED, 700, 700, 2, 0, 0, 2},
               (p7_recipe){P7_RECIPE_SCATTERED, 700, 333, 1, 0, 0, 3}, false);
}

/* As in aggregation, and with rows enough that a GPU gives each a small team. */
static void many_short_rows_of_packed_factors(void **state) {
  p7_context *ctx = *state;
  const int64_t rows = p7_test_on_cuda() && ctx->ranks == 1 ? 80000 : 2000;
  for (p7_recipe_kind kind = P7_RECIPE_CONSTANT; kind <= P7_RECIPE_SCATTERED; kind += 2) {
    const p7_recipe left = {P7_RECIPE_ONES, rows, 3000, 12, 0, 0, 1};
    const p7_recipe middle = {kind, 3000, 3000, 7, 9, 30, 2};
    const bool ones = kind != P7_RECIPE_SCATTERED;
    check_triple(ctx, left, middle,
                 (p7_recipe){ones ? P7_RECIPE_ONES : kind, 3000, 20, ones ? 1 : 4, 0, 0, 3}, !ones);
  }
}

static void rows_too_long_for_fast_tables_still_work(void **state) {
  check_triple(*state, (p7_recipe){P7_RECIPE_SCATTERED, 600, 3000, 2, 0, 2500, 1},
               (p7_recipe){P7_RECIPE_SCATTERED, 3000, 3000, 3, 0, 3000, 2},
               (p7_recipe){P7_RECIPE_SCATTERED, 3000, 4000, 4, 0, 300, 3}, false);
}

static void a_stale_shape_is_noticed(void **state) {
  p7_context *ctx = *state;
  const p7_recipe outer = {P7_RECIPE_SCATTERED, 300, 300, 3, 0, 0, 1};
  const p7_matrix p = p7_recipe_build(ctx, &outer);
  p7_product_shape shape = {0};
  const int widths[] = {2, 2, 40, 3};
  for (int round = 0; round < P7_COUNT_OF(widths); round++) {
    const p7_recipe middle = {P7_RECIPE_SCATTERED, 300, 300, widths[round], 0, 0, 7};
    const p7_matrix a = p7_recipe_build(ctx, &middle);
    p7_matrix c;
    p7_matrix_galerkin(ctx, P7_SPGEMM_OWN, &p, &a, &p, &c, &shape);
    assert_product(ctx, &c, (chain){{&outer, &middle, &outer}, 3}, 1e-12);
  }
}

static void the_transpose_swaps_indices_and_undoes_itself(void **state) {
  p7_context *ctx = *state;
  static p7_recipe_row row;
  for (uint64_t seed = 0; seed < 4; seed++) {
    const p7_recipe recipe = {
        seed % 2 ? P7_RECIPE_ONES : P7_RECIPE_SCATTERED, 400, 173, 6, 0, 170, seed};
    p7_matrix m[3] = {p7_recipe_build(ctx, &recipe)};
    if (seed >= 2)
      p7_matrix_pack(ctx, &m[0]);
    p7_matrix_transpose(ctx, &m[0], &m[1]);
    const p7_global_rows t = p7_matrix_export(ctx, &m[1], NULL, P7_MIN(m[1].rows.count, 1));
    const int64_t *sources = p7_test_to_host(ctx, t.column, t.entries, sizeof *sources);
    for (int64_t k = 0; k < t.entries; k++) {
      p7_recipe_get_row(&recipe, sources[k], &row);
      int matches = 0;
      for (int e = 0; e < row.length; e++)
        matches += row.column[e] == m[1].rows.first;
      assert_int_equal(matches, 1);
    }
    assert_int_equal(m[1].nonzeros, m[0].nonzeros);
    p7_matrix_transpose(ctx, &m[1], &m[2]);
    assert_product(ctx, &m[2], (chain){{&recipe}, 1}, 0);
  }
}

/* Blocks have whole nodes as their columns, so the right factor's ranks get those. */
static p7_matrix build_with_whole_nodes(p7_context *ctx, const p7_recipe *recipe, int width) {
  p7_matrix m = p7_recipe_build(ctx, recipe);
  p7_global_rows rows = p7_matrix_export(ctx, &m, NULL, m.rows.count);
  p7_matrix_destroy(ctx, &m);
  const int32_t columns = p7_recipe_range(ctx, recipe->columns / width).count * width;
  p7_matrix_from_global_rows(ctx, &m, P7_USE_MATRIX, &rows, p7_range_create(ctx, columns));
  return m;
}

/* The right factor is transposed twice on the way. */
static void check_block_product(p7_context *ctx, int height, int inner, int width, uint64_t seed) {
  const int64_t mark = p7_scratch_mark(ctx);
  const p7_recipe left = {P7_RECIPE_BLOCKS,
                          125 * (int64_t)height,
                          131 * (int64_t)inner,
                          7,
                          P7_RECIPE_SHAPE(height, inner),
                          seed % 5 ? 0 : 130,
                          seed};
  const p7_recipe right = {P7_RECIPE_BLOCKS,
                           left.columns,
                           200 * (int64_t)width,
                           1 + (int)(seed % 11),
                           P7_RECIPE_SHAPE(inner, width),
                           0,
                           seed + 100};
  p7_matrix m[3] = {p7_recipe_build(ctx, &left), build_with_whole_nodes(ctx, &right, width)};
  const bool narrow = seed % 3 == 0;
  if (seed % 7) {
    p7_matrix_pack_blocks(ctx, &m[0], height, inner);
    ctx->rows_scale = 1;
    p7_matrix_pack_blocks(ctx, &m[1], inner, width);
  }
  assert_product(ctx, &m[0], (chain){{&left}, 1}, 0);
  if (narrow)
    p7_matrix_narrow(ctx, &m[0], 1);
  p7_block_matrix b[5] = {p7_block_matrix_of(ctx, &m[0], height, inner),
                          p7_block_matrix_of(ctx, &m[1], inner, width)};
  b[2] = p7_block_matrix_transpose(ctx, &b[1]);
  b[3] = p7_block_matrix_transpose(ctx, &b[2]);
  b[4] = p7_block_matrix_multiply(ctx, &b[0], &b[3]);
  p7_block_matrix_to_csr(ctx, &b[4], m[0].rows, P7_USE_MATRIX, &m[2]);
  assert_product(ctx, &m[2], (chain){{&left, &right}, 2}, narrow ? 1e-5 : 1e-12);
  for (int k = 0; k < P7_COUNT_OF(b); k++)
    p7_block_matrix_destroy(ctx, &b[k]);
  for (int k = 0; k < P7_COUNT_OF(m); k++)
    p7_matrix_destroy(ctx, &m[k]);
  p7_scratch_rewind(ctx, mark);
}

/* A sample of many rows gets slices. A hub's row takes several windows. */
static void products_of_blocks_match_dense_sums(void **state) {
  p7_context *ctx = *state;
  for (int k = 0; k < 4 * P7_RECIPE_SHAPES; k++) {
    const int height = p7_recipe_shapes[k / 4][0], inner = p7_recipe_shapes[k / 4][1];
    ctx->gpu_layout = ctx->device || k % 2;
    ctx->rows_scale = k % 2 ? 1e6 : 1;
    check_block_product(ctx, height, inner, k % 4 < 2 ? height : 6 - height % 3 * 3 / 2,
                        (uint64_t)k);
  }
}

P7_SUITE(products, P7_TEST(products_match_dense_sums),
         P7_TEST(a_factor_in_pieces_gives_the_same_product),
         P7_TEST(any_room_below_the_peak_gives_the_product),
         P7_TEST(products_of_blocks_match_dense_sums), P7_TEST(many_short_rows_of_packed_factors),
         P7_TEST(rows_too_long_for_fast_tables_still_work), P7_TEST(a_stale_shape_is_noticed),
         P7_TEST(the_transpose_swaps_indices_and_undoes_itself))
