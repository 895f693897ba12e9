/* The inverse W of a matrix's diagonal, or of its diagonal blocks, as kernels read it. */
#ifndef P7_AMG_NODE_WEIGHTS_H
#define P7_AMG_NODE_WEIGHTS_H

#include "solver/backend/kernel.h"

/* Larger nodes are smoothed row by row. */
enum { P7_LARGEST_INVERTED = 6 };

typedef struct {
  void *value; /* `span` for each row, from that of the first node's first unknown on */
  int span;    /* the size of W's blocks */
  int lead;    /* the rows of the first node that an earlier rank has */
  int32_t rows;
} p7_node_weights;

/* The entries of a row of W: value[at + j] for the columns j from `begin` up to `end`. */
typedef struct {
  int64_t at;
  int32_t begin, end;
} p7_node_weights_row;

P7_INLINE p7_node_weights_row p7_node_weights_open(const p7_node_weights *w, int64_t i) {
  const int32_t first = (int32_t)i - (int32_t)((uint32_t)(i + w->lead) % (uint32_t)w->span);
  const p7_node_weights_row row = {(i + w->lead) * w->span - first, P7_MAX(first, 0),
                                   P7_MIN(first + w->span, w->rows)};
  return row;
}

#endif
