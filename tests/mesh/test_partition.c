#include "mesh/partition.h"
#include "tests/support/harness.h"

static void assert_parts(const int *parts, int x, int y, int z) {
  assert_memory_equal(parts, ((int[]){x, y, z}), 3 * sizeof(int));
}

static void assert_cut(int64_t nx, int64_t ny, int64_t nz, int ranks, int x, int y, int z) {
  p7_grid grid = {.cells = {nx, ny, nz}};
  p7_partition_choose(&grid, ranks);
  assert_parts(grid.parts, x, y, z);
}

static void cuts_with_the_least_surface(void **state) {
  (void)state;
  assert_cut(600, 600, 600, 2, 1, 1, 2);
  assert_cut(600, 600, 600, 4, 1, 2, 2);
  assert_cut(600, 600, 600, 7, 1, 1, 7);
  assert_cut(600, 600, 600, 4096, 16, 16, 16);
  assert_cut(97, 1, 1, 7, 7, 1, 1);
  assert_cut(64, 64, 1, 4, 2, 2, 1);
  assert_cut(1000, 10, 10, 8, 8, 1, 1);
}

static void leaves_ranks_out_only_if_it_must(void **state) {
  (void)state;
  assert_cut(1, 1, 1, 4, 1, 1, 1);
  assert_cut(2, 2, 2, 11, 2, 2, 2);
  assert_cut(5, 5, 5, 7, 1, 2, 3);
  assert_cut(3, 3, 3, INT32_MAX, 3, 3, 3);
}

static void finds_the_most_nearly_cubic_grid(void **state) {
  (void)state;
  static const int cases[][4] = {{1, 1, 1, 1},  {2, 1, 1, 2},  {7, 1, 1, 7},   {12, 2, 2, 3},
                                 {16, 2, 2, 4}, {36, 3, 3, 4}, {360, 5, 8, 9}, {4096, 16, 16, 16}};
  for (int k = 0; k < P7_COUNT_OF(cases); k++) {
    int parts[3];
    p7_partition_cubic(cases[k][0], parts);
    assert_parts(parts, cases[k][1], cases[k][2], cases[k][3]);
  }
}

static p7_mesh_size count_cube(int64_t n) {
  p7_mesh_size size;
  assert_true(p7_mesh_count(&(p7_grid){.cells = {n, n, n}}, &size));
  return size;
}

static void counts_beyond_32_bits(void **state) {
  (void)state;
  assert_int_equal(count_cube(674).entries, 2140548512);
  assert_int_equal(count_cube(675).entries, 2150094375);
  assert_int_equal(count_cube(1291).rows, 2151685171);
  p7_mesh_size size;
  assert_false(p7_mesh_count(&(p7_grid){.cells = {3000000, 3000000, 3000000}}, &size));
}

static void shares_add_up_to_the_whole(void **state) {
  (void)state;
  for (uint64_t seed = 0; seed < 2000; seed++) {
    p7_grid grid = {0};
    for (int d = 0; d < 3; d++) {
      grid.cells[d] = 1 + (int64_t)(p7_hash(8 * seed + d) % 9);
      grid.boundary[d] = (p7_boundary)(p7_hash(8 * seed + 3 + d) % 3);
    }
    const int ranks = 1 + (int)(p7_hash(8 * seed + 6) % 70);
    p7_partition_choose(&grid, ranks);
    p7_mesh_size rest;
    assert_true(p7_mesh_count(&grid, &rest));
    for (int rank = 0; rank < ranks; rank++) {
      rest.rows -= p7_mesh_share(&grid, rank).rows;
      rest.entries -= p7_mesh_share(&grid, rank).entries;
    }
    assert_int_equal(rest.rows, 0);
    assert_int_equal(rest.entries, 0);
  }
}

P7_SUITE(partition, P7_TEST(cuts_with_the_least_surface), P7_TEST(leaves_ranks_out_only_if_it_must),
         P7_TEST(finds_the_most_nearly_cubic_grid), P7_TEST(counts_beyond_32_bits),
         P7_TEST(shares_add_up_to_the_whole))
