/* Fused SpMVs on the CPU. */
#include "solver/backend/spmv.h"
#include "solver/backend/blocks.h"
#include "solver/backend/prefetch.h"

enum {
  BLOCK = 8 * P7_SLICE, /* rows whose products stay in the first cache */
  DOT_LANES = 16,       /* two of the widest vector registers */
  GRAIN = 128           /* slices per task: as many rows as a light kernel's task has */
};
/* The diagonals of the stencils in two dimensions. */
enum { PLANE_STAR = 5, PLANE_BOX = 9 };
/* Gathers leave a processor too little room to run ahead in the matrix by itself. */
enum { QUAD = 4, PREFETCHED = 512 };

/* Two column indices in one load, the first in the lower half. Holes become 0. */
P7_INLINE uint64_t column_pair(const int32_t *column, bool holes) {
  uint64_t pair;
  memcpy(&pair, column, sizeof pair);
  return holes ? pair & ~((pair >> 31 & 0x100000001) * 0xffffffff) : pair;
}

/* Separate lanes let the sum vectorise in an order that does not depend on the processor. */
#define P7_ADD_DOT(sum, count, x, y)                                                               \
  do {                                                                                             \
    double lanes[DOT_LANES] = {0};                                                                 \
    const int whole = (count) / DOT_LANES * DOT_LANES;                                             \
    for (int r = 0; r < whole; r += DOT_LANES)                                                     \
      for (int l = 0; l < DOT_LANES; l++)                                                          \
        lanes[l] += (double)(x)[r + l] * (double)(y)[r + l];                                       \
    for (int r = whole; r < (count); r++)                                                          \
      (sum)[0] += (double)(x)[r] * (double)(y)[r];                                                 \
    for (int l = 0; l < DOT_LANES && whole; l++)                                                   \
      (sum)[0] += lanes[l];                                                                        \
  } while (0)

#define IN double
#define REAL double
#define VALUES exact
#define NAME(word) word##_double
#include "solver/backend/cpu/spmv_typed.h"

#define IN float
#define REAL float
#define VALUES narrow
#define NAME(word) word##_single
#include "solver/backend/cpu/spmv_typed.h"

#define IN float
#define REAL double
#define VALUES exact
#define NAME(word) word##_mixed
#include "solver/backend/cpu/spmv_typed.h"

typedef void typed_spmv(const p7_spmv_args *a, int64_t begin, int64_t end, double *sum);

/* Defines a kernel whose index stands for `unit` rows, up to `limit`. `profiled` is its
 * name in reports. */
#define SPMV_KERNEL(word, profiled, unit, limit)                                                   \
  static void word(const void *args, int64_t begin, int64_t end, double *sum) {                    \
    static typed_spmv *const typed[] = {[P7_SPMV_DOUBLE] = word##_double,                          \
                                        [P7_SPMV_SINGLE] = word##_single,                          \
                                        [P7_SPMV_MIXED] = word##_mixed};                           \
    p7_spmv_args a = *(const p7_spmv_args *)args;                                                  \
    a.fused.delta = a.length ? -a.length->alpha : a.fused.delta;                                   \
    if (!a.length || a.fused.delta != 0)                                                           \
      typed[a.fused.precision](&a, begin * (unit), P7_MIN(end * (unit), a.matrix.limit), sum);     \
  }                                                                                                \
  p7_cuda_entry p7_spmv_##word##_cuda;                                                             \
  const p7_kernel p7_spmv_##word##_kernel = {profiled, word, P7_IF_CUDA(p7_spmv_##word##_cuda),    \
                                             GRAIN};

SPMV_KERNEL(dia, "p7_sweep_band", P7_SLICE, rows)
SPMV_KERNEL(sell, "p7_sweep_sliced", P7_SLICE, rows)
SPMV_KERNEL(advance, "p7_sweep_advance", P7_SLICE, rows)
SPMV_KERNEL(blocks, "p7_sweep_blocks", P7_SLICE, block.rows)
SPMV_KERNEL(rest, "p7_sweep_rest", 1, rest.rows)
