/* Kernels: one body, valid as C11 and as CUDA C++, run once for each index.
 *
 *   typedef struct { double *y; const double *x; } p7_twice_args;
 *   P7_KERNEL(p7_twice) { a->y[i] = 2 * a->x[i]; }
 *   ...
 *   P7_LAUNCH(ctx, p7_twice, n, .y = y, .x = x);
 *
 * Bodies live in files named *_kernels.h, which the build expands for each back end. Such a file
 * includes no other *_kernels.h and no context. Indices run in any order and at once.
 *
 * A P7_REAL_KERNEL is built with p7_real as float and as double; its arrays are passed as void *.
 * A P7_SUM_KERNEL also adds to sum[0 .. count), in an order that repeats: see p7_sums_take.
 * A P7_MAX_KERNEL calls p7_raise on max[0 .. count); the results are merged into the zeroed device
 * array a->maxima.
 * A P7_REAL_TEAM_KERNEL is launched with n = 1. Its body runs in each thread of one `team`, which
 * is a block on a GPU and a single thread on the CPU, and may call p7_team_wait. */
#ifndef P7_BACKEND_KERNEL_H
#define P7_BACKEND_KERNEL_H

#include "solver/base/portable.h"

#include <string.h>

P7_BEGIN_C

struct p7_device;
typedef void p7_cpu_entry(const void *args, int64_t begin, int64_t end, double *sum);
typedef void p7_cuda_entry(struct p7_device *device, const void *args, int64_t n);

/* Tuned twins fill one in themselves. The CPU entry gets ranges of indices from many threads. */
typedef struct {
  const char *name;
  p7_cpu_entry *cpu;
  p7_cuda_entry *cuda;
  int grain; /* the fewest indices worth a CPU task; 0: a default for light bodies */
} p7_kernel;

P7_END_C

#ifdef P7_HAVE_CUDA
#define P7_IF_CUDA(entry) entry
#else
#define P7_IF_CUDA(entry) NULL
#endif

/* Compiles a CPU function for wider vector units too; the loader picks one. */
#if !defined(P7_NO_CLONES) && !defined(__clang__) && defined(NDEBUG)
#define P7_VECTORISED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define P7_VECTORISED
#endif

#ifdef P7_EXPAND_SINGLE
typedef float p7_real;
#else
typedef double p7_real;
#endif

#define P7_MAP_BODY(name) P7_INLINE void name##_body(const name##_args *a, int64_t i)
#define P7_SUM_BODY(name) P7_INLINE void name##_body(const name##_args *a, int64_t i, double *sum)
#define P7_MAX_BODY(name) P7_INLINE void name##_body(const name##_args *a, int64_t i, double *max)
#define P7_TEAM_BODY(name) P7_INLINE void name##_body(const name##_args *a, p7_team_thread team)

typedef struct {
  int thread, threads;
} p7_team_thread;

/* Returns when all threads of the team have called it, and shows each what the others stored. */
P7_INLINE void p7_team_wait(void) {
#ifdef __CUDA_ARCH__
  __syncthreads();
#endif
}

/* Tells the host that it may read what this thread has stored: see p7_await_flag. */
P7_INLINE void p7_flag_raise(int *flag) {
#ifdef __CUDA_ARCH__
  __threadfence_system();
#endif
  *(volatile int *)flag = 1;
}

/* An initialiser of zeros that neither language warns of. */
#ifdef __cplusplus
#define P7_ZEROED                                                                                  \
  {}
#else
#define P7_ZEROED                                                                                  \
  { 0 }
#endif

/* cpu/expand.h and cuda/expand.cuh define these to emit code. */
#ifndef P7_EMIT_MAP
#define P7_EMIT_MAP(name, suffix, attributes)
#define P7_EMIT_SUM(name, suffix, attributes, count)
#define P7_EMIT_MAX(name, count)
#define P7_EMIT_TEAM(name, suffix)
#endif

