/* Solves, and what can be asked about them. */
#include "io/amgx_summary.h"
#include "solver/adapters/amgx/solver.h"

#include <math.h>

/* Leaves b - A x in solver->residual. Collective, and agrees first. */
static bool take_residual(p7x_call *call, p7x_solver *solver, p7x_engine *engine,
                          const p7x_vector *b, const p7x_vector *x) {
  p7x_vector *r = &solver->residual;
  p7x_vector_resize(call, r, b->rows, b->block);
  if (!p7x_agree(call) ||
      !p7x_engine_check(call, engine,
                        p7_solver_multiply(engine->solver, P7_MEMORY_DEVICE, x->value, r->value)))
    return false;
  p7_combine(p7_solver_context(engine->solver), p7x_vector_length(r), r->value, 1, b->value, -1);
  return true;
}

static int components_of(const p7x_solver *solver, const p7x_matrix *matrix) {
  return solver->keys.use_scalar_norm ? 1 : matrix->csr.block;
}

static bool take_norms(p7x_call *call, p7x_solver *solver, p7x_engine *engine, const p7x_vector *b,
                       const p7x_vector *x, int components, double *norms) {
  if (!take_residual(call, solver, engine, b, x))
    return false;
  for (int k = 0; k < components; k++)
    norms[k] =
        p7_strided_norm(p7_solver_context(engine->solver), solver->settings,
                        p7x_vector_length(b) / components, solver->residual.value + k, components);
  return p7x_engine_check(call, engine, p7_solver_conclude(engine->solver));
}

static bool apply(p7x_call *call, p7x_engine *engine, const p7x_vector *r, const p7x_vector *z) {
  return p7x_engine_check(call, engine,
                          p7_solver_apply(engine->solver, P7_MEMORY_DEVICE, r->value, z->value));
}

/* The cycles as a part of the caller's method: nothing is measured or judged, and one cycle from
 * zero is a single use of the preconditioner. Only several cycles are looked at, for overflow. */
static void run_cycles(p7x_call *call, p7x_solver *solver, const p7x_vector *b, p7x_vector *x,
                       bool from_zero) {
  p7x_engine *engine = &solver->engine;
  p7x_vector *z = &solver->correction;
  int done = from_zero && solver->cycles > 0 && apply(call, engine, b, x);
  for (; done < solver->cycles; done++) {
    p7x_vector_resize(call, z, b->rows, b->block);
    if (!take_residual(call, solver, engine, b, x) || !apply(call, engine, &solver->residual, z))
      return;
    p7_combine(p7_solver_context(engine->solver), p7x_vector_length(x), x->value, 1, z->value, 1);
  }
  double norm = 0;
  if (done > 1)
    take_norms(call, solver, engine, b, x, 1, &norm);
  solver->iterations = done;
  solver->status = isfinite(norm) ? AMGX_SOLVE_SUCCESS : AMGX_SOLVE_DIVERGED;
}

static void keep_history(p7x_call *call, p7x_solver *solver, const p7_krylov_result *result) {
  double *history = solver->history = p7x_calloc(call, result->iterations + 1, sizeof *history);
  if (!history)
    return;
  for (int64_t k = 1; result->history && result->history[0] > 0 && k < result->iterations; k++)
    history[k] = result->initial_norm * result->history[k] / result->history[0];
  history[result->iterations] = result->final_norm;
  history[0] = result->initial_norm;
}

static AMGX_SOLVE_STATUS status_of(const p7x_solver *solver, p7_status status,
                                   const p7_krylov_result *result) {
  if (status == P7_OK)
    return AMGX_SOLVE_SUCCESS;
  if (status != P7_NOT_CONVERGED)
    return AMGX_SOLVE_FAILED;
  if (result->ending == P7_ENDING_DIVERGENCE || !isfinite(result->final_norm))
    return AMGX_SOLVE_DIVERGED;
  return solver->monitored ? AMGX_SOLVE_NOT_CONVERGED : AMGX_SOLVE_SUCCESS;
}

/* A right-hand side without a solution is, like a lack of convergence, a status and no error. */
static void iterate(p7x_call *call, p7x_solver *solver, const p7x_vector *b, p7x_vector *x) {
  p7x_engine *engine = &solver->engine;
  const bool records = solver->monitored && solver->keys.store_res_history;
  const int components = solver->components = components_of(solver, solver->matrix);
  if (records && components > 1 &&
      !take_norms(call, solver, engine, b, x, components, solver->first))
    return;
  const p7_status status = p7_solver_solve(engine->solver, P7_MEMORY_DEVICE, b->value, x->value);
  if (status != P7_NOT_CONVERGED && status != P7_BAD_INPUT &&
      !p7x_engine_check(call, engine, status))
    return;
  const p7_krylov_result *result = &p7_solver_outcome(engine->solver)->krylov;
  solver->iterations = (int)result->iterations;
  solver->status = status_of(solver, status, result);
  const bool speaks = p7_solver_placement(engine->solver)->rank == 0;
  if (speaks && solver->prints.solve_stats && status != P7_BAD_INPUT)
    p7_amgx_print_residuals(&(p7_amgx_printer){p7x_print, NULL}, result,
                            p7_solver_memory(engine->solver).peak);
  if (speaks && solver->status != AMGX_SOLVE_SUCCESS)
    p7x_print("poisson7: ", P7_LOG_WARNING, p7_solver_message(engine->solver));
  if (records && status != P7_BAD_INPUT)
    keep_history(call, solver, result);
  if (records && components > 1)
    take_norms(call, solver, engine, b, x, components, solver->last);
}

