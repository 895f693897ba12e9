/* What lets one function body compile as C11 and as CUDA C++. */
#ifndef P7_BASE_PORTABLE_H
#define P7_BASE_PORTABLE_H

#include "solver/poisson7_extended.h"

#include <math.h>

#ifdef __CUDACC__
#define P7_INLINE static __host__ __device__ __forceinline__
#else
#define P7_INLINE static inline __attribute__((always_inline, unused))
#endif

#ifdef __cplusplus
#define P7_BEGIN_C extern "C" {
#define P7_END_C }
#else
#define P7_BEGIN_C
#define P7_END_C
#endif

/* The accumulators of the sum kernels, the bytes of p7_mailbox, and the recordings of replay.h. */
enum { P7_MAX_SUMS = 8, P7_MAILBOX_BYTES = 256, P7_REPLAY_SLOTS = 2 };

P7_INLINE size_t p7_precision_size(p7_precision precision) {
  return precision == P7_SINGLE ? sizeof(float) : sizeof(double);
}

P7_INLINE int64_t p7_divide_up(int64_t a, int64_t b) {
  return (a + b - 1) / b;
}

/* A bijection with good avalanche (the SplitMix64 finaliser): the source of all randomness. */
P7_INLINE uint64_t p7_hash(uint64_t x) {
  x += 0x9e3779b97f4a7c15ULL;
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9ULL;
  x = (x ^ (x >> 27)) * 0x94d049bb133111ebULL;
  return x ^ (x >> 31);
}

/* Of a value's bits and its place. For one place it is a bijection, so a sum of these shows any
 * change of a single value. The checksums of stored files depend on it. */
P7_INLINE uint64_t p7_hash_at(uint64_t bits, int64_t place) {
  return p7_hash(bits + 0xd1342543de82ef95ULL * (uint64_t)place);
}

/* Uniform in (0, 1). */
P7_INLINE double p7_hash_unit(uint64_t x) {
  return ((double)(p7_hash(x) >> 12) + 0.5) / 4503599627370496.0;
}

/* The first index in [0, n) whose element is not below `key`, or n. */
P7_INLINE int64_t p7_lower_bound(const int64_t *sorted, int64_t n, int64_t key) {
  int64_t low = 0;
  while (low < n) {
    const int64_t middle = low + (n - low) / 2;
    if (sorted[middle] < key)
      low = middle + 1;
    else
      n = middle;
  }
  return low;
}

#endif
