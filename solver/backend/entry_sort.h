/* Sorts the entries of one row by their columns, within a kernel. */
#ifndef P7_BACKEND_ENTRY_SORT_H
#define P7_BACKEND_ENTRY_SORT_H

#include "solver/backend/kernel.h"

P7_INLINE void p7_entries_swap(int32_t *column, double *value, int64_t j, int64_t k) {
  const int32_t c = column[j];
  const double v = value[j];
  column[j] = column[k];
  value[j] = value[k];
  column[k] = c;
  value[k] = v;
}

P7_INLINE void p7_entries_sift(int32_t *column, double *value, int64_t root, int64_t n) {
  for (int64_t child = 2 * root + 1; child < n; root = child, child = 2 * root + 1) {
    child += child + 1 < n && column[child + 1] > column[child];
    if (column[root] >= column[child])
      return;
    p7_entries_swap(column, value, root, child);
  }
}

/* Heapsort: in place, and n log n for a row of any length. */
P7_INLINE void p7_entries_sort(int32_t *column, double *value, int64_t n) {
  for (int64_t root = n / 2 - 1; root >= 0; root--)
    p7_entries_sift(column, value, root, n);
  for (int64_t last = n - 1; last > 0; last--) {
    p7_entries_swap(column, value, 0, last);
    p7_entries_sift(column, value, 0, last);
  }
}

#endif
