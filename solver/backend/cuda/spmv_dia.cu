// Fused SpMVs over diagonals.
#include "solver/backend/cuda/spmv.cuh"

namespace {

constexpr int thread_rows = 4, tile = thread_rows * threads;
// Marching pays where a plane is several tiles, and must leave several waves of tasks. Longer
// marches would gain little: only their first step misses the cache.
constexpr int fewest_plane_tiles = 8, fewest_tasks = 4096, most_steps = 12;

// A block takes a tile of consecutive rows, then the tiles about one longest offset further on,
// whose values of x it has just brought into its cache.
template <class Real> struct Plan {
  int stride, stride_tiles, steps;
  int64_t tasks;
  unsigned last_tasks; // reach beyond the end of x and are slow, so they go first
  Real common[P7_MAX_DIAGONALS];

  explicit Plan(const p7_sparse &m) {
    const int longest = m.offset[m.diagonals - 1] / 32 * 32;
    const bool marches = longest >= fewest_plane_tiles * tile && m.rows >= fewest_tasks * tile;
    stride = marches ? longest : tile;
    stride_tiles = (int)p7_divide_up(stride, tile);
    steps = marches ? (int)P7_MIN(m.rows / (fewest_tasks * tile), most_steps) : 1;
    tasks = stride_tiles * p7_divide_up(m.rows, (int64_t)steps * stride);
    last_tasks = marches ? 0 : (unsigned)P7_MIN(longest / tile + 2, tasks);
    for (int k = 0; k < P7_MAX_DIAGONALS; k++)
      common[k] = (Real)m.common[k];
  }
};

// The advance of CG for one row.
template <class In> struct Advance {
  double r, solution;

  __device__ void load(const Fused<In, double> &s, int i) {
    r = __ldcs(s.b + i);
    solution = __ldcs(s.args.solution + i);
  }

  __device__ double store(const Fused<In, double> &s, int i, double p, double product) const {
    const auto [alpha, scale] = p7_step_length_read(s.args.length);
    const double next = p7_step_along(r, -alpha, product);
    __stcs(s.y + i, next);
    __stcs(s.args.solution + i, p7_step_along(solution, alpha, p));
    if (s.args.scaled)
      __stcs(static_cast<In *>(s.args.scaled) + i, (In)(scale * next));
    return next * next;
  }
};

// One thread for each 64 bytes.
template <class T> __device__ void prefetch_tile(const T *array, int64_t first) {
  constexpr int sector = 64 / sizeof(T);
  if (array && threadIdx.x * sector < tile)
    asm volatile("prefetch.global.L2 [%0];" ::"l"(array + first + threadIdx.x * sector));
}

// Coded rows are too short to hide the memory's latency, so a block asks for its next tile early.
template <class In, class Real> __device__ void prefetch(const Fused<In, Real> &s, int64_t first) {
  const p7_sparse &m = s.args.matrix;
  prefetch_tile(s.x, first + m.offset[m.diagonals - 1]);
  prefetch_tile(s.b, first);
  prefetch_tile(m.code, first);
}

// A coded row whose diagonals lie inside x.
template <class In, class Real, int Diagonals>
__device__ __noinline__ Real uncommon_row(const Fused<In, Real> &s, int i, int code) {
  const p7_sparse &m = s.args.matrix;
  const int diagonals = Diagonals ? Diagonals : m.diagonals;
  const Real *value = values_of<Real>(m.value) + code * diagonals;
  Real product = 0;
#pragma unroll P7_UNROLLED_DIAGONALS
  for (int k = 0; k < diagonals; k++)
    product += __ldg(value + k) * __ldg(s.x + (i + m.offset[k]));
  return product;
}

// Those of the rows i, i + threads, ... that are below `end`. All their diagonals lie inside x.
template <class In, class Real, class Finish, bool Coded, int Diagonals>
__device__ Real inner_rows(const Fused<In, Real> &s, const Real *common, int i, int end) {
  const p7_sparse &m = s.args.matrix;
  Finish finish[thread_rows];
  Real product[thread_rows] = {}, own[thread_rows], sum = 0;
  int code[thread_rows];
#pragma unroll
  for (int r = 0; r < thread_rows; r++) {
    code[r] = Coded ? __ldcs(m.code + i + r * threads) : 0;
    finish[r].load(s, i + r * threads);
  }
#pragma unroll P7_UNROLLED_DIAGONALS
  for (int k = (Diagonals ? Diagonals : m.diagonals) - 1; k >= 0; k--) {
    const In *column = s.x + (i + m.offset[k]);
    const Real *value = Coded ? nullptr : values_of<Real>(m.value) + m.shift[k] + i;
#pragma unroll
    for (int r = 0; r < thread_rows; r++) {
      const Real x = __ldg(column + r * threads);
      product[r] += (Coded ? common[k] : __ldg(value + r * threads)) * x;
      own[r] = k == (Diagonals ? Diagonals / 2 : m.centre) ? x : own[r];
    }
  }
#pragma unroll
  for (int r = 0; r < thread_rows; r++) {
    if (code[r])
      product[r] = uncommon_row<In, Real, Diagonals>(s, i + r * threads, code[r]);
    if (i + r * threads < end)
      sum += finish[r].store(s, i + r * threads, own[r], product[r]);
  }
  return sum;
}

// A value that would reach outside x is zero.
template <class In, class Real, class Finish, bool Coded, int Diagonals>
__device__ __noinline__ Real outer_row(const Fused<In, Real> &s, int i) {
  const p7_sparse &m = s.args.matrix;
  const Real *values = values_of<Real>(m.value);
  Finish finish;
  finish.load(s, i);
  Real product = 0;
  const int code = Coded ? m.code[i] : 0, diagonals = Diagonals ? Diagonals : m.diagonals;
#pragma unroll P7_UNROLLED_DIAGONALS
  for (int k = 0; k < diagonals; k++) {
    const Real value = __ldg(values + (Coded ? code * diagonals + k : m.shift[k] + i));
    product += value * __ldg(s.x + P7_MIN(P7_MAX((int64_t)i + m.offset[k], 0), m.rows - 1));
  }
  return finish.store(s, i, s.x[i], product);
}

template <class In, class Real, class Finish, bool Coded, int Diagonals>
__global__ void __launch_bounds__(threads, Diagonals ? 4 : 3)
    dia(const __grid_constant__ Fused<In, Real> s, const __grid_constant__ Plan<Real> plan) {
  p7_await_turn();
  const p7_sparse &m = s.args.matrix;
  const int64_t lowest = -m.offset[0], highest = (int64_t)m.rows - tile - m.offset[m.diagonals - 1];
  double sum = 0;
  for (unsigned turn = blockIdx.x; turn < plan.tasks; turn += gridDim.x) {
    const unsigned task =
        (turn < plan.last_tasks ? (unsigned)plan.tasks : 0) + turn - plan.last_tasks;
    const int within = (int)(task % plan.stride_tiles) * tile,
              length = min(tile, plan.stride - within);
    int64_t first = (int64_t)(task / plan.stride_tiles) * plan.steps * plan.stride + within;
    for (int step = 0; step < plan.steps; step++, first += plan.stride) {
      if (Coded && sizeof(Real) == sizeof(float) && step + 1 < plan.steps &&
          first + plan.stride <= highest)
        prefetch(s, first + plan.stride);
      if (first >= lowest && first <= highest)
        sum += inner_rows<In, Real, Finish, Coded, Diagonals>(
            s, plan.common, (int)(first + threadIdx.x), (int)first + length);
      else
        for (int64_t i = first + threadIdx.x; i < P7_MIN(first + length, m.rows); i += threads)
          sum += outer_row<In, Real, Finish, Coded, Diagonals>(s, (int)i);
    }
  }
  if (s.sums)
    p7_store_block_sums<1>(&sum, s.sums);
}

template <class Finish, bool Coded, class In, class Real>
void launch_form(p7_device *device, const Fused<In, Real> &s) {
  const p7_sparse &m = s.args.matrix;
  const Plan<Real> plan(m);
  const bool unrolled = m.diagonals == P7_UNROLLED_DIAGONALS && m.centre == m.diagonals / 2;
  launch(device, plan.tasks,
         unrolled ? dia<In, Real, Finish, Coded, P7_UNROLLED_DIAGONALS>
                  : dia<In, Real, Finish, Coded, 0>,
         s, plan);
}

template <class In, class Real> void launch_dia(p7_device *device, const Fused<In, Real> &s) {
  if (s.args.matrix.form == P7_FORM_CODED)
    launch_form<Formula<In, Real>, true>(device, s);
  else
    launch_form<Formula<In, Real>, false>(device, s);
}

} // namespace

P7_SPMV_ENTRY(dia)

extern "C" void p7_spmv_advance_cuda(p7_device *device, const void *args, int64_t) {
  const auto &a = *static_cast<const p7_spmv_args *>(args);
  if (a.fused.precision == P7_SPMV_MIXED)
    launch_form<Advance<float>, true>(device, Fused<float, double>(device, a, true));
  else
    launch_form<Advance<double>, true>(device, Fused<double, double>(device, a, true));
}
