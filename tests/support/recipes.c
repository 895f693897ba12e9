#include "tests/support/recipes.h"
#include "solver/linalg/global_rows.h"

const int p7_recipe_shapes[P7_RECIPE_SHAPES][2] = {{2, 2}, {3, 3}, {4, 4}, {5, 5}, {6, 6},
                                                   {2, 3}, {3, 2}, {3, 6}, {6, 3}, {7, 7},
                                                   {1, 3}, {4, 1}, {16, 9}};

static void append(p7_recipe_row *row, int64_t column, double value) {
  row->column[row->length] = column;
  row->value[row->length++] = value;
}

static double dia_value(const p7_recipe *r, int64_t i, int64_t j, int diagonal) {
  const uint64_t pair = p7_hash((uint64_t)P7_MIN(i, j) + r->seed) + (uint64_t)P7_MAX(i, j);
  if (r->kind == P7_RECIPE_CONSTANT || (r->kind == P7_RECIPE_MANY_KINDS && i % 3 != 0))
    return diagonal == 0 ? 7 : -1 + 0.0625 * diagonal;
  if (r->kind == P7_RECIPE_UNSYMMETRIC && i % 400 == 7 && j == i - 1)
    return 0.5;
  return (diagonal == 0 ? 7 : -1) + p7_hash_unit(pair) / 2;
}

/* Lines of `side` rows are not joined, which leaves holes in the band. */
static void band_row(const p7_recipe *r, int64_t i, p7_recipe_row *row) {
  const int64_t reach[] = {0, 1, r->side, (int64_t)r->side * r->side, r->side + 1};
  for (int k = 0; k < r->width; k++) {
    const int64_t j = i + (k % 2 ? 1 : -1) * reach[(k + 1) / 2];
    const bool wraps = (k == 1 || k == 2) && j / r->side != i / r->side;
    if (j >= 0 && j < r->columns && !wraps)
      append(row, j, dia_value(r, i, j, k));
  }
}

/* Columns a fixed step apart are distinct. */
static void scattered_row(const p7_recipe *r, int64_t i, int length, p7_recipe_row *row) {
  const uint64_t key = p7_hash(r->seed) + 3 * (uint64_t)i;
  const int64_t step = 1 + (int64_t)(p7_hash(key) % (uint64_t)(r->columns / P7_MAX(length, 1)));
  const int64_t first = (int64_t)(p7_hash(key + 1) % (uint64_t)r->columns);
  for (int k = 0; k < length; k++)
    append(row, (first + k * step) % r->columns,
           r->kind == P7_RECIPE_ONES ? 1 : p7_hash_unit(p7_hash(key) + (uint64_t)k) - 0.6);
}

static void block_row(const p7_recipe *r, int64_t index, p7_recipe_row *row) {
  static p7_recipe_row blocks;
  const int height = r->side / 100, width = r->side % 100;
  const int64_t node = index / height;
  p7_recipe nodes = *r;
  nodes.columns /= width;
  blocks.length = 0;
  scattered_row(&nodes, node, node == 5 && r->long_row ? r->long_row : r->width - (node % 3 == 0),
                &blocks);
  for (int k = 0; k < blocks.length * width; k++) {
    const int64_t column = blocks.column[k / width] * width + k % width;
    const double random = p7_hash_unit(p7_entry_seed(index, column));
    if (random > 0.1)
      append(row, column, random * blocks.value[k / width]);
  }
}

void p7_recipe_get_row(const p7_recipe *r, int64_t index, p7_recipe_row *row) {
  row->length = 0;
  if (r->kind == P7_RECIPE_BLOCKS)
    block_row(r, index, row);
  else if (index == 5 && r->long_row)
    scattered_row(r, index, r->long_row, row);
  else if (r->kind >= P7_RECIPE_SCATTERED)
    scattered_row(r, index, (int)(p7_hash(r->seed + (uint64_t)index) % (uint64_t)(r->width + 1)),
                  row);
  else
    band_row(r, index, row);
}

p7_range p7_recipe_range(p7_context *ctx, int64_t total) {
  int64_t ends[2];
  for (int k = 0; k < 2; k++) {
    const int rank = ctx->ranks > 2 && ctx->rank + k == 1 ? 2 : ctx->rank + k;
    ends[k] = total * rank / ctx->ranks;
  }
  return p7_range_create(ctx, (int32_t)(ends[1] - ends[0]));
}

p7_matrix p7_recipe_build(p7_context *ctx, const p7_recipe *recipe) {
  static p7_recipe_row row;
  const p7_range rows = p7_recipe_range(ctx, recipe->rows);
  const int64_t most =
      recipe->kind == P7_RECIPE_BLOCKS ? P7_MAX_MODES : 1; /* rows or columns of a block */
  const int64_t room = most * ((int64_t)rows.count * recipe->width + most * recipe->long_row);
  int64_t *start = P7_SCRATCH_HOST(ctx, rows.count + 1, int64_t);
  int64_t *column = P7_SCRATCH_HOST(ctx, room, int64_t);
  double *value = P7_SCRATCH_HOST(ctx, room, double);
  assert_ok(ctx);
  start[0] = 0;
  for (int32_t i = 0; i < rows.count; i++) {
    p7_recipe_get_row(recipe, rows.first + i, &row);
    memcpy(column + start[i], row.column, (size_t)row.length * sizeof *column);
    memcpy(value + start[i], row.value, (size_t)row.length * sizeof *value);
    start[i + 1] = start[i] + row.length;
  }
  p7_global_rows global_rows = {.rows = rows.count, .entries = start[rows.count]};
  global_rows.start = p7_test_to_device(ctx, start, rows.count + 1, sizeof *start);
  global_rows.column = p7_test_to_device(ctx, column, global_rows.entries, sizeof *column);
  if (recipe->kind != P7_RECIPE_ONES)
    global_rows.value = p7_test_to_device(ctx, value, global_rows.entries, sizeof *value);
  p7_matrix m;
  p7_matrix_from_global_rows(ctx, &m, P7_USE_MATRIX, &global_rows,
                             p7_recipe_range(ctx, recipe->columns));
  assert_ok(ctx);
  return m;
}
