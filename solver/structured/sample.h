/* A level is judged by a sample of its cells, which no partition changes. */
#ifndef P7_STRUCTURED_SAMPLE_H
#define P7_STRUCTURED_SAMPLE_H

#include "solver/structured/axis.h"
#include "solver/structured/field.h"

/* The fewest give a mean to about a percent; a larger level gets more, to meet its rare islands, at
 * a small part of the cost of one pass. */
P7_INLINE int64_t p7_sample_count(int64_t cells) {
  const int64_t fewest = 8192, cells_per_sample = 512, most = 1 << 20;
  return P7_MIN(P7_MIN(fewest + cells / cells_per_sample, most), cells);
}

/* False if that cell lies in another rank's box. */
P7_INLINE bool p7_sample_cell(const p7_axis axes[3], const p7_brick *brick, int64_t sample,
                              int at[3]) {
  for (int d = 0; d < 3; d++) {
    const uint64_t cells = (uint64_t)p7_axis_cells(axes[d]);
    at[d] = (int)(p7_hash((uint64_t)(3 * sample + d)) % cells) - brick->first[d];
    if (at[d] < 0 || at[d] >= brick->size[d])
      return false;
  }
  return true;
}

#endif
