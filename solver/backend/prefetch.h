/* Asks a CPU for the parts of a matrix that it will soon read. A GPU does nothing here. */
#ifndef P7_BACKEND_PREFETCH_H
#define P7_BACKEND_PREFETCH_H

#include "solver/backend/sparse.h"

/* For `count` elements of `size` bytes, `ahead` elements further on. They need not exist. */
P7_INLINE void p7_prefetch(const void *elements, size_t count, size_t size, size_t ahead) {
#ifdef __CUDA_ARCH__
  (void)elements, (void)count, (void)size, (void)ahead;
#else
  enum { CACHE_LINE = 64 };
  for (size_t at = 0; at < count * size; at += CACHE_LINE)
    __builtin_prefetch((const char *)elements + ahead * size + at);
#endif
}

/* For a kernel that takes one row after another. It crosses a slice in steps that a CPU does not
 * follow, so row i asks for its share of a later slice. */
P7_INLINE void p7_prefetch_slices(const p7_sparse *m, int32_t i) {
#ifdef __CUDA_ARCH__
  (void)m, (void)i;
#else
  enum { AHEAD = 32 * P7_SLICE };
  if (m->form != P7_FORM_SELL)
    return;
  const int64_t *start = m->slice_start + i / P7_SLICE;
  const size_t width = (size_t)(start[1] - start[0]) / P7_SLICE;
  const size_t share = (size_t)start[0] + (size_t)i % P7_SLICE * width;
  p7_prefetch(m->column + share, width, sizeof *m->column, AHEAD);
  if (m->value.exact)
    p7_prefetch(m->value.exact + share, width, sizeof *m->value.exact, AHEAD);
#endif
}

#endif
