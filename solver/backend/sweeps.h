/* Four products with a separable 7-point operator in one pass over memory, in single precision.
 *
 * The operator is M (T_x + T_y + T_z), where each T is tridiagonal along its axis and M is a
 * product of one mass for each axis. A sweep is u += step D^-1 (f - A u). A pass either makes four
 * sweeps from a given u, or four from 0, which take three products, and then the residual. */
#ifndef P7_BACKEND_SWEEPS_H
#define P7_BACKEND_SWEEPS_H

#include "solver/backend/kernel.h"

P7_BEGIN_C

enum {
  P7_SWEEPS = 4,                   /* also the layers that a pass reads around its box */
  P7_SWEEPS_MARGIN = 2 * P7_SWEEPS /* of the tables, at each end */
};

/* A box must be at least so large. A GPU's block computes a tile of this size, less P7_SWEEPS. */
enum { P7_SWEEPS_LEAST_X = 60, P7_SWEEPS_LEAST_Y = 28, P7_SWEEPS_LEAST_Z = P7_SWEEPS };

/* A row of T, with the signs of the neighbours' entries turned. Beyond a wall all is 0 but
 * the diagonal, which is 1. */
typedef struct __attribute__((aligned(16))) {
  float below, above, diagonal;
  float per_mass;
} p7_sweeps_point;

/* The values of a vector in the box, or in the layers beyond one of its faces, edges or corners. */
typedef struct {
  const float *first; /* NULL beyond a wall, where the values are 0 */
  int row, plane;     /* the distances to the next y and the next z */
} p7_sweeps_part;

/* Inner tiles read only the box itself. */
typedef enum { P7_ALL_TILES, P7_INNER_TILES, P7_OUTER_TILES } p7_sweeps_tiles;

typedef struct {
  int size[3];
  const p7_sweeps_point *points[3]; /* of each axis, at the box's first cell */
  /* If this is set the masses are 1, all neighbours along an axis have its weight, and the steps
   * are divided by D already. */
  bool uniform;
  float weight[3];
  float step[P7_SWEEPS];
  p7_sweeps_part f[27], u[27]; /* by direction, x fastest */
  float *out;                  /* neither f nor u */
  float *residual;             /* if not NULL, the sweeps start from 0 */
  bool sum;                    /* from a given u, if uniform: accumulator 0 += f . out */
  p7_sweeps_tiles tiles;
} p7_sweeps_args;

/* The address of the cell (i, j, k), which lies in the box or in the layers around it; or NULL. */
P7_INLINE const float *p7_sweeps_find(const p7_sweeps_part *parts, const int size[3], int i, int j,
                                      int k, p7_sweeps_part *part) {
  int at[3] = {i, j, k}, direction = 0;
  for (int d = 0, unit = 1; d < 3; d++, unit *= 3) {
    const int side = (at[d] >= 0) + (at[d] >= size[d]);
    at[d] -= side == 0 ? -P7_SWEEPS : side == 2 ? size[d] : 0;
    direction += unit * side;
  }
  *part = parts[direction];
  return part->first ? part->first + (int64_t)at[2] * part->plane + (at[1] * part->row + at[0])
                     : NULL;
}

/* Over the cells of the box. The CPU's twin is slow, and serves tests of the code around it. */
extern const p7_kernel p7_sweeps_kernel;

P7_END_C
#endif
