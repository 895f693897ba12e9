// The CUDA back end: a device's streams, memory and copies.
#include "solver/backend/backend.h"
#include "solver/backend/cuda/device.cuh"
#include "solver/backend/table.h"
#include "solver/base/transport.h"

#include <nvtx3/nvToolsExt.h>

#include <cstdio>
#include <cstdlib>

static_assert(p7_sum_slots == P7_MAX_SUMS, "the accumulators differ from the context's");
constexpr size_t mailbox_bytes = 4096;

// Block k adds up the partial sums of accumulator k.
static __global__ void finish_sums(const double *partials, int blocks, double *sums) {
  __shared__ double warps[32];
  double sum = 0;
  for (int b = (int)threadIdx.x; b < blocks; b += (int)blockDim.x)
    sum += partials[blockIdx.x * p7_max_sum_blocks + b];
  for (int step = 16; step > 0; step /= 2)
    sum += __shfl_down_sync(~0U, sum, step);
  if (threadIdx.x % 32 == 0)
    warps[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x == 0) {
    for (unsigned w = 1; w < blockDim.x / 32; w++)
      sum += warps[w];
    sums[blockIdx.x] += sum;
  }
}

void p7_finish_sums(p7_device *device, int count, int blocks) {
  finish_sums<<<count, 1024, 0, device->stream>>>(device->partials, blocks, device->sums);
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
  device->architecture = 10 * card.major + card.minor;
  const size_t sum_bytes = sizeof(double) * p7_sum_slots * (1 + p7_max_sum_blocks);
  cudaFuncAttributes probe;
  // The main stream waits for the legacy default stream, where a caller's data may be in the
  // making.
  if (!started(cudaSetDevice(ordinal)) || !started(cudaFuncGetAttributes(&probe, finish_sums)) ||
      !started(cudaStreamCreate(&device->stream)) ||
      !started(cudaStreamCreateWithFlags(&device->side, cudaStreamNonBlocking)) ||
      !started(cudaEventCreateWithFlags(&device->fence, cudaEventDisableTiming)) ||
      !started(cudaMalloc(&device->sums, sum_bytes)) ||
      !started(cudaMemsetAsync(device->sums, 0, sum_bytes, device->stream)))
    return;
  device->partials = device->sums + p7_sum_slots;
  if (card.memoryPoolsSupported)
    started(create_pool(device));
  if (cudaMallocHost(&device->mailbox, mailbox_bytes) != cudaSuccess)
    cudaGetLastError();
}

static void close_cuda(p7_context *ctx) {
  p7_device *device = ctx->device;
  if (!device)
    return;
  p7_vendor_close(ctx);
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
  if (device->mailbox)
    cudaFreeHost(device->mailbox);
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

static void synchronize(p7_context *ctx) {
  p7_cuda_check(ctx, wait_for(ctx, ctx->device->stream), "a kernel");
}

static void launch(p7_context *ctx, const p7_kernel *kernel, int64_t n, const void *args) {
  kernel->cuda(ctx->device, args, n);
  if (p7_cuda_check(ctx, cudaGetLastError(), kernel->name) && ctx->checking)
    p7_cuda_check(ctx, wait_for(ctx, ctx->device->stream), kernel->name);
}

static void copy(p7_context *ctx, void *to, const void *from, size_t bytes) {
  p7_cuda_check(ctx, cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, ctx->device->stream),
                "a copy");
}

static void download(p7_context *ctx, void *to, const void *from, size_t bytes) {
  void *landing = bytes <= mailbox_bytes && ctx->device->mailbox ? ctx->device->mailbox : to;
  if (landing == to)
    p7_transport_await(ctx);
  copy(ctx, landing, from, bytes);
  synchronize(ctx);
  if (landing != to)
    memcpy(to, landing, bytes);
}

static void fill(p7_context *ctx, void *to, int byte, size_t bytes) {
  p7_cuda_check(ctx, cudaMemsetAsync(to, byte, bytes, ctx->device->stream), "a fill");
}

static void take_sums(p7_context *ctx, double *sums) {
  download(ctx, sums, ctx->device->sums, sizeof(double) * p7_sum_slots);
  fill(ctx, ctx->device->sums, 0, sizeof(double) * p7_sum_slots);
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
                                    p7_cuda_sort_pairs};
