#include "solver/backend/transport.h"

#include <stdlib.h>
#include <string.h>

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

p7_awareness p7_mpi_awareness(void) {
#if defined(CRAY_MPICH_VERSION)
  /* With this set, MPI_Init has already refused a program that lacks the GTL library. */
  const char *enabled = getenv("MPICH_GPU_SUPPORT_ENABLED");
  return enabled && !strcmp(enabled, "1") ? P7_AWARE_YES : P7_AWARE_NO;
#elif defined(OMPI_HAVE_MPI_EXT_CUDA)
  /* Before version 5 the answer is a constant of the build, whatever transport is running. */
  if (!MPIX_Query_cuda_support())
    return P7_AWARE_NO;
  return OMPI_MAJOR_VERSION >= 5 ? P7_AWARE_YES : P7_AWARE_PERHAPS;
#elif defined(MPIX_GPU_SUPPORT_CUDA)
  int supported = 0;
  MPIX_GPU_query_support(MPIX_GPU_SUPPORT_CUDA, &supported);
  return supported ? P7_AWARE_YES : P7_AWARE_NO;
#else
  return P7_AWARE_PERHAPS;
#endif
}

p7_transport p7_transport_choose(p7_context *ctx, p7_halo_choice choice, p7_awareness awareness,
                                 bool hidden_peers) {
  if (choice == P7_HALOS_HOST)
    return (p7_transport){false, "--halos asks for it"};
  if (awareness == P7_AWARE_NO) {
    if (choice == P7_HALOS_DIRECT)
      p7_fail(ctx, P7_BAD_INPUT,
              "--halos direct needs a CUDA-aware MPI, and this MPI says that it is not");
    return (p7_transport){false, "this MPI is not CUDA-aware"};
  }
  if (choice == P7_HALOS_DIRECT)
    return (p7_transport){true, "--halos asks for it"};
  if (hidden_peers)
    return (p7_transport){false, "ranks of one host cannot see each other's GPUs"};
  if (awareness == P7_AWARE_PERHAPS)
    return (p7_transport){false, "this MPI does not tell whether its transport is CUDA-aware"};
  return (p7_transport){true, "this MPI is CUDA-aware"};
}
