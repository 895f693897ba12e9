// The CUDA back end: a device's streams, memory and copies.
#include "solver/backend/backend.h"
#include "solver/backend/cuda/device.cuh"
#include "solver/backend/cuda/staging.cuh"
#include "solver/backend/sweeps.h"
#include "solver/backend/table.h"
#include "solver/base/transport.h"

#include <nvtx3/nvToolsExt.h>

#include <cstdio>
#include <cstdlib>

constexpr size_t landing_bytes = 65536;
// After this time a wait for a flag is left to CUDA, which also notices a failure.
constexpr double watch_seconds = 0.005;
// Graphs can hold early starts from this version of CUDA on.
constexpr int early_start_version = 12030;

static __global__ void finish_sums(p7_device_sums *sums, int blocks) {
  p7_await_turn();
  p7_add_partials<1>(sums, (int)blockIdx.x, blocks);
}

void p7_finish_sums(p7_device *device, int count, int blocks) {
  if (blocks > p7_few_sum_blocks)
    p7_queue(device, finish_sums, count, 1024, device->sums, blocks);
}

// Freed blocks stay in the pool, which remaps them as needed, so rounds after the first take
// nothing from the driver.
static cudaError_t create_pool(p7_device *device) {
  cudaMemPoolProps properties = {};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = device->ordinal;
  const cudaError_t error = cudaMemPoolCreate(&device->pool, &properties);
  uint64_t keep_all = UINT64_MAX;
  return error ? error
               : cudaMemPoolSetAttribute(device->pool, cudaMemPoolAttrReleaseThreshold, &keep_all);
}

static void open_cuda(p7_context *ctx, int ordinal) {
  auto *device = static_cast<p7_device *>(calloc(1, sizeof(p7_device)));
  if (!device) {
    p7_fail(ctx, P7_OUT_OF_MEMORY, "out of host memory on rank %d at the start", ctx->caller_rank);
    return;
  }
  ctx->device = device;
  device->ordinal = ordinal;
  const auto started = [ctx](cudaError_t error) { return p7_cuda_check(ctx, error, "start-up"); };
  cudaDeviceProp card = {};
  if (!started(cudaGetDeviceProperties(&card, ordinal)))
    return;
  snprintf(ctx->device_name, sizeof ctx->device_name, "GPU %d, %.80s", ordinal, card.name);
  device->multiprocessors = card.multiProcessorCount;
  ctx->small_gpu = card.sharedMemPerBlockOptin < P7_SWEEPS_SHARED_BYTES;
  device->architecture = 10 * card.major + card.minor;
  const size_t sum_bytes = sizeof *device->sums;
  int driver = 0;
  cudaFuncAttributes probe;
  // The main stream waits for the legacy default stream, where a caller's data may be in the
  // making.
  if (!started(cudaSetDevice(ordinal)) || !started(cudaFuncGetAttributes(&probe, finish_sums)) ||
      !started(cudaStreamCreate(&device->stream)) ||
      !started(cudaStreamCreateWithFlags(&device->side, cudaStreamNonBlocking)) ||
      !started(cudaEventCreateWithFlags(&device->fence, cudaEventDisableTiming)) ||
      !started(cudaMalloc(&device->sums, sum_bytes)) ||
      !started(cudaMemsetAsync(device->sums, 0, sum_bytes, device->stream)) ||
      !started(cudaMallocHost(&device->pinned, P7_MAILBOX_BYTES + landing_bytes + sizeof(int))) ||
      !started(cudaDriverGetVersion(&driver)))
    return;
  device->starts_early =
      probe.ptxVersion >= 90 && P7_MIN(driver, CUDART_VERSION) >= early_start_version;
  if (card.memoryPoolsSupported)
    started(create_pool(device));
}

static void close_cuda(p7_context *ctx) {
  p7_device *device = ctx->device;
  if (!device)
    return;
  p7_vendor_close(ctx);
  p7_cuda_discard_recordings(device);
  if (device->stream) {
    cudaStreamSynchronize(device->stream);
    cudaStreamDestroy(device->stream);
  }
  p7_exposed_close(device);
  if (device->side)
    cudaStreamDestroy(device->side);
  if (device->fence)
    cudaEventDestroy(device->fence);
  if (device->pool)
    cudaMemPoolDestroy(device->pool);
  if (device->sums)
    cudaFree(device->sums);
  if (device->pinned)
    cudaFreeHost(device->pinned);
  cudaGetLastError();
  free(device);
  ctx->device = nullptr;
}

