/* The life of a preconditioner, and its registration with PETSc. */
#include "plugin.h"

#include <petsc/private/kspimpl.h>

/* A matrix without rows, such as an empty rank's block of bjacobi, never becomes ready. */
static PetscErrorCode set_up(PC pc) {
  p7_pc *self = pc->data;
  PetscInt rows = 0;
  PetscFunctionBegin;
  const bool reuse = self->ready && !self->stale && pc->flag == SAME_NONZERO_PATTERN;
  self->ready = false;
  PetscCall(VecDestroy(&self->projected));
  PetscCall(MatGetSize(pc->pmat, &rows, NULL));
  self->symmetric = rows == 0;
  if (rows == 0)
    PetscFunctionReturn(PETSC_SUCCESS);
  if (!self->solver || self->stale)
    PetscCall(p7_pc_create_solver(pc));
  PetscCall(p7_pc_give_matrix(pc, reuse));
  PetscCall(p7_pc_give_modes(pc, reuse));
  P7_PC_CALL(pc, p7_solver_apply_is_symmetric(self->solver, &self->symmetric));
  self->symmetric &= !self->solves;
  self->ready = true;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc sets up again for a new matrix, but not for new options or after a failure. */
static PetscErrorCode ensure_ready(PC pc) {
  const p7_pc *self = pc->data;
  PetscFunctionBegin;
  if (!self->ready || self->stale)
    PetscCall(set_up(pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static p7_status act(const p7_pc *self, p7_memory memory, const double *r, double *z) {
  if (!self->solves)
    return p7_solver_apply(self->solver, memory, r, z);
  const p7_status status = p7_solver_solve(self->solver, memory, r, z);
  return status == P7_NOT_CONVERGED && p7_pc_is_on(self, "fixed-iterations") ? P7_OK : status;
}

/* Leaves *done false unless both vectors lie in the GPU's memory. */
static PetscErrorCode act_on_device(const p7_pc *self, Vec r, Vec z, p7_status *status,
                                    bool *done) {
  const PetscScalar *in = NULL;
  PetscScalar *out = NULL;
  PetscMemType in_memory, out_memory;
  PetscFunctionBegin;
  PetscCall(VecGetArrayReadAndMemType(r, &in, &in_memory));
  PetscCall(VecGetArrayAndMemType(z, &out, &out_memory));
  PetscCall(p7_pc_wait_for_device());
  *done = PetscMemTypeDevice(in_memory) && PetscMemTypeDevice(out_memory);
  if (*done)
    *status = act(self, P7_MEMORY_DEVICE, in, out);
  PetscCall(VecRestoreArrayAndMemType(z, &out));
  PetscCall(VecRestoreArrayReadAndMemType(r, &in));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode act_on_vectors(PC pc, Vec r, Vec z) {
  const p7_pc *self = pc->data;
  p7_status status = P7_OK;
  bool done = false;
  PetscFunctionBegin;
  if (self->solves)
    PetscCall(VecZeroEntries(z));
  if (self->on_device)
    PetscCall(act_on_device(self, r, z, &status, &done));
  if (!done) {
    const PetscScalar *in = NULL;
    PetscScalar *out = NULL;
    PetscCall(VecGetArrayRead(r, &in));
    PetscCall(VecGetArray(z, &out));
    status = act(self, P7_MEMORY_HOST, in, out);
    PetscCall(VecRestoreArray(z, &out));
    PetscCall(VecRestoreArrayRead(r, &in));
  }
  P7_PC_CALL(pc, status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* z = P M Q r, where Q removes the null space of the transpose and P that of the matrix. Projecting
 * on both sides keeps a symmetric M symmetric. */
static PetscErrorCode apply(PC pc, Vec r, Vec z) {
  p7_pc *self = pc->data;
  MatNullSpace right = NULL, left = NULL;
  PetscFunctionBegin;
  PetscCall(ensure_ready(pc));
  if (!self->ready)
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatGetNullSpace(pc->mat, &right));
  PetscCall(MatGetTransposeNullSpace(pc->mat, &left));
  if (!left && self->symmetric)
    left = right;
  if (left) {
    if (!self->projected)
      PetscCall(VecDuplicate(r, &self->projected));
    PetscCall(VecCopy(r, self->projected));
    PetscCall(MatNullSpaceRemove(left, self->projected));
  }
  PetscCall(act_on_vectors(pc, left ? self->projected : r, z));
  if (right)
    PetscCall(MatNullSpaceRemove(right, z));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode apply_transpose(PC pc, Vec r, Vec z) {
  const p7_pc *self = pc->data;
  PetscFunctionBegin;
  PetscCall(ensure_ready(pc));
  PetscCheck(self->symmetric, PetscObjectComm((PetscObject)pc), PETSC_ERR_SUP,
             "poisson7: the transpose can be applied only if the matrix and the cycle are "
             "symmetric");
  PetscCall(apply(pc, r, z));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode before_solve(PC pc, KSP ksp, PETSC_UNUSED Vec b, PETSC_UNUSED Vec x) {
  p7_pc *self = pc->data;
  PetscBool needs_symmetry = PETSC_FALSE;
  PetscFunctionBegin;
  PetscCall(ensure_ready(pc));
  PetscCall(PetscObjectTypeCompareAny((PetscObject)ksp, &needs_symmetry, KSPCG, KSPPIPECG,
                                      KSPGROPPCG, KSPCR, KSPMINRES, KSPSYMMLQ, ""));
  if (needs_symmetry && !self->symmetric && !self->has_warned &&
      p7_solver_outcome(self->solver)->symmetric) {
    self->has_warned = true;
    p7_log(p7_solver_context(self->solver), P7_LOG_WARNING,
           "with these options the preconditioner is not one fixed symmetric operator, which the "
           "KSP type %s needs: use fcg or fgmres",
           ((PetscObject)ksp)->type_name);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* From PETSc's rate of convergence the solver learns when a refresh no longer does. */
static PetscErrorCode after_solve(PC pc, KSP ksp, PETSC_UNUSED Vec b, PETSC_UNUSED Vec x) {
  const p7_pc *self = pc->data;
  PetscFunctionBegin;
  if (self->ready && !self->solves && ksp->normtype != KSP_NORM_NONE)
    p7_solver_note_convergence(self->solver, ksp->its, ksp->rnorm0, ksp->rnorm);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode reset(PC pc) {
  p7_pc *self = pc->data;
  PetscFunctionBegin;
  p7_solver_destroy(self->solver);
  PetscCall(VecDestroy(&self->projected));
  PetscCall(PetscFree(self->coordinates.values));
  *self = (p7_pc){.named = self->named};
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode destroy(PC pc) {
  const p7_pc *self = pc->data;
  PetscFunctionBegin;
  PetscCall(reset(pc));
  p7_settings_destroy(self->named);
  PetscCall(PetscObjectComposeFunction((PetscObject)pc, "PCSetCoordinates_C", NULL));
  PetscCall(PetscFree(pc->data));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode create(PC pc) {
  p7_pc *self = NULL;
  PetscFunctionBegin;
  PetscCall(PetscNew(&self));
  pc->data = self;
  pc->ops->setup = set_up;
  pc->ops->apply = apply;
  pc->ops->applytranspose = apply_transpose;
  pc->ops->presolve = before_solve;
  pc->ops->postsolve = after_solve;
  pc->ops->reset = reset;
  pc->ops->destroy = destroy;
  pc->ops->setfromoptions = p7_pc_set_from_options;
  pc->ops->view = p7_pc_view;
  self->named = p7_settings_create();
  PetscCheck(self->named, PETSC_COMM_SELF, PETSC_ERR_MEM, "poisson7: %s",
             p7_settings_message(NULL));
  PetscCall(
      PetscObjectComposeFunction((PetscObject)pc, "PCSetCoordinates_C", p7_pc_set_coordinates));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The plug-in fills PETSc's private structures, whose layout differs from build to build. If it has
 * brought a second PETSc into the process, that one has no communicator. */
static PetscErrorCode check_petsc(void) {
  const bool running = PETSC_COMM_WORLD != MPI_COMM_NULL;
  size_t index_bytes = 0;
  union {
    PetscInt own;
    int64_t widest;
  } major = {.widest = 0}, minor = {.widest = 0};
  PetscFunctionBegin;
  PetscCall(PetscDataTypeGetSize(PETSC_INT, &index_bytes));
  PetscCall(PetscGetVersionNumber(&major.own, &minor.own, NULL, NULL));
  char message[P7_MESSAGE_SIZE];
  snprintf(message, sizeof message,
           "poisson7: the plug-in was built for PETSc %d.%d with indices of %d bits, but this "
           "program uses another PETSc: build it again for that one",
           PETSC_VERSION_MAJOR, PETSC_VERSION_MINOR, 8 * (int)sizeof(PetscInt));
  if (!running) /* the second PETSc would print nothing */
    fprintf(stderr, "%s\n", message);
  PetscCheck(running && index_bytes == sizeof(PetscInt) && major.own == PETSC_VERSION_MAJOR &&
                 minor.own == PETSC_VERSION_MINOR,
             MPI_COMM_SELF, PETSC_ERR_LIB, "%s", message);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc finds this function by the name of the library's file. */
P7_API PetscErrorCode PetscDLLibraryRegister_poisson7_petsc(void) {
  PetscFunctionBegin;
  PetscCall(check_petsc());
  PetscCall(PCRegister("poisson7", create));
  PetscFunctionReturn(PETSC_SUCCESS);
}
