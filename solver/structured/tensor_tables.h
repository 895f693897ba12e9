/* The tables of tensor_transfer.h. */
#ifndef P7_STRUCTURED_TENSOR_TABLES_H
#define P7_STRUCTURED_TENSOR_TABLES_H

#include "solver/base/portable.h"

/* The rows of indices. Each is a coordinate within the box that holds the vector. */
enum {
  P7_FINE_BELOW, /* the three fine points that a coarse point collects */
  P7_FINE_KEPT,
  P7_FINE_ABOVE,
  P7_COARSE_LOW, /* the coarse points on the two sides of the dropped point */
  P7_COARSE_HIGH,
  P7_OWN_DROPPED, /* the fine points that get values; both are the same if the rank owns only one */
  P7_OWN_KEPT,
  P7_INDEX_ROWS
};

/* The rows of weights. A point beyond a wall has the weight 0, and the index of its neighbour. */
enum { P7_SHARE_BELOW, P7_SHARE_ABOVE, P7_SHARE_OF_LOW, P7_SHARE_OF_HIGH, P7_SHARE_ROWS };

typedef struct {
  int halved;   /* a bit for each axis */
  int start[4]; /* of each axis's entries within a row, and the row's length */
  int *index;
  void *share;
} p7_tensor_tables;

P7_INLINE int64_t p7_tensor_entry(const p7_tensor_tables *tables, int row, int axis, int entry) {
  return (int64_t)row * tables->start[3] + (tables->start[axis] + entry);
}

#endif
