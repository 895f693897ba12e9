/* Constant coefficients: adding a trilinear interpolation, and its transpose, each in one pass.
 *
 * Both are products of three tables, one for each axis. Entry e of a table belongs to the e-th
 * coarse point that the rank owns, and to the dropped fine point just before it. If the rank's box
 * ends with a dropped point, that has one more entry. */
#ifndef P7_STRUCTURED_TENSOR_TRANSFER_H
#define P7_STRUCTURED_TENSOR_TRANSFER_H

#include "solver/structured/relax.h"
#include "solver/structured/tensor_tables.h"

/* The variant is the set of halved axes less 1, or P7_ANY_HALVING. */
enum { P7_ANY_HALVING = 7 };

typedef struct {
  p7_walk walk;
  p7_tensor_tables tables;
  p7_brick source;
  p7_field from;
  const void *base; /* what an interpolation is added to; it may be `to` */
  void *to;
  int target[3]; /* the size of the box that `to` holds */
  int shift[3];  /* a restriction: where the rank's own cells begin in that box */
  /* The CPU's copy of the entries of the row in hand, and of the first one along x. */
  int row_index[3][P7_INDEX_ROWS];
  double row_share[3][P7_SHARE_ROWS];
} p7_tensor_restrict_args;
typedef p7_tensor_restrict_args p7_tensor_prolong_args;

P7_INLINE bool p7_tensor_halves(const p7_tensor_restrict_args *a, p7_cell cell, int d) {
  return (cell.variant == P7_ANY_HALVING ? a->tables.halved : cell.variant + 1) >> d & 1;
}

P7_INLINE void p7_tensor_begin_row(p7_tensor_restrict_args *a, int j, int k) {
  const p7_tensor_tables *t = &a->tables;
  P7_UNROLL for (int d = 0; d < 3; d++) {
    const int entry = d == 0 ? 0 : d == 1 ? j : k;
    P7_UNROLL for (int row = 0; row < P7_INDEX_ROWS; row++) a->row_index[d][row] =
        t->index[p7_tensor_entry(t, row, d, entry)];
    P7_UNROLL for (int row = 0; row < P7_SHARE_ROWS; row++) a->row_share[d][row] =
        ((const p7_real *)t->share)[p7_tensor_entry(t, row, d, entry)];
  }
}

/* Only the first and last entries are irregular. Computing the others along x lets a row vectorise.
 */
P7_INLINE int p7_tensor_index(const p7_tensor_restrict_args *a, p7_cell cell, int d, int row) {
  if (!(cell.inner & 1))
    return a->tables.index[p7_tensor_entry(&a->tables, row, d, cell.at[d])];
  if (d > 0)
    return a->row_index[d][row];
  const int halved = p7_tensor_halves(a, cell, 0), entry = cell.at[0];
  if (row == P7_COARSE_LOW || row == P7_COARSE_HIGH)
    return a->row_index[0][P7_COARSE_HIGH] + entry - halved * (row == P7_COARSE_LOW);
  const int side = (row == P7_FINE_ABOVE) - (row == P7_FINE_BELOW || row == P7_OWN_DROPPED);
  return a->row_index[0][P7_FINE_KEPT] + (1 + halved) * entry + halved * side;
}

P7_INLINE p7_real p7_tensor_share(const p7_tensor_restrict_args *a, p7_cell cell, int d, int row) {
  if (d > 0 && (cell.inner & 1))
    return (p7_real)a->row_share[d][row];
  return ((const p7_real *)a->tables.share)[p7_tensor_entry(&a->tables, row, d, cell.at[d])];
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

/* An axis that is not halved has no dropped points. */
P7_INLINE bool p7_cube_has(const p7_tensor_prolong_args *a, p7_cell cell, int corner) {
  return ((corner & 1) || p7_tensor_halves(a, cell, 0)) &&
         ((corner & 2) || p7_tensor_halves(a, cell, 1)) &&
         ((corner & 4) || p7_tensor_halves(a, cell, 2));
}

P7_INLINE int64_t p7_cube_corner(const p7_tensor_prolong_args *a, const p7_fine_cube *cube,
                                 int corner) {
  return p7_flatten(a->target, 0, cube->at[1][corner >> 1 & 1], cube->at[2][corner >> 2]) +
         cube->at[0][corner & 1];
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
    if (p7_cube_has(a, cell, c))
      cube.value[c] += ((const p7_real *)a->base)[p7_cube_corner(a, &cube, c)];
  }
  return cube;
}

/* Where two corners are one point, the dropped one has its value, so that is stored last. */
P7_INLINE double p7_tensor_prolong_put(const p7_tensor_prolong_args *a, p7_cell cell,
                                       p7_fine_cube cube) {
  P7_UNROLL for (int c = 6; c >= 0; c -= 2) {
    p7_real *dropped = (p7_real *)a->to + p7_cube_corner(a, &cube, c);
    p7_real *kept = (p7_real *)a->to + p7_cube_corner(a, &cube, c + 1);
    if (!P7_ON_CPU && p7_cube_has(a, cell, c) && kept == dropped + 1 &&
        (uintptr_t)dropped % sizeof(p7_real_pair) == 0) {
      const p7_real_pair both = {cube.value[c], cube.value[c + 1]};
      *(p7_real_pair *)dropped = both;
      continue;
    }
    if (p7_cube_has(a, cell, c + 1))
      *kept = cube.value[c + 1];
    if (p7_cube_has(a, cell, c))
      *dropped = cube.value[c];
  }
  return 0;
}

#endif
