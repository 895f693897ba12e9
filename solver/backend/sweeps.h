/* Four products with a 7-point operator in one pass over memory, in single precision.
 *
 * A sweep is u += step D^-1 (f - A u). A pass either makes four sweeps from a given u, or four from
 * 0, which take three products, and then the residual. */
#ifndef P7_BACKEND_SWEEPS_H
#define P7_BACKEND_SWEEPS_H

#include "solver/backend/kernel.h"

P7_BEGIN_C

enum {
  P7_SWEEPS = 4,                   /* also the layers that a pass reads around its box */
  P7_SWEEPS_MARGIN = 2 * P7_SWEEPS /* of the tables, at each end */
};

/* A box must be at least so large. A GPU's block stores a tile of this size, less P7_SWEEPS. */
enum { P7_SWEEPS_LEAST_X = 60, P7_SWEEPS_LEAST_Y = 28 };

/* The most shared memory that a block needs. GPUs have it from Ampere on. */
enum { P7_SWEEPS_SHARED_BYTES = 99 * 1024 };

/* A separable operator is M (T_x + T_y + T_z), where each T is tridiagonal along its axis and M is
 * a product of one mass for each axis. */
typedef enum {
  P7_SWEEPS_UNIFORM, /* separable, with masses of 1 and one weight for each axis */
  P7_SWEEPS_SEPARABLE,
  P7_SWEEPS_FACES /* (A u)_a = the sum of weight (u_a - u_b) over the faces (a, b) */
} p7_sweeps_kind;

/* A row of T, with the signs of the neighbours' entries turned. Beyond a wall all is 0 but the
 * diagonal, which is 1. */
typedef struct __attribute__((aligned(16))) {
  float below, above, diagonal;
  float per_mass;
} p7_sweeps_point;

/* The weights of a cell's three upper faces and 1 / D, which is 0 beyond a wall. Each has the 16
 * leading bits of a float, which moves it by at most 0.4%. A smoother bears that well, since the
 * rows still sum to 0. */
typedef struct __attribute__((aligned(8))) {
  uint32_t x_y, z_inverse;
} p7_sweeps_cell;

/* A word's first value is the whole word, which spares masking the second out. */
P7_INLINE float p7_sweeps_half(uint32_t word, int second) {
  float value;
  word <<= 16 * second;
  memcpy(&value, &word, sizeof value);
  return value;
}

/* For values that are not negative. A first value of 0 comes back below 1e-40. */
P7_INLINE uint32_t p7_sweeps_word(float first, float second) {
  uint32_t bits[2];
  memcpy(&bits[0], &first, sizeof first);
  memcpy(&bits[1], &second, sizeof second);
  const uint32_t low = (bits[1] + 0x8000) >> 16;
  return ((P7_MAX(bits[0] + 0x8000, low) - low) & 0xffff0000) | low;
}

P7_INLINE float p7_sweeps_weight(p7_sweeps_cell cell, int axis) {
  return p7_sweeps_half(axis == 2 ? cell.z_inverse : cell.x_y, axis == 1);
}

/* The values of a vector in the box, or in the layers beyond one of its faces, edges or corners. */
typedef struct {
  const float *first; /* NULL beyond a wall, where the values are 0 */
  int row, plane;     /* the distances to the next y and the next z */
} p7_sweeps_part;

/* Inner tiles read only the box itself. */
typedef enum { P7_ALL_TILES, P7_INNER_TILES, P7_OUTER_TILES } p7_sweeps_tiles;

typedef struct {
  int size[3];
  p7_sweeps_kind kind;
  const p7_sweeps_point *points[3]; /* separable: each axis's T, from the box's first cell on */
  float weight[3];                  /* uniform, whose steps are divided by D already */
  const p7_sweeps_cell *cells;      /* faces: over the box and P7_SWEEPS layers around it */
  float step[P7_SWEEPS];
  p7_sweeps_part f[27], u[27]; /* by direction, x fastest */
  float *out;                  /* neither f nor u */
  float *residual;             /* if not NULL, the sweeps start from 0 */
  bool sum;                    /* from a given u, unless separable: accumulator 0 += f . out */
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

/* The place of such a cell in `cells`. */
P7_INLINE int64_t p7_sweeps_cell_index(const int size[3], int i, int j, int k) {
  const int64_t line = (int64_t)(k + P7_SWEEPS) * (size[1] + 2 * P7_SWEEPS) + j + P7_SWEEPS;
  return line * (size[0] + 2 * P7_SWEEPS) + i + P7_SWEEPS;
}

/* Over the cells of the box. The CPU's twin is slow, and serves tests of the code around it. */
extern const p7_kernel p7_sweeps_kernel;

P7_END_C
#endif