static AMGX_RC solve(p7x_call *call, AMGX_solver_handle handle, AMGX_vector_handle b_handle,
                     AMGX_vector_handle x_handle, bool from_zero) {
  p7x_solver *solver = p7x_enter(call, handle, P7X_SOLVER);
  if (!solver)
    return p7x_end(call);
  free(solver->history);
  solver->history = NULL;
  solver->iterations = 0;
  solver->status = AMGX_SOLVE_FAILED;
  const p7x_matrix *matrix = solver->matrix;
  if (!p7x_require(call, matrix != NULL, "the solver has no matrix: set it up first") ||
      !p7x_matrix_join(call, matrix))
    return p7x_end(call);
  const p7x_vector *b = p7x_beside(call, solver, b_handle, P7X_VECTOR);
  p7x_vector *x = p7x_beside(call, solver, x_handle, P7X_VECTOR);
  p7x_require(call, b != x, "b and x must be different vectors");
  if (x && from_zero && x->rows == 0)
    p7x_vector_resize(call, x, matrix->csr.rows, matrix->csr.block);
  p7x_matrix_fits(call, matrix, b, "b");
  p7x_matrix_fits(call, matrix, x, "x");
  if (!p7x_solver_follow(call, solver) || !x)
    return p7x_end(call);
  const double begun = MPI_Wtime();
  const bool speaks = p7_solver_placement(solver->engine.solver)->rank == 0;
  if (from_zero && solver->cycles < 1)
    p7_set_all(p7_solver_context(solver->engine.solver), p7x_vector_length(x), x->value, 0);
  if (solver->cycles >= 0)
    run_cycles(call, solver, b, x, from_zero);
  else
    iterate(call, solver, b, x);
  if (!p7x_agree(call))
    solver->status = AMGX_SOLVE_FAILED;
  else if (speaks && solver->prints.timings)
    p7_amgx_print_timings(&(p7_amgx_printer){p7x_print, NULL}, solver->setup_seconds,
                          MPI_Wtime() - begun, solver->iterations);
  return p7x_end(call);
}

AMGX_RC AMGX_solver_solve(AMGX_solver_handle solver, AMGX_vector_handle b, AMGX_vector_handle x) {
  return solve(P7X_BEGIN, solver, b, x, false);
}

AMGX_RC AMGX_solver_solve_with_0_initial_guess(AMGX_solver_handle solver, AMGX_vector_handle b,
                                               AMGX_vector_handle x) {
  return solve(P7X_BEGIN, solver, b, x, true);
}

AMGX_RC AMGX_solver_get_status(AMGX_solver_handle solver, AMGX_SOLVE_STATUS *status) {
  p7x_call *call = P7X_BEGIN;
  const p7x_solver *s = p7x_enter(call, solver, P7X_SOLVER);
  if (p7x_given(call, status != NULL))
    *status = s->status;
  return p7x_end(call);
}

AMGX_RC AMGX_solver_get_iterations_number(AMGX_solver_handle solver, int *iterations) {
  p7x_call *call = P7X_BEGIN;
  const p7x_solver *s = p7x_enter(call, solver, P7X_SOLVER);
  if (p7x_given(call, iterations != NULL))
    *iterations = s->iterations;
  return p7x_end(call);
}

AMGX_RC AMGX_solver_get_iteration_residual(AMGX_solver_handle solver, int iteration, int component,
                                           double *norm) {
  p7x_call *call = P7X_BEGIN;
  const p7x_solver *s = p7x_enter(call, solver, P7X_SOLVER);
  if (!p7x_given(call, norm != NULL) ||
      !p7x_require(
          call, s->history != NULL,
          "there is no history: it needs a solve with monitor_residual=1 and store_res_history=1"))
    return p7x_end(call);
  if (iteration < 0 || iteration > s->iterations || component < 0 || component >= s->components)
    P7X_REFUSE(call,
               "the history has the iterations 0 to %d and the components 0 to %d, not %d and %d",
               s->iterations, s->components - 1, iteration, component);
  else if (s->components > 1 && (iteration == 0 || iteration == s->iterations))
    *norm = (iteration == 0 ? s->first : s->last)[component];
  else
    *norm = s->history[iteration];
  return p7x_end(call);
}

AMGX_RC AMGX_solver_calculate_residual_norm(AMGX_solver_handle solver, AMGX_matrix_handle matrix,
                                            AMGX_vector_handle b, AMGX_vector_handle x,
                                            void *norms) {
  p7x_call *call = P7X_BEGIN;
  p7x_solver *s = p7x_enter(call, solver, P7X_SOLVER);
  p7x_matrix *m = p7x_beside(call, s, matrix, P7X_MATRIX);
  if (!p7x_matrix_join(call, m))
    return p7x_end(call);
  const p7x_vector *rhs = p7x_beside(call, s, b, P7X_VECTOR);
  const p7x_vector *solution = p7x_beside(call, s, x, P7X_VECTOR);
  p7x_matrix_fits(call, m, rhs, "b");
  p7x_matrix_fits(call, m, solution, "x");
  p7x_given(call, norms != NULL);
  if (!p7x_agree(call) || !solution || !norms)
    return p7x_end(call);
  const bool is_held = s->matrix == m && s->engine.solver && s->engine.comm == call->comm &&
                       p7x_engine_holds(&s->engine, m->version);
  const int components = components_of(s, m);
  double found[P7X_LARGEST_BLOCK];
  if ((is_held || p7x_matrix_load_helper(call, m, false)) &&
      take_norms(call, s, is_held ? &s->engine : &m->helper, rhs, solution, components, found))
    for (int k = 0; k < components; k++)
      p7x_store(norms, p7x_vector_type(s->member.mode), k, found[k]);
  return p7x_end(call);
}
