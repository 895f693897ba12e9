#include "io/ordering.h"
#include "mesh/assemble.h"
#include "mesh/coefficient.h"
#include "mesh/rhs.h"
#include "tests/support/harness.h"

enum { MOST_SIDE = 5, MOST_CELLS = MOST_SIDE * MOST_SIDE * MOST_SIDE };
typedef double dense_matrix[MOST_CELLS][MOST_CELLS];

static p7_grid grid_of(const p7_context *ctx, int64_t nx, int64_t ny, int64_t nz,
                       p7_boundary boundary) {
  p7_grid grid = {{nx, ny, nz}, {0}, {1, 1, 1}, {boundary, boundary, boundary}};
  p7_partition_choose(&grid, ctx->ranks);
  return grid;
}

static p7_grid random_grid(const p7_context *ctx, uint64_t seed) {
  p7_grid grid = {0};
  for (int d = 0; d < 3; d++) {
    grid.cells[d] = 1 + (int64_t)(p7_hash(9 * seed + d) % MOST_SIDE);
    grid.boundary[d] = (p7_boundary)(p7_hash(9 * seed + 3 + d) % 3);
    grid.weight[d] = 0.1 + p7_hash_unit(9 * seed + 6 + d);
  }
  p7_partition_choose(&grid, ctx->ranks);
  return grid;
}

static double *new_vector(p7_context *ctx, const p7_grid *grid) {
  return P7_SCRATCH(ctx, p7_mesh_share(grid, ctx->rank).rows, double);
}

/* The whole vector in file order, on every rank. */
static double *gather(p7_context *ctx, const p7_grid *grid, const double *device) {
  const p7_ordering ordering = p7_ordering_of_grid(grid, ctx->rank);
  const double *mine = p7_test_to_host(ctx, device, p7_ordering_rows(&ordering), sizeof *mine);
  double *all = P7_SCRATCH_HOST(ctx, p7_ordering_total(&ordering), double);
  memset(all, 0, (size_t)p7_ordering_total(&ordering) * sizeof *all);
  for (int64_t row = 0; row < p7_ordering_rows(&ordering); row++)
    all[p7_ordering_file_row(&ordering, row)] = mine[row];
  p7_all_reduce(ctx, all, (int)p7_ordering_total(&ordering), MPI_DOUBLE, MPI_SUM);
  return all;
}

/* The definition, face by face. */
static void define_matrix(const p7_grid *grid, const double *k, dense_matrix matrix) {
  memset(matrix, 0, sizeof(dense_matrix));
  for (int64_t a = 0; a < grid->cells[0] * grid->cells[1] * grid->cells[2]; a++)
    for (int64_t d = 0, stride = 1; d < 3; stride *= grid->cells[d++])
      for (int way = -1; way <= 1; way += 2) {
        const int64_t at = a / stride % grid->cells[d];
        const int64_t next = (at + way + grid->cells[d]) % grid->cells[d];
        const int64_t b = a + (next - at) * stride;
        const double ka = k ? k[a] : 1;
        const double kb = k ? k[b] : 1;
        if (next != at + way && grid->boundary[d] != P7_PERIODIC) {
          matrix[a][a] += grid->boundary[d] == P7_DIRICHLET ? grid->weight[d] * ka : 0;
        } else if (a != b) {
          matrix[a][a] += grid->weight[d] * 2 * ka * kb / (ka + kb);
          matrix[a][b] -= grid->weight[d] * 2 * ka * kb / (ka + kb);
        }
      }
}

static int64_t cell_of_global_row(const p7_grid *grid, int64_t row) {
  for (int rank = 0; rank < MOST_CELLS; rank++) {
    const p7_ordering ordering = p7_ordering_of_grid(grid, rank);
    for (int64_t own = 0; own < p7_ordering_rows(&ordering); own++)
      if (row-- == 0)
        return p7_ordering_file_row(&ordering, own);
  }
  fail_msg("a ghost is no row of any rank");
  return 0;
}

