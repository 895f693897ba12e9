/* Every storage, in every precision, against the rows of the recipe. */
#include "solver/linalg/global_rows.h"
#include "solver/linalg/pack_blocks.h"
#include "solver/linalg/system.h"
#include "solver/linalg/vector.h"
#include "tests/support/recipes.h"

enum { X = 1, B, WEIGHT };

/* Exact in single precision. */
static double element(int which, int64_t index) {
  return (float)(p7_hash_unit(4 * (uint64_t)index + (uint64_t)which) - 0.4);
}

static void *device_vector(p7_context *ctx, int which, p7_range range, p7_precision precision) {
  double *host = P7_SCRATCH_HOST(ctx, range.count, double);
  assert_ok(ctx);
  for (int32_t i = 0; i < range.count; i++)
    host[i] = element(which, range.first + i);
  void *device = p7_vector_new(ctx, P7_USE_SCRATCH, precision, range.count);
  p7_vector_convert(ctx, range.count, precision, device, 1, P7_DOUBLE,
                    p7_test_to_device(ctx, host, range.count, sizeof *host));
  return device;
}

static const double *host_vector(p7_context *ctx, const void *device, int32_t n,
                                 p7_precision precision) {
  double *wide = P7_SCRATCH(ctx, n, double);
  p7_vector_convert(ctx, n, P7_DOUBLE, wide, 1, precision, device);
  return p7_test_to_host(ctx, wide, n, sizeof *wide);
}

static double row_times_x(const p7_recipe *recipe, int64_t index) {
  static p7_recipe_row row;
  p7_recipe_get_row(recipe, index, &row);
  double product = 0;
  for (int k = 0; k < row.length; k++)
    product += row.value[k] * element(X, row.column[k]);
  return product;
}

static void check_spmv(p7_context *ctx, const p7_recipe *recipe, const p7_matrix *m,
                       p7_spmv_precision precision, bool vendor) {
  const int64_t mark = p7_scratch_mark(ctx);
  const p7_precision real = precision == P7_SPMV_SINGLE ? P7_SINGLE : P7_DOUBLE;
  const bool square = recipe->rows == recipe->columns;
  p7_spmv_plan spmv;
  p7_spmv_plan_create(ctx, &spmv, m, real, 1, vendor);
  p7_fused_spmv s = {.precision = precision, .alpha = square ? 0.5 : 0, .gamma = 2, .delta = -3};
  s.x = device_vector(ctx, X, m->columns, precision == P7_SPMV_DOUBLE ? P7_DOUBLE : P7_SINGLE);
  s.b = device_vector(ctx, B, m->rows, real);
  s.weight = device_vector(ctx, WEIGHT, m->rows, real);
  s.y = p7_vector_new(ctx, P7_USE_SCRATCH, real, m->rows.count);
  s.dot_with = !square ? NULL : precision == P7_SPMV_SINGLE ? s.b : s.x;
  p7_spmv_apply(ctx, &spmv, s);
  const double dot = p7_sum_take(ctx);
  const double *y = host_vector(ctx, s.y, m->rows.count, real);
  const double tolerance = real == P7_SINGLE ? 1e-4 : 1e-12;
  double expected_dot = 0;
  for (int64_t i = m->rows.first; i < m->rows.first + m->rows.count; i++) {
    const double expected =
        s.alpha * element(X, i) +
        element(WEIGHT, i) * (s.gamma * element(B, i) + s.delta * row_times_x(recipe, i));
    assert_close(y[i - m->rows.first], expected, tolerance);
    expected_dot += square ? expected * element(s.dot_with == s.b ? B : X, i) : 0;
  }
  assert_close(dot, expected_dot, tolerance * (1 + m->rows.count / 100.0));
  p7_spmv_plan_destroy(ctx, &spmv);
  p7_scratch_rewind(ctx, mark);
}

static void check_recipe(p7_context *ctx, p7_recipe recipe, p7_form form) {
  recipe.columns = recipe.columns ? recipe.columns : recipe.rows;
  p7_matrix m = p7_recipe_build(ctx, &recipe);
  for (int precision = 0; precision <= P7_SPMV_MIXED && recipe.rows < 100000; precision++) {
    check_spmv(ctx, &recipe, &m, precision, false);
    if (p7_test_on_cuda())
      check_spmv(ctx, &recipe, &m, precision, true);
  }
  if (form == P7_FORM_BLOCKS)
    p7_matrix_pack_blocks(ctx, &m, recipe.side / 100, recipe.side % 100);
  else if (form == P7_FORM_JAGGED && recipe.seed % 2)
    p7_matrix_pack_system(ctx, &m);
  else
    p7_matrix_pack(ctx, &m);
  if (m.rows.count > 0)
    assert_int_equal(m.local.form, form);
  for (int precision = 0; precision <= P7_SPMV_MIXED; precision++)
    check_spmv(ctx, &recipe, &m, precision, false);
  p7_matrix_destroy(ctx, &m);
}

