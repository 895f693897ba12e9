/* A caller's CSR becomes the solver's matrix: checked, renumbered, its repeated entries summed. */
#include "solver/api/arrays_kernels.h"
#include "solver/api/caller_rows.h"
#include "solver/api/csr_kernels.h"
#include "solver/api/state.h"
#include "solver/backend/backend.h"
#include "solver/linalg/global_rows.h"

#include <inttypes.h>

static void check_rows(p7_solver *solver, p7_check_row_args rows) {
  static const char *const faults[P7_FAULTS] = {
      "does not fit row_start, which must rise from 0 to the number of entries",
      "has a column outside the matrix", "has a value that is not finite"};
  p7_context *ctx = &solver->ctx;
  int64_t found[P7_FAULTS];
  rows.fault = P7_ZEROS(ctx, P7_USE_SCRATCH, P7_FAULTS, int64_t);
  p7_launch(ctx, &p7_check_row_kernel, rows.rows, &rows);
  p7_download(ctx, found, rows.fault, sizeof found);
  p7_free(ctx, rows.fault);
  for (int kind = 0; kind < P7_FAULTS; kind++)
    if (found[kind])
      p7_fail(ctx, P7_BAD_INPUT, "row %" PRId64 " of the matrix (counted from 1) %s",
              p7_row_number(ctx, 0, rows.rows - found[kind]), faults[kind]);
}

static void merge_repeats(p7_context *ctx, p7_matrix *m) {
  p7_csr *csr = &m->local.rest;
  P7_LAUNCH(ctx, p7_merge_row, csr->rows, .csr = *csr);
  const int64_t holes = (int64_t)p7_sum_take(ctx);
  if (holes > 0) {
    const p7_csr merged = p7_sparse_to_csr(ctx, &m->local);
    if (!p7_ok(ctx))
      return;
    p7_csr_free(ctx, csr);
    *csr = merged;
    p7_csr_keep(ctx, csr, m->use);
  }
  m->nonzeros -= p7_all_sum(ctx, holes);
}

static p7_range own_rows(const p7_team *team) {
  return (p7_range){.first = team->solver_first[team->rank],
                    .total = team->caller_first[team->ranks],
                    .count = (int32_t)p7_team_total(team, P7_PER_ROW)};
}

/* Allocates three arrays of a matrix and agrees. A hierarchy that was kept for a refresh gives way
 * if they do not fit beside it. */
static void allocate_arrays(p7_solver *solver, p7_use use, const int64_t count[3],
                            size_t column_size, void *array[3]) {
  p7_context *ctx = &solver->ctx;
  for (;;) {
    for (int k = 0; k < 3; k++)
      array[k] = p7_alloc(ctx, P7_SPACE_DEVICE, use, count[k], k == 1 ? column_size : 8);
    if (p7_agree(ctx) || ctx->failure.status != P7_OUT_OF_MEMORY || !solver->engine.preconditioner)
      return;
    for (int k = 0; k < 3; k++)
      p7_free(ctx, array[k]);
    p7_forget_failure(&solver->ctx);
    p7_engine_drop_preconditioner(&solver->engine);
  }
}

static p7_global_rows allocate_rows(p7_solver *solver) {
  const int64_t rows = p7_team_total(&solver->team, P7_PER_ROW);
  const int64_t entries = p7_team_total(&solver->team, P7_PER_ENTRY);
  if (rows > INT32_MAX)
    p7_fail(&solver->ctx, P7_BAD_INPUT, "the GPU of rank %d would get over 2^31 - 1 rows",
            solver->team.rank);
  void *array[3];
  allocate_arrays(solver, P7_USE_SCRATCH, (int64_t[]){rows + 1, entries, entries}, 8, array);
  return (p7_global_rows){(int32_t)rows, entries, array[0], array[1], array[2]};
}

