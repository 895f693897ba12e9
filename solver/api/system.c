/* How a solver takes a new system, and what it keeps of the last one. */
#include "solver/api/csr_kernels.h"
#include "solver/api/state.h"
#include "solver/backend/backend.h"
#include "solver/structured/structured.h"

#include <inttypes.h>

void p7_discard_system(p7_solver *solver) {
  p7_context *ctx = &solver->ctx;
  p7_engine_drop_operator(&solver->engine);
  p7_system_destroy(ctx, &solver->system);
  p7_csr_free(ctx, &solver->csr);
  p7_free(ctx, solver->ghost_id);
  p7_grid_fields_destroy(ctx, &solver->fields);
  solver->ghost_id = NULL;
  solver->has_solids = false;
  solver->stage = P7_STAGE_EMPTY;
}

void p7_start_afresh(p7_solver *solver) {
  p7_engine_drop_preconditioner(&solver->engine);
  p7_engine_drop_operator(&solver->engine);
  p7_stencil_destroy(&solver->ctx, solver->stencil);
  solver->stencil = NULL;
  p7_free(&solver->ctx, solver->engine.nodes.mode);
  solver->engine.nodes = (p7_nodes){0};
}

void p7_discard_vectors(p7_solver *solver) {
  p7_free(&solver->ctx, solver->b);
  p7_free(&solver->ctx, solver->x);
  solver->b = solver->x = NULL;
  for (int k = 0; k < 4; k++)
    p7_free(&solver->ctx, solver->apply_work[k / 2][k % 2]);
  memset(solver->apply_work, 0, sizeof solver->apply_work);
}

void p7_solver_drop(p7_solver *solver) {
  p7_backend_select(&solver->ctx);
  p7_start_afresh(solver);
  p7_discard_system(solver);
  p7_discard_vectors(solver);
  p7_free(&solver->ctx, solver->engine.outcome.krylov.history);
  solver->has_grid = solver->is_stencil = false;
  solver->engine.outcome = (p7_outcome){0};
  solver->engine.effective = solver->engine.asked;
  solver->summary = (p7_summary){.arena_bytes = solver->summary.arena_bytes,
                                 .peak_bytes = solver->summary.peak_bytes,
                                 .memory = solver->summary.memory};
}

void p7_begin_system(p7_solver *solver, bool is_stencil) {
  if (is_stencil != solver->is_stencil) {
    p7_start_afresh(solver);
    solver->has_grid = false;
  }
  p7_discard_system(solver);
  solver->is_stencil = is_stencil;
}

void p7_check_values(p7_solver *solver, const double *values, bool no_negatives, const char *name) {
  p7_context *ctx = &solver->ctx;
  const int64_t rows = p7_team_total(&solver->team, P7_PER_ROW);
  int64_t *fault = P7_ZEROS(ctx, P7_USE_SCRATCH, 1, int64_t);
  P7_LAUNCH(ctx, p7_check_value, rows, .v = values, .rows = rows, .no_negatives = no_negatives,
            .fault = fault);
  const int64_t found = p7_read_int64(ctx, fault, 0);
  p7_free(ctx, fault);
  if (found)
    p7_fail(ctx, P7_BAD_INPUT, "row %" PRId64 " of %s (counted from 1) is %s",
            p7_row_number(ctx, 0, rows - found), name,
            no_negatives ? "negative or not finite" : "not finite");
}

void p7_refuse_idle_ranks(p7_solver *solver) {
  if (solver->team.has_idle_ranks)
    p7_fail(&solver->ctx, P7_BAD_INPUT,
            "filling the solver's arrays in place needs every rank to compute: start one rank for "
            "each GPU, set share-gpu or use p7_solver_set_csr");
}

static bool move_to(p7_solver *solver, p7_stage stage) {
  p7_synchronize(&solver->ctx);
  if (p7_team_agree(&solver->team)) {
    solver->stage = stage;
    return true;
  }
  p7_start_afresh(solver);
  p7_discard_system(solver);
  return false;
}

bool p7_start_filling(p7_solver *solver) {
  return move_to(solver, P7_STAGE_FILLING);
}

/* Of the 7-point operator: neighbours that coincide on a short periodic axis count once. */
static int64_t count_grid_nonzeros(const p7_grid *grid, int64_t cells) {
  int64_t nonzeros = cells;
  for (int d = 0; d < 3; d++) {
    const bool wraps = grid->boundary[d] == P7_PERIODIC && grid->cells[d] > 2;
    nonzeros += 2 * (cells - (wraps ? 0 : cells / grid->cells[d]));
  }
  return nonzeros;
}

p7_status p7_end_system(p7_solver *solver, bool reuse) {
  const p7_team *team = &solver->team;
  if (p7_team_agree(&solver->team) && team->caller_first[team->ranks] == 0)
    p7_fail(&solver->ctx, P7_BAD_INPUT, "the matrix has no rows");
  const int64_t rows = p7_ok(&solver->ctx) ? p7_team_total(team, P7_PER_ROW) : 0;
  const bool resized = p7_all_sum(&solver->ctx, rows != solver->rows) > 0;
  if (resized) {
    p7_discard_vectors(solver);
    solver->rows = rows;
  }
  if (resized || !reuse)
    p7_start_afresh(solver);
  if (move_to(solver, P7_STAGE_GIVEN)) {
    solver->summary.unknowns = team->caller_first[team->ranks];
    solver->summary.nonzeros = solver->is_stencil
                                   ? count_grid_nonzeros(&solver->grid, solver->summary.unknowns)
                                   : solver->system.matrix.nonzeros;
  }
  return p7_call_end(solver);
}
