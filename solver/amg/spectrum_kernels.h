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
  const double *scaling;
  double *previous, *v, *next;
  double *scaled; /* scaling * v, which A multiplies */
  double alpha, beta;
  int64_t first;
} p7_lanczos_args;
typedef p7_lanczos_args p7_lanczos_start_args, p7_lanczos_shift_args, p7_lanczos_project_args;

/* next . next, next . v and v . v */
enum { P7_LANCZOS_NEXT, P7_LANCZOS_BOTH, P7_LANCZOS_V, P7_LANCZOS_SUMS };

P7_SUM_KERNEL(p7_lanczos_start, P7_LANCZOS_SUMS) {
  a->v[i] = 0;
  a->next[i] = p7_hash_unit((uint64_t)(a->first + i)) - 0.5;
  sum[P7_LANCZOS_NEXT] += a->next[i] * a->next[i];
}

P7_KERNEL(p7_lanczos_shift) {
  const double v = (a->next[i] - a->alpha * a->v[i]) / a->beta;
  a->previous[i] = a->v[i];
  a->v[i] = v;
  a->scaled[i] = a->scaling[i] * v;
}

P7_SUM_KERNEL(p7_lanczos_project, P7_LANCZOS_SUMS) {
  const double next = a->scaling[i] * a->next[i] - a->beta * a->previous[i];
  a->next[i] = next;
  sum[P7_LANCZOS_NEXT] += next * next;
  sum[P7_LANCZOS_BOTH] += next * a->v[i];
  sum[P7_LANCZOS_V] += a->v[i] * a->v[i];
}