#ifdef P7_EXPAND_SINGLE
#define P7_EMIT_ONCE(code)
#define P7_EMIT_REAL_MAP(name) P7_EMIT_MAP(name, _single, P7_VECTORISED)
#define P7_EMIT_REAL_SUM(name, count) P7_EMIT_SUM(name, _single, P7_VECTORISED, count)
#define P7_EMIT_REAL_TEAM(name) P7_EMIT_TEAM(name, _single)
#else
#define P7_EMIT_ONCE(code) code
#define P7_EMIT_REAL_MAP(name) P7_EMIT_MAP(name, _double, P7_VECTORISED)
#define P7_EMIT_REAL_SUM(name, count) P7_EMIT_SUM(name, _double, P7_VECTORISED, count)
#define P7_EMIT_REAL_TEAM(name) P7_EMIT_TEAM(name, _double)
#endif

// clang-format off
#define P7_KERNEL(name) \
  extern const p7_kernel name##_kernel; \
  P7_MAP_BODY(name); P7_EMIT_ONCE(P7_EMIT_MAP(name, , )) P7_MAP_BODY(name)
#define P7_SUM_KERNEL(name, count) \
  extern const p7_kernel name##_kernel; \
  P7_SUM_BODY(name); P7_EMIT_ONCE(P7_EMIT_SUM(name, , , count)) P7_SUM_BODY(name)
#define P7_MAX_KERNEL(name, count) \
  extern const p7_kernel name##_kernel; \
  P7_MAX_BODY(name); P7_EMIT_ONCE(P7_EMIT_MAX(name, count)) P7_MAX_BODY(name)
#define P7_REAL_KERNEL(name) \
  extern const p7_kernel name##_kernel_single, name##_kernel_double; \
  P7_MAP_BODY(name); P7_EMIT_REAL_MAP(name) P7_MAP_BODY(name)
#define P7_REAL_SUM_KERNEL(name, count) \
  extern const p7_kernel name##_kernel_single, name##_kernel_double; \
  P7_SUM_BODY(name); P7_EMIT_REAL_SUM(name, count) P7_SUM_BODY(name)
#define P7_REAL_TEAM_KERNEL(name) \
  extern const p7_kernel name##_kernel_single, name##_kernel_double; \
  P7_TEAM_BODY(name); P7_EMIT_REAL_TEAM(name) P7_TEAM_BODY(name)
// clang-format on

/* Passes over NaN. */
P7_INLINE void p7_raise(double *max, double value) {
  if (value > *max)
    *max = value;
}

/* Integer atomics, whose results do not depend on order. There are none for floating-point sums. */

/* Returns the value before the addition. */
P7_INLINE int64_t p7_atomic_add(int64_t *target, int64_t value) {
#ifdef __CUDA_ARCH__
  return (int64_t)atomicAdd((unsigned long long *)target, (unsigned long long)value);
#else
  return __atomic_fetch_add(target, value, __ATOMIC_RELAXED);
#endif
}

/* May give an earlier value. */
P7_INLINE int64_t p7_atomic_read(const int64_t *source) {
#ifdef __CUDA_ARCH__
  return *source;
#else
  return __atomic_load_n(source, __ATOMIC_RELAXED);
#endif
}

/* Returns the value found, which equals `expected` if the swap took place. */
P7_INLINE int64_t p7_atomic_swap_if(int64_t *target, int64_t expected, int64_t value) {
#ifdef __CUDA_ARCH__
  return (int64_t)atomicCAS((unsigned long long *)target, (unsigned long long)expected,
                            (unsigned long long)value);
#else
  __atomic_compare_exchange_n(target, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return expected;
#endif
}

/* For rare events. A maximum over all indices is a P7_MAX_KERNEL's work. */
P7_INLINE void p7_atomic_max(int64_t *target, int64_t value) {
#ifdef __CUDA_ARCH__
  if (value > *target)
    atomicMax((long long *)target, (long long)value);
#else
  int64_t seen = __atomic_load_n(target, __ATOMIC_RELAXED);
  while (value > seen)
    seen = p7_atomic_swap_if(target, seen, value);
#endif
}

P7_INLINE int64_t p7_double_bits(double value) {
  int64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

P7_INLINE double p7_bits_double(int64_t bits) {
  double value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

/* *target = max(*target, |value|), with NaN above all: such doubles order like their bits. */
P7_INLINE void p7_atomic_max_abs(double *target, double value) {
  p7_atomic_max((int64_t *)target, p7_double_bits(value) & INT64_MAX);
}

P7_INLINE int p7_bit_count(uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __popc(bits);
#else
  return __builtin_popcount(bits);
#endif
}

#endif
