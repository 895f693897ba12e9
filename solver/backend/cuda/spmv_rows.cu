// Fused SpMVs over rows with column indices: slices, and the rest in CSR.
#include "solver/backend/cuda/spmv.cuh"

namespace {

// The loads that a thread has in flight: so many entries of a row, or rows of one entry. It takes
// two rows at once if they are short enough to end after about one such batch.
constexpr int batch = 4, short_row = 5;
// A row in CSR gets more lanes, up to a warp, while each would have over 2^this entries.
constexpr int lane_entry_bits = 2, warp_bits = 5;

// A thread takes Depth entries at a time from each of the rows i, i + threads, ...
template <class In, class Real, int Rows, int Depth>
__device__ Real sell_rows(const Fused<In, Real> &s, int64_t i) {
  const p7_sparse &m = s.args.matrix;
  const Real *values = values_of<Real>(m.value);
  Formula<In, Real> finish[Rows];
  Real product[Rows] = {}, own[Rows], sum = 0;
  int64_t base[Rows];
  int size[Rows], longest = 0;
#pragma unroll
  for (int r = 0; r < Rows; r++) {
    const int row = (int)P7_MIN(i + r * threads, m.rows - 1);
    const int64_t start = __ldg(m.slice_start + row / P7_SLICE);
    size[r] = (int)(__ldg(m.slice_start + row / P7_SLICE + 1) - start);
    base[r] = start + row % P7_SLICE;
    longest = max(longest, size[r]);
    finish[r].load(s, row);
    own[r] = s.needs_own_x ? __ldg(s.x + row) : 0;
  }
  for (int at = 0; at < longest; at += Depth * P7_SLICE) {
    int column[Rows * Depth];
    Real value[Rows * Depth];
#pragma unroll
    for (int e = 0; e < Rows * Depth; e++) {
      const int r = e / Depth, here = at + e % Depth * P7_SLICE;
      column[e] = here < size[r] ? __ldcs(m.column + base[r] + here) : -1;
      value[e] = values && here < size[r] ? __ldcs(values + base[r] + here) : 1;
    }
#pragma unroll
    for (int e = 0; e < Rows * Depth; e++)
      product[e / Depth] += value[e] * (column[e] >= 0 ? __ldg(s.x + column[e]) : 0);
  }
#pragma unroll
  for (int r = 0; r < Rows; r++)
    if (i + r * threads < m.rows)
      sum += finish[r].store(s, (int)(i + r * threads), own[r], product[r]);
  return sum;
}

template <class In, class Real, int Rows, int Depth>
__global__ void __launch_bounds__(threads, 4) sell(const __grid_constant__ Fused<In, Real> s) {
  p7_await_turn();
  constexpr int64_t tile = Rows * threads;
  double sum = 0;
  for (int64_t first = blockIdx.x * tile; first < s.args.matrix.rows; first += gridDim.x * tile)
    sum += sell_rows<In, Real, Rows, Depth>(s, first + threadIdx.x);
  if (s.sums)
    p7_store_block_sums<1>(&sum, s.sums);
}

// Every slice has one column of ones, as in the tentative prolongator: no starts to
// read.
template <class In, class Real, int Rows>
__global__ void __launch_bounds__(threads)
    single_column(const __grid_constant__ Fused<In, Real> s) {
  p7_await_turn();
  const p7_sparse &m = s.args.matrix;
  const int64_t i = (int64_t)blockIdx.x * Rows * threads + threadIdx.x;
  Formula<In, Real> finish[Rows];
  int column[Rows];
  Real product[Rows];
#pragma unroll
  for (int r = 0; r < Rows; r++) {
    const int row = (int)P7_MIN(i + r * threads, m.rows - 1);
    column[r] = __ldcs(m.column + row);
    finish[r].load(s, row);
  }
#pragma unroll
  for (int r = 0; r < Rows; r++)
    product[r] = column[r] >= 0 ? __ldg(s.x + column[r]) : 0;
#pragma unroll
  for (int r = 0; r < Rows; r++)
    if (i + r * threads < m.rows)
      finish[r].store(s, (int)(i + r * threads), 0, product[r]);
}

template <class In, class Real> void launch_sell(p7_device *device, const Fused<In, Real> &s) {
  const p7_sparse &m = s.args.matrix;
  const bool ones = !values_of<Real>(m.value);
  if (m.uniform_width == 1 && ones && !s.needs_own_x && !s.sums)
    launch(device, p7_divide_up(m.rows, batch * threads), single_column<In, Real, batch>, s);
  else if (m.stored <= short_row * (int64_t)m.rows)
    launch(device, p7_divide_up(m.rows, 2 * threads), sell<In, Real, 2, batch>, s);
  else
    launch(device, p7_divide_up(m.rows, threads), sell<In, Real, 1, batch>, s);
}

// Returns the row's term of the dot product.
template <class In, class Real>
__device__ Real finish_rest(const Fused<In, Real> &s, int slot, Real product) {
  const bool whole = s.args.matrix.form == P7_FORM_CSR;
  const int i = whole ? slot : s.args.matrix.rest_row[slot];
  const Real own = s.needs_own_x ? s.x[i] : 0;
  Formula<In, Real> formula;
  formula.load(s, i);
  if (whole)
    return formula.store(s, i, own, product);
  const Real change = s.args.length ? (Real)p7_step_along(0, -s.args.length->alpha, product)
                                    : formula.weight * s.delta * product;
  if (s.y)
    s.y[i] += change;
  return change * (s.dot_with_b ? formula.b : own);
}

// 2^shift lanes of a warp share a row.
template <class In, class Real>
__global__ void __launch_bounds__(threads, 5)
    rest(const __grid_constant__ Fused<In, Real> s, int shift) {
  p7_await_turn();
  const p7_csr &m = s.args.matrix.rest;
  const Real *values = values_of<Real>(m.value);
  const In *ghost = static_cast<const In *>(s.args.ghost);
  const int owned = s.args.matrix.columns, lanes = 1 << shift,
            lane = (int)threadIdx.x & (lanes - 1);
  const int64_t tile = threads >> shift;
  double sum = 0;
  for (int64_t first = blockIdx.x * tile; first < m.rows; first += gridDim.x * tile) {
    const int64_t slot = first + (threadIdx.x >> shift);
    const int64_t end = slot < m.rows ? m.start[slot + 1] : 0;
    Real product = 0;
    for (int64_t at = slot < m.rows ? m.start[slot] + lane : 0; at < end; at += batch * lanes) {
      int column[batch];
      Real value[batch];
#pragma unroll
      for (int e = 0; e < batch; e++) {
        const bool inside = at + e * lanes < end;
        column[e] = inside ? __ldg(m.column + at + e * lanes) : -1;
        value[e] = values && inside ? __ldg(values + at + e * lanes) : 1;
      }
#pragma unroll
      for (int e = 0; e < batch; e++) {
        const In *x = column[e] < owned ? s.x + column[e] : ghost + (column[e] - owned);
        product += value[e] * (column[e] >= 0 ? __ldg(x) : 0);
      }
    }
    for (int step = lanes / 2; step > 0; step /= 2)
      product += __shfl_down_sync(~0U, product, step);
    if (slot < m.rows && lane == 0)
      sum += finish_rest(s, (int)slot, product);
  }
  if (s.sums)
    p7_store_block_sums<1>(&sum, s.sums);
}

template <class In, class Real> void launch_rest(p7_device *device, const Fused<In, Real> &s) {
  const p7_csr &m = s.args.matrix.rest;
  int shift = 0;
  while (shift < warp_bits && ((int64_t)m.rows << (shift + lane_entry_bits)) < m.entries)
    shift++;
  launch(device, p7_divide_up(m.rows, threads >> shift), rest<In, Real>, s, shift);
}

} // namespace

P7_SPMV_ENTRY(sell)
P7_SPMV_ENTRY(rest)
