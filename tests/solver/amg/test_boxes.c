#include "solver/amg/boxes.h"
#include "solver/amg/boxes_kernels.h"
#include "solver/amg/level.h"
#include "tests/support/graphs.h"

#include <stdlib.h>

static int coordinate(const int side[3], int i, int axis) {
  return (axis == 0 ? i : axis == 1 ? i / side[0] : i / (side[0] * side[1])) % side[axis];
}

/* With closed walls, and couplings between 1 and 1 + spread. */
static p7_graph brick(p7_context *ctx, const int side[3], double spread) {
  const int rows = side[0] * side[1] * side[2];
  const p7_graph g = p7_graph_zeros(ctx, rows, rows);
  for (int i = 0; i < rows; i++)
    for (int axis = 0, stride = 1; axis < 3; stride *= side[axis++])
      if (coordinate(side, i, axis) + 1 < side[axis])
        p7_graph_connect(&g, i, i + stride, 1 + spread * p7_hash_unit(3 * (uint64_t)i + axis));
  return g;
}

static void boxes(p7_context *ctx, const p7_settings *settings, const p7_matrix *a, p7_matrix *p) {
  (void)settings;
  p7_raster raster;
  p7_matrix r = {0}, coarse = {0};
  if (p7_raster_find(ctx, a, &raster) && p7_boxes_hold_together(ctx, a, raster, 6))
    p7_boxes_coarsen(ctx, a, raster, p, &r);
  p7_matrix_galerkin(ctx, P7_SPGEMM_OWN, &r, a, p, &coarse, NULL);
  p7_matrix_destroy(ctx, &coarse);
  p7_matrix_destroy(ctx, &r);
}

static void assert_box(const int side[3], const p7_graph *r, int box) {
  int members = 0;
  for (int i = 0; i < r->columns; i++) {
    members += p7_graph_row(r, box)[i] != 0;
    for (int j = 0; j < i && p7_graph_row(r, box)[i] != 0; j++)
      for (int axis = 0; axis < 3 && p7_graph_row(r, box)[j] != 0; axis++)
        assert_in_range(abs(coordinate(side, i, axis) - coordinate(side, j, axis)), 0, 1);
  }
  assert_in_range(members, 1, 8);
}

/* The ranks' rows begin and end within planes. */
static void boxes_tile_any_brick_in_any_storage(void **state) {
  p7_context *ctx = *state;
  for (int seed = 0; seed < 12; seed++) {
    const int side[3] = {seed % 3 ? 3 + seed % 2 : 1, 3 + seed / 4, 38 + seed % 4};
    const p7_graph g = brick(ctx, side, seed % 5 ? 0.3 : 0);
    p7_matrix a = p7_graph_scatter(ctx, &g, seed % 2), p, r;
    if (seed % 4)
      p7_matrix_pack(ctx, &a);
    p7_raster raster;
    assert_true(p7_raster_find(ctx, &a, &raster));
    assert_true(p7_boxes_hold_together(ctx, &a, raster, 6));
    p7_boxes_coarsen(ctx, &a, raster, &p, &r);
    const p7_graph up = p7_graph_gather(ctx, &p), down = p7_graph_gather(ctx, &r);
    if (ctx->ranks == 1)
      assert_int_equal(down.rows, ((side[0] + 1) / 2) * ((side[1] + 1) / 2) * ((side[2] + 1) / 2));
    for (int i = 0; i < g.rows; i++) {
      double sum = 0;
      for (int box = 0; box < down.rows; box++) {
        assert_close(p7_graph_row(&up, i)[box], p7_graph_row(&down, box)[i], 0);
        sum += p7_graph_row(&up, i)[box];
      }
      assert_close(sum, 1, 0);
    }
    for (int box = 0; box < down.rows; box++)
      assert_box(side, &down, box);
  }
}

/* Between two corners, by Gauss-Seidel on the network with `to` grounded. */
static double resistance(double w[P7_BOX_CORNERS][P7_BOX_CORNERS], int from, int to) {
  double u[P7_BOX_CORNERS] = {0};
  for (int sweep = 0; sweep < 2000; sweep++)
    for (int c = 0; c < P7_BOX_CORNERS; c++) {
      double current = c == from, all = 0;
      for (int other = 0; other < P7_BOX_CORNERS; other++) {
        current += (w[c][other] + w[other][c]) * u[other];
        all += w[c][other] + w[other][c];
      }
      u[c] = c == to ? 0 : current / all;
    }
  return u[from];
}

/* The sum of 1 / lambda is also that of mass times mass times resistance, over the total mass. */
static void looseness_is_the_weighted_kirchhoff_index(void **state) {
  (void)state;
  for (uint64_t seed = 0; seed < 6; seed++) {
    double w[P7_BOX_CORNERS][P7_BOX_CORNERS] = {{0}}, mass[P7_BOX_CORNERS], total = 0, pairs = 0;
    for (int c = 0; c < P7_BOX_CORNERS; c++) {
      total += mass[c] = seed ? 1 + 9 * p7_hash_unit(seed * 64 + c) : 6;
      for (int bit = 1; bit < P7_BOX_CORNERS; bit *= 2)
        if (!(c & bit))
          w[c][c | bit] = seed ? 0.2 + p7_hash_unit(seed * 64 + 8 * (uint64_t)bit + c) : 1;
    }
    for (int c = 0; c < P7_BOX_CORNERS; c++)
      for (int other = 0; other < c; other++)
        pairs += mass[c] * mass[other] * resistance(w, c, other);
    assert_close(p7_box_looseness(w, mass), pairs / total, 1e-5 * pairs / total);
    assert_true(seed || fabs(pairs / total - 14.5) < 1e-9);
  }
}

