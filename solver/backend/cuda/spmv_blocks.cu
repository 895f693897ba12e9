// Fused SpMVs over dense blocks. In single precision a 3 x 3 block moves 40 bytes, where its
// entries would move 72 with an index each.
#include "solver/backend/blocks.h"
#include "solver/backend/cuda/spmv.cuh"

namespace {

// A thread has about so many bytes of values in flight.
constexpr int bytes_in_flight = 128, most_batch = 4;
// A row gets more lanes, up to a warp, while each would have over 2^this blocks.
constexpr int lane_block_bits = 1, warp_bits = 5;

// Aligned as far as its size allows, so that it takes few loads.
template <class Real, int Area>
struct alignas((sizeof(Real) * Area) % 16 == 0  ? 16
               : (sizeof(Real) * Area) % 8 == 0 ? 8
                                                : 4) Block {
  Real value[Area];
};

template <bool Sliced, class Real, int Area>
__device__ Block<Real, Area> load_block(const Real *values, int64_t first, int slot) {
  if constexpr (!Sliced)
    return reinterpret_cast<const Block<Real, Area> *>(values)[first + slot];
  const int lane = (int)(first % P7_SLICE);
  const Real *from = values + (first - lane + slot * P7_SLICE) * Area + lane;
  Block<Real, Area> block;
#pragma unroll
  for (int e = 0; e < Area; e++)
    block.value[e] = __ldcs(from + e * P7_SLICE);
  return block;
}

// Adds the products of every `lanes`-th block of a row.
template <class In, class Real, int Height, int Width, bool Sliced>
__device__ void add_blocks(const Fused<In, Real> &s, int node, int lane, int lanes, Real *product) {
  constexpr int area = Height * Width;
  constexpr int batch = P7_MAX(1, P7_MIN(most_batch, bytes_in_flight / (int)(area * sizeof(Real))));
  constexpr int step = Sliced ? P7_SLICE : 1;
  const p7_sparse &m = s.args.matrix;
  const Real *values = values_of<Real>(m.value);
  const int64_t start = __ldg(m.slice_start + node / step), first = start + node % step;
  const int count = (int)((__ldg(m.slice_start + node / step + 1) - start) / step);
  for (int slot = lane; slot < count; slot += batch * lanes) {
    int column[batch];
    Block<Real, area> block[batch];
#pragma unroll
    for (int e = 0; e < batch; e++) {
      const int here = slot + e * lanes;
      column[e] = here < count ? __ldg(m.column + first + here * step) : -1;
      block[e] =
          here < count ? load_block<Sliced, Real, area>(values, first, here) : Block<Real, area>{};
    }
#pragma unroll
    for (int e = 0; e < batch; e++)
#pragma unroll
      for (int c = 0; c < Width; c++) {
        const Real x =
            column[e] >= 0 ? __ldg(s.x + (column[e] * Width - m.block.column_lead) + c) : 0;
#pragma unroll
        for (int r = 0; r < Height; r++)
          product[r] += block[e].value[c * Height + r] * x;
      }
  }
}

template <class Real> __device__ Real add_lanes(Real value, int lanes) {
  for (int step = lanes / 2; step > 0; step /= 2)
    value += __shfl_down_sync(~0U, value, step);
  return value;
}

// The formula for Rows consecutive rows, some of which another rank may have. Returns their terms
// of the dot product.
template <class In, class Real, int Rows>
__device__ Real finish_rows(const Fused<In, Real> &s, int first, const Real *product) {
  const int rows = s.args.matrix.rows;
  Formula<In, Real> formula[Rows];
  Real own[Rows], sum = 0;
#pragma unroll
  for (int r = 0; r < Rows; r++) {
    const int row = min(max(first + r, 0), rows - 1);
    formula[r].load(s, row);
    own[r] = s.needs_own_x ? __ldg(s.x + row) : 0;
  }
#pragma unroll
  for (int r = 0; r < Rows; r++)
    if (first + r >= 0 && first + r < rows)
      sum += formula[r].store(s, first + r, own[r], product[r]);
  return sum;
}

// 2^shift lanes of a warp share a block row; in slices, it has one.
template <class In, class Real, int Height, int Width, bool Sliced>
__global__ void __launch_bounds__(threads)
    blocks(const __grid_constant__ Fused<In, Real> s, int shift) {
  p7_await_turn();
  const p7_block_shape &shape = s.args.matrix.block;
  const int lanes = Sliced ? 1 : 1 << shift, lane = (int)threadIdx.x & (lanes - 1);
  const int64_t tile = threads >> shift;
  double sum = 0;
  for (int64_t first = blockIdx.x * tile; first < shape.rows; first += gridDim.x * tile) {
    const int64_t node = first + (threadIdx.x >> shift);
    Real product[Height] = {};
    if (node < shape.rows)
      add_blocks<In, Real, Height, Width, Sliced>(s, (int)node, lane, lanes, product);
#pragma unroll
    for (int r = 0; r < Height; r++)
      product[r] = add_lanes(product[r], lanes);
    if (node < shape.rows && lane == 0)
      sum += finish_rows<In, Real, Height>(s, (int)node * Height - shape.row_lead, product);
  }
  if (s.sums)
    p7_store_block_sums<1>(&sum, s.sums);
}

// Any shape: 2^shift lanes share a single row.
template <class In, class Real>
__global__ void __launch_bounds__(threads)
    any_blocks(const __grid_constant__ Fused<In, Real> s, int shift) {
  p7_await_turn();
  const p7_sparse &m = s.args.matrix;
  const Real *values = values_of<Real>(m.value);
  const int lanes = 1 << shift, lane = (int)threadIdx.x & (lanes - 1);
  const int64_t tile = threads >> shift;
  double sum = 0;
  for (int64_t first = blockIdx.x * tile; first < m.rows; first += gridDim.x * tile) {
    const int64_t i = first + (threadIdx.x >> shift);
    p7_row row = {};
    row.index = (int32_t)i;
    if (i < m.rows)
      p7_block_row_open(&m, &row);
    Real product = 0;
#pragma unroll 4
    for (int k = lane; k < row.main_count; k += lanes) {
      const int column = p7_block_row_column(&m, &row, k);
      product +=
          __ldg(values + p7_block_row_place(&m, &row, k)) * (column >= 0 ? __ldg(s.x + column) : 0);
    }
    product = add_lanes(product, lanes);
    if (i < m.rows && lane == 0)
      sum += finish_rows<In, Real, 1>(s, (int)i, &product);
  }
  if (s.sums)
    p7_store_block_sums<1>(&sum, s.sums);
}

template <class In, class Real, int Height, int Width>
void launch_shape(p7_device *device, const Fused<In, Real> &s, int shift) {
  const p7_block_shape &shape = s.args.matrix.block;
  constexpr int resident = Height <= 3 ? 6 : resident_blocks;
  const int64_t tiles = p7_divide_up(shape.rows, threads >> shift);
  if (shape.slice_bits == 0)
    launch<resident>(device, tiles, blocks<In, Real, Height, Width, false>, s, shift);
  else if constexpr (Height == Width) // no others are sliced
    launch<resident>(device, tiles, blocks<In, Real, Height, Width, true>, s, shift);
}

template <class In, class Real> void launch_blocks(p7_device *device, const Fused<In, Real> &s) {
  const p7_blocks m = p7_sparse_blocks(&s.args.matrix);
  int shift = 0;
  while (m.shape.slice_bits == 0 && shift < warp_bits &&
         ((int64_t)m.shape.rows << (shift + lane_block_bits)) < m.positions)
    shift++;
#define P7_TAKE_SHAPE(h, w)                                                                        \
  if (m.shape.height == (h) && m.shape.width == (w))                                               \
    return launch_shape<In, Real, h, w>(device, s, shift);
  P7_FOR_BLOCK_SHAPES(P7_TAKE_SHAPE)
  launch(device, p7_divide_up(s.args.matrix.rows, threads >> shift), any_blocks<In, Real>, s,
         shift);
}

} // namespace

P7_SPMV_ENTRY(blocks)
