/* Solvers and small systems for the tests of the library. */
#ifndef P7_TESTS_LIBRARY_H
#define P7_TESTS_LIBRARY_H

#include "solver/api/state.h"
#include "tests/support/harness.h"

/* `options` are names and values in turn, up to a NULL. */
void p7_test_settings_set(p7_settings *settings, const char *const *options);
/* The tests' back end, checking and share-gpu, then `options`. */
p7_settings *p7_test_settings(const char *const *options);
/* On all ranks, with those settings. */
p7_solver *p7_test_solver(const char *const *options);
#define P7_TEST_SOLVER(...) p7_test_solver((const char *const[]){__VA_ARGS__, NULL})

#define assert_solver_ok(solver, call)                                                             \
  do {                                                                                             \
    const p7_status status_ = call;                                                                \
    assert_string_equal(p7_solver_message(solver), "");                                            \
    assert_int_equal(status_, P7_OK);                                                              \
  } while (0)

/* This rank's rows, unevenly dealt, on the host. b = A exact, and x starts as 0. */
typedef struct {
  int64_t first, total;
  int32_t rows;
  int64_t *start, *column;
  double *value, *b, *x, *exact;
} p7_test_system;

/* Diffusion on an n^3 grid with a conductance of scale * exp(spread * a hash in (-1, 1)) on each
 * face, plus upwind convection of strength `wind`. */
typedef struct {
  int n;
  double scale, spread, wind;
} p7_test_recipe;

p7_test_system p7_test_system_create(p7_test_recipe recipe);
void p7_test_system_destroy(p7_test_system *system);
p7_status p7_test_system_give(p7_solver *solver, const p7_test_system *system);
/* From x = 0. On P7_OK, asserts that x is the exact solution. */
p7_status p7_test_system_solve(p7_solver *solver, const p7_test_system *system);

#endif