static void select_device(p7_context *ctx) {
  if (ctx->device->stream)
    p7_cuda_check(ctx, cudaSetDevice(ctx->device->ordinal), "selecting the device");
}

static cudaError_t wait_for(p7_context *ctx, cudaStream_t stream) {
  p7_transport_await(ctx);
  p7_timers_current(ctx)->host_waits++;
  return cudaStreamSynchronize(stream);
}

static bool is_pooled(const p7_context *ctx, p7_space space) {
  return space == P7_SPACE_DEVICE && ctx->device->pool && !ctx->checking;
}

static cudaError_t allocate(p7_context *ctx, p7_space space, size_t bytes, void **memory) {
  p7_device *device = ctx->device;
  if (space == P7_SPACE_PINNED)
    return cudaMallocHost(memory, bytes);
  if (space == P7_SPACE_EXPOSED)
    return static_cast<cudaError_t>(p7_exposed_take(device, bytes, memory));
  return is_pooled(ctx, space)
             ? cudaMallocFromPoolAsync(memory, bytes, device->pool, device->stream)
             : cudaMalloc(memory, bytes);
}

static void *take(p7_context *ctx, p7_space space, size_t bytes) {
  if (space == P7_SPACE_HOST)
    return p7_host_take(ctx, space, bytes);
  p7_device *device = ctx->device;
  const double begun = p7_work_begin(ctx);
  void *memory = nullptr;
  cudaError_t error = allocate(ctx, space, bytes, &memory);
  if (error == cudaErrorMemoryAllocation && device->pool) {
    cudaGetLastError();
    wait_for(ctx, device->stream);
    cudaMemPoolTrimTo(device->pool, 0);
    error = allocate(ctx, space, bytes, &memory);
  }
  if (error == cudaErrorMemoryAllocation || (error && space == P7_SPACE_PINNED)) {
    cudaGetLastError();
    return nullptr;
  }
  if (!p7_cuda_check(ctx, error, "an allocation"))
    return nullptr;
  if (ctx->checking && space != P7_SPACE_PINNED)
    cudaMemsetAsync(memory, 0xff, bytes, device->stream);
  p7_work_end(ctx, "allocation", begun);
  return memory;
}

static void give(p7_context *ctx, p7_space space, void *memory, size_t bytes) {
  if (space != P7_SPACE_HOST && !is_pooled(ctx, space))
    p7_transport_await(ctx);
  if (space == P7_SPACE_HOST)
    p7_host_give(ctx, space, memory, bytes);
  else if (space == P7_SPACE_EXPOSED)
    p7_exposed_give(ctx->device, memory);
  else if (space == P7_SPACE_PINNED)
    p7_cuda_check(ctx, cudaFreeHost(memory), "a release");
  else if (is_pooled(ctx, space))
    p7_cuda_check(ctx, cudaFreeAsync(memory, ctx->device->stream), "a release");
  else
    p7_cuda_check(ctx, cudaFree(memory), "a release");
}

// Watching the flag is some microseconds quicker than CUDA's wait. A transport does its own
// waiting.
static void synchronize(p7_context *ctx, const int *flag) {
  const bool watches = flag && !p7_has_peers(ctx) && !ctx->link;
  for (const double end = MPI_Wtime() + watch_seconds; watches && MPI_Wtime() < end;)
    if (__atomic_load_n(flag, __ATOMIC_ACQUIRE)) {
      p7_timers_current(ctx)->host_waits++;
      return;
    }
  p7_cuda_check(ctx, wait_for(ctx, ctx->device->stream), "a kernel");
}

static int *lowered_flag(const p7_device *device) {
  auto *flag = reinterpret_cast<int *>(device->pinned + P7_MAILBOX_BYTES + landing_bytes);
  *flag = 0;
  return flag;
}

static __device__ void raise_together(int *flag) {
  __syncthreads();
  if (threadIdx.x == 0)
    p7_flag_raise(flag);
}

static void launch(p7_context *ctx, const p7_kernel *kernel, int64_t n, const void *args) {
  kernel->cuda(ctx->device, args, n);
  if (p7_cuda_check(ctx, cudaGetLastError(), kernel->name) && ctx->checking)
    p7_cuda_check(ctx, wait_for(ctx, ctx->device->stream), kernel->name);
}

