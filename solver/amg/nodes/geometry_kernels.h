#include "solver/backend/blocks.h"

/* All go over the nodes. A field has its axes one after the other, each with room for ghosts. */
typedef struct {
  p7_blocks k;
  double scale; /* makes the diagonal positive and near 1 */
  int64_t stride, first;
  uint8_t *free;     /* no displacement of the node is prescribed */
  double *laplacian; /* by position */
  double *weight;    /* its diagonal */
  double *x, *r, *p, *q, *z;
  double alpha, beta;
  int solves;
} p7_geometry_args;
typedef p7_geometry_args p7_geometry_mark_args, p7_geometry_laplacian_args, p7_geometry_load_args,
    p7_geometry_direction_args, p7_geometry_multiply_args, p7_geometry_advance_args,
    p7_geometry_dot_args, p7_geometry_positions_args;

enum { P7_MOST_AXES = 3 };

/* A prescribed displacement has left zeros in its row and column, and those blocks say nothing of
 * the geometry. So has one that another rank holds. */
P7_KERNEL(p7_geometry_mark) {
  const int size = a->k.shape.height;
  const p7_block_row row = p7_blocks_row(&a->k, (int32_t)i);
  unsigned lone = (1U << size) - 1;
  for (int32_t slot = 0; slot < row.count && lone; slot++) {
    const int64_t at = p7_blocks_position(&a->k, row, slot);
    for (int r = 0; r < size && a->k.column[at] != i; r++)
      if (a->k.value.exact[p7_blocks_place(&a->k, at, r, r)] != 0)
        lone &= ~(1U << r);
  }
  a->free[i] = lone == 0;
}

/* The other node of a block that takes part, or -1. */
P7_INLINE int32_t p7_geometry_neighbour(const p7_geometry_args *a, int64_t i, int64_t position) {
  const int32_t other = a->k.column[position];
  return other >= 0 && other != i && a->free[i] && a->free[other] ? other : -1;
}

/* Traces of the wrong sign are left out, which keeps L semidefinite. */
P7_KERNEL(p7_geometry_laplacian) {
  const p7_block_row row = p7_blocks_row(&a->k, (int32_t)i);
  int64_t diagonal = -1;
  double total = 0;
  for (int32_t slot = 0; slot < row.count; slot++) {
    const int64_t at = p7_blocks_position(&a->k, row, slot);
    double trace = 0;
    for (int r = 0; r < P7_MOST_AXES; r++)
      trace += r < a->k.shape.height ? a->k.value.exact[p7_blocks_place(&a->k, at, r, r)] : 0;
    trace = p7_geometry_neighbour(a, i, at) >= 0 ? P7_MIN(a->scale * trace, 0) : 0;
    diagonal = a->k.column[at] == i ? at : diagonal;
    a->laplacian[at] = trace;
    total -= trace;
  }
  a->weight[i] = total > 0 ? total : 1;
  if (diagonal >= 0)
    a->laplacian[diagonal] = a->weight[i];
}

/* The right-hand side of a smoothing solve: from random numbers, then from the last solution. */
P7_KERNEL(p7_geometry_load) {
  for (int axis = 0; axis < a->k.shape.height; axis++) {
    const int64_t at = axis * a->stride + i;
    a->r[at] = a->weight[i] *
               (a->solves ? a->z[at]
                          : p7_hash_unit((uint64_t)((a->first + i) * P7_MOST_AXES + axis)) - 0.5);
  }
}

P7_KERNEL(p7_geometry_direction) {
  for (int axis = 0; axis < a->k.shape.height; axis++) {
    const int64_t at = axis * a->stride + i;
    a->p[at] = a->z[at] + a->beta * a->p[at];
  }
}

enum {
  P7_GEOMETRY_PBP,
  P7_GEOMETRY_XBP,
  P7_GEOMETRY_PR,
  P7_GEOMETRY_PLP,
  P7_GEOMETRY_XLP,
  P7_GEOMETRY_SUMS
};

P7_INLINE void p7_geometry_multiply_node(const p7_geometry_args *a, int64_t i, int size,
                                         double *sum) {
  const p7_block_row row = p7_blocks_row(&a->k, (int32_t)i);
  const int step = 1 << a->k.shape.slice_bits;
  double own[P7_MOST_AXES], by_trace[P7_MOST_AXES] = {0}, by_transpose[P7_MOST_AXES] = {0};
  P7_UNROLL_DIA
  for (int c = 0; c < size; c++)
    own[c] = a->p[c * a->stride + i];
  for (int32_t slot = 0; slot < row.count; slot++) {
    const int64_t at = p7_blocks_position(&a->k, row, slot);
    const double *block = a->k.value.exact + p7_blocks_place(&a->k, at, 0, 0);
    const int32_t other = p7_geometry_neighbour(a, i, at);
    double trace = 0, edge[P7_MOST_AXES];
    P7_UNROLL_DIA
    for (int c = 0; c < size; c++) {
      trace += block[(ptrdiff_t)c * (size + 1) * step];
      edge[c] = a->p[c * a->stride + (other >= 0 ? other : i)] - own[c];
    }
    P7_UNROLL_DIA
    for (int c = 0; c < size; c++) {
      double product = 0;
      P7_UNROLL_DIA
      for (int r = 0; r < size; r++)
        product += block[(ptrdiff_t)(c * size + r) * step] * edge[r];
      by_trace[c] += trace * edge[c];
      by_transpose[c] += product;
    }
  }
  P7_UNROLL_DIA
  for (int c = 0; c < size; c++) {
    const int64_t at = c * a->stride + i;
    const double q = a->scale * (by_trace[c] - by_transpose[c]), lp = a->scale * by_trace[c];
    a->q[at] = q;
    sum[P7_GEOMETRY_PBP] += own[c] * q;
    sum[P7_GEOMETRY_XBP] += a->x[at] * q;
    sum[P7_GEOMETRY_PR] += own[c] * a->r[at];
    sum[P7_GEOMETRY_PLP] += own[c] * lp;
    sum[P7_GEOMETRY_XLP] += a->x[at] * lp;
  }
}

/* q = B p. Here L has all traces. */
P7_SUM_KERNEL(p7_geometry_multiply, P7_GEOMETRY_SUMS) {
  if (a->k.shape.height == 3)
    p7_geometry_multiply_node(a, i, 3, sum);
  else
    p7_geometry_multiply_node(a, i, 2, sum);
}

P7_KERNEL(p7_geometry_advance) {
  for (int axis = 0; axis < a->k.shape.height; axis++) {
    const int64_t at = axis * a->stride + i;
    a->x[at] += a->alpha * a->p[at];
    a->r[at] -= a->alpha * a->q[at];
  }
}

P7_SUM_KERNEL(p7_geometry_dot, 1) {
  for (int axis = 0; axis < a->k.shape.height; axis++)
    sum[0] += a->r[axis * a->stride + i] * a->z[axis * a->stride + i];
}

/* Writes x into q, node by node. A node that is not free is put amid its free neighbours. */
P7_KERNEL(p7_geometry_positions) {
  const int size = a->k.shape.height;
  const p7_block_row row = p7_blocks_row(&a->k, (int32_t)i);
  for (int axis = 0; axis < size; axis++) {
    const double *x = a->x + axis * a->stride;
    double total = 0, count = 0;
    for (int32_t slot = 0; slot < row.count && !a->free[i]; slot++) {
      const int32_t other = a->k.column[p7_blocks_position(&a->k, row, slot)];
      if (other >= 0 && a->free[other]) {
        total += x[other];
        count += 1;
      }
    }
    a->q[i * size + axis] = count > 0 ? total / count : x[i];
  }
}
