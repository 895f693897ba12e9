/* Turns a box kernel into CPU loops. A row's two end cells are peeled off, so that the rest is free
 * of branches. That is taken in vectorised runs of P7_LANES cells, which begin with cache lines.
 * The first and last runs overlap the others; they are found before anything is put, so a cell that
 * is put twice gets the same value. solver/backend/stencil.h includes this. */
#ifndef P7_BACKEND_CPU_STENCIL_H
#define P7_BACKEND_CPU_STENCIL_H

enum { P7_LANES = 16 }; /* a cache line of floats */

// clang-format off
#define P7_FOR_LANES(run, from, to, step) \
  for (int run = (from); run < (to); run += (step)) \
    _Pragma("omp simd") for (int lane = 0; lane < P7_LANES; lane++)

#define P7_RUN_VARIANT(function, variants, v) \
  if ((v) < (variants) && a.walk.variant == (v)) \
    return function(&a, begin, end, v);

/* The arguments are copied so that no store can alias them. */
#define P7_EMIT_VARIANTS(name, function, variants) \
  static double function##_any(const name##_args *args, int64_t begin, int64_t end) { \
    name##_args a = *args; \
    P7_RUN_VARIANT(function, variants, 0) P7_RUN_VARIANT(function, variants, 1) \
    P7_RUN_VARIANT(function, variants, 2) P7_RUN_VARIANT(function, variants, 3) \
    P7_RUN_VARIANT(function, variants, 4) P7_RUN_VARIANT(function, variants, 5) \
    P7_RUN_VARIANT(function, variants, 6) \
    return 0; \
  }

#define P7_EMIT_BOX(name, suffix, variants, group, begin_row) \
  P7_INLINE void name##_runs(const name##_args *a, int low, int high, int j, int k, int variant, \
                             double *totals) { \
    const int *size = a->walk.size, first[2] = {low, high - P7_LANES}; \
    const int from = low + (int)(-p7_flatten(size, low, j, k) & (P7_LANES - 1)); \
    const int to = from + (high - from) / P7_LANES * P7_LANES; \
    __typeof__(name##_find(a, (p7_cell){0})) found[2][P7_LANES]; \
    P7_FOR_LANES(end, from == low, 1 + (to < high), 1) \
      found[end][lane] = name##_find(a, p7_cell_at(size, first[end] + lane, j, k, variant, 1)); \
    P7_FOR_LANES(run, from, to, P7_LANES) { \
      const p7_cell cell = p7_cell_at(size, run + lane, j, k, variant, 1); \
      totals[lane] += name##_put(a, cell, name##_find(a, cell)); \
    } \
    P7_FOR_LANES(end, from == low, 1 + (to < high), 1) { \
      const int i = first[end] + lane; \
      const double term = name##_put(a, p7_cell_at(size, i, j, k, variant, 1), found[end][lane]); \
      totals[lane] += ((i < (end ? high : from)) & (i >= (end ? to : low))) ? term : 0; \
    } \
  } \
  P7_INLINE double name##_bulk(name##_args *a, int64_t begin, int64_t end, int variant) { \
    const p7_walk *walk = &a->walk; \
    double total = 0, totals[P7_LANES] = {0}; \
    int at[3]; \
    for (p7_unflatten(walk->count, begin, at); begin < end; at[0] = 0) { \
      const int length = (int)P7_MIN(walk->count[0] - at[0], end - begin); \
      const int from = walk->first[0] + at[0], to = from + length; \
      const int j = walk->first[1] + at[1], k = walk->first[2] + at[2]; \
      const int low = P7_MAX(from, 1), inner_end = P7_MIN(to, walk->size[0] - 1); \
      const int high = inner_end - low < P7_LANES ? low : inner_end; \
      begin_row(a, j, k); \
      if (high > low) \
        name##_runs(a, low, high, j, k, variant, totals); \
      for (int i = from == 0 ? 0 : high; i < to; i = i == 0 ? high : i + 1) { \
        const p7_cell cell = p7_cell_at(walk->size, i, j, k, variant, 0); \
        total += name##_put(a, cell, name##_find(a, cell)); \
      } \
      begin += length; \
      at[1] = at[1] + 1 < walk->count[1] ? at[1] + 1 : 0; \
      at[2] += at[1] == 0; \
    } \
    for (int lane = 0; lane < P7_LANES; lane++) \
      total += totals[lane]; \
    return total; \
  } \
  P7_INLINE double name##_shell(const name##_args *a, int64_t begin, int64_t end, int variant) { \
    double total = 0; \
    for (int64_t i = begin; i < end; i++) { \
      const p7_cell cell = p7_shell_cell(&a->walk, i, variant); \
      total += name##_put(a, cell, name##_find(a, cell)); \
    } \
    return total; \
  } \
  P7_VECTORISED P7_EMIT_VARIANTS(name, name##_bulk, variants) \
  P7_EMIT_VARIANTS(name, name##_shell, variants) \
  static void name##_cpu(const void *args, int64_t begin, int64_t end, double *sum) { \
    const name##_args *a = args; \
    const double total = a->walk.shell ? name##_shell_any(a, begin, end) \
                                       : name##_bulk_any(a, begin, end); \
    sum[0] += a->walk.sum ? total : 0; \
  } \
  p7_cuda_entry name##_cuda##suffix; \
  const p7_kernel name##_kernel##suffix = {#name, name##_cpu, P7_IF_CUDA(name##_cuda##suffix), 0};
// clang-format on

#endif
