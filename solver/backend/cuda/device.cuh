// What a CUDA kernel's launcher needs: the stream, and sums that repeat bit for bit.
#ifndef P7_BACKEND_CUDA_DEVICE_CUH
#define P7_BACKEND_CUDA_DEVICE_CUH

#include "solver/base/portable.h"

#include <cuda_runtime.h>

constexpr int p7_block_threads = 256;
constexpr int p7_sum_slots = 8;
constexpr int p7_max_sum_blocks = 16384; // many waves, yet few enough for one block to add up

struct p7_device {
  cudaStream_t stream; // all kernels
  cudaStream_t side;   // halo copies, beside the kernels
  cudaEvent_t fence;
  cudaMemPool_t pool;
  int ordinal, multiprocessors;
  int architecture;                 // as CMAKE_CUDA_ARCHITECTURES names it
  double *sums;                     // p7_sum_slots accumulators
  double *partials;                 // [slot][block] of the running kernel
  void *mailbox;                    // pinned room for small downloads
  struct p7_exposed_block *exposed; // see exposed.cu
  void *vendor;                     // the cuSPARSE handle, made on first use
};

// Every thread of a one-dimensional block calls this once, in a grid of at most p7_max_sum_blocks.
template <int Count> __device__ void p7_store_block_sums(double *sum, double *partials) {
  __shared__ double warps[Count][32];
  const unsigned lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  for (int k = 0; k < Count; k++) {
    for (int step = 16; step > 0; step /= 2)
      sum[k] += __shfl_down_sync(~0U, sum[k], step);
    if (lane == 0)
      warps[k][warp] = sum[k];
  }
  __syncthreads();
  if (threadIdx.x < Count) {
    double total = 0;
    for (unsigned w = 0; w < blockDim.x / 32; w++)
      total += warps[threadIdx.x][w];
    partials[threadIdx.x * p7_max_sum_blocks + blockIdx.x] = total;
  }
}

// Follows such a kernel: adds its partial sums to the accumulators.
void p7_finish_sums(p7_device *device, int count, int blocks);

#endif
