/* Model problems as matrices of PETSc. */
#ifndef P7_TESTS_PETSC_PROBLEMS_H
#define P7_TESTS_PETSC_PROBLEMS_H

#include <petscksp.h>

/* A box of nodes, in which neighbours are joined by springs. With one unknown per node that is the
 * 7-point Laplacian. With three, all 26 neighbours are joined, which makes an elastic truss. */
typedef struct {
  PetscInt nodes[3], unknowns;
  PetscBool floating; /* else the Laplacian is held at all faces, and the truss at x = 0 */
  PetscReal scale;    /* of the whole matrix */
  PetscReal weakness; /* the springs along x are softer by this factor */
  PetscReal drift;    /* upwind convection along x, which makes the matrix unsymmetric */
  PetscBool last_rank_empty;
} lattice;

PetscErrorCode lattice_create_matrix(MPI_Comm comm, const lattice *box, Mat *matrix);
/* Sets all values anew. */
PetscErrorCode lattice_fill(const lattice *box, Mat matrix);
/* For the truss: a vector with each node's position. */
PetscErrorCode lattice_coordinates(const lattice *box, Mat matrix, Vec *coordinates);

#endif