/* Each rank's row_start counts from 0. */
static void join_starts(p7_team *team, const p7_global_rows *given_rows) {
  int64_t row = 0;
  int64_t entry = 0;
  for (int rank = team->rank; rank < team->ranks; rank++)
    if (p7_team_leads(team, rank)) {
      P7_LAUNCH(team->ctx, p7_shift_starts, team->count[rank][P7_PER_ROW],
                .start = given_rows->start + row, .by = entry);
      row += team->count[rank][P7_PER_ROW];
      entry += team->count[rank][P7_PER_ENTRY];
    }
  p7_upload(team->ctx, given_rows->start + row, &entry, sizeof entry);
}

static void renumber_columns(p7_team *team, const p7_global_rows *given_rows) {
  p7_context *ctx = team->ctx;
  const size_t bytes = (size_t)team->ranks * sizeof(int64_t);
  int64_t *old_first = P7_SCRATCH(ctx, team->ranks, int64_t);
  int64_t *new_first = P7_SCRATCH(ctx, team->ranks, int64_t);
  p7_upload(ctx, old_first, team->caller_first, bytes);
  p7_upload(ctx, new_first, team->solver_first, bytes);
  P7_LAUNCH(ctx, p7_renumber_columns, given_rows->entries, .column = given_rows->column,
            .old_first = old_first, .new_first = new_first, .ranks = team->ranks);
  p7_free(ctx, old_first);
  p7_free(ctx, new_first);
}

static void assemble_rows(p7_solver *solver, p7_global_rows *given_rows) {
  const p7_range rows = own_rows(&solver->team);
  join_starts(&solver->team, given_rows);
  check_rows(solver, (p7_check_row_args){.rows = given_rows->rows,
                                         .entries = given_rows->entries,
                                         .columns = rows.total,
                                         .start = given_rows->start,
                                         .wide = given_rows->column,
                                         .value = given_rows->value});
  if (solver->team.has_idle_ranks)
    renumber_columns(&solver->team, given_rows);
  p7_matrix_from_global_rows(&solver->ctx, &solver->system.matrix, P7_USE_MATRIX, given_rows, rows);
  merge_repeats(&solver->ctx, &solver->system.matrix);
}

static p7_status import_rows(p7_solver *solver, const p7_caller_rows *given, bool reuse) {
  p7_team *team = &solver->team;
  if (!p7_call_begin(solver, P7_PHASE_INPUT))
    return solver->failure.status;
  if (reuse && (solver->is_stencil || solver->stage < P7_STAGE_GIVEN)) {
    p7_fail(&solver->ctx, P7_BAD_INPUT, "there is no matrix whose values could be updated");
    return p7_call_end(solver);
  }
  if (reuse && given->rows != team->count[team->rank][P7_PER_ROW])
    p7_fail(&solver->ctx, P7_BAD_INPUT, "rank %d gave new values for another number of rows",
            team->rank);
  p7_begin_system(solver, false);
  if (!reuse)
    p7_engine_drop_preconditioner(&solver->engine);
  p7_team_count(team, given->rows, p7_caller_rows_count(team, given));
  p7_global_rows given_rows = {0};
  if (p7_ok(&solver->ctx) && solver->placement.computes)
    given_rows = allocate_rows(solver);
  p7_caller_rows_gather(team, given, &given_rows);
  if (p7_team_agree(team) && solver->placement.computes)
    assemble_rows(solver, &given_rows);
  p7_scratch_rewind(&solver->ctx, solver->mark);
  return p7_end_system(solver, reuse);
}

p7_status p7_solver_set_indexed_csr(p7_solver *solver, p7_memory memory, int64_t rows,
                                    const void *row_start, const void *column, const double *value,
                                    int index_bytes, int base, bool reuse) {
  const p7_caller_rows given = {memory, rows, row_start, column, value, index_bytes, base};
  return import_rows(solver, &given, reuse);
}

