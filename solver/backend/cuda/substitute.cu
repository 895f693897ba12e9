// Substitution without barriers: z starts as a mark, and a thread polls the values that its row
// reads until none is marked. Warps take their rows by ticket, in order, so the rows that one waits
// for are always held by a warp that is running. A row's sum has a fixed order: results repeat.
// Liu, Li, Hogg, Duff and Vinter, "A synchronization-free algorithm for parallel sparse triangular
// solves", Euro-Par 2016.
#include "solver/backend/cuda/device.cuh"
#include "solver/backend/substitute.h"

namespace {

constexpr int warp_size = 32;
constexpr int window = 8;        // the entries of a row that are polled together
constexpr int levels_ahead = 12; // waiting this early hides the loads; more only crowds the cache
constexpr int resident_blocks = 32; // of a multiprocessor
constexpr long long unset = -1;     // the mark: a NaN with every bit set

struct row_window {
  int32_t column[window]; // -1 once its z has arrived, and beyond the row's end
  double value[window], z[window];

  __device__ void load(const p7_substitute_args &a, int64_t at, int64_t end) {
#pragma unroll
    for (int e = 0; e < window; e++) {
      column[e] = at + e < end ? a.column[at + e] : -1;
      value[e] = at + e < end ? a.value[at + e] : 0;
      z[e] = 0;
    }
  }

  __device__ bool poll(const volatile double *from) {
#pragma unroll
    for (int e = 0; e < window; e++)
      if (column[e] >= 0)
        z[e] = from[column[e]];
    bool complete = true;
#pragma unroll
    for (int e = 0; e < window; e++) {
      if (__double_as_longlong(z[e]) == unset)
        complete = false;
      else
        column[e] = -1;
    }
    return complete;
  }

  __device__ double add_to(double product) const {
#pragma unroll
    for (int e = 0; e < window; e++)
      product += value[e] * z[e];
    return product;
  }
};

// The whole warp stays in the loop, because a lane may wait for another lane's row.
__device__ void solve_row(const p7_substitute_args &a, int64_t k, bool pending) {
  const int32_t row = pending ? a.order[k] : 0;
  const int64_t end = pending ? a.start[k + 1] : 0;
  int64_t at = pending ? a.start[k] : 0;
  const double inverse = a.inverse[row];
  const double known = (a.divide ? inverse : 1) * a.known[row];
  double product = 0;
  row_window entries;
  entries.load(a, at, end);
  while (__any_sync(~0U, pending)) {
    if (!pending || !entries.poll(a.z))
      continue;
    product = entries.add_to(product);
    at += window;
    pending = at < end;
    if (pending) {
      entries.load(a, at, end);
    } else {
      const double z = known - inverse * product;
      ((volatile double *)a.z)[row] = __double_as_longlong(z) == unset ? nan("") : z;
    }
  }
}

__global__ void __launch_bounds__(warp_size)
    substitute(const __grid_constant__ p7_substitute_args a, int64_t rows) {
  for (;;) {
    const int64_t ticket = threadIdx.x == 0 ? p7_atomic_add(a.ticket, warp_size) : 0;
    const int64_t first = __shfl_sync(~0U, ticket, 0);
    if (first >= rows)
      return;
    solve_row(a, first + threadIdx.x, first + threadIdx.x < rows);
  }
}

} // namespace

extern "C" void p7_substitute_cuda(p7_device *device, const void *args, int64_t rows) {
  const p7_substitute_args &a = *(const p7_substitute_args *)args;
  const int64_t wanted = levels_ahead * p7_divide_up(a.width, warp_size);
  const int warps = (int)P7_MIN(wanted, resident_blocks * device->multiprocessors);
  if (cudaMemsetAsync(a.z, 0xff, sizeof *a.z * (size_t)rows, device->stream) == cudaSuccess &&
      cudaMemsetAsync(a.ticket, 0, sizeof *a.ticket, device->stream) == cudaSuccess)
    substitute<<<warps, warp_size, 0, device->stream>>>(a, rows);
}