static void diagonals_take_the_leanest_exact_form(void **state) {
  for (int width = 3; width <= 9; width += 2) {
    p7_recipe r = {.rows = 5003, .width = width, .side = 11, .long_row = width == 5 ? 700 : 0};
    const p7_form forms[] = {P7_FORM_CODED, P7_FORM_DIA, P7_FORM_DIA, P7_FORM_DIA};
    for (r.kind = P7_RECIPE_CONSTANT; r.kind <= P7_RECIPE_UNSYMMETRIC; r.kind++)
      check_recipe(*state, r, forms[r.kind]);
  }
}

static void only_a_symmetric_matrix_is_halved(void **state) {
  p7_context *ctx = *state;
  for (p7_recipe_kind kind = P7_RECIPE_SYMMETRIC; kind <= P7_RECIPE_UNSYMMETRIC; kind++) {
    p7_matrix m = p7_recipe_build(ctx, &(p7_recipe){kind, 6000, 6000, 7, 9, 0, 1});
    p7_matrix_pack(ctx, &m);
    if (m.rows.count > 0)
      assert_int_equal(m.local.stored / m.rows.count, kind == P7_RECIPE_SYMMETRIC ? 4 : 7);
  }
}

enum { SOUND, LAST_BIT, ZEROED, LEFT_OUT };

/* Packs a symmetric band with sorted rows and a flaw in one entry off the diagonal, checks that no
 * value changed, and returns the number of diagonals stored. */
static int64_t pack_with_flaw(p7_context *ctx, uint64_t seed, int flaw) {
  enum { ROWS = 3000, WIDTH = 7 };
  static const int order[WIDTH] = {-81, -9, -1, 0, 1, 9, 81};
  static int64_t start[ROWS + 1], column[ROWS * WIDTH];
  static double value[ROWS * WIDTH];
  const int64_t flawed_row = 81 + (int64_t)(p7_hash(seed) % (ROWS - 162));
  const int flawed = (int)(seed % 6 + seed % 6 / 3);
  const int64_t first = (int64_t)ctx->rank * ROWS;
  int64_t at = 0;
  for (int64_t i = 0; i < ROWS; start[++i] = at)
    for (int k = 0; k < WIDTH; k++) {
      const int64_t j = i + order[k];
      const int here = i == flawed_row && k == flawed ? flaw : SOUND;
      if (j < 0 || j >= ROWS || here == LEFT_OUT)
        continue;
      const double sound = 1 + p7_hash_unit(p7_entry_seed(P7_MIN(i, j), P7_MAX(i, j)));
      column[at] = first + j;
      value[at++] = here == ZEROED ? 0 : nextafter(sound, here == LAST_BIT ? 3 : sound);
    }
  p7_global_rows global_rows = {ROWS, at, p7_test_to_device(ctx, start, ROWS + 1, sizeof *start),
                                p7_test_to_device(ctx, column, at, sizeof *column),
                                p7_test_to_device(ctx, value, at, sizeof *value)};
  p7_matrix m;
  p7_matrix_from_global_rows(ctx, &m, P7_USE_MATRIX, &global_rows, p7_range_create(ctx, ROWS));
  p7_matrix_pack(ctx, &m);
  assert_int_equal(m.local.form, P7_FORM_DIA);
  const p7_csr back = p7_sparse_to_csr(ctx, &m.local);
  const double *kept = p7_test_to_host(ctx, back.value.exact, back.entries, sizeof *kept);
  assert_int_equal(back.entries, at - (flaw == ZEROED));
  for (int64_t e = 0; e < at; e++)
    assert_true(value[e] == 0 || value[e] == *kept++);
  const int64_t diagonals = m.local.stored / ROWS;
  p7_matrix_destroy(ctx, &m);
  return diagonals;
}

static void one_flaw_anywhere_keeps_all_diagonals(void **state) {
  for (uint64_t seed = 0; seed < 12; seed++)
    for (int flaw = SOUND; flaw <= LEFT_OUT; flaw++)
      assert_int_equal(pack_with_flaw(*state, seed, flaw), flaw == SOUND ? 4 : 7);
}

static void scattered_rows_are_sell_unless_long_and_few(void **state) {
  for (uint64_t seed = 0; seed < 4; seed++) {
    const int64_t rows = 900 + 37 * (int64_t)seed;
    const p7_form uneven = p7_test_on_cuda() ? P7_FORM_JAGGED : P7_FORM_SELL;
    check_recipe(*state, (p7_recipe){P7_RECIPE_SCATTERED, rows, 0, 12, 0, 150, seed}, uneven);
    check_recipe(*state, (p7_recipe){P7_RECIPE_SCATTERED, rows, 211, 4, 0, 0, seed}, P7_FORM_SELL);
    check_recipe(*state, (p7_recipe){P7_RECIPE_ONES, rows, 97, 1, 0, 0, seed}, P7_FORM_SELL);
    check_recipe(*state, (p7_recipe){P7_RECIPE_ONES, 130, rows, 200, 0, 0, seed}, P7_FORM_CSR);
  }
}

