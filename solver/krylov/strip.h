/* A kernel that reads many vectors takes a strip of rows for each index, and one vector after
 * another within it. That lets a CPU use its vector units; a GPU's strip is one row. */
#ifndef P7_KRYLOV_STRIP_H
#define P7_KRYLOV_STRIP_H

#include "solver/backend/kernel.h"

#ifdef __CUDACC__
enum { P7_STRIP = 1 };
#define P7_STRIP_SIMD(...)
#else
enum { P7_STRIP = 256 };
#define P7_STRIP_PRAGMA(text) _Pragma(#text)
/* The empty statement keeps GCC from fusing the loops of two vectors, which it does with gathers.
 */
#define P7_STRIP_SIMD(...)                                                                         \
  __asm__ volatile("");                                                                            \
  P7_STRIP_PRAGMA(omp simd __VA_ARGS__)
#endif

/* The rows of strip i, of `rows` in all. */
P7_INLINE int p7_strip_rows(int64_t rows, int64_t i) {
  return P7_STRIP == 1 ? 1 : (int)P7_MIN(rows - i * P7_STRIP, (int64_t)P7_STRIP);
}

#endif
