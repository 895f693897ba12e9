#include "solver/amg/node_weights.h"
#include "solver/backend/sparse.h"

typedef struct {
  p7_sparse m;
  void *weight;
  double scale;
  bool l1;
  double least_l1; /* as a multiple of the diagonal */
} p7_smoother_weights_args;

P7_REAL_KERNEL(p7_smoother_weights) {
  const p7_row_sums row = p7_row_measure(&a->m, (int32_t)i);
  const double l1 = P7_MAX(row.magnitude, a->least_l1 * fabs(row.diagonal));
  const double divisor = a->scale * (a->l1 ? copysign(l1, row.diagonal) : row.diagonal);
  ((p7_real *)a->weight)[i] = (p7_real)(row.diagonal != 0 ? 1 / divisor : 0);
}

/* Over the nodes: x += step W residual. */
typedef struct {
  p7_node_weights w;
  const void *residual, *b;
  void *x;
  double step;
  bool zero; /* x stands for zeros and is not read */
} p7_node_step_args;
typedef p7_node_step_args p7_node_step_dot_args;

/* For the node's rows from `begin` up to `end`. Returns their b . x. */
P7_INLINE double p7_node_step_rows(const p7_node_step_args *a, int64_t node, int span, int begin,
                                   int end, bool dot) {
  const int64_t first = node * span - a->w.lead;
  const p7_real *weight = (const p7_real *)a->w.value + node * span * span;
  p7_real *x = (p7_real *)a->x, value[P7_LARGEST_INVERTED];
  double sum = 0;
  for (int r = begin; r < end; r++) {
    p7_real change = 0;
    for (int c = begin; c < end; c++)
      change += weight[r * span + c] * ((const p7_real *)a->residual)[first + c];
    value[r] = (a->zero ? 0 : x[first + r]) + (p7_real)a->step * change;
    sum += dot ? (double)value[r] * (double)((const p7_real *)a->b)[first + r] : 0;
  }
  for (int r = begin; r < end; r++)
    x[first + r] = value[r];
  return sum;
}

/* Whole nodes of the common sizes are unrolled. */
P7_INLINE double p7_node_step_any(const p7_node_step_args *a, int64_t node, bool dot) {
  const int span = a->w.span, begin = node ? 0 : a->w.lead;
  const int end = (int)P7_MIN(span, a->w.rows + a->w.lead - node * span);
  const int whole = end - begin == span ? span : 0;
  return whole == 2   ? p7_node_step_rows(a, node, 2, 0, 2, dot)
         : whole == 3 ? p7_node_step_rows(a, node, 3, 0, 3, dot)
         : whole == 6 ? p7_node_step_rows(a, node, 6, 0, 6, dot)
                      : p7_node_step_rows(a, node, span, begin, end, dot);
}

P7_REAL_KERNEL(p7_node_step) {
  p7_node_step_any(a, i, false);
}

P7_REAL_SUM_KERNEL(p7_node_step_dot, 1) {
  sum[0] += p7_node_step_any(a, i, true);
}
