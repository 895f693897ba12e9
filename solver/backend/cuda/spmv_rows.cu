// Fused SpMVs over rows with column indices: slices, and the rest in CSR.
#include "solver/backend/cuda/row_teams.cuh"
#include "solver/backend/cuda/spmv.cuh"
#include "solver/backend/row_kernel.h"

namespace {

// The loads that a thread has in flight: so many entries of a row, or rows of one entry. It takes
// two rows at once if they are short enough to end after about one such batch.
constexpr int batch = 4, short_row = 5;
constexpr int jagged_blocks = 5; // of a multiprocessor, by their registers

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

// Adds up to Depth terms, of which the first `count` are wanted. The others have places that are
// safe to read: with a condition on each load, the compiler would wait for one after the other.
template <class Real, bool Ones, int Depth, class Gather>
__device__ Real add_terms(Real product, const int32_t *columns, const Real *values,
                          const unsigned (&place)[Depth], int count, Gather gather) {
  int column[Depth];
  Real value[Depth], x[Depth];
#pragma unroll
  for (int e = 0; e < Depth; e++)
    column[e] = __ldg(columns + place[e]);
#pragma unroll
  for (int e = 0; e < Depth; e++)
    value[e] = Ones ? 1 : __ldg(values + place[e]);
#pragma unroll
  for (int e = 0; e < Depth; e++)
    x[e] = gather(max(column[e], 0));
#pragma unroll
  for (int e = 0; e < Depth; e++)
    product += (e < count && (!Ones || column[e] >= 0) ? value[e] : 0) * x[e];
  return product;
}

// The lanes count how many rows reach each position, which spares them the table of places.
template <class In, class Real, bool Ones, int Depth>
__device__ Real jagged_row(const Fused<In, Real> &s, int64_t i) {
  const p7_sparse &m = s.args.matrix;
  const int row = (int)P7_MIN(i, m.rows - 1), length = __ldcs(m.jagged.length + i);
  const int64_t start = __ldg(m.slice_start + i / P7_SLICE);
  unsigned at = __ldcs(m.jagged.rank + i);
  Formula<In, Real> finish;
  finish.load(s, row);
  const Real own = s.needs_own_x ? __ldg(s.x + row) : 0;
  const int32_t *columns = m.column + start;
  const Real *values = Ones ? nullptr : values_of<Real>(m.value) + start;
  asm("" : "+l"(columns), "+l"(values)); // keeps the addresses from being worked out for each load
  Real product = 0;
  for (int left = length; __any_sync(~0U, left > 0); left -= Depth) {
    unsigned place[Depth];
#pragma unroll
    for (int e = 0; e < Depth; e++) {
      place[e] = e < left ? at : 0;
      at += __popc(__ballot_sync(~0U, e < left));
    }
    product = add_terms<Real, Ones>(product, columns, values, place, left,
                                    [&](int column) { return __ldg(s.x + column); });
  }
  return i < m.rows ? finish.store(s, row, own, product) : 0;
}

template <class In, class Real, bool Ones>
__global__ void __launch_bounds__(threads, jagged_blocks)
    jagged(const __grid_constant__ Fused<In, Real> s) {
  p7_await_turn();
  const int lane = (int)threadIdx.x % P7_SLICE;
  double sum = 0;
  for (int64_t i = (int64_t)blockIdx.x * threads + threadIdx.x; i - lane < s.args.matrix.rows;
       i += (int64_t)gridDim.x * threads)
    sum += jagged_row<In, Real, Ones, 2 * batch>(s, i);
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
    launch<jagged_blocks>(device, p7_divide_up(m.rows, threads),
                          ones ? jagged<In, Real, true> : jagged<In, Real, false>, s);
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

template <class In, class Real, bool Ones>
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
      unsigned place[batch];
      int wanted = 0;
#pragma unroll
      for (int e = 0; e < batch; e++) {
        const bool inside = first + e * team.threads < count;
        place[e] = first + (inside ? e * team.threads : 0);
        wanted += inside;
      }
      product = add_terms<Real, Ones>(
          product, m.column + span.begin, values + (Ones ? 0 : span.begin), place, wanted,
          [&](int column) {
            return __ldg(column < owned ? s.x + column : ghost + (column - owned));
          });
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
  launch(device, P7_MIN(p7_row_tiles(m, lane_bits), two_waves),
         values_of<Real>(m.value) ? rest<In, Real, false> : rest<In, Real, true>, s, lane_bits);
}

} // namespace

P7_SPMV_ENTRY(sell)
P7_SPMV_ENTRY(rest)
