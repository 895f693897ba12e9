/* Turns a box kernel into CPU loops: rows whose two end cells are peeled off, so that the rest is
 * free of branches and vectorises. solver/backend/stencil.h includes this. */
#ifndef P7_BACKEND_CPU_STENCIL_H
#define P7_BACKEND_CPU_STENCIL_H

// clang-format off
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
  P7_INLINE double name##_cell(const name##_args *a, int i, int j, int k, int variant, int inner) { \
    const p7_cell cell = p7_cell_at(a->walk.size, i, j, k, variant, inner); \
    return name##_put(a, cell, name##_find(a, cell)); \
  } \
  P7_INLINE double name##_bulk(name##_args *a, int64_t begin, int64_t end, int variant) { \
    const p7_walk *walk = &a->walk; \
    double total = 0; \
    int at[3]; \
    for (p7_unflatten(walk->count, begin, at); begin < end; at[0] = 0) { \
      const int length = (int)P7_MIN(walk->count[0] - at[0], end - begin); \
      const int from = walk->first[0] + at[0], to = from + length; \
      const int j = walk->first[1] + at[1], k = walk->first[2] + at[2]; \
      const int last = walk->size[0] - 1, low = P7_MAX(from, 1), high = P7_MIN(to, last); \
      begin_row(a, j, k); \
      _Pragma("omp simd reduction(+ : total)") \
      for (int i = low; i < high; i++) \
        total += name##_cell(a, i, j, k, variant, 1); \
      for (int i = from == 0 ? 0 : last; i < to; i += P7_MAX(last, 1)) \
        total += name##_cell(a, i, j, k, variant, 0); \
      begin += length; \
      at[1] = at[1] + 1 < walk->count[1] ? at[1] + 1 : 0; \
      at[2] += at[1] == 0; \
    } \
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