static void assemble_dense(p7_context *ctx, const p7_grid *grid, const double *k,
                           dense_matrix matrix) {
  const p7_mesh_size size = p7_assemble_size(ctx, grid);
  const p7_csr_arrays device = {
      P7_SCRATCH(ctx, size.rows + 1, int64_t), P7_SCRATCH(ctx, size.entries, int32_t),
      P7_SCRATCH(ctx, size.entries, double), P7_SCRATCH(ctx, size.ghosts, int64_t)};
  p7_assemble_fill(ctx, grid, &(p7_medium){.k = k}, &device);
  const int64_t *start = p7_test_to_host(ctx, device.row_start, size.rows + 1, sizeof *start);
  const int32_t *column = p7_test_to_host(ctx, device.column, size.entries, sizeof *column);
  const double *value = p7_test_to_host(ctx, device.value, size.entries, sizeof *value);
  const int64_t *ghost = p7_test_to_host(ctx, device.ghost_id, size.ghosts, sizeof *ghost);
  assert_int_equal(start[size.rows], size.entries);
  const p7_ordering ordering = p7_ordering_of_grid(grid, ctx->rank);
  const int64_t *own =
      p7_test_to_host(ctx, p7_ordering_list(ctx, &ordering), size.rows, sizeof *own);
  memset(matrix, 0, sizeof(dense_matrix));
  for (int64_t row = 0; row < size.rows; row++)
    for (int64_t at = start[row]; at < start[row + 1]; at++) {
      assert_in_range(column[at], 0, size.rows + size.ghosts - 1);
      const int64_t cell = column[at] < size.rows
                               ? own[column[at]]
                               : cell_of_global_row(grid, ghost[column[at] - size.rows]);
      double *entry = &matrix[own[row]][cell];
      assert_true(*entry == 0); /* no column comes twice */
      *entry = value[at];
    }
  p7_all_reduce(ctx, matrix, MOST_CELLS * MOST_CELLS, MPI_DOUBLE, MPI_SUM);
}

static void matrix_meets_its_definition(void **state) {
  p7_context *ctx = *state;
  static dense_matrix built;
  static dense_matrix defined;
  for (uint64_t seed = 0; seed < 120; seed++) {
    const p7_grid grid = random_grid(ctx, seed);
    double *k = seed % 4 ? new_vector(ctx, &grid) : NULL;
    if (k)
      p7_coefficient_fill(ctx, &grid, &(p7_coefficient){P7_COEFFICIENT_LOGNORMAL, 2, seed}, 0, k);
    assemble_dense(ctx, &grid, k, built);
    define_matrix(&grid, k ? gather(ctx, &grid, k) : NULL, defined);
    for (int a = 0; a < MOST_CELLS; a++)
      for (int b = 0; b < MOST_CELLS; b++) {
        assert_close(built[a][b], defined[a][b], 1e-14 * fabs(defined[a][b]));
        assert_true(built[a][b] == built[b][a]);
      }
    p7_scratch_rewind(ctx, 0);
  }
}

static void equal_coefficients_give_exact_weights(void **state) {
  p7_context *ctx = *state;
  static dense_matrix built;
  const p7_grid grid = grid_of(ctx, 3, 3, 3, P7_DIRICHLET);
  double *k = new_vector(ctx, &grid);
  p7_coefficient_fill(ctx, &grid, &(p7_coefficient){.kind = P7_COEFFICIENT_CONST}, 0, k);
  assemble_dense(ctx, &grid, k, built);
  for (int a = 0; a < 27; a++)
    for (int b = 0; b < 27; b++)
      assert_true(a == b ? built[a][b] == 6 : built[a][b] == 0 || built[a][b] == -1);
}

static void too_many_rows_for_one_rank_are_a_lack_of_memory(void **state) {
  p7_context *ctx = *state;
  const p7_grid grid = grid_of(ctx, 1291, 1291, 1291 * (int64_t)ctx->ranks, P7_DIRICHLET);
  assert_int_equal(p7_assemble_size(ctx, &grid).entries, 0);
  assert_int_equal(ctx->failure.status, P7_OUT_OF_MEMORY);
  assert_non_null(strstr(ctx->failure.message, "--precond structured"));
  p7_recover(ctx);
}

static double *coefficient_of(p7_context *ctx, const p7_grid *grid, p7_coefficient coefficient,
                              int step) {
  double *k = new_vector(ctx, grid);
  p7_coefficient_fill(ctx, grid, &coefficient, step, k);
  return gather(ctx, grid, k);
}

