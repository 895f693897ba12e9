/* A problem's right-hand side and first guess, and the error of its solution. */
#include "app/problem.h"

#include "mesh/rhs.h"

#include <math.h>

/* Then b balances if its mean is 0. */
static bool is_one_closed_room(const p7_problem *problem) {
  return p7_problem_is_closed(problem) && problem->census.solid_cells == 0;
}

static void clear_solids(p7_problem *problem, double *v) {
  if (problem->census.solid_cells == 0)
    return;
  double *k = p7_problem_new_coefficient(problem, 0);
  p7_solids_clear(problem->ctx, p7_ordering_rows(&problem->ordering), k, v);
  p7_free(problem->ctx, k);
}

/* b = the solver's operation on v, which is freed. */
static void derive(p7_problem *problem, double *v, double *b,
                   p7_status (*operation)(p7_solver *, p7_memory, const double *, double *)) {
  p7_context *ctx = problem->ctx;
  const p7_phase phase = p7_context_phase(ctx);
  const p7_status status =
      p7_agree(ctx) ? operation(problem->solver, P7_MEMORY_DEVICE, v, b) : P7_OK;
  if (status)
    p7_fail(ctx, status, "%s", p7_solver_message(problem->solver));
  p7_free(ctx, v);
  p7_context_set_phase(ctx, phase);
}

static void fill_random(p7_problem *problem, double *b) {
  p7_context *ctx = problem->ctx;
  const uint64_t seed = (uint64_t)problem->options->seed;
  if (problem->on_grid && problem->census.solid_cells == 0) {
    p7_rhs_random(ctx, &problem->grid, seed, is_one_closed_room(problem), b);
    return;
  }
  const int64_t rows = p7_ordering_rows(&problem->ordering);
  const int64_t *file_row = p7_ordering_list(ctx, &problem->ordering);
  double *noise = P7_NEW(ctx, P7_USE_SCRATCH, rows, double);
  p7_rhs_random_rows(ctx, rows, file_row, seed, noise);
  p7_free(ctx, file_row);
  derive(problem, noise, b, p7_solver_project);
}

static void fill_manufactured(p7_problem *problem, int step, double *b) {
  const p7_medium medium = p7_problem_new_medium(problem, step);
  if (p7_agree(problem->ctx))
    p7_rhs_manufactured(problem->ctx, &problem->grid, &medium, is_one_closed_room(problem), b);
  p7_medium_destroy(problem->ctx, &medium);
}

static void fill_row_sums(p7_problem *problem, double *b) {
  const int64_t rows = p7_ordering_rows(&problem->ordering);
  double *ones = P7_NEW(problem->ctx, P7_USE_SCRATCH, rows, double);
  p7_rhs_ones(problem->ctx, rows, ones);
  derive(problem, ones, b, p7_solver_multiply);
}

void p7_problem_fill_rhs(p7_problem *problem, int step, double *b) {
  p7_context *ctx = problem->ctx;
  switch (problem->rhs_kind) {
  case P7_RHS_ONES:
    p7_rhs_ones(ctx, p7_ordering_rows(&problem->ordering), b);
    break;
  case P7_RHS_RANDOM:
    fill_random(problem, b);
    break;
  case P7_RHS_MANUFACTURED:
    fill_manufactured(problem, step, b);
    break;
  case P7_RHS_GIVEN:
    p7_vector_source_load(ctx, &problem->rhs, &problem->ordering, problem->column, b);
    break;
  case P7_RHS_ROW_SUMS:
    fill_row_sums(problem, b);
  }
  clear_solids(problem, b);
  if (p7_options_has(problem->options, "single-vectors", "yes"))
    p7_round_values(ctx, p7_ordering_rows(&problem->ordering), b);
}

void p7_problem_fill_guess(p7_problem *problem, double *x) {
  p7_vector_source_load(problem->ctx, &problem->guess, &problem->ordering, problem->column, x);
  if (p7_vector_source_exists(&problem->guess))
    clear_solids(problem, x);
}

/* With a mean of zero in each closed room. */
static void fill_manufactured_solution(p7_problem *problem, double *exact) {
  p7_context *ctx = problem->ctx;
  const p7_medium medium = p7_medium_with_widths(ctx, &problem->medium, &problem->grid);
  double *u = P7_NEW(ctx, P7_USE_SCRATCH, p7_ordering_rows(&problem->ordering), double);
  p7_solution_manufactured(ctx, &problem->grid, &medium, u);
  p7_medium_destroy(ctx, &medium);
  derive(problem, u, exact, p7_solver_project);
}

/* The caller frees it. */
static double *new_exact(p7_problem *problem) {
  double *exact = P7_NEW(problem->ctx, P7_USE_IO, p7_ordering_rows(&problem->ordering), double);
  if (p7_vector_source_exists(&problem->exact))
    p7_vector_source_load(problem->ctx, &problem->exact, &problem->ordering, problem->column,
                          exact);
  else
    fill_manufactured_solution(problem, exact);
  clear_solids(problem, exact);
  return exact;
}

double p7_problem_error(p7_problem *problem, const double *x) {
  p7_context *ctx = problem->ctx;
  const bool given = p7_vector_source_exists(&problem->exact);
  if (!given && problem->rhs_kind != P7_RHS_MANUFACTURED)
    return NAN;
  if (!given && !p7_problem_is_irregular(problem))
    return p7_error_manufactured(ctx, &problem->grid, x);
  double *exact = new_exact(problem);
  const double error = p7_error_between(ctx, p7_ordering_rows(&problem->ordering), x, exact);
  p7_free(ctx, exact);
  const int64_t fluid = P7_MAX(problem->unknowns - problem->census.solid_cells, 1);
  return p7_ok(ctx) ? error * sqrt((double)problem->unknowns / (double)fluid) : NAN;
}

double p7_problem_largest_error(p7_problem *problem, const double *x) {
  double *exact = new_exact(problem);
  const double error =
      p7_error_largest(problem->ctx, p7_ordering_rows(&problem->ordering), x, exact);
  p7_free(problem->ctx, exact);
  return error;
}
