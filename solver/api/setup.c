/* From a complete system to a ready engine. */
#include "solver/driver/setup.h"
#include "solver/api/state.h"
#include "solver/backend/backend.h"
#include "solver/driver/analysis.h"
#include "solver/structured/structured.h"

static void check_request(p7_solver *solver) {
  p7_context *ctx = &solver->ctx;
  const p7_settings *asked = &solver->engine.asked;
  if (solver->stage < P7_STAGE_GIVEN)
    p7_fail(ctx, P7_BAD_INPUT, "the solver holds no system: give it a matrix or a grid");
  else if (asked->precond != P7_PRECOND_AUTO && asked->precond != P7_PRECOND_NONE &&
           solver->is_stencil != (asked->precond == P7_PRECOND_STRUCTURED))
    p7_fail(ctx, P7_BAD_INPUT,
            solver->is_stencil ? "a grid takes the preconditioner structured or none"
                               : "the preconditioner structured needs a grid, not a matrix");
  p7_settings_check(ctx, asked);
  if (asked->spgemm != P7_SPGEMM_OWN && !ctx->device)
    p7_fail(ctx, P7_BAD_INPUT, "cuSPARSE's products need the CUDA back end");
}

static void take_stencil(p7_solver *solver) {
  p7_context *ctx = &solver->ctx;
  if (solver->stencil)
    p7_stencil_update(ctx, solver->stencil, solver->fields);
  else
    solver->stencil = p7_stencil_create(ctx, &solver->grid, solver->fields);
  solver->fields = (p7_grid_fields){0};
  if (p7_agree(ctx))
    p7_engine_take_stencil(&solver->engine, solver->stencil, &solver->grid,
                           solver->summary.nonzeros);
  if (!p7_ok(ctx)) {
    p7_start_afresh(solver);
    p7_discard_system(solver);
  }
}

/* A hierarchy that was kept for a refresh gives way if memory is short. */
static void take_matrix(p7_solver *solver) {
  p7_context *ctx = &solver->ctx;
  p7_engine *engine = &solver->engine;
  for (;;) {
    p7_engine_find_blocks(engine, &solver->system, solver->has_grid);
    p7_system_prepare(ctx, &solver->system, engine->asked.vendor_spmv);
    if (p7_agree(ctx))
      p7_engine_take_matrix(engine, &solver->system, solver->has_grid ? &solver->grid : NULL,
                            solver->extras);
    if (p7_ok(ctx))
      return;
    p7_spmv_plan_destroy(ctx, &solver->system.spmv);
    if (ctx->failure.status != P7_OUT_OF_MEMORY || !engine->preconditioner)
      return;
    p7_engine_drop_preconditioner(engine);
    p7_forget_failure(ctx);
  }
}

static void check_system(p7_solver *solver) {
  p7_context *ctx = &solver->ctx;
  p7_engine *engine = &solver->engine;
  check_request(solver);
  p7_synchronize(ctx);
  if (p7_agree(ctx) && !engine->op) {
    const p7_phase phase = ctx->phase;
    const double begun = MPI_Wtime();
    ctx->phase = P7_PHASE_SETUP;
    (solver->is_stencil ? take_stencil : take_matrix)(solver);
    engine->setup_seconds = p7_all_max(ctx, MPI_Wtime() - begun);
    ctx->phase = p7_ok(ctx) ? phase : ctx->phase;
  }
}

p7_status p7_solver_check(p7_solver *solver) {
  return p7_call(solver, P7_PHASE_SETUP, check_system);
}

void p7_make_ready(p7_solver *solver) {
  p7_context *ctx = &solver->ctx;
  p7_engine *engine = &solver->engine;
  check_system(solver);
  if (p7_ok(ctx))
    p7_engine_set_up(engine);
  if (p7_ok(ctx))
    p7_warn_unused(solver);
  else
    p7_engine_forget_fallbacks(engine);
}

p7_status p7_solver_setup(p7_solver *solver) {
  return p7_call(solver, P7_PHASE_SETUP, p7_make_ready);
}
