// Turns the kernel bodies included after it into CUDA kernels.
#ifndef P7_BACKEND_CUDA_EXPAND_CUH
#define P7_BACKEND_CUDA_EXPAND_CUH

#include "solver/backend/cuda/device.cuh"

// A block takes tiles of consecutive indices, which keeps neighbours in its L1 cache and spares
// light bodies the cost of starting a block for every 256 indices. Small launches spread out.
inline int p7_tile_size(const p7_device *device, int64_t n) {
  constexpr int most_per_thread = 4, fewest_tiles = 24; // three waves on each multiprocessor
  const int64_t per_thread = n / (device->multiprocessors * fewest_tiles * p7_block_threads);
  return p7_block_threads * (int)P7_MAX(P7_MIN(per_thread, most_per_thread), 1);
}

// Of a kernel, on one multiprocessor.
template <class Kernel> int p7_resident_blocks(Kernel kernel) {
  int blocks = 0;
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, p7_block_threads, 0);
  return P7_MAX(blocks, 1);
}

#define P7_FOR_TILES(n, tile, i)                                                                   \
  for (int64_t first = (int64_t)blockIdx.x * (tile); first < (n);                                  \
       first += (int64_t)gridDim.x * (tile))                                                       \
    for (int64_t i = first + threadIdx.x, end = P7_MIN(first + (tile), n); i < end;                \
         i += p7_block_threads)

#define P7_EMIT_MAP(name, suffix, attributes)                                                      \
  static __global__ void __launch_bounds__(p7_block_threads)                                       \
      name##_gpu##suffix(const __grid_constant__ name##_args a, int64_t n, int tile) {             \
    p7_await_turn();                                                                               \
    P7_FOR_TILES(n, tile, i) name##_body(&a, i);                                                   \
  }                                                                                                \
  extern "C" void name##_cuda##suffix(p7_device *device, const void *args, int64_t n) {            \
    const int tile = p7_tile_size(device, n);                                                      \
    p7_queue(device, name##_gpu##suffix, p7_divide_up(n, tile), p7_block_threads,                  \
             *(const name##_args *)args, n, tile);                                                 \
  }

#define P7_EMIT_SUM(name, suffix, attributes, count)                                               \
  static __global__ void __launch_bounds__(p7_block_threads) name##_gpu##suffix(                   \
      const __grid_constant__ name##_args a, int64_t n, int tile, p7_device_sums *sums) {          \
    p7_await_turn();                                                                               \
    double sum[count] = {0};                                                                       \
    P7_FOR_TILES(n, tile, i) name##_body(&a, i, sum);                                              \
    p7_store_block_sums<count>(sum, sums);                                                         \
  }                                                                                                \
  extern "C" void name##_cuda##suffix(p7_device *device, const void *args, int64_t n) {            \
    const int tile = p7_tile_size(device, n);                                                      \
    static const int resident = p7_resident_blocks(name##_gpu##suffix);                            \
    const int blocks = p7_sum_blocks(device, p7_divide_up(n, tile), resident);                     \
    p7_queue(device, name##_gpu##suffix, blocks, p7_block_threads, *(const name##_args *)args, n,  \
             tile, device->sums);                                                                  \
    p7_finish_sums(device, count, blocks);                                                         \
  }

#define P7_EMIT_MAX(name, count)                                                                   \
  static __global__ void __launch_bounds__(p7_block_threads)                                       \
      name##_gpu(const __grid_constant__ name##_args a, int64_t n, int tile) {                     \
    p7_await_turn();                                                                               \
    double local[count] = {0};                                                                     \
    P7_FOR_TILES(n, tile, i) name##_body(&a, i, local);                                            \
    p7_merge_maxima<count>(local, a.maxima);                                                       \
  }                                                                                                \
  extern "C" void name##_cuda(p7_device *device, const void *args, int64_t n) {                    \
    const int tile = p7_tile_size(device, n);                                                      \
    const int blocks = (int)P7_MIN(p7_divide_up(n, tile), p7_max_sum_blocks);                      \
    p7_queue(device, name##_gpu, blocks, p7_block_threads, *(const name##_args *)args, n, tile);   \
  }

constexpr int p7_team_threads = 512;

#define P7_EMIT_TEAM(name, suffix)                                                                 \
  static __global__ void __launch_bounds__(p7_team_threads)                                        \
      name##_gpu##suffix(const __grid_constant__ name##_args a) {                                  \
    p7_await_turn();                                                                               \
    name##_body(&a, {(int)threadIdx.x, p7_team_threads});                                          \
  }                                                                                                \
  extern "C" void name##_cuda##suffix(p7_device *device, const void *args, int64_t) {              \
    p7_queue(device, name##_gpu##suffix, 1, p7_team_threads, *(const name##_args *)args);          \
  }

#include "solver/backend/kernel.h"

template <int Count> __device__ void p7_merge_maxima(double *local, double *maxima) {
  for (int k = 0; k < Count; k++) {
    for (int step = 16; step > 0; step /= 2)
      p7_raise(&local[k], __shfl_down_sync(~0U, local[k], step));
    if (threadIdx.x % 32 == 0)
      p7_atomic_max_abs(&maxima[k], local[k]);
  }
}

#endif
