// What a CUDA kernel's launcher needs: the stream, and sums that repeat bit for bit.
#ifndef P7_BACKEND_CUDA_DEVICE_CUH
#define P7_BACKEND_CUDA_DEVICE_CUH

#include "solver/base/portable.h"

#include <cuda_runtime.h>

constexpr int p7_block_threads = 256;
constexpr int p7_max_sum_blocks = 16384; // many waves, yet few enough for one block to add up
// The last of up to this many blocks adds up their sums itself, which is quicker than a launch.
constexpr int p7_few_sum_blocks = 4096;

struct p7_device_sums {
  double total[P7_MAX_SUMS];                      // the accumulators
  double partial[P7_MAX_SUMS][p7_max_sum_blocks]; // of the running kernel's blocks
  unsigned finished;                              // how many of those have stored theirs
};

struct p7_device {
  cudaStream_t stream; // all kernels
  cudaStream_t side;   // halo copies, beside the kernels
  cudaEvent_t fence;
  cudaMemPool_t pool;
  int ordinal, multiprocessors;
  int architecture;  // as CMAKE_CUDA_ARCHITECTURES names it
  bool starts_early; // see p7_queue
  p7_device_sums *sums;
  char *pinned; // the mailbox, then room for small downloads
  cudaGraphExec_t graphs[P7_REPLAY_SLOTS];
  struct p7_exposed_block *exposed; // see exposed.cu
  void *vendor;                     // the cuSPARSE handle, made on first use
};

// Launches a kernel that begins with p7_await_turn. From Hopper on, its blocks may start while the
// kernel before it still runs, which hides the gap between two short kernels.
template <class... Parameters, class... Arguments>
void p7_queue_sharing(const p7_device *device, void (*kernel)(Parameters...), int64_t blocks,
                      int threads, size_t shared_bytes, const Arguments &...arguments) {
  cudaLaunchAttribute early = {};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t launch = {
      dim3((unsigned)blocks),        dim3((unsigned)threads), shared_bytes, device->stream, &early,
      device->starts_early ? 1U : 0U};
  cudaLaunchKernelEx(&launch, kernel, arguments...);
}

// The same without dynamic shared memory.
template <class... Parameters, class... Arguments>
void p7_queue(const p7_device *device, void (*kernel)(Parameters...), int64_t blocks, int threads,
              const Arguments &...arguments) {
  p7_queue_sharing(device, kernel, blocks, threads, 0, arguments...);
}

// Waits for the kernel before to end, and then lets the next one start.
__device__ inline void p7_await_turn() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;" ::: "memory");
#endif
}

// Thread k below Count gets the block's total of sum[k].
template <int Count> __device__ double p7_block_sum(double *sum) {
  __shared__ double warps[Count][32];
  const unsigned lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  for (int k = 0; k < Count; k++) {
    for (int step = 16; step > 0; step /= 2)
      sum[k] += __shfl_down_sync(~0U, sum[k], step);
    if (lane == 0)
      warps[k][warp] = sum[k];
  }
  __syncthreads();
  double total = 0;
  for (unsigned w = 0; threadIdx.x < Count && w < blockDim.x / 32; w++)
    total += warps[threadIdx.x][w];
  return total;
}

// One block adds the partial sums of Count accumulators, from `first` on, to their totals.
template <int Count> __device__ void p7_add_partials(p7_device_sums *sums, int first, int blocks) {
  double sum[Count] = {0};
#pragma unroll 4
  for (int b = (int)threadIdx.x; b < blocks; b += (int)blockDim.x)
    for (int k = 0; k < Count; k++)
      sum[k] += __ldcg(&sums->partial[first + k][b]);
  const double total = p7_block_sum<Count>(sum);
  if (threadIdx.x < Count)
    sums->total[first + threadIdx.x] += total;
}

// Every thread of a one-dimensional block calls this once, in a grid of at most p7_max_sum_blocks.
template <int Count> __device__ void p7_store_block_sums(double *sum, p7_device_sums *sums) {
  const double total = p7_block_sum<Count>(sum);
  if (threadIdx.x < Count)
    sums->partial[threadIdx.x][blockIdx.x] = total;
  if (gridDim.x > p7_few_sum_blocks)
    return;
  bool is_last = false;
  if (threadIdx.x < 32) {
    __syncwarp();
    if (threadIdx.x == 0) {
      __threadfence();
      is_last = atomicInc(&sums->finished, gridDim.x - 1) == gridDim.x - 1;
      __threadfence();
    }
  }
  if (__syncthreads_or(is_last))
    p7_add_partials<Count>(sums, 0, (int)gridDim.x);
}

// The blocks of such a kernel, which loops over its tiles. A block ends with a wait for its sum to
// be seen, so a short kernel gets only as many as the card holds at once.
inline int p7_sum_blocks(const p7_device *device, int64_t tiles, int per_multiprocessor) {
  if (tiles > p7_few_sum_blocks)
    return (int)P7_MIN(tiles, p7_max_sum_blocks);
  const int64_t each = p7_divide_up(tiles, per_multiprocessor * device->multiprocessors);
  return (int)p7_divide_up(tiles, P7_MAX(each, 1));
}

// Follows such a kernel. Afterwards its sums are in the accumulators.
void p7_finish_sums(p7_device *device, int count, int blocks);

#endif
