/* Compiles only with a PETSc that the plug-in can serve. */
#include <petscsys.h>

#if PetscDefined(HAVE_MPIUNI)
#error "PETSc was built without MPI"
#endif

_Static_assert(_Generic((PetscScalar)0, double : 1, default : 0), "scalars must be real doubles");

int main(void) {
  return 0;
}
