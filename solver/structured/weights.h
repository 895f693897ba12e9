/* An operator as the weights between neighbours: (A u)(a) = sum of w(a, b) (u(a) - u(b)), where u
 * is 0 beyond a wall. No diagonal is stored, so rounding never spoils a row's sum. */
#ifndef P7_STRUCTURED_WEIGHTS_H
#define P7_STRUCTURED_WEIGHTS_H

#include "solver/structured/field.h"

/* A kernel's argument in both precisions: a GPU thread has no registers to spare for converted
 * ones. */
typedef struct {
  double wide;
  float narrow;
} p7_scalar;

P7_INLINE p7_scalar p7_scalar_of(double value) {
  const p7_scalar scalar = {value, (float)value};
  return scalar;
}

typedef enum {
  P7_WEIGHTS_UNIFORM,    /* 7 points: one weight for each axis */
  P7_WEIGHTS_CELLS,      /* 7 points: that times the harmonic mean of the two cells' k */
  P7_WEIGHTS_FLOW,       /* 7 points: the same with widths, solid cells and a shift */
  P7_WEIGHTS_TENSOR,     /* 7 points: an edge along one axis times masses along the other two */
  P7_WEIGHTS_FACES,      /* 7 points: a stored weight for each face */
  P7_WEIGHTS_STORED,     /* 27 points */
  P7_WEIGHTS_STORED_FLOW /* the same below a flow grid: with a shift, and rows that may be empty */
} p7_weights_kind;

P7_INLINE bool p7_weights_are_stored(int kind) {
  return kind >= P7_WEIGHTS_STORED;
}

/* The coarse kinds below linear interpolation. */
P7_INLINE bool p7_weights_are_lumped(int kind) {
  return kind == P7_WEIGHTS_TENSOR || kind == P7_WEIGHTS_FACES;
}

P7_INLINE bool p7_weights_are_flow(int kind) {
  return kind == P7_WEIGHTS_FLOW || kind == P7_WEIGHTS_STORED_FLOW;
}

typedef struct {
  p7_weights_kind kind;
  p7_brick brick;
  p7_scalar axis[3];
  unsigned char hold[3][2]; /* of the grid's faces: see p7_face_hold */
  p7_field resistance;      /* cells and flow: 1 / k, which is infinite in a solid cell */
  void *shift;              /* of the flow kinds: added to each cell's diagonal; NULL for 0 */
  /* Tensor: for each axis the size + 1 edges and the size masses. Stored: for each of the 13
   * forward directions an array over the box and one more layer. Flow: for each axis the size
   * widths, with one more at each end: see flow.c. */
  void *values;
  void *faces; /* of that kind, whose `values` are those that k = 1 would have */
} p7_weights;

/* Where an axis's edges begin; its masses follow. Axis 3 gives the length of all. */
P7_INLINE int64_t p7_tensor_start(const int size[3], int axis) {
  return 2 * ((int64_t)(axis > 0) * size[0] + (int64_t)(axis > 1) * size[1] +
              (int64_t)(axis > 2) * size[2]) +
         axis;
}

/* Where an axis's widths begin. Axis 3 gives the length of all. */
P7_INLINE int p7_widths_start(const int size[3], int axis) {
  return (axis > 0) * size[0] + (axis > 1) * size[1] + (axis > 2) * size[2] + 2 * axis;
}

P7_INLINE int64_t p7_stored_count(const int size[3]) {
  const int padded[3] = {size[0] + 2, size[1] + 2, size[2] + 2};
  return P7_CENTRE * p7_volume(padded);
}

/* A weight in a backward direction is the neighbour's forward one. */
P7_INLINE int64_t p7_stored_index(const int size[3], const int at[3], const int step[3]) {
  const int padded[3] = {size[0] + 2, size[1] + 2, size[2] + 2};
  const int turn = p7_direction_of(step) - P7_CENTRE;
  const int64_t shift =
      turn > 0 ? (turn - 1) * p7_volume(padded)
               : (-turn - 1) * p7_volume(padded) + p7_flatten(padded, step[0], step[1], step[2]);
  return p7_flatten(padded, at[0] + 1, at[1] + 1, at[2] + 1) + shift;
}

/* Each axis has an array over the box and one more layer at its upper ends. */
P7_INLINE int64_t p7_faces_count(const int size[3]) {
  const int padded[3] = {size[0] + 1, size[1] + 1, size[2] + 1};
  return 3 * p7_volume(padded);
}

/* The lower (side 0) or upper face of a cell across an axis. */
P7_INLINE int64_t p7_face_index(const int size[3], const int at[3], int axis, int side) {
  const int padded[3] = {size[0] + 1, size[1] + 1, size[2] + 1};
  return p7_flatten(padded, at[0], at[1], at[2]) +
         (axis * p7_volume(padded) + side * p7_flatten(padded, axis == 0, axis == 1, axis == 2));
}

P7_INLINE bool p7_weights_couple(int kind, const int step[3]) {
  const int distance = (step[0] != 0) + (step[1] != 0) + (step[2] != 0);
  return p7_weights_are_stored(kind) ? distance > 0 : distance == 1;
}

#endif