static bool has_boxes(p7_context *ctx, const p7_graph *g) {
  const p7_matrix a = p7_graph_scatter(ctx, g, false);
  p7_raster raster;
  return p7_raster_find(ctx, &a, &raster) && p7_boxes_hold_together(ctx, &a, raster, 6);
}

static void loose_boxes_are_refused(void **state) {
  p7_context *ctx = *state;
  const int side[3] = {4, 4, 40}, rows = 640;
  for (int x = 0; x < 2; x++) { /* a weak sheet within the boxes, then between them */
    const p7_graph g = brick(ctx, side, 0);
    for (int i = x; i < rows; i += side[0])
      p7_graph_connect(&g, i, i + 1, -0.99);
    assert_int_equal(has_boxes(ctx, &g), x);
  }
  for (int diagonal = 0; diagonal < 2; diagonal++) { /* a corner that is cut off */
    const p7_graph g = brick(ctx, side, 0);
    for (int stride = 1; stride <= 16; stride *= 4)
      p7_graph_connect(&g, 0, stride, -1);
    p7_graph_row(&g, 0)[0] = diagonal;
    assert_false(has_boxes(ctx, &g));
  }
  const p7_graph scattered = p7_graph_random(ctx, 120, 0, 1);
  assert_false(has_boxes(ctx, &scattered));
}

/* The next level of g, as a cycle with a step of 2 would have it. */
static p7_graph stiffened(p7_context *ctx, const p7_graph *g) {
  p7_system system = {.matrix = p7_graph_scatter(ctx, g, false), .facts.diagonal_max = 6};
  p7_level next = {.matrix = &next.coarse_matrix};
  p7_level level = {.next = &next, .matrix = &system.matrix, .step = 2};
  p7_matrix *p = &level.prolongation.matrix, *r = &level.restriction.matrix;
  p7_raster raster;
  assert_true(p7_raster_find(ctx, level.matrix, &raster));
  p7_boxes_coarsen(ctx, level.matrix, raster, p, r);
  p7_matrix_pack(ctx, r);
  p7_matrix_galerkin(ctx, P7_SPGEMM_OWN, r, level.matrix, p, next.matrix, NULL);
  p7_level_stiffen_next(ctx, &(p7_hierarchy){.system = &system}, &level);
  return p7_graph_gather(ctx, next.matrix);
}

static void stiffening_doubles_a_small_shift_and_keeps_the_symmetry(void **state) {
  p7_context *ctx = *state;
  for (int shifted = 0; shifted < 2; shifted++) {
    const double shift = shifted * 1e-5;
    const p7_graph g = brick(ctx, (int[]){3, 4, 40}, 0.3);
    for (int i = 0; i < g.rows; i++)
      p7_graph_row(&g, i)[i] += shift;
    const p7_graph c = stiffened(ctx, &g);
    double total = 0;
    for (int i = 0; i < c.rows; i++)
      for (int j = 0; j < c.rows; j++) {
        assert_close(p7_graph_row(&c, i)[j], p7_graph_row(&c, j)[i], 1e-13);
        total += p7_graph_row(&c, i)[j];
      }
    assert_close(total, 2 * shift * g.rows, 1e-4 * shift * g.rows + 1e-11);
  }
}

/* Finite volumes couple by the area over the distance of the centres; the step doubles that. A
 * side of 7 has the widths 2, 1, 2, 2. */
static void stiffened_couplings_are_those_of_finite_volumes(void **state) {
  p7_context *ctx = *state;
  const p7_membership membership = p7_alone_begin(ctx);
  const p7_graph g = brick(ctx, (int[]){7, 4, 4}, 0), c = stiffened(ctx, &g);
  const double distance[] = {1.5, 1.5, 2}, width[] = {2, 1, 2};
  for (int i = 0; i < 3; i++) {
    assert_close(p7_graph_row(&c, i)[i + 1], -2 * (2 * 2) / distance[i], 1e-13);
    assert_close(p7_graph_row(&c, i)[i + 4], -2 * (width[i] * 2) / 2, 1e-13);
  }
  p7_alone_end(ctx, membership);
}

static void a_failed_allocation_unwinds(void **state) {
  const p7_graph g = brick(*state, (int[]){2, 3, 40}, 0.3);
  p7_graph_assert_unwinds(*state, boxes, NULL, &g);
}

P7_SUITE(boxes, P7_TEST(boxes_tile_any_brick_in_any_storage),
         P7_TEST(looseness_is_the_weighted_kirchhoff_index), P7_TEST(loose_boxes_are_refused),
         P7_TEST(stiffening_doubles_a_small_shift_and_keeps_the_symmetry),
         P7_TEST(stiffened_couplings_are_those_of_finite_volumes),
         P7_TEST(a_failed_allocation_unwinds))
