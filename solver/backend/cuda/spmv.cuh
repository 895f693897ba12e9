// What the GPU's sweeps share. In is the type of x and Real that of all else. Sweeps are bound by
// memory, so a thread issues all its loads, for several rows if they are short, before its first
// store.
#ifndef P7_BACKEND_CUDA_SPMV_CUH
#define P7_BACKEND_CUDA_SPMV_CUH

#include "solver/backend/cuda/device.cuh"
#include "solver/backend/spmv.h"

namespace {

constexpr int threads = p7_block_threads;

template <class Real> __host__ __device__ const Real *values_of(const p7_values &values) {
  if constexpr (sizeof(Real) == sizeof(float))
    return values.narrow;
  else
    return values.exact;
}

// A sweep's arguments, with its numbers in the kernel's precision.
template <class In, class Real> struct Sweep {
  p7_spmv_args args;
  const In *x;
  const Real *b, *weight;
  Real *y;
  Real alpha, gamma, delta;
  bool needs_own_x, dot_with_x, dot_with_b;
  double *partials; // null without a sum

  Sweep(const p7_device *device, const p7_spmv_args &a, bool summing)
      : args(a), x(static_cast<const In *>(a.sweep.x)), b(static_cast<const Real *>(a.sweep.b)),
        weight(static_cast<const Real *>(a.sweep.weight)), y(static_cast<Real *>(a.sweep.y)),
        alpha((Real)a.sweep.alpha), gamma((Real)a.sweep.gamma), delta((Real)a.sweep.delta),
        needs_own_x(a.sweep.alpha != 0 || a.sweep.dot_with == a.sweep.x),
        dot_with_x(a.sweep.dot_with == a.sweep.x), dot_with_b(a.sweep.dot_with && !dot_with_x),
        partials(summing ? device->partials : nullptr) {
    if (a.sweep.b == a.sweep.x && !weight) { // as in a first sweep from zero: spare the load
      alpha += gamma;
      b = nullptr;
      needs_own_x = true;
    }
  }
};

// The formula of p7_fused_spmv for one row. store returns the row's term of the dot product.
template <class In, class Real> struct Formula {
  Real b, weight;

  __device__ void load(const Sweep<In, Real> &s, int i) {
    b = s.b ? __ldcs(s.b + i) : 0;
    weight = s.weight ? __ldcs(s.weight + i) : 1;
  }

  __device__ Real store(const Sweep<In, Real> &s, int i, Real x, Real product) const {
    const Real y = s.alpha * x + weight * (s.gamma * b + s.delta * product);
    if (s.y)
      __stcs(s.y + i, y);
    return y * (s.dot_with_b ? b : x);
  }
};

template <class Kernel, class In, class Real, class... Others>
void launch(p7_device *device, int64_t tiles, Kernel kernel, const Sweep<In, Real> &s,
            const Others &...others) {
  const int blocks = (int)(s.partials ? P7_MIN(tiles, p7_max_sum_blocks) : tiles);
  kernel<<<blocks, threads, 0, device->stream>>>(s, others...);
  if (s.partials)
    p7_finish_sums(device, 1, blocks);
}

} // namespace

// Defines the entry that calls launch_WORD<In, Real>(device, sweep).
#define P7_SPMV_ENTRY(word)                                                                        \
  extern "C" void p7_spmv_##word##_cuda(p7_device *device, const void *args, int64_t) {            \
    const auto &a = *static_cast<const p7_spmv_args *>(args);                                      \
    const bool summing = a.sweep.dot_with;                                                         \
    if (a.sweep.precision == P7_SPMV_SINGLE)                                                       \
      launch_##word(device, Sweep<float, float>(device, a, summing));                              \
    else if (a.sweep.precision == P7_SPMV_MIXED)                                                   \
      launch_##word(device, Sweep<float, double>(device, a, summing));                             \
    else                                                                                           \
      launch_##word(device, Sweep<double, double>(device, a, summing));                            \
  }

#endif
