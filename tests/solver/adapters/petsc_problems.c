#include "petsc_problems.h"

static void locate(const lattice *box, PetscInt node, PetscInt place[3]) {
  for (int d = 0; d < 3; node /= box->nodes[d++])
    place[d] = node % box->nodes[d];
}

PetscErrorCode lattice_create_matrix(MPI_Comm comm, const lattice *box, Mat *matrix) {
  const PetscInt nodes = box->nodes[0] * box->nodes[1] * box->nodes[2];
  PetscMPIInt rank, ranks;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  PetscCallMPI(MPI_Comm_size(comm, &ranks));
  const PetscInt holders = ranks - (box->last_rank_empty && ranks > 1);
  const PetscInt own = rank < holders ? nodes / holders + (rank < nodes % holders) : 0;
  const PetscInt rows = own * box->unknowns, width = box->unknowns == 1 ? 7 : 81;
  PetscCall(MatCreateAIJ(comm, rows, rows, PETSC_DETERMINE, PETSC_DETERMINE, width, NULL, width,
                         NULL, matrix));
  PetscCall(MatSetBlockSize(*matrix, box->unknowns));
  return lattice_fill(box, *matrix);
}

/* The spring from a node to its neighbour at `step`, as it acts on the node. */
static PetscErrorCode add_spring(const lattice *box, Mat matrix, PetscInt node,
                                 const PetscInt step[3]) {
  const PetscInt size = box->unknowns;
  const PetscInt squared = step[0] * step[0] + step[1] * step[1] + step[2] * step[2];
  if (squared == 0 || (size == 1 && squared > 1))
    return 0;
  PetscInt place[3], other = 0;
  PetscBool inside = PETSC_TRUE;
  locate(box, node, place);
  for (int d = 2; d >= 0; d--) {
    place[d] += step[d];
    inside = inside && place[d] >= 0 && place[d] < box->nodes[d];
    other = other * box->nodes[d] + place[d];
  }
  if (!inside && (box->floating || (size > 1 && place[0] >= 0)))
    return 0;
  const PetscReal stiffness =
      box->scale * ((step[0] ? 1 / box->weakness : 1) + (step[0] < 0 ? box->drift : 0));
  PetscScalar own[9], coupling[9];
  for (PetscInt k = 0; k < size * size; k++) {
    const PetscInt direction = step[k / 3] * step[k % 3];
    own[k] = size == 1 ? stiffness : stiffness * direction / (squared * squared);
    coupling[k] = -own[k];
  }
  PetscCall(MatSetValuesBlocked(matrix, 1, &node, 1, &node, own, ADD_VALUES));
  if (inside)
    PetscCall(MatSetValuesBlocked(matrix, 1, &node, 1, &other, coupling, ADD_VALUES));
  return 0;
}

PetscErrorCode lattice_fill(const lattice *box, Mat matrix) {
  PetscInt first, end;
  PetscCall(MatGetOwnershipRange(matrix, &first, &end));
  PetscCall(MatZeroEntries(matrix));
  for (PetscInt node = first / box->unknowns; node < end / box->unknowns; node++)
    for (int k = 0; k < 27; k++)
      PetscCall(add_spring(box, matrix, node, (PetscInt[]){k % 3 - 1, k / 3 % 3 - 1, k / 9 - 1}));
  PetscCall(MatAssemblyBegin(matrix, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(matrix, MAT_FINAL_ASSEMBLY);
}

PetscErrorCode lattice_coordinates(const lattice *box, Mat matrix, Vec *coordinates) {
  PetscInt first, end, place[3];
  PetscScalar *values;
  PetscCall(MatGetOwnershipRange(matrix, &first, &end));
  PetscCall(MatCreateVecs(matrix, coordinates, NULL));
  PetscCall(VecGetArray(*coordinates, &values));
  for (PetscInt row = first; row < end; row++) {
    locate(box, row / 3, place);
    values[row - first] = place[row % 3];
  }
  return VecRestoreArray(*coordinates, &values);
}
