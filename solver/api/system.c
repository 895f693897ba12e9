/* The system's comings and goings, and grids. */
#include "solver/api/csr_kernels.h"
#include "solver/api/state.h"
#include "solver/linalg/vector.h"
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

static bool is_boundary(p7_boundary boundary) {
  return (unsigned)boundary <= P7_LAST_FACES &&
         (P7_FACE(boundary, 0) == P7_PERIODIC) == (P7_FACE(boundary, 1) == P7_PERIODIC);
}

static void check_grid(p7_context *ctx, const p7_grid *grid) {
  double parts = 1;
  for (int d = 0; d < 3; d++) {
    if (grid->parts[d] < 1 || grid->cells[d] < grid->parts[d] || !(grid->weight[d] > 0) ||
        isinf(grid->weight[d]) || !is_boundary(grid->boundary[d]))
      p7_fail(ctx, P7_BAD_INPUT,
              "axis %c of the grid needs 1 <= parts <= cells, a positive weight and a known "
              "boundary, periodic on both faces or on neither",
              "xyz"[d]);
    parts *= grid->parts[d];
  }
  if (parts > ctx->ranks)
    p7_fail(ctx, P7_BAD_INPUT, "the grid has %.0f parts, for %d ranks", parts, ctx->ranks);
}

/* A stencil is solved with at least b, x, the residual and one direction. A matrix starts as CSR,
 * of which the entries within the box are counted. */
static double least_bytes(const p7_box *box, bool is_stencil) {
  const double rows = (double)box->size[0] * (double)box->size[1] * (double)box->size[2];
  if (is_stencil || rows == 0)
    return 4 * sizeof(double) * rows;
  double entries = rows;
  for (int d = 0; d < 3; d++)
    entries += 2 * (rows - rows / (double)box->size[d]);
  return sizeof(int64_t) * rows + (sizeof(int32_t) + sizeof(double)) * entries;
}

/* Fails if this rank's box of a valid grid cannot fit, whatever the method. */
static void refuse_hopeless(p7_context *ctx, const p7_grid *grid, bool is_stencil) {
  if (!p7_ok(ctx))
    return;
  const p7_box box = p7_grid_box(grid, ctx->rank);
  const int64_t least = p7_saturate(least_bytes(&box, is_stencil));
  const p7_budget *budget = &ctx->arena.compute;
  if (least <= budget->cap)
    return;
  p7_fail(ctx, P7_OUT_OF_MEMORY,
          "out of memory on rank %d (%s) in phase %s, level 0: wanted at least %s for a grid of "
          "%" PRId64 " x %" PRId64 " x %" PRId64 " with %s in use, %s free of %s allowed",
          ctx->caller_rank, ctx->device_name, p7_phase_name(ctx->phase), p7_bytes(least).text,
          grid->cells[0], grid->cells[1], grid->cells[2], p7_bytes(budget->used).text,
          p7_bytes(p7_arena_room(ctx)).text, p7_bytes(budget->cap).text);
}

static void take_grid(p7_solver *solver, const p7_grid *grid, bool is_stencil) {
  check_grid(&solver->ctx, grid);
  solver->has_grid = p7_team_agree(&solver->team);
  solver->grid = *grid;
  solver->extras = (p7_grid_extras){0};
  if (solver->placement.computes)
    refuse_hopeless(&solver->ctx, grid, is_stencil);
}

p7_status p7_solver_declare_grid(p7_solver *solver, const p7_grid *grid) {
  if (!p7_call_begin(solver, P7_PHASE_INPUT))
    return solver->failure.status;
  take_grid(solver, grid, false);
  return p7_call_end(solver);
}

void p7_solver_declare_irregular(p7_solver *solver, bool has_widths) {
  solver->extras = (p7_grid_extras){.irregular = true, .stretched = has_widths};
}

static bool is_same_grid(const p7_grid *a, const p7_grid *b) {
  for (int d = 0; d < 3; d++)
    if (a->cells[d] != b->cells[d] || a->parts[d] != b->parts[d] || a->weight[d] != b->weight[d] ||
        a->boundary[d] != b->boundary[d])
      return false;
  return true;
}

static double *copy_widths(p7_context *ctx, const double *given, int axis, int64_t cells) {
  double *width = P7_NEW_HOST(ctx, P7_USE_MATRIX, cells, double);
  for (int64_t cell = 0; cell < cells && p7_ok(ctx); cell++) {
    width[cell] = given[cell];
    if (!(given[cell] > 0 && isfinite(given[cell])))
      p7_fail(ctx, P7_BAD_INPUT,
              "the width along %c of cell %" PRId64
              " (counted from 0) is %g: it must be positive and finite",
              "xyz"[axis], cell, given[cell]);
  }
  return width;
}

