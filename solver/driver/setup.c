/* From a complete system to a ready preconditioner. */
#include "solver/amg/amg.h"
#include "solver/backend/backend.h"
#include "solver/driver/balanced.h"
#include "solver/driver/direct.h"
#include "solver/driver/state.h"
#include "solver/ilu/ilu.h"
#include "solver/structured/structured.h"

#include <float.h>

static void prepare_grid(p7_solver *solver) {
  p7_context *ctx = &solver->ctx;
  if (solver->stencil)
    p7_stencil_update(ctx, solver->stencil, solver->coefficient);
  else
    solver->stencil = p7_stencil_create(ctx, &solver->grid, solver->coefficient);
  solver->coefficient = NULL;
  solver->traits = (p7_traits){.symmetric = true, .one_sign = true};
  if (!p7_agree(ctx)) {
    p7_start_afresh(solver);
    p7_discard_system(solver);
  }
}

/* A caller's matrix may have been rounded. Row sums that twelve digits explain count as zero,
 * unless they are large enough to settle the mean of x to the tolerance. */
static void judge_row_sums(p7_solver *solver) {
  p7_operator *op = &solver->system.op;
  const double row_sum = solver->system.facts.row_sum;
  op->singular |= row_sum <= fmin(1e-11, DBL_EPSILON / solver->asked.krylov.tolerance);
  if (solver->preconditioner || row_sum > 1e-5 || (op->singular && row_sum < 1e-13))
    return;
  p7_log(&solver->ctx, P7_LOG_WARNING,
         "the matrix's rows sum to zero within %.0e of their size: %s", row_sum,
         op->singular
             ? "it is taken as singular, and x gets a mean of 0"
             : "it is nearly singular, and that rest decides the mean of x. If it is meant "
               "to be singular, give it with all its digits");
}

static void prepare_matrix(p7_solver *solver) {
  p7_context *ctx = &solver->ctx;
  p7_system_prepare(ctx, &solver->system, solver->asked.vendor_spmv);
  if (p7_agree(ctx))
    solver->traits = p7_traits_find(ctx, &solver->system, solver->admitted);
  if (!p7_agree(ctx))
    p7_spmv_plan_destroy(ctx, &solver->system.spmv);
  else if (!solver->admitted)
    judge_row_sums(solver);
}

static void prepare(p7_solver *solver) {
  p7_context *ctx = &solver->ctx;
  if (solver->is_grid) {
    prepare_grid(solver);
  } else {
    prepare_matrix(solver);
    if (ctx->failure.status == P7_OUT_OF_MEMORY && solver->preconditioner) {
      p7_discard_preconditioner(solver);
      p7_forget_failure(solver);
      prepare_matrix(solver);
    }
  }
  if (!p7_ok(ctx))
    return;
  solver->stage = P7_STAGE_PREPARED;
  solver->outcome.symmetric = solver->traits.symmetric;
  solver->outcome.singular = p7_solver_operator(solver)->singular;
}

static p7_preconditioner *create_preconditioner(p7_solver *solver, const p7_settings *settings) {
  p7_context *ctx = &solver->ctx;
  p7_system *system = &solver->system;
  if (settings->precond == P7_PRECOND_NONE)
    return NULL;
  if (solver->is_grid)
    return p7_structured_create(ctx, settings, solver->stencil);
  if (solver->plan.now.kind == P7_PLAN_BALANCED)
    return p7_balanced_create(ctx, settings, system, solver->traits.symmetric);
  if (p7_plan_is_direct(solver->plan.now.kind))
    return p7_direct_create(ctx, &system->matrix);
  if (settings->precond == P7_PRECOND_ILU0)
    return p7_ilu0_create(ctx, settings, &system->matrix);
  if (settings->precond == P7_PRECOND_PARILUT)
    return p7_parilut_create(ctx, settings, &system->matrix);
  return p7_amg_create(ctx, settings, system);
}

static void list_levels(p7_solver *solver) {
  p7_outcome *outcome = &solver->outcome;
  p7_summary *summary = &solver->summary;
  const p7_preconditioner *preconditioner = solver->preconditioner;
  if (preconditioner && preconditioner->level_count > 0) {
    outcome->level_count = preconditioner->level_count;
    memcpy(outcome->levels, preconditioner->levels, sizeof outcome->levels);
  } else {
    const char *storage =
        solver->is_grid ? "stencil" : p7_sparse_form_name(&solver->system.matrix.local);
    const int ranks = (int)p7_all_sum(&solver->ctx, solver->rows > 0);
    outcome->level_count = 1;
    outcome->levels[0] = (p7_level_facts){summary->unknowns, summary->nonzeros, ranks, storage};
  }
  outcome->precision = preconditioner ? preconditioner->precision : P7_DOUBLE;
  int64_t nonzeros = 0;
  for (int level = 0; level < outcome->level_count; level++)
    nonzeros += outcome->levels[level].nonzeros;
  summary->levels = outcome->level_count;
  summary->operator_complexity = (double)nonzeros / (double)P7_MAX(outcome->levels[0].nonzeros, 1);
}

