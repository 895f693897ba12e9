/* The coarse levels and the islands of the structured multigrid, against their definitions. */
#include "tests/support/grid_cases.h"

#include "solver/structured/stage.h"

/* Carries a vector of a variable problem's stage to the stage before it. */
static double *host_prolong(const p7_case *p, const p7_grid_stage *stage, const double *coarse) {
  const int d = stage->move, *size = stage->next->weights.brick.size;
  const p7_axis axis = stage->layout.axes[d];
  const double *interpolation = stage->interpolation.data;
  double *fine = p7_case_zeros(p);
  for (int64_t i = 0; i < p7_volume(stage->weights.brick.size); i++) {
    int at[3];
    p7_unflatten(stage->weights.brick.size, i, at);
    const int above = p7_axis_kept_before(axis, at[d]);
    const double w = p7_axis_keeps(axis, at[d]) ? 0 : interpolation[i];
    for (int point = above - 1; point <= above; point++) {
      at[d] = axis.boundary == P7_PERIODIC ? (point + size[d]) % size[d] : point;
      if (at[d] >= 0 && at[d] < size[d])
        fine[i] += (point < above ? w : 1 - w) * coarse[p7_flatten(size, at[0], at[1], at[2])];
    }
  }
  return fine;
}

static double stored_energy(const p7_grid_stage *level, const double *u) {
  const p7_brick *brick = &level->weights.brick;
  double energy = 0;
  for (int64_t entry = 0; entry < P7_DIRECTIONS * p7_volume(brick->size); entry++) {
    const int64_t i = entry / P7_DIRECTIONS;
    int at[3], to[3], step[3];
    bool wall = false;
    p7_unflatten(brick->size, i, at);
    for (int d = 0; d < 3; d++) {
      step[d] = p7_direction_step((int)(entry % P7_DIRECTIONS), d);
      to[d] = (at[d] + step[d] + brick->size[d]) % brick->size[d];
      wall |= to[d] != at[d] + step[d] && !brick->wraps[d];
    }
    if (entry % P7_DIRECTIONS != P7_CENTRE)
      energy += ((double *)level->weights.values)[p7_stored_index(brick->size, at, step)] * u[i] *
                (u[i] - (wall ? 0 : u[p7_flatten(brick->size, to[0], to[1], to[2])]));
  }
  return energy;
}

static double *host_prolong_from(const p7_case *p, const p7_grid_stage *stage,
                                 const p7_grid_stage *level) {
  if (stage == level)
    return p7_case_noise(p, 6);
  double *coarse = host_prolong_from(p, stage->next, level), *fine = host_prolong(p, stage, coarse);
  free(coarse);
  return fine;
}

static void coarse_operators_are_galerkin_products(void **state) {
  (void)state;
  p7_context *alone = p7_test_open_alone();
  int checked = 0;
  for (int number = 1; number < 80; number += 2) {
    const p7_case p = p7_case_made_of(p7_case_random(number, 14, 1), P7_BLOCKS);
    const p7_structured *cycle =
        (p7_structured *)p7_case_cycle(alone, p7_case_stencil(alone, &p), P7_DOUBLE);
    assert_ok(alone);
    for (const p7_grid_stage *level = cycle->finest->next; level; level = level->next) {
      if (level->degree == 0 || cycle->linear)
        continue;
      checked++;
      double *u = p7_case_noise(&p, 6), *x = host_prolong_from(&p, cycle->finest, level);
      double *y = p7_case_multiply(&p, x);
      const double energy = cycle->base.scale * p7_case_dot(&p, x, y);
      assert_close(stored_energy(level, u), energy, 1e-9 * fabs(energy) + 1e-14);
      free(u);
      free(x);
      free(y);
    }
  }
  assert_true(checked > 60);
  p7_test_close_alone(alone);
}

/* The resistance across the layers between two points of the finest grid, or -1 and its length for
 * the Dirichlet faces. */
static double resistance_between(const p7_case *p, int low, int high) {
  const int64_t n = p->grid.cells[2], plane = p7_case_cells(p) / n;
  double sum = 0;
  for (int64_t end = 2 * (int64_t)low + 1; end <= 2 * (int64_t)high; end++) {
    const int64_t layer = (end + 2) / 2 - 1;
    const bool periodic = p->grid.boundary[2] == P7_PERIODIC;
    sum +=
        0.5 / p7_case_k(p, plane * (periodic ? (layer + n) % n : P7_MIN(P7_MAX(layer, 0), n - 1)));
  }
  return sum;
}

