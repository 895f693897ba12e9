/* Constant coefficients: trilinear interpolation and its transpose, each in one pass.
 *
 * Both are products of three tables, one for each axis. Entry e of a table belongs to the e-th
 * coarse point that the rank owns, and to the dropped fine point just before it. A halved axis has
 * one more entry, for a dropped point at the end of the rank's box. */
#ifndef P7_STRUCTURED_TENSOR_TRANSFER_H
#define P7_STRUCTURED_TENSOR_TRANSFER_H

#include "solver/structured/relax.h"
#include "solver/structured/tensor_tables.h"

/* A restriction's variant is 0 if all axes are halved, else 1. */
typedef struct {
  p7_walk walk;
  p7_tensor_tables tables;
  p7_brick source;
  p7_field from;
  void *to;
  int target[3]; /* the size of the box that `to` holds */
  int shift[3];  /* a restriction: where the rank's own cells begin in that box */
  bool adding;   /* a prolongation adds to what is there */
} p7_tensor_restrict_args;
typedef p7_tensor_restrict_args p7_tensor_prolong_args;

P7_INLINE int p7_tensor_index(const p7_tensor_restrict_args *a, p7_cell cell, int d, int row) {
  return a->tables.index[p7_tensor_entry(&a->tables, row, d, cell.at[d])];
}

P7_INLINE p7_real p7_tensor_share(const p7_tensor_restrict_args *a, p7_cell cell, int d, int row) {
  return ((const p7_real *)a->tables.share)[p7_tensor_entry(&a->tables, row, d, cell.at[d])];
}

P7_INLINE bool p7_tensor_halves(const p7_tensor_restrict_args *a, p7_cell cell, int d) {
  return cell.variant == 0 || a->tables.halved >> d & 1;
}

/* Only a cell of the shell can meet an index that lies beyond the box, among the ghosts. */
P7_INLINE p7_real p7_tensor_read(const p7_tensor_restrict_args *a, p7_cell cell, int i, int j,
                                 int k) {
  const int at[3] = {i, j, k};
  return P7_FIELD_VALUE(p7_real, &a->from,
                        p7_brick_find(&a->source, at, cell.shell ? 7 : 0, cell.shell));
}

P7_INLINE p7_real p7_tensor_restrict_find(const p7_tensor_restrict_args *a, p7_cell cell) {
  int at[3][3];
  p7_real share[3][3];
  P7_UNROLL for (int d = 0; d < 3; d++) {
    P7_UNROLL for (int side = 0; side < 3; side++) at[d][side] =
        p7_tensor_index(a, cell, d, P7_FINE_BELOW + side);
    share[d][0] = p7_tensor_share(a, cell, d, P7_SHARE_BELOW);
    share[d][1] = 1;
    share[d][2] = p7_tensor_share(a, cell, d, P7_SHARE_ABOVE);
  }
  p7_real total = 0;
  P7_UNROLL for (int line = 0; line < 9; line++) {
    const int y = line % 3, z = line / 3;
    if ((y != 1 && !p7_tensor_halves(a, cell, 1)) || (z != 1 && !p7_tensor_halves(a, cell, 2)))
      continue;
    p7_real sum = p7_tensor_read(a, cell, at[0][1], at[1][y], at[2][z]);
    if (p7_tensor_halves(a, cell, 0))
      sum += share[0][0] * p7_tensor_read(a, cell, at[0][0], at[1][y], at[2][z]) +
             share[0][2] * p7_tensor_read(a, cell, at[0][2], at[1][y], at[2][z]);
    total += share[1][y] * share[2][z] * sum;
  }
  return total;
}

P7_INLINE double p7_tensor_restrict_put(const p7_tensor_restrict_args *a, p7_cell cell,
                                        p7_real value) {
  ((p7_real *)a->to)[p7_flatten(a->target, cell.at[0] + a->shift[0], cell.at[1] + a->shift[1],
                                cell.at[2] + a->shift[2])] = value;
  return 0;
}

/* Bit d of a corner is 0 for the dropped point along axis d, and 1 for the kept one. */
typedef struct {
  p7_real value[8];
  int at[3][2];
} p7_fine_cube;

/* Two neighbours along x are stored together, so that a warp writes whole sectors. */
typedef struct __attribute__((aligned(2 * sizeof(p7_real)))) {
  p7_real dropped, kept;
} p7_real_pair;

/* NULL if the rank has no such point. */
P7_INLINE p7_real *p7_cube_corner(const p7_tensor_prolong_args *a, const p7_fine_cube *cube,
                                  int corner) {
  const int i = cube->at[0][corner & 1], j = cube->at[1][corner >> 1 & 1];
  const int k = cube->at[2][corner >> 2];
  return (i | j | k) < 0 ? NULL : (p7_real *)a->to + p7_flatten(a->target, i, j, k);
}

P7_INLINE p7_fine_cube p7_tensor_prolong_find(const p7_tensor_prolong_args *a, p7_cell cell) {
  p7_fine_cube cube;
  int from[3][2];
  P7_UNROLL for (int k = 0; k < 6; k++) {
    from[k / 2][k % 2] = p7_tensor_index(a, cell, k / 2, P7_COARSE_LOW + k % 2);
    cube.at[k / 2][k % 2] = p7_tensor_index(a, cell, k / 2, P7_OWN_DROPPED + k % 2);
  }
  P7_UNROLL for (int c = 0; c < 8; c++) cube.value[c] =
      p7_tensor_read(a, cell, from[0][c & 1], from[1][c >> 1 & 1], from[2][c >> 2]);
  P7_UNROLL for (int d = 0; d < 3; d++) {
    const p7_real low = p7_tensor_share(a, cell, d, P7_SHARE_OF_LOW);
    const p7_real high = p7_tensor_share(a, cell, d, P7_SHARE_OF_HIGH);
    P7_UNROLL for (int c = 0; c < 8; c++) {
      if (!(c >> d & 1))
        cube.value[c] = low * cube.value[c] + high * cube.value[c | 1 << d];
    }
  }
  P7_UNROLL for (int c = 0; c < 8; c++) {
    const p7_real *old = p7_cube_corner(a, &cube, c);
    cube.value[c] += old && a->adding ? *old : 0;
  }
  return cube;
}

P7_INLINE double p7_tensor_prolong_put(const p7_tensor_prolong_args *a, p7_cell cell,
                                       p7_fine_cube cube) {
  (void)cell;
  P7_UNROLL for (int c = 0; c < 8; c += 2) {
    p7_real *dropped = p7_cube_corner(a, &cube, c), *kept = p7_cube_corner(a, &cube, c + 1);
    if (dropped && kept && (uintptr_t)dropped % sizeof(p7_real_pair) == 0) {
      const p7_real_pair both = {cube.value[c], cube.value[c + 1]};
      *(p7_real_pair *)dropped = both;
      continue;
    }
    if (dropped)
      *dropped = cube.value[c];
    if (kept)
      *kept = cube.value[c + 1];
  }
  return 0;
}

#endif
