/* Which transports a run on GPUs may try. All calls are local. */
#ifndef P7_BACKEND_TRANSPORT_CHOICE_H
#define P7_BACKEND_TRANSPORT_CHOICE_H

#include "solver/base/settings.h"

P7_BEGIN_C

/* In the order of confidence. */
typedef enum { P7_AWARE_NO, P7_AWARE_PERHAPS, P7_AWARE_YES } p7_awareness;

typedef enum {
  P7_GPUS_MOVED,  /* a rank has left the GPU on which MPI started */
  P7_GPUS_HIDDEN, /* ranks of one host cannot see each other's GPUs */
  P7_GPUS_SHARED
} p7_gpu_access;

typedef struct {
  bool direct;
  const char *reason; /* static text */
} p7_mpi_choice;

/* Open MPI's smcuda transport starts only if the process has a CUDA context before MPI_Init, and
 * then serves that GPU alone. If the user has named smcuda, this is the device that node-local rank
 * order gives this process; otherwise -1. */
int p7_transport_early_device(int device_count);

/* Whether the running MPI takes CUDA pointers. */
p7_awareness p7_mpi_awareness(void);
/* Whether a value of UCX_TLS, or NULL for none, lets UCX copy device memory. */
bool p7_ucx_admits_cuda(const char *transports);
/* Whether MPI may be given device pointers. A wrong guess crashes, so in doubt it may not. Fails if
 * they are forced on an MPI that is known to refuse them. */
p7_mpi_choice p7_transport_choose(p7_context *ctx, p7_halo_choice choice, p7_awareness awareness,
                                  p7_gpu_access access);

P7_END_C
#endif
