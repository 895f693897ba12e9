/* Where each rank computes: back end, GPU, cores, way of the halos and memory budgets. */
#ifndef P7_BACKEND_PLACEMENT_H
#define P7_BACKEND_PLACEMENT_H

#include "solver/base/settings.h"

P7_BEGIN_C

enum { P7_HOST_SIZE = 72, P7_UUID_SIZE = 48, P7_CARD_NAME_SIZE = 64, P7_CORES_SIZE = 64 };

typedef enum { P7_NEAR_UNKNOWN, P7_NEAR_YES, P7_NEAR_PARTLY, P7_NEAR_NO } p7_nearness;

/* One row of the binding table. */
typedef struct {
  char host[P7_HOST_SIZE];
  int device;                   /* the GPU's number as this rank sees it; -1 on the CPU */
  char uuid[P7_UUID_SIZE];      /* "GPU-..."; empty on the CPU */
  char card[P7_CARD_NAME_SIZE]; /* the GPU's model; empty on the CPU */
  int64_t device_bytes;         /* the whole memory of the card, or of the host on the CPU */
  char cores[P7_CORES_SIZE];    /* the operating system's numbers, such as "0-7,16-23" */
  p7_nearness near;             /* of those cores to the GPU */
  int threads;
  int leader; /* the rank that computes this rank's part: itself, or a lower one on the same GPU */
} p7_rank_binding;

typedef struct {
  int rank, ranks;           /* in the caller's communicator */
  p7_rank_binding *bindings; /* [ranks], the same on every rank */
  bool on_gpu;
  bool computes;      /* this rank is its own leader; rank 0 always is */
  MPI_Comm computing; /* owned; the computing ranks in their old order; MPI_COMM_NULL if idle */
  int computing_ranks;
  bool direct_halos;
  const char *halo_reason;    /* static text, such as "this MPI is not CUDA-aware" */
  const char *backend_reason; /* static text: why `auto` took the CPU; else NULL */
  int64_t reserve_bytes;      /* what this rank's device keeps free */
} p7_placement;

/* Collective over ctx->comm. `ctx` comes from p7_context_init; its callbacks are kept.
 *
 * Success: a computing rank's context is open on its back end over placement->computing, with its
 * threads, switches and budgets set. An idle rank's is open on the CPU over MPI_COMM_SELF with its
 * share of the host's memory, and has made no CUDA context.
 * Failure: the same on all ranks, in ctx->failure; ctx->comm is unchanged and `bindings` may be
 * NULL.
 */
p7_status p7_placement_open(p7_placement *placement, p7_context *ctx,
                            const p7_platform_settings *settings);
/* Collective. Closes the back end and frees the communicator, also after a failed opening. */
void p7_placement_close(p7_placement *placement, p7_context *ctx);

/* "yes", "partly", "no" or "unknown". */
const char *p7_nearness_name(p7_nearness near);

/* Local, for predictions without a GPU: bytes of a size on a device of `total` bytes, or P7_AUTO.
 */
int64_t p7_size_bytes(p7_size size, int64_t total);

/* Local. The CUDA version of the build and of the driver, as 1000 * major + 10 * minor; 0 if none.
 */
int p7_cuda_runtime_version(void);
int p7_cuda_driver_version(void);

P7_END_C
#endif
