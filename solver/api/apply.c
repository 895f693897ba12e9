/* The matrix and the preconditioner as operators of the caller's own method. */
#include "solver/api/arrays_kernels.h"
#include "solver/api/state.h"
#include "solver/linalg/vector.h"

typedef void (*operation)(p7_solver *solver, const double *in, double *out);

static void multiply(p7_solver *solver, const double *x, double *y) {
  p7_operator *op = solver->engine.op;
  op->multiply(&solver->ctx, op, P7_DOUBLE, x, y, false);
}

static void project(p7_solver *solver, const double *v, double *b) {
  const p7_null_space *null_space = solver->engine.op->null_space;
  p7_copy(&solver->ctx, b, v, (size_t)solver->rows * sizeof *b);
  if (null_space)
    p7_null_space_project(&solver->ctx, null_space, b);
}

static bool is_single(const p7_solver *solver) {
  return solver->engine.preconditioner && solver->engine.preconditioner->precision == P7_SINGLE;
}

static void precondition(p7_solver *solver, const double *r, double *z) {
  p7_context *ctx = &solver->ctx;
  p7_preconditioner *m = solver->engine.preconditioner;
  double sum = 0;
  if (is_single(solver)) {
    P7_LAUNCH(ctx, p7_strided_sums, solver->rows, .v = r, .stride = 1);
    sum = p7_sum_take(ctx);
    if (!p7_all_sum_fused(ctx, &sum, 1))
      return;
  }
  if (m)
    p7_precondition(ctx, m, solver->rows, solver->apply_work[P7_SINGLE], r,
                    sum / sqrt((double)solver->engine.op->total_rows), z);
  else
    p7_copy(ctx, z, r, (size_t)solver->rows * sizeof *z);
}

/* Either all ranks have the work space or none, so only the first call needs an agreement. */
static void provide_work(p7_solver *solver, p7_precision precision) {
  p7_context *ctx = &solver->ctx;
  void **work = solver->apply_work[precision];
  if (work[0])
    return;
  for (int k = 0; k < 2; k++)
    work[k] = p7_vector_new(ctx, P7_USE_VECTORS, precision, solver->rows);
  if (p7_agree(ctx))
    return;
  for (int k = 0; k < 2; k++)
    p7_free(ctx, work[k]);
  work[0] = work[1] = NULL;
}

static p7_status operate(p7_solver *solver, operation operate_on, p7_memory memory,
                         const double *in, double *out) {
  if (!p7_call_begin(solver, P7_PHASE_SOLVE))
    return solver->failure.status;
  p7_team *team = &solver->team;
  const bool computes = solver->placement.computes;
  const bool staged = p7_must_stage(solver, memory, in, out);
  if (computes) {
    p7_make_ready(solver);
    if (staged)
      provide_work(solver, P7_DOUBLE);
    if (operate_on == precondition && is_single(solver))
      provide_work(solver, P7_SINGLE);
  }
  if (team->has_idle_ranks ? !p7_team_agree(team) : !p7_ok(&solver->ctx))
    return p7_call_end(solver);
  void **copy = solver->apply_work[P7_DOUBLE];
  if (staged)
    p7_team_gather(team, P7_PER_ROW, memory, in, copy[0]);
  if (computes)
    operate_on(solver, staged ? copy[0] : in, staged ? copy[1] : out);
  p7_synchronize(&solver->ctx);
  if (staged && p7_team_agree(team))
    p7_team_scatter(team, memory, copy[1], out);
  return p7_call_end(solver);
}

p7_status p7_solver_multiply(p7_solver *solver, p7_memory memory, const double *x, double *y) {
  return operate(solver, multiply, memory, x, y);
}

p7_status p7_solver_project(p7_solver *solver, p7_memory memory, const double *v, double *b) {
  return operate(solver, project, memory, v, b);
}

p7_status p7_solver_apply(p7_solver *solver, p7_memory memory, const double *r, double *z) {
  return operate(solver, precondition, memory, r, z);
}

p7_status p7_solver_apply_is_symmetric(p7_solver *solver, bool *symmetric) {
  *symmetric = false;
  const p7_status status = p7_solver_setup(solver);
  if (status)
    return status;
  const p7_preconditioner *m = solver->engine.preconditioner;
  *symmetric = !m || (solver->engine.outcome.symmetric && !m->varies);
  MPI_Bcast(symmetric, 1, MPI_C_BOOL, 0, solver->team.comm);
  return P7_OK;
}