/* Widths and a shift need an array of k, even if that is 1. */
static void provide_fields(p7_solver *solver, int64_t rows, const double *const widths[3],
                           bool shifted) {
  p7_context *ctx = &solver->ctx;
  p7_grid_fields *fields = &solver->fields;
  bool plain = !shifted;
  for (int d = 0; d < 3; d++)
    if (widths && widths[d]) {
      fields->width[d] = copy_widths(ctx, widths[d], d, solver->grid.cells[d]);
      plain = false;
    }
  if (shifted)
    fields->shift = P7_NEW(ctx, P7_USE_MATRIX, rows, double);
  if (solver->has_coefficient || !plain)
    fields->k = P7_NEW(ctx, P7_USE_MATRIX, rows, double);
  if (!solver->has_coefficient && !plain)
    p7_set_all(ctx, rows, fields->k, 1);
}

p7_status p7_solver_begin_grid(p7_solver *solver, const p7_grid *grid, double **coefficient) {
  return p7_solver_begin_flow_grid(solver, grid, NULL, coefficient, NULL);
}

p7_status p7_solver_begin_flow_grid(p7_solver *solver, const p7_grid *grid,
                                    const double *const widths[3], double **coefficient,
                                    double **shift) {
  if (coefficient)
    *coefficient = NULL;
  if (shift)
    *shift = NULL;
  if (!p7_call_begin(solver, P7_PHASE_INPUT))
    return solver->failure.status;
  p7_context *ctx = &solver->ctx;
  p7_begin_system(solver, true);
  if (!is_same_grid(grid, &solver->grid) || solver->has_coefficient != (coefficient != NULL))
    p7_start_afresh(solver);
  p7_refuse_idle_ranks(solver);
  solver->has_coefficient = coefficient != NULL;
  take_grid(solver, grid, true);
  const p7_box box = p7_team_agree(&solver->team) ? p7_grid_box(grid, ctx->rank) : (p7_box){0};
  p7_team_count(&solver->team, p7_box_cells(&box), 0);
  provide_fields(solver, p7_box_cells(&box), widths, shift != NULL);
  p7_start_filling(solver);
  if (coefficient)
    *coefficient = solver->fields.k;
  if (shift)
    *shift = solver->fields.shift;
  return p7_call_end(solver);
}

p7_status p7_solver_end_grid(p7_solver *solver, bool reuse) {
  if (!p7_call_begin(solver, P7_PHASE_INPUT))
    return solver->failure.status;
  if (solver->stage != P7_STAGE_FILLING || !solver->is_stencil) {
    p7_fail(&solver->ctx, P7_BAD_INPUT, "p7_solver_end_grid needs a p7_solver_begin_grid");
    return p7_call_end(solver);
  }
  p7_grid_fields *fields = &solver->fields;
  if (solver->has_coefficient) {
    p7_check_values(solver, fields->k, true, "the coefficient");
    const int64_t rows = p7_team_total(&solver->team, P7_PER_ROW);
    const int64_t solids = p7_vector_clear_where(&solver->ctx, rows, fields->shift, fields->k, 0);
    solver->has_solids = fields->has_solids = p7_all_sum(&solver->ctx, solids) > 0;
  }
  if (fields->shift)
    p7_check_values(solver, fields->shift, true, "the shift");
  return p7_end_system(solver, reuse);
}

p7_status p7_solver_set_grid(p7_solver *solver, const p7_grid *grid, const double *const widths[3],
                             const double *coefficient, const double *shift, bool reuse) {
  double *room[2] = {NULL, NULL};
  if (p7_solver_begin_flow_grid(solver, grid, widths, coefficient ? &room[0] : NULL,
                                shift ? &room[1] : NULL) ||
      !p7_call_begin(solver, P7_PHASE_INPUT))
    return solver->failure.status;
  const size_t bytes = (size_t)p7_team_total(&solver->team, P7_PER_ROW) * sizeof(double);
  if (coefficient)
    p7_upload(&solver->ctx, room[0], coefficient, bytes);
  if (shift)
    p7_upload(&solver->ctx, room[1], shift, bytes);
  return p7_call_end(solver) ? solver->failure.status : p7_solver_end_grid(solver, reuse);
}
