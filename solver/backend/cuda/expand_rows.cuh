// Turns the bodies of row_kernel.h into CUDA kernels, and the others as expand.cuh does.
#ifndef P7_BACKEND_CUDA_EXPAND_ROWS_CUH
#define P7_BACKEND_CUDA_EXPAND_ROWS_CUH

#include "solver/backend/cuda/expand.cuh"
#include "solver/backend/cuda/row_teams.cuh"

#define P7_EMIT_ROWS(name, kind, count)                                                            \
  struct name##_rows {                                                                             \
    using Args = name##_args;                                                                      \
    static constexpr p7_row_result result = P7_ROW_##kind;                                         \
    static constexpr int results = count;                                                          \
    static __device__ __forceinline__ void run(const Args *a, int32_t i, p7_team_thread team,      \
                                               double *out) {                                      \
      name##_of_row(a, i, team, out);                                                              \
    }                                                                                              \
  };                                                                                               \
  extern "C" void name##_cuda(p7_device *device, const void *args, int64_t) {                      \
    p7_launch_rows<name##_rows>(device, *(const name##_args *)args);                               \
  }

enum p7_row_result { P7_ROW_MAP, P7_ROW_SUM, P7_ROW_MAX };

// With Teams, over the rows that have a part in CSR, and `size` is their lane bits. Otherwise a
// thread takes each of the other rows, and it is the size of a tile.
template <class Kernel, bool Teams>
__global__ void __launch_bounds__(p7_block_threads)
    p7_rows_gpu(const __grid_constant__ typename Kernel::Args a, int size, p7_device_sums *sums) {
  p7_await_turn();
  double out[Kernel::results] = {0};
  if constexpr (Teams) {
    p7_for_csr_rows(a.m.rest, size, [&](int32_t slot, p7_csr_span, p7_team_thread team) {
      Kernel::run(&a, a.m.form == P7_FORM_CSR ? slot : a.m.rest_row[slot], team, out);
    });
  } else {
    __builtin_assume(a.m.form != P7_FORM_CSR);
    P7_FOR_TILES(a.m.rows, size, i)
    if (p7_rest_slot(&a.m, (int32_t)i) < 0)
      Kernel::run(&a, (int32_t)i, {0, 1}, out);
  }
  if constexpr (Kernel::result == P7_ROW_SUM)
    p7_store_block_sums<Kernel::results>(out, sums);
  if constexpr (Kernel::result == P7_ROW_MAX)
    p7_merge_maxima<Kernel::results>(out, a.maxima);
}

template <class Kernel> void p7_launch_rows(p7_device *device, const typename Kernel::Args &a) {
  constexpr int entries_per_lane = 8;
  constexpr bool maps = Kernel::result == P7_ROW_MAP;
  auto queue = [&](auto kernel, int64_t tiles, int size) {
    const int blocks = maps ? (int)tiles : p7_sum_blocks(device, tiles, 8);
    p7_queue(device, kernel, blocks, p7_block_threads, a, size, device->sums);
    if (Kernel::result == P7_ROW_SUM)
      p7_finish_sums(device, Kernel::results, blocks);
  };
  if (a.m.form != P7_FORM_CSR) {
    const int tile = p7_tile_size(device, a.m.rows);
    queue(p7_rows_gpu<Kernel, false>, p7_divide_up(a.m.rows, tile), tile);
  }
  if (a.m.rest.rows > 0) {
    const int bits = p7_row_lane_bits(device, a.m.rest, entries_per_lane);
    queue(p7_rows_gpu<Kernel, true>, p7_row_tiles(a.m.rest, bits), bits);
  }
}

#endif
