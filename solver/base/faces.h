/* What the faces of a grid do to its operator. */
#ifndef P7_BASE_FACES_H
#define P7_BASE_FACES_H

#include "solver/base/portable.h"
#include "solver/poisson7_types.h"

/* A face adds this many times C S k / h to the diagonal of the cell beside it. */
P7_INLINE int p7_face_hold(p7_boundary boundary, int side) {
  const p7_boundary kind = P7_FACE(boundary, side);
  return kind == P7_WALL ? 2 : kind == P7_DIRICHLET;
}

/* Both faces of an axis together. */
P7_INLINE int p7_axis_hold(p7_boundary boundary) {
  return p7_face_hold(boundary, 0) + p7_face_hold(boundary, 1);
}

/* Does any face fix the solution's level? */
P7_INLINE bool p7_faces_hold(const p7_boundary boundary[3]) {
  return p7_axis_hold(boundary[0]) + p7_axis_hold(boundary[1]) + p7_axis_hold(boundary[2]) > 0;
}

#endif
