#include "solver/amg/node_weights.h"
#include "solver/backend/sparse.h"

typedef struct {
  p7_sparse m;
  double *scaling;
} p7_diagonal_scale_args;

P7_KERNEL(p7_diagonal_scale) {
  const double diagonal = fabs(p7_row_measure(&a->m, (int32_t)i).diagonal);
  a->scaling[i] = diagonal > 0 ? 1 / sqrt(diagonal) : 0;
}

typedef struct {
  p7_node_weights w;
  double *previous, *v, *next;
  double *weighed, *image; /* W v and A W v */
  double alpha, beta;
  int64_t first;
} p7_lanczos_args;
typedef p7_lanczos_args p7_lanczos_start_args, p7_lanczos_shift_args, p7_lanczos_project_args;

/* next . next, next . v and v . v */
enum { P7_LANCZOS_NEXT, P7_LANCZOS_BOTH, P7_LANCZOS_V, P7_LANCZOS_SUMS };

/* Row i of W (x - factor y). */
P7_INLINE double p7_lanczos_weigh(const p7_lanczos_args *a, int64_t i, const double *x,
                                  double factor, const double *y) {
  const p7_node_weights_row row = p7_node_weights_open(&a->w, i);
  const double *weight = (const double *)a->w.value;
  double sum = 0;
  for (int32_t j = row.begin; j < row.end; j++)
    sum += weight[row.at + j] * (x[j] - factor * y[j]);
  return weight[row.at + i] < 0 ? -sum : sum;
}

P7_KERNEL(p7_lanczos_start) {
  const double weight = fabs(((const double *)a->w.value)[p7_node_weights_open(&a->w, i).at + i]);
  a->previous[i] = a->v[i] = a->weighed[i] = 0;
  a->image[i] = weight > 0 ? (p7_hash_unit((uint64_t)(a->first + i)) - 0.5) / sqrt(weight) : 0;
}

/* The new v takes the place of the previous one. */
P7_KERNEL(p7_lanczos_shift) {
  a->previous[i] = (a->next[i] - a->alpha * a->v[i]) / a->beta;
  a->weighed[i] = p7_lanczos_weigh(a, i, a->next, a->alpha, a->v) / a->beta;
}

P7_SUM_KERNEL(p7_lanczos_project, P7_LANCZOS_SUMS) {
  const double next = a->image[i] - a->beta * a->previous[i];
  sum[P7_LANCZOS_NEXT] += next * p7_lanczos_weigh(a, i, a->image, a->beta, a->previous);
  sum[P7_LANCZOS_BOTH] += next * a->weighed[i];
  sum[P7_LANCZOS_V] += a->v[i] * a->weighed[i];
  a->next[i] = next;
}
