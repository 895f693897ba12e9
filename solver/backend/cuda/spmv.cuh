// What the GPU's fused SpMVs share. In is the type of x and Real that of all else. They are bound
// by memory, so a thread issues all its loads, for several rows if they are short, before its first
// store.
#ifndef P7_BACKEND_CUDA_SPMV_CUH
#define P7_BACKEND_CUDA_SPMV_CUH

#include "solver/backend/cuda/device.cuh"
#include "solver/backend/spmv.h"

namespace {

constexpr int threads = p7_block_threads;
constexpr int resident_blocks = 4; // of a multiprocessor, by their registers

template <class Real> __host__ __device__ const Real *values_of(const p7_values &values) {
  if constexpr (sizeof(Real) == sizeof(float))
    return values.narrow;
  else
    return values.exact;
}

// A fused SpMV's arguments, with its numbers in the kernel's precision.
template <class In, class Real> struct Fused {
  p7_spmv_args args;
  const In *x;
  const Real *b, *weight;
  Real *y;
  Real alpha, gamma, delta;
  bool needs_own_x, dot_with_x, dot_with_b;
  p7_device_sums *sums; // null without a sum

  Fused(const p7_device *device, const p7_spmv_args &a, bool summing)
      : args(a), x(static_cast<const In *>(a.fused.x)), b(static_cast<const Real *>(a.fused.b)),
        weight(static_cast<const Real *>(a.fused.weight)), y(static_cast<Real *>(a.fused.y)),
        alpha((Real)a.fused.alpha), gamma((Real)a.fused.gamma), delta((Real)a.fused.delta),
        needs_own_x(a.fused.alpha != 0 || a.fused.dot_with == a.fused.x),
        dot_with_x(a.fused.dot_with == a.fused.x), dot_with_b(a.fused.dot_with && !dot_with_x),
        sums(summing ? device->sums : nullptr) {
    if (a.fused.b == a.fused.x &&
        !weight) { // as in a first smoothing step from zero: spare the load
      alpha += gamma;
      b = nullptr;
      needs_own_x = true;
    }
  }
};

// The formula of p7_fused_spmv for one row. store returns the row's term of the dot product.
template <class In, class Real> struct Formula {
  Real b, weight;

  __device__ void load(const Fused<In, Real> &s, int i) {
    b = s.b ? __ldcs(s.b + i) : 0;
    weight = s.weight ? __ldcs(s.weight + i) : 1;
  }

  __device__ Real store(const Fused<In, Real> &s, int i, Real x, Real product) const {
    const Real y = s.alpha * x + weight * (s.gamma * b + s.delta * product);
    if (s.y)
      __stcs(s.y + i, y);
    return y * (s.dot_with_b ? b : x);
  }
};

template <int Resident = resident_blocks, class Kernel, class In, class Real, class... Others>
void launch(p7_device *device, int64_t tiles, Kernel kernel, const Fused<In, Real> &s,
            const Others &...others) {
  const int blocks = s.sums ? p7_sum_blocks(device, tiles, Resident) : (int)tiles;
  p7_queue(device, kernel, blocks, threads, s, others...);
  if (s.sums)
    p7_finish_sums(device, 1, blocks);
}

} // namespace

// Defines the entry that calls launch_WORD<In, Real>(device, fused).
#define P7_SPMV_ENTRY(word)                                                                        \
  extern "C" void p7_spmv_##word##_cuda(p7_device *device, const void *args, int64_t) {            \
    const auto &a = *static_cast<const p7_spmv_args *>(args);                                      \
    const bool summing = a.fused.dot_with;                                                         \
    if (a.fused.precision == P7_SPMV_SINGLE)                                                       \
      launch_##word(device, Fused<float, float>(device, a, summing));                              \
    else if (a.fused.precision == P7_SPMV_MIXED)                                                   \
      launch_##word(device, Fused<float, double>(device, a, summing));                             \
    else                                                                                           \
      launch_##word(device, Fused<double, double>(device, a, summing));                            \
  }

#endif
