#include "solver/driver/setup.h"

#include "solver/amg/nodes/geometry.h"
#include "solver/backend/backend.h"
#include "solver/linalg/system.h"

static void list_levels(p7_engine *engine) {
  p7_outcome *outcome = &engine->outcome;
  const p7_preconditioner *preconditioner = engine->preconditioner;
  const p7_traits *traits = &engine->traits;
  outcome->precision = preconditioner ? preconditioner->precision : P7_DOUBLE;
  if (preconditioner && preconditioner->level_count > 0) {
    outcome->level_count = preconditioner->level_count;
    memcpy(outcome->levels, preconditioner->levels, sizeof outcome->levels);
    return;
  }
  const char *storage =
      traits->stencil ? "stencil" : p7_sparse_form_name(&((p7_system *)engine->op)->matrix.local);
  const int ranks = (int)p7_all_sum(engine->ctx, engine->op->rows > 0);
  outcome->level_count = 1;
  outcome->levels[0] = (p7_level_facts){traits->rows, traits->nonzeros, ranks, storage};
}

static void resolve_settings(p7_engine *engine, const p7_preconditioner *preconditioner) {
  engine->effective =
      p7_plan_settings(&engine->asked, &engine->traits, engine->policy.plan, preconditioner);
}

/* An elastic body without given modes does, unless it is solved directly or memory is short. */
static bool seeks_rotations(const p7_engine *engine, const p7_method_row *row) {
  const p7_traits *traits = &engine->traits;
  return ((p7_system *)engine->op)->elastic && !engine->nodes.modes && traits->symmetric &&
         traits->one_sign && traits->rows > engine->effective.amg.coarse_rows &&
         row->role != P7_ROLE_LOW_MEMORY;
}

static p7_preconditioner *create(p7_engine *engine, const p7_method_row *row) {
  engine->outcome.modes = 0;
  if (!engine->traits.has_modes || !p7_amg_coarsens_nodes(&engine->effective))
    return row->create ? row->create(engine->ctx, &engine->effective, engine->op) : NULL;
  p7_system *system = (p7_system *)engine->op;
  const p7_nodes given = system->nodes;
  system->modes_found = seeks_rotations(engine, row);
  if (system->modes_found)
    system->nodes = p7_geometry_find_modes(engine->ctx, system);
  engine->outcome.modes = system->nodes.modes;
  p7_preconditioner *preconditioner = row->create(engine->ctx, &engine->effective, engine->op);
  system->nodes = given;
  system->modes_found = false;
  return preconditioner;
}

static void try_plan(p7_engine *engine) {
  p7_context *ctx = engine->ctx;
  const p7_method_row *row = p7_plan_row(&engine->asked, &engine->traits, engine->policy.plan);
  resolve_settings(engine, NULL);
  engine->outcome.reused = engine->preconditioner != NULL;
  const int64_t mark = p7_scratch_mark(ctx);
  if (engine->preconditioner) {
    engine->preconditioner->refresh(ctx, engine->preconditioner);
  } else {
    engine->preconditioner = create(engine, row);
    engine->rebuild = (p7_rebuild_criterion){0};
  }
  p7_scratch_rewind(ctx, mark);
  ctx->level = 0;
  if (!engine->traits.stencil)
    p7_matrix_drop_sums(ctx, &((p7_system *)engine->op)->matrix);
  list_levels(engine);
  p7_synchronize(ctx);
  engine->ready = p7_agree(ctx);
  if (!engine->ready)
    p7_engine_drop_preconditioner(engine);
}

void p7_engine_set_up(p7_engine *engine) {
  p7_context *ctx = engine->ctx;
  if (!engine->ready && p7_agree(ctx)) {
    const p7_phase phase = ctx->phase;
    const double begun = MPI_Wtime();
    ctx->phase = P7_PHASE_SETUP;
    p7_trace_push(ctx, "setup");
    do
      try_plan(engine);
    while (!engine->ready && p7_engine_recover(engine));
    p7_trace_pop(ctx);
    engine->setup_seconds += p7_all_max(ctx, MPI_Wtime() - begun);
    if (p7_ok(ctx))
      ctx->phase = phase;
  }
  if (p7_ok(ctx))
    resolve_settings(engine, engine->preconditioner);
}

bool p7_engine_fall_back(p7_engine *engine, p7_setback setback, const char *cause) {
  static const char *const names[] = {
      [P7_REMEDY_DOUBLE] = "the same cycle in double precision", [P7_REMEDY_GMRES] = "GMRES"};
  setback.refreshed = engine->outcome.reused;
  const p7_decision next = p7_policy_next(&engine->asked, &engine->traits, engine->policy, setback);
  if (next.remedy == P7_REMEDY_NONE)
    return false;
  const char *before = p7_plan_row(&engine->asked, &engine->traits, engine->policy.plan)->name;
  engine->policy = next.policy;
  const char *name = next.remedy == P7_REMEDY_METHOD
                         ? p7_plan_row(&engine->asked, &engine->traits, next.policy.plan)->name
                         : names[next.remedy];
  if (next.remedy == P7_REMEDY_REBUILD)
    p7_log(engine->ctx, P7_LOG_INFO, "building the hierarchy anew: %s", cause);
  else if (next.remedy == P7_REMEDY_INDEFINITE)
    p7_log(engine->ctx, P7_LOG_INFO, "the matrix is indefinite, so CG hands over");
  else if (next.remedy == P7_REMEDY_FULL_RANK)
    p7_log(engine->ctx, P7_LOG_WARNING,
           "the matrix is singular only to the digits of its values, which are too few for this "
           "tolerance: its row sums are taken as they are, not as zeros, so x may have a mean");
  else if (setback.kind == P7_SETBACK_NO_MEMORY)
    p7_engine_note_fallback(engine, "%s, because %s ran out of memory on rank %d in phase %s", name,
                            before, engine->ctx->failure.rank, p7_phase_name(engine->ctx->phase));
  else
    p7_engine_note_fallback(engine, "%s, after %s: %s", name, before, cause);
  if (next.remedy != P7_REMEDY_GMRES)
    p7_engine_drop_preconditioner(engine);
  if (next.remedy == P7_REMEDY_FULL_RANK) {
    engine->op->stiffness = fmin(engine->op->stiffness, engine->null_space.least_sum);
    engine->contrast = engine->op->magnitude / engine->op->stiffness;
    engine->outcome.singular = false;
    p7_engine_take_full_rank(engine);
  }
  engine->traits.indefinite |= next.remedy == P7_REMEDY_INDEFINITE;
  engine->outcome.reused = false;
  return true;
}

bool p7_engine_recover(p7_engine *engine) {
  p7_context *ctx = engine->ctx;
  const bool lacks_memory = ctx->failure.status == P7_OUT_OF_MEMORY;
  const p7_setback setback = {.kind = lacks_memory ? P7_SETBACK_NO_MEMORY : P7_SETBACK_REFUSED};
  if (!lacks_memory && (ctx->failure.status != P7_BAD_INPUT || engine->ready))
    return false;
  if (!p7_engine_fall_back(engine, setback, ctx->failure.message))
    return false;
  p7_forget_failure(ctx);
  return true;
}

void p7_engine_forget_fallbacks(p7_engine *engine) {
  if (engine->policy.plan.fallback || engine->policy.plan.all_double)
    p7_engine_drop_preconditioner(engine);
  engine->policy = (p7_policy){0};
}
