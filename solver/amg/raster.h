/* Rows that lie in lines and planes, as the offsets of a matrix's diagonals show, and the boxes of
 * up to two rows along each axis into which they fall. */
#ifndef P7_AMG_RASTER_H
#define P7_AMG_RASTER_H

#include "solver/base/portable.h"

enum { P7_BOX_CORNERS = 8 };

/* Row i has the place lead + i, with axis 0 running fastest. A matrix with five diagonals has one
 * place along that axis. The first and the last plane may lack rows, which other ranks have. */
typedef struct {
  int32_t rows, lead;
  int32_t side[3];
} p7_raster;

P7_INLINE int32_t p7_raster_stride(const p7_raster *raster, int axis) {
  return axis == 0 ? 1 : axis == 1 ? raster->side[0] : raster->side[0] * raster->side[1];
}

P7_INLINE int32_t p7_boxes_along(int32_t side) {
  return side - side / 2;
}

P7_INLINE int32_t p7_raster_boxes(const p7_raster *raster) {
  return p7_boxes_along(raster->side[0]) * p7_boxes_along(raster->side[1]) *
         p7_boxes_along(raster->side[2]);
}

/* The one box of an odd side that is a single place thick; past the last box of an even side. It
 * lies in the middle: at a Dirichlet boundary it would cost more iterations. Its number
 * is odd, so that the next level cannot leave it alone again. */
P7_INLINE int32_t p7_thin_box(int32_t side) {
  return side % 2 == 0 ? side : side == 1 ? 0 : side / 4 | 1;
}

P7_INLINE int32_t p7_box_of_row(const p7_raster *raster, int32_t row) {
  uint32_t place = (uint32_t)raster->lead + (uint32_t)row;
  int32_t box = 0, stride = 1;
  for (int axis = 0; axis < 3; axis++) {
    const int32_t side = raster->side[axis];
    const int32_t at = (int32_t)(axis < 2 ? place % (uint32_t)side : place);
    box += stride * ((at + ((at + 1) / 2 > p7_thin_box(side))) / 2);
    stride *= p7_boxes_along(side);
    place /= (uint32_t)side;
  }
  return box;
}

/* Bit d of a corner is its step along axis d. A corner that the box lacks gets -1. */
P7_INLINE void p7_rows_of_box(const p7_raster *raster, int32_t box, int32_t row[P7_BOX_CORNERS]) {
  int64_t first = -raster->lead;
  int thin = 0;
  for (int axis = 0; axis < 3; axis++) {
    const int32_t side = raster->side[axis], at = box % p7_boxes_along(side);
    first += (int64_t)(2 * at - (at > p7_thin_box(side))) * p7_raster_stride(raster, axis);
    thin |= (at == p7_thin_box(side)) << axis;
    box /= p7_boxes_along(side);
  }
  for (int corner = 0; corner < P7_BOX_CORNERS; corner++) {
    int64_t i = first;
    for (int axis = 0; axis < 3; axis++)
      i += (corner >> axis) & 1 ? p7_raster_stride(raster, axis) : 0;
    row[corner] = !(corner & thin) && i >= 0 && i < raster->rows ? (int32_t)i : -1;
  }
}

#endif