static void lognormal_has_the_moments_of_its_distribution(void **state) {
  p7_context *ctx = *state;
  enum { CELLS = 40 * 40 * 40 };
  const p7_grid grid = grid_of(ctx, 40, 40, 40, P7_DIRICHLET);
  const double *k = coefficient_of(ctx, &grid, (p7_coefficient){P7_COEFFICIENT_LOGNORMAL, 2, 1}, 0);
  const double *other =
      coefficient_of(ctx, &grid, (p7_coefficient){P7_COEFFICIENT_LOGNORMAL, 2, 2}, 0);
  double moment[5] = {0};
  for (int a = 0; a < CELLS; a++) {
    const double z = log(k[a]) / 2;
    const double terms[] = {z, z * z, z * z * z * z, z * log(k[(a + 1) % CELLS]) / 2,
                            z * log(other[a]) / 2};
    for (int m = 0; m < 5; m++)
      moment[m] += terms[m] / CELLS;
  }
  assert_close(moment[0], 0, 0.02);
  assert_close(moment[1], 1, 0.03);
  assert_close(moment[2], 3, 0.2);
  assert_close(moment[3], 0, 0.02); /* neighbours are independent, */
  assert_close(moment[4], 0, 0.02); /* and so are seeds */
}

static void a_step_moves_the_coefficient_by_one_percent(void **state) {
  p7_context *ctx = *state;
  const p7_grid grid = grid_of(ctx, 15, 6, 14, P7_DIRICHLET);
  const p7_coefficient jump = {P7_COEFFICIENT_JUMP, 100, 1};
  for (int step = 0; step < 300; step += 37) {
    const double *before = coefficient_of(ctx, &grid, jump, step);
    const double *after = coefficient_of(ctx, &grid, jump, step + 1);
    double most = 0;
    for (int a = 0; a < 15 * 6 * 14; a++)
      most = fmax(most, fabs(after[a] / before[a] - 1));
    assert_close(most, 0.01, 0.0005);
  }
}

static void the_first_unsound_cell_is_named(void **state) {
  p7_context *ctx = *state;
  const p7_grid grid = grid_of(ctx, 9, 2, 3, P7_DIRICHLET);
  const p7_ordering ordering = p7_ordering_of_grid(&grid, ctx->rank);
  const double unsound[] = {-1, NAN, INFINITY};
  for (int u = 0; u < P7_COUNT_OF(unsound); u++) {
    double field[9 * 2 * 3];
    for (int64_t row = 0; row < p7_ordering_rows(&ordering); row++)
      field[row] = p7_ordering_file_row(&ordering, row) < 8 + 9 * (0 + 2 * 1) ? 1 : unsound[u];
    double *k = p7_test_to_device(ctx, field, p7_ordering_rows(&ordering), sizeof *k);
    p7_coefficient_fill(ctx, &grid, &(p7_coefficient){.kind = P7_COEFFICIENT_FIELD}, 0, k);
    assert_int_equal(ctx->failure.status, P7_BAD_INPUT);
    assert_non_null(strstr(ctx->failure.message, "cell (8, 0, 1)"));
    p7_recover(ctx);
  }
}

static void random_values_depend_on_the_cell_alone(void **state) {
  p7_context *ctx = *state;
  enum { CELLS = 11 * 7 * 5 };
  const p7_grid whole = {.cells = {11, 7, 5}, .parts = {1, 1, 1}};
  const p7_ordering all_rows = p7_ordering_of_grid(&whole, 0);
  double *rows = P7_SCRATCH(ctx, CELLS, double);
  p7_rhs_random_rows(ctx, CELLS, p7_ordering_list(ctx, &all_rows), 5, rows);
  const double *expected = p7_test_to_host(ctx, rows, CELLS, sizeof *expected);
  double sum = 0;
  for (int a = 0; a < CELLS; a++) {
    assert_true(fabs(expected[a]) < 1);
    sum += expected[a];
  }
  for (p7_boundary boundary = P7_DIRICHLET; boundary <= P7_PERIODIC; boundary++) {
    const p7_grid grid = grid_of(ctx, 11, 7, 5, boundary);
    double *b = new_vector(ctx, &grid);
    p7_rhs_random(ctx, &grid, 5, p7_mesh_is_singular(&grid), b);
    const double *found = gather(ctx, &grid, b);
    for (int a = 0; a < CELLS; a++)
      assert_close(found[a], expected[a] - (boundary == P7_DIRICHLET ? 0 : sum / CELLS), 1e-15);
  }
}

P7_SUITE(generator, P7_TEST(matrix_meets_its_definition),
         P7_TEST(equal_coefficients_give_exact_weights),
         P7_TEST(too_many_rows_for_one_rank_are_a_lack_of_memory),
         P7_TEST(lognormal_has_the_moments_of_its_distribution),
         P7_TEST(a_step_moves_the_coefficient_by_one_percent),
         P7_TEST(the_first_unsound_cell_is_named), P7_TEST(random_values_depend_on_the_cell_alone))