static void copy(p7_context *ctx, void *to, const void *from, size_t bytes) {
  if (!p7_staging_copy(ctx, to, from, bytes))
    p7_cuda_check(ctx, cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, ctx->device->stream),
                  "a copy");
}

static __global__ void hand_over_words(const unsigned *from, unsigned *landing, int words,
                                       int *flag) {
  p7_await_turn();
  for (int k = (int)threadIdx.x; k < words; k += (int)blockDim.x)
    landing[k] = from[k];
  raise_together(flag);
}

static bool are_words_on_card(const p7_device *device, const void *from, size_t bytes) {
  cudaPointerAttributes place = {};
  return ((uintptr_t)from | bytes) % sizeof(unsigned) == 0 &&
         !cudaPointerGetAttributes(&place, from) && place.type == cudaMemoryTypeDevice &&
         place.device == device->ordinal;
}

// A kernel delivers a few words sooner than a copy engine does.
static void download(p7_context *ctx, void *to, const void *from, size_t bytes) {
  void *landing = bytes <= landing_bytes ? ctx->device->pinned + P7_MAILBOX_BYTES : to;
  if (landing == to)
    p7_transport_await(ctx);
  int *flag = nullptr;
  if (landing != to && are_words_on_card(ctx->device, from, bytes)) {
    flag = lowered_flag(ctx->device);
    const int words = (int)(bytes / sizeof(unsigned));
    p7_queue(ctx->device, hand_over_words, 1, P7_MIN(words, 1024),
             static_cast<const unsigned *>(from), static_cast<unsigned *>(landing), words, flag);
    p7_cuda_check(ctx, cudaGetLastError(), "a copy");
  } else {
    copy(ctx, landing, from, bytes);
  }
  synchronize(ctx, flag);
  if (landing != to)
    memcpy(to, landing, bytes);
}

static void fill(p7_context *ctx, void *to, int byte, size_t bytes) {
  p7_cuda_check(ctx, cudaMemsetAsync(to, byte, bytes, ctx->device->stream), "a fill");
}

static double *sums_of(p7_context *ctx) {
  return ctx->device->sums->total;
}

static void *mailbox_of(p7_context *ctx) {
  return ctx->device->pinned;
}

static __global__ void hand_over_sums(double *total, double *landing, int *flag) {
  p7_await_turn();
  landing[threadIdx.x] = total[threadIdx.x];
  total[threadIdx.x] = 0;
  raise_together(flag);
}

static void take_sums(p7_context *ctx, double *sums) {
  auto *landing = reinterpret_cast<double *>(ctx->device->pinned + P7_MAILBOX_BYTES);
  int *flag = lowered_flag(ctx->device);
  p7_queue(ctx->device, hand_over_sums, 1, P7_MAX_SUMS, sums_of(ctx), landing, flag);
  p7_cuda_check(ctx, cudaGetLastError(), "a sum");
  synchronize(ctx, flag);
  memcpy(sums, landing, P7_MAX_SUMS * sizeof *sums);
}

static void fence(p7_context *ctx) {
  p7_cuda_check(ctx, cudaEventRecord(ctx->device->fence, ctx->device->stream), "a halo update");
}

static void fence_copy(p7_context *ctx, void *to, const void *from, size_t bytes) {
  p7_device *device = ctx->device;
  cudaError_t error = cudaStreamWaitEvent(device->side, device->fence);
  if (!error && bytes > 0)
    error = cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, device->side);
  p7_cuda_check(ctx, error ? error : wait_for(ctx, device->side), "a halo update");
}

static void trace(const char *name) {
  if (name)
    nvtxRangePushA(name);
  else
    nvtxRangePop();
}

const p7_backend p7_cuda_backend = {open_cuda,
                                    close_cuda,
                                    select_device,
                                    {take, give},
                                    launch,
                                    take_sums,
                                    copy,
                                    download,
                                    fill,
                                    synchronize,
                                    fence,
                                    fence_copy,
                                    trace,
                                    p7_cuda_scan,
                                    p7_cuda_sort_unique,
                                    p7_cuda_sort_pairs,
                                    sums_of,
                                    mailbox_of,
                                    p7_cuda_record,
                                    p7_cuda_keep_recording,
                                    p7_cuda_replay};
