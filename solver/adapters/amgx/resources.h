/* Resources, and what the matrices, vectors and solvers that are made on them have in common. */
#ifndef P7_ADAPTERS_AMGX_RESOURCES_H
#define P7_ADAPTERS_AMGX_RESOURCES_H

#include "solver/adapters/amgx/call.h"

typedef struct {
  p7x_object object;
  MPI_Comm comm, alone; /* owned: all ranks, and this one */
  int rank, ranks, device;
  char gpu_map[P7_MESSAGE_SIZE]; /* the device of each rank of this host */
  p7_amgx_interface_keys keys;
  p7_context *host, *gpu; /* the second is opened by the first object in a device mode */
  bool lacks_gpu;
} p7x_resources;

/* The first member of a matrix, a vector and a solver. */
typedef struct {
  p7x_object object;
  p7x_resources *resources; /* held */
  AMGX_Mode mode;
  p7_context *ctx; /* of the resources: where this mode's arrays lie */
} p7x_member;

/* Fails unless the mode is one of the six real ones. */
bool p7x_check_mode(p7x_call *call, AMGX_Mode mode);
static inline p7_number p7x_vector_type(AMGX_Mode mode) {
  return AMGX_GET_MODE_VAL(AMGX_VecPrecision, mode) == AMGX_vecFloat ? P7_REAL32 : P7_REAL64;
}
static inline p7_number p7x_matrix_type(AMGX_Mode mode) {
  return AMGX_GET_MODE_VAL(AMGX_MatPrecision, mode) == AMGX_matFloat ? P7_REAL32 : P7_REAL64;
}

/* Into a host array of either real type. */
static inline void p7x_store(void *array, p7_number type, int64_t index, double value) {
  if (type == P7_REAL32)
    ((float *)array)[index] = (float)value;
  else
    ((double *)array)[index] = value;
}

/* These give NULL after a failure, their own included. */
p7x_resources *p7x_resources_find(p7x_call *call, AMGX_resources_handle handle);
/* `clear` must end with p7x_release of the resources. */
void *p7x_member_create(p7x_call *call, AMGX_resources_handle handle, AMGX_Mode mode, p7x_kind kind,
                        size_t size, void (*clear)(void *object));
/* The call's first member: the call takes its context. */
void *p7x_enter(p7x_call *call, const void *handle, p7x_kind kind);
/* A further one, which must share the first one's resources and mode. */
void *p7x_beside(p7x_call *call, const void *first, const void *handle, p7x_kind kind);

/* For a member's `clear`, which runs outside calls. */
void p7x_member_free(const p7x_member *member, const void *memory);

#endif
