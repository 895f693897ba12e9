#include "solver/adapters/amgx/resources.h"

#include "io/mpi_start.h"

#include "solver/adapters/amgx/config.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

static pid_t starter;

static void end_mpi(void) {
  if (getpid() == starter && p7x_mpi_runs())
    MPI_Finalize();
}

/* For a client without MPI of its own. */
static void start_mpi(void) {
  int started = 0;
  MPI_Initialized(&started);
  if (started)
    return;
  p7_mpi_start(MPI_THREAD_MULTIPLE, false);
  starter = getpid();
  atexit(end_mpi);
}

/* Threads that each have their own resources must take turns on MPI_COMM_SELF. */
static MPI_Comm duplicate_self(void) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  MPI_Comm copy = MPI_COMM_NULL;
  pthread_mutex_lock(&lock);
  MPI_Comm_dup(MPI_COMM_SELF, &copy);
  pthread_mutex_unlock(&lock);
  return copy;
}

static void close_gpu(p7x_resources *resources) {
  if (!resources->gpu)
    return;
  void *entered = p7_context_enter(resources->gpu);
  p7_context_destroy(resources->gpu);
  p7_context_leave(entered);
  resources->gpu = NULL;
}

static void clear(void *object) {
  p7x_resources *resources = object;
  close_gpu(resources);
  p7_context_destroy(resources->host);
  if (resources->ranks > 0 && p7x_mpi_runs()) {
    MPI_Comm_free(&resources->comm);
    MPI_Comm_free(&resources->alone);
  }
}

static void map_devices(p7x_resources *resources) {
  MPI_Comm host = MPI_COMM_NULL;
  int ranks = 0;
  MPI_Comm_split_type(resources->comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
  MPI_Comm_size(host, &ranks);
  for (int rank = 0; rank < ranks; rank++) {
    int device = resources->device;
    MPI_Bcast(&device, 1, MPI_INT, rank, host);
    const size_t used = strlen(resources->gpu_map);
    snprintf(resources->gpu_map + used, sizeof resources->gpu_map - used, "%s%d", rank ? "," : "",
             device);
  }
  MPI_Comm_free(&host);
}

static void open_resources(p7x_resources *resources, const MPI_Comm *comm) {
  resources->alone = duplicate_self();
  MPI_Comm_dup(comm ? *comm : resources->alone, &resources->comm);
  MPI_Comm_rank(resources->comm, &resources->rank);
  MPI_Comm_size(resources->comm, &resources->ranks);
  map_devices(resources);
  resources->host = p7_context_create(resources->comm, NULL, NULL);
}

static AMGX_RC create(p7x_call *call, AMGX_resources_handle *handle, AMGX_config_handle config,
                      const MPI_Comm *comm, int device) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (!comm)
    pthread_once(&once, start_mpi);
  if (p7x_require(call, p7x_mpi_runs() && (!comm || *comm != MPI_COMM_NULL),
                  "MPI is not running, or the communicator is null") &&
      comm)
    call->comm = *comm;
  const p7x_config *found = p7x_find(call, config, P7X_CONFIG);
  p7x_require(call, device >= 0, "the list of devices must begin with a device's number");
  p7x_resources *resources = p7x_object_create(P7X_RESOURCES, sizeof *resources, clear);
  p7x_allocated(call, resources != NULL);
  if (p7x_agree(call) && resources) {
    resources->device = device;
    resources->keys = found->keys;
    open_resources(resources, comm);
    p7x_allocated(call, resources->host != NULL);
  }
  return p7x_end_creation(call, resources, (void *)handle);
}

AMGX_RC AMGX_resources_create(AMGX_resources_handle *resources, AMGX_config_handle config,
                              void *comm, int device_count, const int *devices) {
  return create(P7X_BEGIN, resources, config, comm, device_count > 0 && devices ? devices[0] : -1);
}

AMGX_RC AMGX_resources_create_simple(AMGX_resources_handle *resources, AMGX_config_handle config) {
  return create(P7X_BEGIN, resources, config, NULL, 0);
}

