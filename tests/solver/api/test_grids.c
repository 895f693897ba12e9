/* The library's grid interface, against the operator's definition on the host. */
#include "tests/support/grid_cases.h"
#include "tests/support/library.h"

enum { LONGEST = 15, CELLS = LONGEST * 14 * 13 };

/* Hands the case over, and solves it for a known x. */
static void solve(p7_solver *solver, int rank, const p7_case *p, bool reuse) {
  const p7_box box = p7_grid_box(&p->grid, rank);
  double *exact = p7_case_noise(p, 1), *whole = p7_case_multiply(p, exact);
  double k[CELLS], shift[CELLS], b[CELLS], x[CELLS] = {0}, width[3][LONGEST];
  for (int64_t i = 0; i < p7_box_cells(&box); i++) {
    const int64_t cell = p7_case_global_index(p, &box, i);
    k[i] = p7_case_k(p, cell);
    shift[i] = p7_case_shift(p, cell);
    b[i] = whole[cell];
  }
  for (int64_t d = 0, unit = 1; d < 3; unit *= p->grid.cells[d++])
    for (int64_t i = 0; i < p->grid.cells[d]; i++)
      width[d][i] = p7_case_width(p, d, i * unit);
  const double *const widths[3] = {width[0], width[1], width[2]};
  assert_solver_ok(solver,
                   p7_solver_set_grid(solver, &p->grid, p->flow ? widths : NULL,
                                      p->variable ? k : NULL, p->flow ? shift : NULL, reuse));
  assert_solver_ok(solver, p7_solver_solve(solver, P7_MEMORY_HOST, b, x));
  for (int64_t i = 0; i < p7_box_cells(&box); i++)
    assert_close(x[i], exact[p7_case_global_index(p, &box, i)], 1e-6);
  assert_in_range(p7_solver_outcome(solver)->krylov.iterations, 1, 40);
  free(exact);
  free(whole);
}

/* The fields call for each kind of levels in turn, and for widths with and without a k. */
static void one_solver_follows_any_change_of_the_fields(void **state) {
  const p7_context *world = *state;
  const p7_grid grid = {.cells = {LONGEST, 14, 13},
                        .weight = {1, 1, 1},
                        .boundary = {P7_FACES(P7_NEUMANN, P7_WALL), P7_PERIODIC, P7_DIRICHLET}};
  const p7_case plain = p7_case_split((p7_case){.grid = grid}, world->ranks);
  p7_case widths_alone = plain;
  widths_alone.flow = true;
  const p7_case cases[] = {plain,
                           widths_alone,
                           plain,
                           p7_case_made_of(plain, P7_MILD),
                           p7_case_made_of(plain, P7_GRAINS),
                           p7_case_with_flow(plain),
                           p7_case_made_of(plain, P7_BLOCKS),
                           p7_case_made_of(plain, P7_LAYERS)};
  p7_solver *solver = P7_TEST_SOLVER("tol", "1e-12");
  for (int n = 0; n < P7_COUNT_OF(cases); n++)
    solve(solver, world->rank, &cases[n], n > 0 && cases[n].variable == cases[n - 1].variable);
  p7_solver_destroy(solver);
}

P7_SUITE(grids, P7_TEST(one_solver_follows_any_change_of_the_fields))
