/* A matrix of PETSc becomes the solver's. */
#include "plugin.h"

/* This rank's rows on the host. Column c < count is its own row c; any other is global[c]. */
typedef struct {
  Mat matrix;
  PetscInt count, columns;
  const PetscInt *start, *column;
  const PetscInt *global; /* NULL on one rank */
} local_rows;

static const p7_number petsc_index = sizeof(PetscInt) == sizeof(int64_t) ? P7_INDEX64 : P7_INDEX32;

/* PETSc numbers a rank's columns as the solver does, so the entries are copied just once. */
static PetscErrorCode fill_in_place(PC pc, const local_rows *rows, bool reuse, p7_status *status) {
  const p7_pc *self = pc->data;
  p7_context *ctx = p7_solver_context(self->solver);
  const int64_t entries = rows->start[rows->count], ghosts = rows->columns - rows->count;
  p7_csr_arrays csr;
  PetscFunctionBegin;
  *status = p7_solver_begin_csr(self->solver, (int32_t)rows->count, entries, (int32_t)ghosts, &csr);
  if (*status)
    PetscFunctionReturn(PETSC_SUCCESS);
  p7_import(ctx, rows->count + INT64_C(1), csr.row_start, P7_INDEX64, rows->start, petsc_index);
  if (ghosts > 0)
    p7_import(ctx, ghosts, csr.ghost_id, P7_INDEX64, rows->global + rows->count, petsc_index);
  const PetscInt *column = rows->column;
  if (self->on_device && entries > 0) {
    PetscScalar *value = NULL;
    PetscMemType memory;
    PetscCall(MatSeqAIJGetCSRAndMemType(rows->matrix, NULL,
                                        sizeof *column == sizeof *csr.column ? &column : NULL,
                                        &value, &memory));
    PetscCall(p7_pc_wait_for_device());
    p7_upload(ctx, csr.value, value, (size_t)entries * sizeof *value);
  } else {
    const PetscScalar *value = NULL;
    PetscCall(MatSeqAIJGetArrayRead(rows->matrix, &value));
    p7_upload(ctx, csr.value, value, (size_t)entries * sizeof *value);
    PetscCall(MatSeqAIJRestoreArrayRead(rows->matrix, &value));
  }
  p7_import(ctx, entries, csr.column, P7_INDEX32, column, petsc_index);
  *status = p7_solver_end_csr(self->solver, reuse);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Where several ranks have one GPU, the solver collects their rows, which needs global columns. */
static PetscErrorCode send_rows(PC pc, const local_rows *rows, bool reuse, p7_status *status) {
  const p7_pc *self = pc->data;
  const PetscInt entries = rows->start[rows->count];
  int64_t *start = NULL, *column = NULL;
  const PetscScalar *value = NULL;
  PetscFunctionBegin;
  PetscCall(PetscMalloc2((size_t)rows->count + 1, &start, entries, &column));
  for (PetscInt row = 0; row <= rows->count; row++)
    start[row] = rows->start[row];
  for (PetscInt k = 0; k < entries; k++)
    column[k] = rows->global ? rows->global[rows->column[k]] : rows->column[k];
  PetscCall(MatSeqAIJGetArrayRead(rows->matrix, &value));
  *status = reuse ? p7_solver_update_values(self->solver, P7_MEMORY_HOST, start, column, value)
                  : p7_solver_set_csr(self->solver, P7_MEMORY_HOST, (int32_t)rows->count, start,
                                      column, value);
  PetscCall(MatSeqAIJRestoreArrayRead(rows->matrix, &value));
  PetscCall(PetscFree2(start, column));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode give_aij(PC pc, Mat matrix, bool reuse, p7_status *status) {
  const p7_placement *placement = p7_solver_placement(((p7_pc *)pc->data)->solver);
  local_rows rows = {.matrix = matrix};
  IS global = NULL;
  PetscBool parallel = PETSC_FALSE, done = PETSC_FALSE;
  PetscFunctionBegin;
  PetscCall(PetscObjectBaseTypeCompare((PetscObject)matrix, MATMPIAIJ, &parallel));
  if (parallel) {
    PetscCall(MatMPIAIJGetLocalMatMerge(matrix, MAT_INITIAL_MATRIX, &global, &rows.matrix));
    PetscCall(ISGetIndices(global, &rows.global));
  }
  PetscCall(MatGetLocalSize(rows.matrix, NULL, &rows.columns));
  PetscCall(MatGetRowIJ(rows.matrix, 0, PETSC_FALSE, PETSC_FALSE, &rows.count, &rows.start,
                        &rows.column, &done));
  PetscCheck(done && (int32_t)rows.columns == rows.columns, PETSC_COMM_SELF, PETSC_ERR_SUP,
             "poisson7: a rank's rows must be readable and have fewer than 2^31 columns");
  const bool all_compute = placement->computing_ranks == placement->ranks;
  PetscCall((all_compute ? fill_in_place : send_rows)(pc, &rows, reuse, status));
  PetscCall(MatRestoreRowIJ(rows.matrix, 0, PETSC_FALSE, PETSC_FALSE, &rows.count, &rows.start,
                            &rows.column, &done));
  if (parallel) {
    PetscCall(ISRestoreIndices(global, &rows.global));
    PetscCall(ISDestroy(&global));
    PetscCall(MatDestroy(&rows.matrix));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode p7_pc_give_matrix(PC pc, bool reuse) {
  MPI_Comm comm = PetscObjectComm((PetscObject)pc);
  Mat converted = NULL;
  PetscBool square = PETSC_FALSE, is_aij = PETSC_FALSE, has_rows = PETSC_FALSE,
            has_parts = PETSC_FALSE;
  p7_status status = P7_OK;
  PetscFunctionBegin;
  PetscCall(MatHasCongruentLayouts(pc->pmat, &square));
  PetscCheck(square, comm, PETSC_ERR_ARG_SIZ,
             "poisson7: the matrix must be square, with its rows and columns distributed alike");
  PetscCall(MatHasOperation(pc->pmat, MATOP_GET_ROW, &has_rows));
  PetscCall(PetscObjectTypeCompareAny((PetscObject)pc->pmat, &has_parts, MATNEST, MATIS, ""));
  PetscCheck(has_rows || has_parts, comm, PETSC_ERR_SUP,
             "poisson7: a matrix of type %s has no entries to read: give KSPSetOperators an "
             "assembled matrix as its second",
             ((PetscObject)pc->pmat)->type_name);
  PetscCall(
      PetscObjectBaseTypeCompareAny((PetscObject)pc->pmat, &is_aij, MATSEQAIJ, MATMPIAIJ, ""));
  if (!is_aij)
    PetscCall(MatConvert(pc->pmat, MATAIJ, MAT_INITIAL_MATRIX, &converted));
  PetscCall(give_aij(pc, is_aij ? pc->pmat : converted, reuse, &status));
  PetscCall(MatDestroy(&converted));
  P7_PC_CALL(pc, status);
  PetscFunctionReturn(PETSC_SUCCESS);
}