AMGX_RC AMGX_resources_destroy(AMGX_resources_handle resources) {
  return p7x_destroy(P7X_BEGIN, resources, P7X_RESOURCES);
}

static bool use(p7x_call *call, const p7x_resources *resources) {
  call->fatal = resources->keys.exception_handling;
  return p7x_require(call, p7x_mpi_runs(), "MPI has been finalised");
}

p7x_resources *p7x_resources_find(p7x_call *call, AMGX_resources_handle handle) {
  p7x_resources *resources = p7x_find(call, handle, P7X_RESOURCES);
  return resources && use(call, resources) ? resources : NULL;
}

bool p7x_check_mode(p7x_call *call, AMGX_Mode mode) {
  const int on_host = (int)mode & ~AMGX_device;
  if (on_host != AMGX_mode_hDDI && on_host != AMGX_mode_hDFI && on_host != AMGX_mode_hFFI)
    p7x_fail(call, AMGX_RC_BAD_MODE,
             "the mode %d is not supported: poisson7 solves real systems, in the modes dDDI, dDFI, "
             "dFFI, hDDI, hDFI and hFFI",
             (int)mode);
  return p7x_ok(call);
}

static void open_gpu(p7x_call *call, p7x_resources *resources) {
  const char *absence = p7_gpu_absence();
  resources->lacks_gpu = absence != NULL;
  if (absence && resources->rank == 0)
    p7x_print("poisson7: device modes run on the CPU, because there is no GPU: ", P7_LOG_WARNING,
              absence);
  if (absence)
    return;
  call->on_gpu = true;
  resources->gpu = p7_context_create_on_gpu(resources->comm, resources->device);
  const p7_status status =
      p7x_allocated(call, resources->gpu != NULL) ? p7_context_status(resources->gpu) : P7_OK;
  if (status)
    p7x_fail(call, status == P7_OUT_OF_MEMORY ? AMGX_RC_NO_MEMORY : AMGX_RC_CUDA_FAILURE,
             "GPU %d, which the resources name, cannot be used: %s", resources->device,
             p7_context_message(resources->gpu));
  if (!p7x_ok(call))
    close_gpu(resources);
}

void *p7x_member_create(p7x_call *call, AMGX_resources_handle handle, AMGX_Mode mode, p7x_kind kind,
                        size_t size, void (*clear_member)(void *object)) {
  p7x_resources *resources = p7x_resources_find(call, handle);
  if (!resources || !p7x_check_mode(call, mode))
    return NULL;
  const bool wants_gpu = AMGX_GET_MODE_VAL(AMGX_MemorySpace, mode) == AMGX_device;
  if (wants_gpu && !resources->gpu && !resources->lacks_gpu)
    open_gpu(call, resources);
  p7x_member *member = p7x_ok(call) ? p7x_object_create(kind, size, clear_member) : NULL;
  if (!p7x_allocated(call, member != NULL))
    return NULL;
  member->resources = p7x_hold(resources);
  member->mode = mode;
  member->ctx = wants_gpu && resources->gpu ? resources->gpu : resources->host;
  return member;
}

void *p7x_enter(p7x_call *call, const void *handle, p7x_kind kind) {
  p7x_member *member = p7x_find(call, handle, kind);
  if (!member || !use(call, member->resources))
    return NULL;
  call->ctx = member->ctx;
  call->on_gpu = member->ctx == member->resources->gpu;
  call->entered = p7_context_enter(member->ctx);
  return member;
}

void *p7x_beside(p7x_call *call, const void *first, const void *handle, p7x_kind kind) {
  const p7x_member *one = first;
  p7x_member *other = p7x_find(call, handle, kind);
  if (one && other && one->resources != other->resources)
    P7X_REFUSE(call, "the objects were made on different resources");
  if (one && other && one->mode != other->mode)
    P7X_REFUSE(call, "the objects have different modes: %d and %d", (int)one->mode,
               (int)other->mode);
  return p7x_ok(call) ? other : NULL;
}

void p7x_member_free(const p7x_member *member, const void *memory) {
  void *entered = p7_context_enter(member->ctx);
  p7_free(member->ctx, memory);
  p7_context_leave(entered);
}
