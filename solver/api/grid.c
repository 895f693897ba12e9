/* The public calls that declare a grid, or hand one over in place of a matrix. */
#include "solver/api/state.h"
#include "solver/linalg/vector.h"
#include "solver/structured/structured.h"

#include <inttypes.h>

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
