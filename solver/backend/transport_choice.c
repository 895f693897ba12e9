#include "solver/backend/transport_choice.h"

#include "solver/backend/binding.h"
#include "solver/backend/inventory.h"

#include <stdlib.h>
#include <string.h>

#ifdef OPEN_MPI
#include <link.h>
#include <mpi-ext.h>
#endif

static long number_in(const char *variable) {
  const char *text = getenv(variable);
  return text ? strtol(text, NULL, 10) : 0;
}

int p7_transport_early_device(int device_count) {
  const char *transports = getenv("OMPI_MCA_btl");
  if (device_count == 0 || !transports || transports[0] == '^' || !strstr(transports, "smcuda"))
    return -1;
  const long ranks = number_in("OMPI_COMM_WORLD_LOCAL_SIZE");
  const long rank = number_in(ranks ? "OMPI_COMM_WORLD_LOCAL_RANK" : "SLURM_LOCALID");
  return p7_binding_deal(rank, ranks, device_count);
}

void p7_transport_prepare(void) {
  if (p7_transport_early_device(1) < 0)
    return;
  p7_inventory inventory;
  p7_inventory_take(&inventory);
  if (inventory.count > 0)
    p7_device_wake(p7_transport_early_device(inventory.count));
}

static bool lists(const char *list, const char *word) {
  for (const char *at = list; (at = strstr(at, word)); at++)
    if ((at == list || at[-1] == ',') && strchr(",", at[strlen(word)]))
      return true;
  return false;
}

bool p7_ucx_admits_cuda(const char *transports) {
  if (!transports || !strcmp(transports, "all"))
    return true;
  const bool excluding = transports[0] == '^';
  const char *list = transports + excluding;
  return (lists(list, "cuda") || lists(list, "cuda_copy")) != excluding;
}

#ifdef OMPI_HAVE_MPI_EXT_CUDA
static int is_named(struct dl_phdr_info *library, size_t size, void *name) {
  (void)size;
  return strstr(library->dlpi_name, name) != NULL;
}

/* Open MPI unloads the layers that it has not chosen, and UCX loads only modules that can run. */
static bool runs_on_ucx_with_cuda(const char *layer) {
  return ((layer && !strcmp(layer, "ucx")) || dl_iterate_phdr(is_named, "/mca_pml_ucx.so")) &&
         dl_iterate_phdr(is_named, "/libuct_cuda.so") && p7_ucx_admits_cuda(getenv("UCX_TLS"));
}
#endif

p7_awareness p7_mpi_awareness(void) {
#if defined(CRAY_MPICH_VERSION)
  /* With this set, MPI_Init has already refused a program that lacks the GTL library. */
  const char *enabled = getenv("MPICH_GPU_SUPPORT_ENABLED");
  return enabled && !strcmp(enabled, "1") ? P7_AWARE_YES : P7_AWARE_NO;
#elif defined(OMPI_HAVE_MPI_EXT_CUDA)
  /* Before version 5 the answer is a constant of the build. Since then it holds for ob1, but still
   * says nothing of UCX, which may have been built or set up without CUDA. */
  if (!MPIX_Query_cuda_support())
    return P7_AWARE_NO;
  const char *layer = getenv("OMPI_MCA_pml");
  const bool is_ob1 = layer && !strcmp(layer, "ob1");
  return (is_ob1 && OMPI_MAJOR_VERSION >= 5) || runs_on_ucx_with_cuda(layer) ? P7_AWARE_YES
                                                                             : P7_AWARE_PERHAPS;
#elif defined(MPIX_GPU_SUPPORT_CUDA)
  int supported = 0;
  MPIX_GPU_query_support(MPIX_GPU_SUPPORT_CUDA, &supported);
  return supported ? P7_AWARE_YES : P7_AWARE_NO;
#else
  return P7_AWARE_PERHAPS;
#endif
}

p7_mpi_choice p7_transport_choose(p7_context *ctx, p7_halo_choice choice, p7_awareness awareness,
                                  p7_gpu_access access) {
  if (choice == P7_HALOS_HOST || choice == P7_HALOS_NCCL)
    return (p7_mpi_choice){false, "--halos asks for it"};
  if (awareness == P7_AWARE_NO) {
    if (choice == P7_HALOS_DIRECT)
      p7_fail(ctx, P7_BAD_INPUT,
              "--halos direct needs a CUDA-aware MPI, and this MPI says that it is not");
    return (p7_mpi_choice){false, "this MPI is not CUDA-aware"};
  }
  if (access == P7_GPUS_MOVED) {
    if (choice == P7_HALOS_DIRECT)
      p7_fail(ctx, P7_BAD_INPUT,
              "--halos direct over smcuda needs ranks to take their GPUs in order: reorder "
              "CUDA_VISIBLE_DEVICES to match the ranks' cores, and leave out --gpu-map");
    return (p7_mpi_choice){false, "smcuda serves only GPUs that are taken in order"};
  }
  if (choice == P7_HALOS_DIRECT)
    return (p7_mpi_choice){true, "--halos asks for it"};
  if (access == P7_GPUS_HIDDEN)
    return (p7_mpi_choice){false, "ranks of one host cannot see each other's GPUs"};
  if (awareness == P7_AWARE_PERHAPS)
    return (p7_mpi_choice){false,
                           "this MPI does not tell whether its transport is CUDA-aware; if it is, "
                           "add --halos direct"};
  return (p7_mpi_choice){true, "this MPI is CUDA-aware"};
}
