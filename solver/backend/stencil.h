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
  bool row_ends; /* the bulk reads the ghosts across x */
  bool sum;      /* accumulator 0 += the terms */
} p7_walk;

typedef struct {
  int at[3];
  int64_t index;
  /* The rest are constants where the body is compiled. */
  int variant;
  int inner; /* a bit for each axis along which both neighbours are known to lie in the box */
  bool shell, row_ends;
} p7_cell;

/* A bit for each axis along which the cell may have a ghost for a neighbour. */
P7_INLINE int p7_cell_ghosts(p7_cell cell) {
  return cell.shell ? 7 : cell.row_ends;
}

P7_INLINE int64_t p7_volume(const int size[3]) {
  return (int64_t)size[0] * size[1] * size[2];
}

/* An x-y plane must have fewer than 2^31 cells. */
P7_INLINE int64_t p7_flatten(const int size[3], int i, int j, int k) {
  return (int64_t)(size[0] * size[1]) * k + (i + size[0] * j);
}

P7_INLINE void p7_unflatten(const int size[3], int64_t index, int at[3]) {
  const int64_t row = index / size[0];
  at[0] = (int)(index - row * size[0]);
  at[2] = (int)(row / size[1]);
  at[1] = (int)(row - (int64_t)at[2] * size[1]);
}

P7_INLINE p7_cell p7_cell_at(const int size[3], int i, int j, int k, int variant, int inner) {
  const p7_cell cell = {{i, j, k}, p7_flatten(size, i, j, k), variant, inner, false, false};
  return cell;
}

/* The shell is numbered slab by slab: those across z, what is left across y, then across x. */
P7_INLINE p7_cell p7_shell_cell(const p7_walk *walk, int64_t index, int variant) {
  int axis = 2, extent[3], at[3];
  for (;; axis--) {
    for (int d = 0; d < 3; d++)
      extent[d] = (d > axis ? 0 : walk->size[d]) + ((d > axis) - (d == axis)) * walk->count[d];
    if (axis == 0 || index < p7_volume(extent))
      break;
    index -= p7_volume(extent);
  }
  p7_unflatten(extent, index, at);
  for (int d = 0; d < 3; d++)
    at[d] += d > axis ? walk->first[d] : d == axis && at[d] >= walk->first[d] ? walk->count[d] : 0;
  p7_cell cell = p7_cell_at(walk->size, at[0], at[1], at[2], variant, 0);
  cell.shell = true;
  return cell;
}

#if defined(P7_BACKEND_CUDA_EXPAND_CUH)
#include "solver/backend/cuda/stencil.cuh"
#elif defined(P7_BACKEND_CPU_EXPAND_H)
#include "solver/backend/cpu/stencil.h"
#else
#define P7_EMIT_BOX(name, suffix, variants, group, blocks, begin_row)
#endif

#ifdef P7_EXPAND_SINGLE
#define P7_EMIT_REAL_BOX(name, ...) P7_EMIT_BOX(name, _single, __VA_ARGS__)
#else
#define P7_EMIT_REAL_BOX(name, ...) P7_EMIT_BOX(name, _double, __VA_ARGS__)
#endif

/* The body is compiled for each variant from 0 to variants - 1, at most seven. `group`, an
 * expression in `variant`, is how many cells' loads a GPU thread has in flight together. */
#define P7_REAL_BOX_KERNEL(name, variants, group)                                                  \
  P7_DECLARE_BOX(name, variants, group, 0, P7_NO_ROW_STATE)
#define P7_NO_ROW_STATE(args, j, k) (void)0

/* A launch may set walk.row_ends where `blocks`, an expression in `variant`, is not 0. It is the
 * number of GPU blocks that a multiprocessor must then hold, lest the row ends' registers slow all
 * threads. */
#define P7_REAL_BOX_KERNEL_WITH_ROW_ENDS(name, variants, group, blocks)                            \
  P7_DECLARE_BOX(name, variants, group, blocks, P7_NO_ROW_STATE)

/* The CPU also calls begin_row(args, j, k) on its own copy of the arguments before each row. What
 * that stores there holds for the cells that are inner along x, and stays in registers. */
#define P7_REAL_BOX_KERNEL_BY_ROWS(name, variants, group, begin_row)                               \
  P7_DECLARE_BOX(name, variants, group, 0, begin_row)

#define P7_DECLARE_BOX(name, ...)                                                                  \
  extern const p7_kernel name##_kernel_single, name##_kernel_double;                               \
  P7_EMIT_REAL_BOX(name, __VA_ARGS__)

#define P7_KERNEL_OF(name, precision)                                                              \
  ((precision) == P7_SINGLE ? &name##_kernel_single : &name##_kernel_double)

#endif
