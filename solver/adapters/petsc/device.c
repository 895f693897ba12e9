/* PETSc's CUDA devices. */
#include "plugin.h"

#include <petscdevice.h>

PetscErrorCode p7_pc_is_on_device(Mat matrix, bool *on_device) {
  PetscBool is_cuda = PETSC_FALSE, bound = PETSC_FALSE;
  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompareAny((PetscObject)matrix, &is_cuda, MATSEQAIJCUSPARSE,
                                      MATMPIAIJCUSPARSE, ""));
  PetscCall(MatBoundToCPU(matrix, &bound));
  *on_device = is_cuda && !bound;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode find_device(int *number) {
  PetscInt id = 0;
  PetscFunctionBegin;
#if PetscDefined(HAVE_CUDA)
  PetscDeviceContext context = NULL;
  PetscDevice device = NULL;
  PetscCall(PetscDeviceContextGetCurrentContext(&context));
  PetscCall(PetscDeviceContextGetDevice(context, &device));
  PetscCall(PetscDeviceGetDeviceId(device, &id));
#endif
  *number = (int)id;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode p7_pc_follow_devices(PC pc, p7_settings *settings) {
  MPI_Comm node = MPI_COMM_NULL;
  int own = 0, ranks = 0, *numbers = NULL;
  char map[P7_OPTION_TEXT_SIZE] = "";
  PetscFunctionBegin;
  PetscCall(find_device(&own));
  PetscCallMPI(MPI_Comm_split_type(PetscObjectComm((PetscObject)pc), MPI_COMM_TYPE_SHARED, 0,
                                   MPI_INFO_NULL, &node));
  PetscCallMPI(MPI_Comm_size(node, &ranks));
  PetscCall(PetscMalloc1(ranks, &numbers));
  PetscCallMPI(MPI_Allgather(&own, 1, MPI_INT, numbers, 1, MPI_INT, node));
  PetscCallMPI(MPI_Comm_free(&node));
  for (int rank = 0; rank < ranks; rank++) {
    const size_t length = strlen(map);
    snprintf(map + length, sizeof map - length, "%s%d", rank ? "," : "", numbers[rank]);
  }
  PetscCall(PetscFree(numbers));
  PetscCheck(p7_settings_set(settings, "gpu-map", map) == P7_OK, PETSC_COMM_SELF, PETSC_ERR_SUP,
             "poisson7: %s", p7_settings_message(settings));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode p7_pc_wait_for_device(void) {
  PetscFunctionBegin;
#if PetscDefined(HAVE_CUDA)
  PetscDeviceContext context = NULL;
  PetscCall(PetscDeviceContextGetCurrentContext(&context));
  PetscCall(PetscDeviceContextSynchronize(context));
#endif
  PetscFunctionReturn(PETSC_SUCCESS);
}
