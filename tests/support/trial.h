/* A Krylov solve of a small dense system whose products the host computes, so that nothing but the
 * method is under test. Every rank holds all of the matrix, b and x. Calls are collective. */
#ifndef P7_TESTS_TRIAL_H
#define P7_TESTS_TRIAL_H

#include "solver/krylov/krylov.h"
#include "tests/support/graphs.h"

enum { P7_TRIAL_MAX_ROWS = 256 };

typedef struct {
  p7_preconditioner base;
  int64_t rows;
  void *inverse;
  int applications;
} p7_trial_jacobi;

/* It must not move. Tests change any member between p7_trial_init and p7_trial_solve. */
typedef struct {
  p7_operator op;
  p7_graph a;
  double b[P7_TRIAL_MAX_ROWS], x[P7_TRIAL_MAX_ROWS];
  p7_krylov_settings settings;
  bool may_shrink;
  p7_preconditioner *preconditioner;
  p7_krylov_hooks hooks;

  p7_krylov_result result;
  p7_failure failure;
  int multiplications;
  p7_trial_jacobi jacobi;
  double *device_b, *device_x, *image, *wide;
} p7_trial;

/* b is noise, x is 0 and there is no preconditioner. */
void p7_trial_init(p7_context *ctx, p7_trial *t, p7_graph a, p7_method method);
/* Preconditions with weight / a_ii. */
void p7_trial_use_jacobi(p7_context *ctx, p7_trial *t, p7_precision precision, double weight);
/* Gives the operator an advance of its own. */
void p7_trial_use_advance(p7_trial *t);
/* Solves from x, asserts that only the history stays allocated, and recovers from a failure. */
p7_status p7_trial_solve(p7_context *ctx, p7_trial *t);
void p7_trial_reset_guess(p7_trial *t);

/* Local. The norm of b - A x, and its 2-norm over that of b, in long double. */
double p7_trial_residual_norm(const p7_trial *t, p7_norm norm);
double p7_trial_relative_residual(const p7_trial *t);

/* The Poisson matrix of a cube, and the same with upwind convection along x and y. */
p7_graph p7_trial_poisson(p7_context *ctx, int side);
p7_graph p7_trial_convection(p7_context *ctx, int side, double speed);
p7_graph p7_trial_matrix(p7_context *ctx, int rows, const double *values);
void p7_trial_scale(const p7_graph *a, double factor);

#define assert_says(trial, words) assert_non_null(strstr((trial).failure.message, words))

#endif
