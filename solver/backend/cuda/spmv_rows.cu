// Fused SpMVs over rows with column indices: slices, and the rest in CSR.
#include "solver/backend/cuda/row_teams.cuh"
#include "solver/backend/cuda/spmv.cuh"
#include "solver/backend/row_kernel.h"

namespace {

// The loads that a thread has in flight: so many entries of a row, or rows of one entry. It takes
// two rows at once if they are short enough to end after about one such batch.
constexpr int batch = 4, short_row = 5;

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

// The lanes count how many rows reach each position, which spares them the table of places.
template <class In, class Real, int Depth>
__device__ Real jagged_row(const Fused<In, Real> &s, int64_t i) {
  const p7_sparse &m = s.args.matrix;
  if (i / P7_SLICE * P7_SLICE >= m.rows)
    return 0;
  const int row = (int)P7_MIN(i, m.rows - 1), length = __ldcs(m.jagged.length + i);
  const int64_t start = __ldg(m.slice_start + i / P7_SLICE) + __ldcs(m.jagged.rank + i);
  Formula<In, Real> finish;
  finish.load(s, row);
  const Real own = s.needs_own_x ? __ldg(s.x + row) : 0;
  const int32_t *columns = m.column + start;
  const Real *values = values_of<Real>(m.value);
  const bool ones = !values;
  values += start;
  Real product = 0;
  for (int k = 0, at = 0; __any_sync(~0U, k < length); k += Depth) {
    int column[Depth];
    Real value[Depth];
#pragma unroll
    for (int e = 0; e < Depth; e++) {
      const bool has = k + e < length;
      column[e] = has ? __ldcs(columns + at) : -1;
      value[e] = has && !ones ? __ldcs(values + at) : 1;
      at += __popc(__ballot_sync(~0U, has));
    }
#pragma unroll
    for (int e = 0; e < Depth; e++)
      product += value[e] * (column[e] >= 0 ? __ldg(s.x + column[e]) : 0);
  }
  return i < m.rows ? finish.store(s, row, own, product) : 0;
}

template <class In, class Real, int Depth>
__global__ void __launch_bounds__(threads, 4) jagged(const __grid_constant__ Fused<In, Real> s) {
  p7_await_turn();
  double sum = 0;
  for (int64_t first = (int64_t)blockIdx.x * threads; first < s.args.matrix.rows;
       first += (int64_t)gridDim.x * threads)
    sum += jagged_row<In, Real, Depth>(s, first + threadIdx.x);
  if (s.sums)
    p7_store_block_sums<1>(&sum, s.sums);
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
  if (m.form == P7_FORM_JAGGED)
    launch(device, p7_divide_up(m.rows, threads), jagged<In, Real, 2 * batch>, s);
  else if (m.uniform_width == 1 && ones && !s.needs_own_x && !s.sums)
    launch(device, p7_divide_up(m.rows, batch * threads), single_column<In, Real, batch>, s);
  else if (m.stored <= short_row * (int64_t)m.rows)
    launch(device, p7_divide_up(m.rows, 2 * threads), sell<In, Real, 2, batch>, s);
  else
    launch(device, p7_divide_up(m.rows, threads), sell<In, Real, 1, batch>, s);
}

// What the formula needs of a row of the rest, loaded before its entries.
template <class In, class Real> struct RestRow {
  int i;
  Real own, former;
  Formula<In, Real> formula;

  __device__ void load(const Fused<In, Real> &s, int slot) {
    const bool whole = s.args.matrix.form == P7_FORM_CSR;
    i = whole ? slot : s.args.matrix.rest_row[slot];
    own = s.needs_own_x ? s.x[i] : 0;
    former = s.y && !whole ? s.y[i] : 0;
    formula.load(s, i);
  }

  // Returns the row's term of the dot product.
  __device__ Real finish(const Fused<In, Real> &s, Real product) const {
    if (s.args.matrix.form == P7_FORM_CSR)
      return formula.store(s, i, own, product);
    const Real change = s.args.length ? (Real)p7_step_along(0, -s.args.length->alpha, product)
                                      : formula.weight * s.delta * product;
    if (s.y)
      s.y[i] = former + change;
    return change * (s.dot_with_b ? formula.b : own);
  }
};

template <class In, class Real>
__global__ void __launch_bounds__(threads, resident_blocks)
    rest(const __grid_constant__ Fused<In, Real> s, int lane_bits) {
  p7_await_turn();
  const p7_csr &m = s.args.matrix.rest;
  const Real *values = values_of<Real>(m.value);
  const In *ghost = static_cast<const In *>(s.args.ghost);
  const int owned = s.args.matrix.columns;
  double sum = 0;
  p7_for_csr_rows(m, lane_bits, [&](int slot, p7_csr_span span, p7_team_thread team) {
    RestRow<In, Real> row;
    if (team.thread == 0)
      row.load(s, slot);
    const int count = (int)(span.end - span.begin);
    Real product = 0;
    for (int first = team.thread; first < count; first += batch * team.threads) {
      int column[batch];
      Real value[batch];
#pragma unroll
      for (int e = 0; e < batch; e++) {
        const int k = first + e * team.threads;
        column[e] = k < count ? __ldg(m.column + span.begin + k) : -1;
        value[e] = values && k < count ? __ldg(values + span.begin + k) : 1;
      }
#pragma unroll
      for (int e = 0; e < batch; e++) {
        const In *x = column[e] < owned ? s.x + column[e] : ghost + (column[e] - owned);
        product += value[e] * (column[e] >= 0 ? __ldg(x) : 0);
      }
    }
    product = P7_TEAM_REDUCE(team, product, one + other);
    if (team.thread == 0)
      sum += row.finish(s, product);
  });
  if (s.sums)
    p7_store_block_sums<1>(&sum, s.sums);
}

// A block that takes many tiles loads the next rows' starts while it works on these.
template <class In, class Real> void launch_rest(p7_device *device, const Fused<In, Real> &s) {
  const p7_csr &m = s.args.matrix.rest;
  const int lane_bits = p7_row_lane_bits(device, m, batch);
  const int64_t two_waves = 2 * resident_blocks * device->multiprocessors;
  launch(device, P7_MIN(p7_row_tiles(m, lane_bits), two_waves), rest<In, Real>, s, lane_bits);
}

} // namespace

P7_SPMV_ENTRY(sell)
P7_SPMV_ENTRY(rest)