static void choose_method(p7_solver *solver) {
  p7_settings *settings = &solver->effective;
  if (solver->asked.krylov.method == P7_METHOD_AUTO)
    settings->krylov.method = p7_plan_method(solver->plan.now, &solver->traits, settings->precond,
                                             solver->preconditioner);
}

static void try_plan(p7_solver *solver) {
  p7_context *ctx = &solver->ctx;
  p7_outcome *outcome = &solver->outcome;
  p7_settings asked = solver->asked;
  if (solver->is_grid && asked.precond == P7_PRECOND_AUTO)
    asked.precond = P7_PRECOND_STRUCTURED;
  solver->effective = p7_plan_settings(&asked, solver->plan.now.kind);
  choose_method(solver); /* an incomplete factorisation is made definite for CG */
  outcome->reused = solver->preconditioner != NULL;
  const int64_t mark = p7_scratch_mark(ctx);
  if (outcome->reused) {
    solver->preconditioner->refresh(ctx, solver->preconditioner);
  } else {
    solver->preconditioner = create_preconditioner(solver, &solver->effective);
    solver->rebuild = (p7_rebuild_criterion){0};
  }
  p7_scratch_rewind(ctx, mark);
  ctx->level = 0;
  list_levels(solver);
  p7_synchronize(ctx);
  if (p7_agree(ctx))
    solver->stage = P7_STAGE_READY;
  else
    p7_discard_preconditioner(solver);
}

static void check_kind(p7_solver *solver) {
  const p7_precond precond = solver->asked.precond;
  if (solver->stage < P7_STAGE_GIVEN)
    p7_fail(&solver->ctx, P7_BAD_INPUT, "the solver holds no system: give it a matrix or a grid");
  else if (precond != P7_PRECOND_AUTO && precond != P7_PRECOND_NONE &&
           solver->is_grid != (precond == P7_PRECOND_STRUCTURED))
    p7_fail(&solver->ctx, P7_BAD_INPUT,
            solver->is_grid ? "a grid takes the preconditioner structured or none"
                            : "the preconditioner structured needs a grid, not a matrix");
}

/* Checked before any plan, which would otherwise step round the refusal. */
static void check_settings(p7_solver *solver) {
  p7_plan_check(&solver->ctx, &solver->asked);
  if (solver->asked.spgemm != P7_SPGEMM_OWN && !solver->ctx.device)
    p7_fail(&solver->ctx, P7_BAD_INPUT, "cuSPARSE's products need the CUDA back end");
}

static void build(p7_solver *solver) {
  if (solver->stage == P7_STAGE_GIVEN)
    prepare(solver);
  while (solver->stage == P7_STAGE_PREPARED) {
    try_plan(solver);
    if (!p7_ok(&solver->ctx) && !p7_fall_back(solver))
      return;
  }
}

void p7_make_ready(p7_solver *solver) {
  p7_context *ctx = &solver->ctx;
  check_kind(solver);
  check_settings(solver);
  p7_synchronize(ctx);
  if (!p7_agree(ctx))
    return;
  if (solver->stage != P7_STAGE_READY) {
    const p7_phase phase = ctx->phase;
    const double begun = MPI_Wtime();
    if (solver->stage == P7_STAGE_GIVEN)
      solver->summary.setup_seconds = 0;
    ctx->phase = P7_PHASE_SETUP;
    p7_trace_push(ctx, "setup");
    build(solver);
    p7_trace_pop(ctx);
    solver->summary.setup_seconds += p7_all_max(ctx, MPI_Wtime() - begun);
    if (p7_ok(ctx))
      ctx->phase = phase;
  }
  if (p7_ok(ctx))
    choose_method(solver);
}

p7_status p7_solver_setup(p7_solver *solver) {
  if (!p7_call_begin(solver, P7_PHASE_SETUP))
    return solver->failure.status;
  if (solver->placement.computes)
    p7_make_ready(solver);
  return p7_call_end(solver);
}
