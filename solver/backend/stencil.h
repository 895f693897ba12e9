/* Box kernels: one body, run for each cell of a three-dimensional box, in vectorised rows on the
 * CPU and in tiles that march along z on a GPU. In a *_kernels.h file:
 *
 *   typedef struct { p7_walk walk; ... } p7_blur_args;
 *   P7_INLINE p7_found p7_blur_find(const p7_blur_args *a, p7_cell cell) { ... }
 *   P7_INLINE double p7_blur_put(const p7_blur_args *a, p7_cell cell, p7_found found) { ... }
 *   P7_REAL_BOX_KERNEL(p7_blur, variants, group)
 *
 * `find` only reads, so that a thread can have the loads of several cells in flight. `put` stores
 * the cell's result and returns its term of a sum. p7_found may be any type. */
#ifndef P7_BACKEND_STENCIL_H
#define P7_BACKEND_STENCIL_H

#include "solver/backend/kernel.h"

#ifdef __CUDA_ARCH__
#define P7_ON_CPU false
#define P7_UNROLL_ON_GPU _Pragma("unroll")
#else
#define P7_ON_CPU true
#define P7_UNROLL_ON_GPU
#endif

#if defined(__CUDACC__) || !defined(NDEBUG)
#define P7_UNROLL P7_UNROLL_ON_GPU
#else
#define P7_UNROLL _Pragma("GCC unroll 27")
#endif

/* A launch covers either the bulk, a box within the box, or the shell around it. */
typedef struct {
  int size[3];
  int first[3], count[3]; /* the bulk */
  int variant;
  bool shell;
  bool sum; /* accumulator 0 += the terms */
} p7_walk;

typedef struct {
  int at[3];
  int64_t index;
  /* The rest are constants where the body is compiled. */
  int variant;
  int inner; /* a bit for each axis along which both neighbours are known to lie in the box */
  bool shell;
} p7_cell;

P7_INLINE int64_t p7_volume(const int size[3]) {
  return (int64_t)size[0] * size[1] * size[2];
}

/* An x-y plane must have fewer than 2^31 cells. */
P7_INLINE int64_t p7_flatten(const int size[3], int i, int j, int k) {
  return (int64_t)(size[0] * size[1]) * k + (i + size[0] * j);
}

P7_INLINE void p7_unflatten(const int size[3], int64_t index, int at[3]) {
  if (index <= UINT32_MAX) { /* such divisions are several times faster */
    const uint32_t line = (uint32_t)index / (uint32_t)size[0];
    at[0] = (int)((uint32_t)index - line * (uint32_t)size[0]);
    at[2] = (int)(line / (uint32_t)size[1]);
    at[1] = (int)(line % (uint32_t)size[1]);
    return;
  }
  const int64_t row = index / size[0];
  at[0] = (int)(index - row * size[0]);
  at[2] = (int)(row / size[1]);
  at[1] = (int)(row - (int64_t)at[2] * size[1]);
}

P7_INLINE p7_cell p7_cell_at(const int size[3], int i, int j, int k, int variant, int inner) {
  const p7_cell cell = {{i, j, k}, p7_flatten(size, i, j, k), variant, inner, false};
  return cell;
}

/* The shell is numbered slab by slab: those across z, what is left across y, then across x. */
P7_INLINE p7_cell p7_shell_cell(const p7_walk *walk, int64_t index, int variant) {
  const int *size = walk->size, *count = walk->count;
  const int64_t across_z = (int64_t)(size[0] * size[1]) * (size[2] - count[2]);
  const int64_t across_y = (int64_t)(size[0] * (size[1] - count[1])) * count[2];
  const int axis = index < across_z ? 2 : index < across_z + across_y;
  const int extent[3] = {size[0] - (axis == 0) * count[0],
                         axis == 0 ? count[1] : size[1] - (axis == 1) * count[1], 0};
  int at[3];
  p7_unflatten(extent, index - (axis < 2 ? across_z : 0) - (axis < 1 ? across_y : 0), at);
  P7_UNROLL for (int d = 0; d < 3; d++) at[d] += d > axis ? walk->first[d]
                                                 : d == axis && at[d] >= walk->first[d] ? count[d]
                                                                                        : 0;
  p7_cell cell = p7_cell_at(walk->size, at[0], at[1], at[2], variant, 0);
  cell.shell = true;
  return cell;
}

#if defined(P7_BACKEND_CUDA_EXPAND_CUH)
#include "solver/backend/cuda/stencil.cuh"
#elif defined(P7_BACKEND_CPU_EXPAND_H)
#include "solver/backend/cpu/stencil.h"
#else
#define P7_EMIT_BOX(name, suffix, variants, group, begin_row)
#endif

#ifdef P7_EXPAND_SINGLE
#define P7_EMIT_REAL_BOX(name, ...) P7_EMIT_BOX(name, _single, __VA_ARGS__)
#else
#define P7_EMIT_REAL_BOX(name, ...) P7_EMIT_BOX(name, _double, __VA_ARGS__)
#endif

/* The body is compiled for each variant from 0 to variants - 1, at most seven. `group`, an
 * expression in `variant`, is how many cells' loads a GPU thread has in flight together. */
#define P7_REAL_BOX_KERNEL(name, variants, group)                                                  \
  P7_REAL_BOX_KERNEL_BY_ROWS(name, variants, group, P7_NO_ROW_STATE)
#define P7_NO_ROW_STATE(args, j, k) (void)0

/* The CPU also calls begin_row(args, j, k) on its own copy of the arguments before each row. What
 * that stores there holds for the cells that are inner along x, and stays in registers. */
#define P7_REAL_BOX_KERNEL_BY_ROWS(name, variants, group, begin_row)                               \
  extern const p7_kernel name##_kernel_single, name##_kernel_double;                               \
  P7_EMIT_REAL_BOX(name, variants, group, begin_row)

/* Before a box kernel whose variant 0 fits 64 registers in single precision. A GPU then holds four
 * of its blocks, however the compiler would choose. */
#if defined(P7_BACKEND_CUDA_EXPAND_CUH) && defined(P7_EXPAND_SINGLE)
#define P7_LEAN_BOX(name) template <> constexpr bool p7_is_lean<name##_args> = true;
#else
#define P7_LEAN_BOX(name)
#endif

/* Before a box kernel that writes the arrays which it reads. A GPU loses a third of its speed on
 * those if two warps share a cache line, so its tiles then follow the lines. */
#ifdef P7_BACKEND_CUDA_EXPAND_CUH
#define P7_IN_PLACE_BOX(name) template <> constexpr bool p7_is_in_place<name##_args> = true;
#else
#define P7_IN_PLACE_BOX(name)
#endif

#define P7_KERNEL_OF(name, precision)                                                              \
  ((precision) == P7_SINGLE ? &name##_kernel_single : &name##_kernel_double)

#endif
