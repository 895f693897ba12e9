/* From a failure to the next plan. */
#include "solver/driver/state.h"

static bool chooses_method(const p7_solver *solver) {
  return solver->asked.krylov.method == P7_METHOD_AUTO && !solver->asked.no_fallback &&
         !solver->is_grid;
}

static bool chooses_preconditioner(const p7_solver *solver) {
  return p7_plan_is_open(&solver->asked) && !solver->is_grid;
}

static p7_plan_kind next_sturdier(const p7_solver *solver) {
  if (!chooses_method(solver) || !chooses_preconditioner(solver) || solver->plan.is_last)
    return P7_PLANS;
  return p7_plan_sturdier(solver->plan.now.kind, &solver->system);
}

/* Whoever has admitted a grid has a better last resort than Jacobi: to give it as a stencil. */
static p7_plan_kind next_leaner(const p7_solver *solver) {
  const p7_plan_kind kind = p7_plan_leaner(solver->plan.now.kind);
  return !chooses_preconditioner(solver) || (kind == P7_PLAN_JACOBI && solver->admitted) ? P7_PLANS
                                                                                         : kind;
}

bool p7_has_sturdier_plan(const p7_solver *solver) {
  return solver->outcome.reused || next_sturdier(solver) != P7_PLANS;
}

/* A symmetric matrix with a diagonal of one sign can still be indefinite. */
static bool has_cg_failed(const p7_solver *solver) {
  const p7_method method = solver->effective.krylov.method;
  return solver->stage == P7_STAGE_READY && solver->ctx.failure.status == P7_NOT_CONVERGED &&
         p7_method_is_cg(method) && !solver->plan.stalled && chooses_method(solver);
}

static void move_on(p7_solver *solver, p7_plan_step step) {
  p7_context *ctx = &solver->ctx;
  const p7_plan_step last = solver->plan.now;
  const char *next = step.kind == last.kind ? "GMRES" : p7_plan_name(step.kind);
  if (ctx->failure.status == P7_OUT_OF_MEMORY)
    p7_solver_note_fallback(solver, "%s, because %s ran out of memory in phase %s", next,
                            p7_plan_name(last.kind), p7_phase_name(ctx->phase));
  else
    p7_solver_note_fallback(solver, "%s, after %s: %s", next, p7_plan_name(last.kind),
                            ctx->failure.message);
  if (step.kind != last.kind)
    p7_discard_preconditioner(solver);
  solver->plan.now = step;
  p7_forget_failure(solver);
}

static bool take_next_plan(p7_solver *solver) {
  p7_plan *plan = &solver->plan;
  p7_plan_step step = {next_sturdier(solver), false};
  const bool is_sturdy = p7_plan_is_sturdy(plan->now.kind) || plan->is_last;
  if (has_cg_failed(solver)) {
    step = (p7_plan_step){plan->now.kind, true};
  } else if (solver->ctx.failure.status == P7_OUT_OF_MEMORY && !is_sturdy) {
    step.kind = next_leaner(solver);
  } else if (step.kind == P7_PLANS && plan->has_best && !plan->is_last) {
    step = plan->best;
    plan->is_last = true;
  }
  if (step.kind != P7_PLANS)
    move_on(solver, step);
  return step.kind != P7_PLANS;
}

bool p7_fall_back(p7_solver *solver) {
  p7_context *ctx = &solver->ctx;
  const p7_status status = ctx->failure.status;
  const bool is_refusal = status == P7_BAD_INPUT && solver->stage != P7_STAGE_READY;
  if (status != P7_OUT_OF_MEMORY && status != P7_NOT_CONVERGED && !is_refusal)
    return false;
  if (solver->outcome.reused) {
    p7_log(ctx, P7_LOG_INFO, "building the hierarchy anew: %s", ctx->failure.message);
    solver->outcome.reused = false;
    p7_discard_preconditioner(solver);
    p7_forget_failure(solver);
    return true;
  }
  if (take_next_plan(solver))
    return true;
  if (solver->plan.cause.status != P7_OK && p7_plan_is_sturdy(solver->plan.now.kind))
    ctx->failure = solver->plan.cause;
  if (solver->plan.now.kind != P7_PLAN_ASKED)
    p7_discard_preconditioner(solver);
  solver->plan = (p7_plan){0};
  return false;
}