static void coarse_faces_are_exact_across_layers(void **state) {
  (void)state;
  p7_context *alone = p7_test_open_alone();
  for (int n = 17; n < 41; n++) {
    const p7_boundary ends = n % 4 < 2 ? P7_DIRICHLET : P7_PERIODIC;
    const p7_case p = p7_case_made_of(
        (p7_case){.grid = {{9, 6, n}, {1, 1, 1}, {1, 1, 1}, {P7_NEUMANN, P7_PERIODIC, ends}}},
        P7_LAYERS);
    const p7_structured *cycle =
        (p7_structured *)p7_case_cycle(alone, p7_case_stencil(alone, &p), P7_DOUBLE);
    assert_ok(alone);
    assert_true(cycle->linear);
    for (const p7_grid_stage *level = cycle->finest->next; level->next; level = level->next) {
      const int *size = level->own.size;
      const p7_axis axis = level->layout.axes[2];
      double total[41] = {0};
      for (int i = 0, at[3]; i < p7_volume(size) * 2; i++) {
        p7_unflatten(size, i / 2, at);
        if (i % 2 || at[2] == 0)
          total[at[2] + i % 2] +=
              ((double *)level->weights.faces)[p7_face_index(size, at, 2, i % 2)];
      }
      for (int face = 0; face <= size[2]; face++)
        assert_close(total[face] * resistance_between(&p, (int)p7_axis_position(axis, face - 1),
                                                      (int)p7_axis_position(axis, face)),
                     9 * 6 * cycle->base.scale, 1e-10);
    }
  }
  p7_test_close_alone(alone);
}

/* The sum of v over the cells that weights above the threshold connect with this one. */
static double flood(const p7_case *p, const double *v, double threshold, int64_t a, double *seen) {
  double sum = v[a];
  seen[a] = 1;
  for (int64_t face = 0, unit = 1; face < 6;
       unit *= face % 2 ? p->grid.cells[face / 2] : 1, face++) {
    const int64_t n = p->grid.cells[face / 2], here = a / unit % n;
    const int64_t there = here + (face % 2 ? 1 : -1), b = a + ((there + n) % n - here) * unit;
    const bool inside = (there >= 0 && there < n) || p->grid.boundary[face / 2] == P7_PERIODIC;
    if (inside && seen[b] == 0 && 2 / (1 / p7_case_k(p, a) + 1 / p7_case_k(p, b)) > threshold)
      sum += flood(p, v, threshold, b, seen);
  }
  return sum;
}

static void islands_are_the_connected_cells_on_any_partition(void **state) {
  p7_context *ctx = *state;
  const p7_grid grid = {
      {15, 13, 14}, {1, 1, 1}, {1, 1, 1}, {P7_PERIODIC, P7_DIRICHLET, P7_PERIODIC}};
  for (uint64_t seed = 0; seed < 3; seed++) {
    const int64_t mark = p7_scratch_mark(ctx);
    const p7_case p = p7_case_split(
        p7_case_made_of((p7_case){.grid = grid, .seed = seed}, P7_GRAINS), ctx->ranks);
    const p7_box box = p7_grid_box(&p.grid, ctx->rank);
    p7_operator *op = p7_case_stencil(ctx, &p);
    p7_preconditioner *cycle = p7_case_cycle(ctx, op, P7_DOUBLE);
    p7_islands *islands = ((p7_structured *)cycle)->finest->islands;
    assert_non_null(islands);
    double *v = p7_case_noise(&p, 8);
    p7_island_sums_take(ctx, &islands->sums, p7_case_distribute(ctx, &p, v, P7_DOUBLE), NULL,
                        islands->residual);
    const p7_island_nodes *nodes = &islands->nodes;
    const double *sums = p7_test_to_host(ctx, islands->residual, islands->sums.count, sizeof *sums);
    const int32_t *cell = p7_test_to_host(ctx, nodes->cell, nodes->count, sizeof *cell);
    const int32_t *island = p7_test_to_host(ctx, nodes->island, nodes->count, sizeof *island);
    for (int node = 0, tier = 0; node < nodes->count; node++) {
      tier = node > 0 && cell[node] == cell[node - 1] ? tier + 1 : 0;
      const double threshold = islands->rigid_weight / cycle->scale * pow(8, tier - P7_RIGID_TIER);
      double *seen = p7_case_zeros(&p);
      assert_close(sums[island[node]],
                   flood(&p, v, threshold, p7_case_global_index(&p, &box, cell[node]), seen),
                   1e-12);
      free(seen);
    }
    assert_true(p7_all_sum(ctx, nodes->count) > p7_case_cells(&p) / 20);
    assert_true(ctx->ranks == 1 || p7_all_sum(ctx, islands->sums.halo.ghosts) > 0);
    cycle->destroy(ctx, cycle);
    p7_stencil_destroy(ctx, op);
    p7_scratch_rewind(ctx, mark);
    free(v);
  }
}

P7_SUITE(coarse_grids, P7_TEST(coarse_operators_are_galerkin_products),
         P7_TEST(coarse_faces_are_exact_across_layers),
         P7_TEST(islands_are_the_connected_cells_on_any_partition))