/* With odd seeds the rows are converted in place. */
static void a_gpu_stores_uneven_rows_without_padding(void **state) {
  p7_context *ctx = *state;
  ctx->gpu_layout = true;
  ctx->rows_scale = 1e6;
  for (uint64_t seed = 0; seed < 8; seed++) {
    const int width = 6 + 15 * (int)seed, hub = seed % 4 < 2 ? 0 : 700;
    check_recipe(ctx,
                 (p7_recipe){P7_RECIPE_SCATTERED, 750 + 13 * (int64_t)seed, 0, width, 0, hub, seed},
                 P7_FORM_JAGGED);
  }
  check_recipe(ctx, (p7_recipe){P7_RECIPE_ONES, 1200, 0, 20, 0, 900, 0}, P7_FORM_JAGGED);
}

/* On three ranks a node is shared. A sample of many rows gets slices, and the hub keeps its CSR. */
static void blocks_of_any_shape_are_multiplied(void **state) {
  p7_context *ctx = *state;
  for (int k = 0; k < 2 * P7_RECIPE_SHAPES; k++) {
    const int height = p7_recipe_shapes[k / 2][0], width = p7_recipe_shapes[k / 2][1];
    ctx->gpu_layout = ctx->device || k % 2;
    ctx->rows_scale = k % 2 ? 1e6 : 1;
    check_recipe(ctx,
                 (p7_recipe){P7_RECIPE_BLOCKS, 287 * (int64_t)height, 287 * (int64_t)width,
                             2 + k % 9, P7_RECIPE_SHAPE(height, width), k % 3 ? 0 : 200,
                             (uint64_t)k},
                 P7_FORM_BLOCKS);
  }
}

/* Only on a DIA matrix this large does the GPU march from plane to plane. */
static void a_large_dia_matrix_is_multiplied_whole(void **state) {
  p7_context *ctx = *state;
  if (!p7_test_on_cuda() || ctx->ranks > 1)
    skip();
  check_recipe(ctx, (p7_recipe){.rows = 8400013, .width = 7, .side = 101}, P7_FORM_CODED);
}

static void the_advance_of_cg_equals_its_parts(void **state) {
  p7_context *ctx = *state;
  const p7_recipe recipe = {P7_RECIPE_CONSTANT, 4100, 4100, 7, 9, 40, 0};
  p7_system system = {.matrix = p7_recipe_build(ctx, &recipe)};
  p7_system_prepare(ctx, &system, false);
  assert_non_null(system.op.advance);
  const p7_range rows = system.matrix.rows;
  p7_step_length *length = P7_SCRATCH(ctx, 1, p7_step_length);
  p7_upload(ctx, length, &(p7_step_length){0.25, 8}, sizeof *length);
  for (p7_precision precision = P7_DOUBLE; precision <= P7_SINGLE; precision++) {
    const p7_advance step = {precision,
                             device_vector(ctx, X, rows, precision),
                             length,
                             device_vector(ctx, WEIGHT, rows, P7_DOUBLE),
                             device_vector(ctx, B, rows, P7_DOUBLE),
                             p7_vector_new(ctx, P7_USE_SCRATCH, precision, rows.count)};
    system.op.multiply(ctx, &system.op, precision, step.p, NULL, true);
    double energy = p7_sum_take(ctx);
    system.op.advance(ctx, &system.op, &step);
    double norm = p7_sum_take(ctx);
    const double *x = host_vector(ctx, step.x, rows.count, P7_DOUBLE);
    const double *r = host_vector(ctx, step.r, rows.count, P7_DOUBLE);
    const double *scaled = host_vector(ctx, step.scaled, rows.count, precision);
    for (int64_t k = 0, i = rows.first; k < rows.count; k++, i++) {
      assert_close(x[k], element(WEIGHT, i) + 0.25 * element(X, i), 1e-15);
      assert_close(r[k], element(B, i) - 0.25 * row_times_x(&recipe, i), 1e-14);
      assert_close(scaled[k], 8 * r[k], 1e-5);
      energy -= element(X, i) * row_times_x(&recipe, i);
      norm -= r[k] * r[k];
    }
    assert_close(energy, 0, 1e-9);
    assert_close(norm, 0, 1e-9);
  }
  p7_system_destroy(ctx, &system);
}

P7_SUITE(spmv, P7_TEST(diagonals_take_the_leanest_exact_form),
         P7_TEST(only_a_symmetric_matrix_is_halved), P7_TEST(one_flaw_anywhere_keeps_all_diagonals),
         P7_TEST(scattered_rows_are_sell_unless_long_and_few),
         P7_TEST(a_gpu_stores_uneven_rows_without_padding),
         P7_TEST(blocks_of_any_shape_are_multiplied),
         P7_TEST(a_large_dia_matrix_is_multiplied_whole),
         P7_TEST(the_advance_of_cg_equals_its_parts))