p7_status p7_solver_set_csr(p7_solver *solver, p7_memory memory, int32_t rows,
                            const int64_t *row_start, const int64_t *column, const double *value) {
  return p7_solver_set_indexed_csr(solver, memory, rows, row_start, column, value, sizeof *column,
                                   0, false);
}

p7_status p7_solver_update_values(p7_solver *solver, p7_memory memory, const int64_t *row_start,
                                  const int64_t *column, const double *value) {
  const p7_team *team = &solver->team;
  const int64_t rows = solver->stage >= P7_STAGE_GIVEN ? team->count[team->rank][P7_PER_ROW] : 0;
  return p7_solver_set_indexed_csr(solver, memory, rows, row_start, column, value, sizeof *column,
                                   0, true);
}

p7_status p7_solver_begin_csr(p7_solver *solver, int32_t rows, int64_t entries, int32_t ghosts,
                              p7_csr_arrays *arrays) {
  *arrays = (p7_csr_arrays){0};
  if (!p7_call_begin(solver, P7_PHASE_INPUT))
    return solver->failure.status;
  p7_context *ctx = &solver->ctx;
  p7_begin_system(solver, false);
  if (rows < 0 || entries < 0 || ghosts < 0 || ghosts > INT32_MAX - rows || (entries && !rows))
    p7_fail(ctx, P7_BAD_INPUT, "rank %d cannot hold %d rows with %" PRId64 " entries and %d ghosts",
            solver->team.rank, rows, entries, ghosts);
  p7_refuse_idle_ranks(solver);
  p7_team_count(&solver->team, rows, entries);
  void *array[3] = {0};
  if (p7_ok(ctx))
    allocate_arrays(solver, P7_USE_MATRIX, (int64_t[]){rows + INT64_C(1), entries, entries}, 4,
                    array);
  solver->csr = (p7_csr){rows, entries, array[0], array[1], {.exact = array[2]}};
  solver->ghost_id = P7_NEW(ctx, P7_USE_HALO, ghosts, int64_t);
  solver->ghosts = ghosts;
  p7_fill_bytes(ctx, solver->csr.start, 0, sizeof(int64_t));
  if (p7_start_filling(solver))
    *arrays = (p7_csr_arrays){array[0], array[1], array[2], solver->ghost_id};
  return p7_call_end(solver);
}

static void assemble_filled(p7_solver *solver) {
  p7_context *ctx = &solver->ctx;
  const p7_range rows = own_rows(&solver->team);
  const p7_csr csr = solver->csr;
  check_rows(solver, (p7_check_row_args){.rows = csr.rows,
                                         .entries = csr.entries,
                                         .columns = csr.rows + solver->ghosts,
                                         .start = csr.start,
                                         .narrow = csr.column,
                                         .value = csr.value.exact});
  P7_LAUNCH(ctx, p7_survey_columns, solver->ghosts, .global = solver->ghost_id, .type = P7_INDEX64,
            .rows = rows);
  if (p7_sum_take(ctx) > 0)
    p7_fail(ctx, P7_BAD_INPUT, "a ghost_id of rank %d lies outside the %" PRId64 " rows",
            ctx->caller_rank, rows.total);
  p7_matrix_assemble(ctx, &solver->system.matrix, P7_USE_MATRIX, &solver->csr, rows,
                     solver->ghost_id, solver->ghosts);
  p7_free(ctx, solver->ghost_id);
  solver->ghost_id = NULL;
  merge_repeats(ctx, &solver->system.matrix);
}

p7_status p7_solver_end_csr(p7_solver *solver, bool reuse) {
  if (!p7_call_begin(solver, P7_PHASE_INPUT))
    return solver->failure.status;
  if (solver->stage != P7_STAGE_FILLING || solver->is_stencil) {
    p7_fail(&solver->ctx, P7_BAD_INPUT, "p7_solver_end_csr needs a p7_solver_begin_csr");
    return p7_call_end(solver);
  }
  assemble_filled(solver);
  return p7_end_system(solver, reuse);
}
