/* What a system with several unknowns per node tells the coarsening. */
#include "plugin.h"

PetscErrorCode p7_pc_set_coordinates(PC pc, PetscInt dimension, PetscInt count, PetscReal *values) {
  p7_pc *self = pc->data;
  MPI_Comm comm = PetscObjectComm((PetscObject)pc);
  PetscFunctionBegin;
  int usable = dimension >= 1 && dimension <= 3 && count >= 0 && (values || count == 0);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &usable, 1, MPI_INT, MPI_LAND, comm));
  PetscCheck(usable, comm, PETSC_ERR_ARG_WRONG,
             "poisson7: on each rank PCSetCoordinates needs a dimension from 1 to 3, a number of "
             "points that is not negative, and an array of them");
  PetscCall(PetscFree(self->coordinates.values));
  PetscCall(PetscMalloc1((size_t)dimension * count, &self->coordinates.values));
  if (values)
    PetscCall(PetscArraycpy(self->coordinates.values, values, (size_t)dimension * count));
  self->coordinates.dimension = dimension;
  self->coordinates.count = count;
  self->ready = false;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* As for PETSc's own multigrid, there is one point for each node or for each row. Without a block
 * size, the number of points tells it. */
static PetscErrorCode give_coordinates(PC pc, PetscInt block_size) {
  const p7_pc *self = pc->data;
  MPI_Comm comm = PetscObjectComm((PetscObject)pc);
  const PetscInt dimension = self->coordinates.dimension, count = self->coordinates.count;
  PetscInt rows = 0;
  PetscReal *points = NULL;
  PetscFunctionBegin;
  PetscCall(MatGetLocalSize(pc->pmat, &rows, NULL));
  int fits[] = {count == rows, count * (block_size > 1 ? block_size : dimension) == rows};
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, fits, 2, MPI_INT, MPI_LAND, comm));
  const bool by_row = fits[0];
  PetscCheck(by_row || fits[1], comm, PETSC_ERR_ARG_SIZ,
             "poisson7: each rank must give PCSetCoordinates one point for each of its nodes or "
             "for each of its rows");
  /* Nodes with too few unknowns to be displacements have no rotations. */
  if (block_size < dimension && (by_row || block_size > 1))
    PetscFunctionReturn(PETSC_SUCCESS);
  const PetscInt step = by_row ? block_size : 1, nodes = count / step;
  PetscCall(PetscMalloc1((size_t)nodes * dimension, &points));
  for (size_t node = 0; node < (size_t)nodes; node++)
    PetscCall(PetscArraycpy(points + node * dimension,
                            self->coordinates.values + node * step * dimension, dimension));
  const p7_status status =
      p7_solver_set_coordinates(self->solver, P7_MEMORY_HOST, (int)dimension, points);
  PetscCall(PetscFree(points));
  P7_PC_CALL(pc, status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode give_vectors(PC pc, MatNullSpace space) {
  const p7_pc *self = pc->data;
  PetscBool has_constant = PETSC_FALSE;
  PetscInt count = 0, rows = 0;
  const Vec *vectors = NULL;
  PetscScalar *modes = NULL;
  PetscFunctionBegin;
  PetscCall(MatNullSpaceGetVecs(space, &has_constant, &count, &vectors));
  PetscCall(MatGetLocalSize(pc->pmat, &rows, NULL));
  const PetscInt all = count + (has_constant ? 1 : 0);
  PetscCall(PetscMalloc1((size_t)all * rows, &modes));
  for (PetscInt k = 0; k < count; k++) {
    const PetscScalar *values = NULL;
    PetscInt length = 0;
    PetscCall(VecGetLocalSize(vectors[k], &length));
    if (length != rows) {
      p7_fail(p7_solver_context(self->solver), P7_BAD_INPUT,
              "the vectors of the near-null space are not distributed like the matrix");
      break;
    }
    PetscCall(VecGetArrayRead(vectors[k], &values));
    PetscCall(PetscArraycpy(modes + (size_t)k * rows, values, rows));
    PetscCall(VecRestoreArrayRead(vectors[k], &values));
  }
  for (size_t k = (size_t)count * rows; k < (size_t)all * rows; k++)
    modes[k] = 1;
  const p7_status status = p7_solver_set_near_null(self->solver, P7_MEMORY_HOST, (int)all, modes);
  PetscCall(PetscFree(modes));
  P7_PC_CALL(pc, status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The near-null space comes first, then the coordinates, then the null space. */
static PetscErrorCode choose_space(PC pc, PetscInt block_size, MatNullSpace *space) {
  const p7_pc *self = pc->data;
  PetscInt count = 0;
  PetscFunctionBegin;
  PetscCall(MatGetNearNullSpace(pc->pmat, space));
  if (!*space)
    PetscCall(MatGetNearNullSpace(pc->mat, space));
  const bool is_near = *space != NULL;
  if (!is_near && !self->coordinates.dimension)
    PetscCall(MatGetNullSpace(pc->pmat, space));
  if (*space)
    PetscCall(MatNullSpaceGetVecs(*space, NULL, &count, NULL));
  /* The constant alone is what the solver assumes anyway. A null space can lack smooth modes, as
   * where only a part of the domain floats, so it serves only if it adds to the translations. */
  const bool adds = block_size > 1 && count > block_size && count < P7_MAX_MODES;
  if (count == 0 || !(is_near || adds))
    *space = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode p7_pc_give_modes(PC pc, bool reuse) {
  p7_pc *self = pc->data;
  MatNullSpace space = NULL;
  PetscObjectId id = 0;
  PetscInt block_size = 1;
  PetscFunctionBegin;
  PetscCall(MatGetBlockSize(pc->pmat, &block_size));
  PetscCall(choose_space(pc, block_size, &space));
  if (space)
    PetscCall(PetscObjectGetId((PetscObject)space, &id));
  if (reuse && id == self->modes_id)
    PetscFunctionReturn(PETSC_SUCCESS);
  self->modes_id = id;
  /* PETSc's default of 1 says nothing, and larger blocks than the solver's serve storage only. */
  if (block_size > 1 && block_size <= P7_MAX_MODES)
    P7_PC_CALL(pc, p7_solver_set_block_size(self->solver, (int)block_size));
  if (space)
    PetscCall(give_vectors(pc, space));
  else if (self->coordinates.dimension)
    PetscCall(give_coordinates(pc, block_size));
  else if (reuse)
    P7_PC_CALL(pc, p7_solver_set_near_null(self->solver, P7_MEMORY_HOST, 0, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}
