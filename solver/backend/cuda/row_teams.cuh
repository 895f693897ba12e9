// Deals the rows of a CSR matrix to teams of threads: a few lanes of a warp to each row, and the
// whole block to a row that is far longer than the mean.
#ifndef P7_BACKEND_CUDA_ROW_TEAMS_CUH
#define P7_BACKEND_CUDA_ROW_TEAMS_CUH

#include "solver/backend/cuda/device.cuh"
#include "solver/backend/sparse.h"

// A row gets 2^this lanes: up to a warp, while each would have more than `per_lane` entries, or
// more than one if the card is otherwise idle.
inline int p7_row_lane_bits(const p7_device *device, const p7_csr &m, int per_lane) {
  const int64_t idle_below = (int64_t)device->multiprocessors * 2 * p7_block_threads;
  int bits = 0;
  for (int64_t lanes = m.rows; bits < 5 && lanes * (lanes < idle_below ? 1 : per_lane) < m.entries;
       lanes *= 2)
    bits++;
  return bits;
}

inline int64_t p7_row_tiles(const p7_csr &m, int lane_bits) {
  return p7_divide_up(m.rows, p7_block_threads >> lane_bits);
}

struct p7_csr_span {
  int64_t begin, end;
};

__device__ inline p7_csr_span p7_csr_span_of(const p7_csr &m, int64_t row) {
  return row < m.rows ? p7_csr_span{m.start[row], m.start[row + 1]} : p7_csr_span{0, 0};
}

// Calls work(row, span, team) for each row of this block's tiles, the long ones last. The order is
// fixed, so sums repeat.
template <class Work>
__device__ __forceinline__ void p7_for_csr_rows(const p7_csr &m, int lane_bits, Work work) {
  constexpr int warps = p7_block_threads / 32, least_long = 96, long_per_lane = 16;
  const int lanes = 1 << lane_bits, thread = (int)threadIdx.x, lane = thread & (lanes - 1);
  const int longest = least_long + long_per_lane * lanes, in_tile = thread >> lane_bits;
  const int64_t tile = p7_block_threads >> lane_bits, stride = gridDim.x * tile;
  bool has_long = false;
  p7_csr_span next = p7_csr_span_of(m, blockIdx.x * tile + in_tile);
  for (int64_t row = blockIdx.x * tile + in_tile; row < m.rows; row += stride) {
    const p7_csr_span span = next;
    next = p7_csr_span_of(m, row + stride);
    has_long |= span.end - span.begin > longest;
    if (span.end - span.begin <= longest)
      work((int32_t)row, span, p7_team_thread{lane, lanes});
  }
  if (!__syncthreads_or(has_long))
    return;
  __shared__ unsigned long_rows[warps]; // a bit for the first lane of each
  for (int64_t first = blockIdx.x * tile; first < m.rows; first += stride) {
    const p7_csr_span span = p7_csr_span_of(m, first + in_tile);
    const unsigned found = __ballot_sync(~0U, span.end - span.begin > longest && lane == 0);
    __syncthreads();
    if (thread % 32 == 0)
      long_rows[thread / 32] = found;
    __syncthreads();
    for (int warp = 0; warp < warps; warp++)
      for (unsigned bits = long_rows[warp]; bits; bits &= bits - 1) {
        const int64_t row = first + ((32 * warp + __ffs(bits) - 1) >> lane_bits);
        work((int32_t)row, p7_csr_span_of(m, row), p7_team_thread{thread, p7_block_threads});
      }
  }
}

#endif
