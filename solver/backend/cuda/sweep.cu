// Sweeps on the GPU. In is the type of x and Real that of all else. They are bound by memory, so a
// thread issues all its loads, for several rows if they are short, before its first store.
#include "solver/backend/cuda/device.cuh"
#include "solver/backend/sweep.h"

namespace {

constexpr int threads = p7_block_threads;
constexpr int unrolled_diagonals = 7;

template <class Real> __device__ const Real *values_of(const p7_values &values) {
  if constexpr (sizeof(Real) == sizeof(float))
    return values.narrow;
  else
    return values.exact;
}

// The formula of p7_sweep for one row.
template <class In, class Real> struct Formula {
  Real b, weight;
  In x;

  __device__ void load(const p7_sweep_args &a, int i) {
    const p7_sweep &s = a.sweep;
    b = s.b ? static_cast<const Real *>(s.b)[i] : 0;
    weight = s.weight ? __ldcs(static_cast<const Real *>(s.weight) + i) : 1;
    x = s.alpha != 0 || s.dot_with == s.x ? __ldg(static_cast<const In *>(s.x) + i) : 0;
  }

  __device__ void store(const p7_sweep_args &a, int i, Real product, double &sum) const {
    const p7_sweep &s = a.sweep;
    const Real y = (Real)s.alpha * x + weight * ((Real)s.gamma * b + (Real)s.delta * product);
    if (s.y)
      static_cast<Real *>(s.y)[i] = y;
    if (s.dot_with) {
      const Real other = s.dot_with == s.x   ? x
                         : s.dot_with == s.b ? b
                                             : static_cast<const In *>(s.dot_with)[i];
      sum += (double)y * (double)other;
    }
  }
};

// The advance of CG for one row.
template <class In, class Real> struct Advance {
  double r, solution;
  In p;

  __device__ void load(const p7_sweep_args &a, int i) {
    r = __ldcs(static_cast<const double *>(a.sweep.b) + i);
    solution = __ldcs(a.solution + i);
    p = __ldg(static_cast<const In *>(a.sweep.x) + i);
  }

  __device__ void store(const p7_sweep_args &a, int i, Real product, double &sum) const {
    const double next = r + a.sweep.delta * product;
    __stcs(static_cast<double *>(a.sweep.y) + i, next);
    __stcs(a.solution + i, solution - a.sweep.delta * p);
    if (a.scaled)
      static_cast<In *>(a.scaled)[i] = (In)(a.scale * next);
    sum += next * next;
  }
};

// Rows of a coded band that are not the common one.
template <class In, class Real>
__device__ __noinline__ Real coded_row(const p7_sparse &m, const In *x, int i, int code) {
  const Real *value = values_of<Real>(m.value) + code * m.diagonals;
  Real product = 0;
#pragma unroll 7
  for (int k = 0; k < m.diagonals; k++)
    product += __ldg(value + k) * __ldg(x + min(max(i + m.offset[k], 0), m.rows - 1));
  return product;
}

// Rows i, i + threads, ..., all of whose diagonals lie inside x.
template <class In, class Real, class Finish, bool Coded, int Diagonals, int Rows>
__device__ void inner_rows(const p7_sweep_args &a, const Real *common, int i, double &sum) {
  const p7_sparse &m = a.matrix;
  const In *x = static_cast<const In *>(a.sweep.x);
  Finish finish[Rows];
  Real product[Rows] = {};
  int code[Rows];
#pragma unroll
  for (int r = 0; r < Rows; r++) {
    code[r] = Coded ? __ldcs(m.code + i + r * threads) : 0;
    finish[r].load(a, i + r * threads);
  }
#pragma unroll
  for (int k = 0; k < (Diagonals ? Diagonals : m.diagonals); k++) {
    const In *column = x + (i + m.offset[k]);
    const Real *value = Coded ? nullptr : values_of<Real>(m.value) + m.shift[k] + i;
#pragma unroll
    for (int r = 0; r < Rows; r++)
      product[r] += (Coded ? common[k] : __ldg(value + r * threads)) * __ldg(column + r * threads);
  }
#pragma unroll
  for (int r = 0; r < Rows; r++) {
    if (code[r])
      product[r] = coded_row<In, Real>(m, x, i + r * threads, code[r]);
    finish[r].store(a, i + r * threads, product[r], sum);
  }
}

template <class In, class Real, class Finish, bool Coded>
__device__ void any_row(const p7_sweep_args &a, int i, double &sum) {
  const p7_sparse &m = a.matrix;
  const In *x = static_cast<const In *>(a.sweep.x);
  Finish finish;
  finish.load(a, i);
  Real product = Coded ? coded_row<In, Real>(m, x, i, m.code[i]) : 0;
  for (int k = 0; !Coded && k < m.diagonals; k++)
    product += __ldg(values_of<Real>(m.value) + m.shift[k] + i) *
               __ldg(x + min(max(i + m.offset[k], 0), m.rows - 1));
  finish.store(a, i, product, sum);
}

template <class Real> struct Common { Real value[P7_MAX_DIAGONALS]; };

constexpr int band_rows = 4;

template <class In, class Real, class Finish, bool Coded, int Diagonals>
__global__ void __launch_bounds__(threads, 4)
    band(const __grid_constant__ p7_sweep_args a, const __grid_constant__ Common<Real> common,
         double *partials) {
  constexpr int tile = band_rows * threads;
  const p7_sparse &m = a.matrix;
  double sum = 0;
  for (int64_t first = (int64_t)blockIdx.x * tile; first < m.rows;
       first += (int64_t)gridDim.x * tile) {
    if (first + m.offset[0] >= 0 && first + tile + m.offset[m.diagonals - 1] <= m.rows)
      inner_rows<In, Real, Finish, Coded, Diagonals, band_rows>(a, common.value,
                                                                (int)(first + threadIdx.x), sum);
    else
      for (int64_t i = first + threadIdx.x; i < P7_MIN(first + tile, m.rows); i += threads)
        any_row<In, Real, Finish, Coded>(a, (int)i, sum);
  }
  if (partials)
    p7_store_block_sums<1>(&sum, partials);
}

// A thread takes Depth entries at a time from each of Rows rows.
template <class In, class Real, int Rows, int Depth>
__device__ void sliced_rows(const p7_sweep_args &a, int64_t i, double &sum) {
  const p7_sparse &m = a.matrix;
  const Real *values = values_of<Real>(m.value);
  Formula<In, Real> finish[Rows];
  Real product[Rows] = {};
  int64_t base[Rows];
  int size[Rows], longest = 0;
#pragma unroll
  for (int r = 0; r < Rows; r++) {
    const int row = (int)P7_MIN(i + r * threads, m.rows - 1);
    const int64_t start = __ldg(m.slice_start + row / P7_SLICE);
    size[r] = (int)(__ldg(m.slice_start + row / P7_SLICE + 1) - start);
    base[r] = start + row % P7_SLICE;
    longest = max(longest, size[r]);
    finish[r].load(a, row);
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
      product[e / Depth] +=
          value[e] * (column[e] >= 0 ? __ldg(static_cast<const In *>(a.sweep.x) + column[e]) : 0);
  }
#pragma unroll
  for (int r = 0; r < Rows; r++)
    if (i + r * threads < m.rows)
      finish[r].store(a, (int)(i + r * threads), product[r], sum);
}

template <class In, class Real, int Rows, int Depth>
__global__ void __launch_bounds__(threads, 4)
    sliced(const __grid_constant__ p7_sweep_args a, double *partials) {
  constexpr int tile = Rows * threads;
  double sum = 0;
  for (int64_t first = (int64_t)blockIdx.x * tile; first < a.matrix.rows;
       first += (int64_t)gridDim.x * tile)
    sliced_rows<In, Real, Rows, Depth>(a, first + threadIdx.x, sum);
  if (partials)
    p7_store_block_sums<1>(&sum, partials);
}

template <class In, class Real>
__device__ void finish_rest(const p7_sweep_args &a, int slot, Real product, double &sum) {
  const p7_sweep &s = a.sweep;
  if (a.matrix.form == P7_FORM_CSR) {
    Formula<In, Real> formula;
    formula.load(a, slot);
    formula.store(a, slot, product, sum);
    return;
  }
  const int i = a.matrix.rest_row[slot];
  const Real change =
      product * (Real)s.delta * (s.weight ? static_cast<const Real *>(s.weight)[i] : 1);
  if (s.dot_with)
    sum += (double)change * static_cast<const In *>(s.dot_with)[i];
  if (s.y)
    static_cast<Real *>(s.y)[i] += change;
}

// 2^shift lanes of a warp share a row.
template <class In, class Real>
__global__ void __launch_bounds__(threads)
    rest(const __grid_constant__ p7_sweep_args a, int shift, double *partials) {
  const p7_csr &m = a.matrix.rest;
  const Real *values = values_of<Real>(m.value);
  const In *x = static_cast<const In *>(a.sweep.x), *ghost = static_cast<const In *>(a.ghost);
  const int owned = a.matrix.columns, lanes = 1 << shift, lane = (int)threadIdx.x & (lanes - 1);
  const int tile = threads >> shift;
  double sum = 0;
  for (int64_t first = (int64_t)blockIdx.x * tile; first < m.rows;
       first += (int64_t)gridDim.x * tile) {
    const int64_t slot = first + (threadIdx.x >> shift);
    const int64_t end = slot < m.rows ? m.start[slot + 1] : 0;
    Real product = 0;
#pragma unroll 4
    for (int64_t at = slot < m.rows ? m.start[slot] + lane : 0; at < end; at += lanes) {
      const int column = __ldg(m.column + at);
      product += (values ? __ldg(values + at) : 1) *
                 __ldg(column < owned ? x + column : ghost + (column - owned));
    }
    for (int step = lanes / 2; step > 0; step /= 2)
      product += __shfl_down_sync(~0U, product, step);
    if (slot < m.rows && lane == 0)
      finish_rest<In, Real>(a, (int)slot, product, sum);
  }
  if (partials)
    p7_store_block_sums<1>(&sum, partials);
}

template <class Kernel, class... Arguments>
void launch(p7_device *device, bool summing, int64_t tiles, Kernel kernel,
            const Arguments &...arguments) {
  const int blocks = (int)(summing ? P7_MIN(tiles, p7_max_sum_blocks) : tiles);
  kernel<<<blocks, threads, 0, device->stream>>>(arguments...,
                                                 summing ? device->partials : nullptr);
  if (summing)
    p7_finish_sums(device, 1, blocks);
}

template <class In, class Real, class Finish, bool Coded>
void launch_band(p7_device *device, const p7_sweep_args &a, bool summing) {
  Common<Real> common;
  for (int k = 0; k < P7_MAX_DIAGONALS; k++)
    common.value[k] = (Real)a.matrix.common[k];
  launch(device, summing, p7_divide_up(a.matrix.rows, band_rows * threads),
         a.matrix.diagonals == unrolled_diagonals
             ? band<In, Real, Finish, Coded, unrolled_diagonals>
             : band<In, Real, Finish, Coded, 0>,
         a, common);
}

template <class In, class Real> struct Launchers {
  static void for_band(p7_device *device, const p7_sweep_args &a) {
    if (a.matrix.form == P7_FORM_CODED)
      launch_band<In, Real, Formula<In, Real>, true>(device, a, a.sweep.dot_with);
    else
      launch_band<In, Real, Formula<In, Real>, false>(device, a, a.sweep.dot_with);
  }

  static void for_sliced(p7_device *device, const p7_sweep_args &a) {
    const int64_t rows = a.matrix.rows;
    if (a.matrix.stored <= 2 * rows)
      launch(device, a.sweep.dot_with, p7_divide_up(rows, 4 * threads), sliced<In, Real, 4, 1>, a);
    else
      launch(device, a.sweep.dot_with, p7_divide_up(rows, threads), sliced<In, Real, 1, 4>, a);
  }

  static void for_rest(p7_device *device, const p7_sweep_args &a) {
    const p7_csr &m = a.matrix.rest;
    int shift = 0;
    while (shift < 5 && ((int64_t)m.rows << (shift + 2)) < m.entries)
      shift++;
    launch(device, a.sweep.dot_with, p7_divide_up(m.rows, threads >> shift), rest<In, Real>, a,
           shift);
  }
};

} // namespace

#define P7_SWEEP_ENTRY(word)                                                                       \
  extern "C" void p7_sweep_##word##_cuda(p7_device *device, const void *args, int64_t) {           \
    const auto &a = *static_cast<const p7_sweep_args *>(args);                                     \
    if (a.sweep.precision == P7_SWEEP_SINGLE)                                                      \
      Launchers<float, float>::for_##word(device, a);                                              \
    else if (a.sweep.precision == P7_SWEEP_MIXED)                                                  \
      Launchers<float, double>::for_##word(device, a);                                             \
    else                                                                                           \
      Launchers<double, double>::for_##word(device, a);                                            \
  }

P7_SWEEP_ENTRY(band)
P7_SWEEP_ENTRY(sliced)
P7_SWEEP_ENTRY(rest)

extern "C" void p7_sweep_advance_cuda(p7_device *device, const void *args, int64_t) {
  const auto &a = *static_cast<const p7_sweep_args *>(args);
  if (a.sweep.precision == P7_SWEEP_MIXED)
    launch_band<float, double, Advance<float, double>, true>(device, a, true);
  else
    launch_band<double, double, Advance<double, double>, true>(device, a, true);
}
