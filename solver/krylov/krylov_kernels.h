#include "solver/krylov/strip.h"

/* The most vectors in one launch: of inner products, and of a sum. */
enum { P7_VECTOR_BATCH = P7_MAX_SUMS, P7_TERM_BATCH = 32 };

typedef struct {
  const double *from, *minus, *weight; /* the last two may be NULL */
  double scale;
  double *to; /* may be NULL */
  double *maxima;
} p7_difference_args;
typedef p7_difference_args p7_difference_peak_args;

P7_INLINE double p7_difference_at(const p7_difference_args *a, int64_t i) {
  return a->scale * a->from[i] - (a->minus ? a->minus[i] : 0.0);
}

P7_MAX_KERNEL(p7_difference_peak, 1) {
  p7_raise(max, fabs(p7_difference_at(a, i)));
}

/* d = scale * from - minus, with its sum of squares, of magnitudes and of values. */
P7_SUM_KERNEL(p7_difference, 3) {
  const double d = p7_difference_at(a, i);
  if (a->to)
    a->to[i] = d;
  const double weighted = a->weight ? a->weight[i] * d : d;
  sum[0] += weighted * weighted;
  sum[1] += fabs(weighted);
  sum[2] += d;
}

typedef struct {
  const double *v;
  double least;
  int64_t *found; /* the greatest -i for which |v_i| is not below `least`, or is NaN */
} p7_find_large_args;

P7_KERNEL(p7_find_large) {
  if (!(fabs(a->v[i]) < a->least))
    p7_atomic_max(a->found, -i);
}

typedef struct {
  const double *b, *m;
  double *empty; /* b in the rows whose magnitude m is 0, else 0; may be NULL, or m */
} p7_scale_rhs_args;

/* Sums the squares of b / m over the other rows. */
P7_SUM_KERNEL(p7_scale_rhs, 1) {
  const double scaled = a->m[i] > 0 ? a->b[i] / a->m[i] : 0;
  sum[0] += scaled * scaled;
  if (a->empty)
    a->empty[i] = a->m[i] > 0 ? 0 : a->b[i];
}

typedef struct {
  double *v;
  double shift;
} p7_shift_args;

P7_KERNEL(p7_shift) {
  a->v[i] += a->shift;
}

typedef struct {
  void *v;
  int64_t first_row;
  uint64_t seed;
} p7_noise_args;

P7_REAL_KERNEL(p7_noise) {
  ((p7_real *)a->v)[i] =
      (p7_real)(p7_hash_unit(p7_hash(a->seed) + (uint64_t)(a->first_row + i)) - 0.5);
}

typedef struct {
  const double *w, *weight;
  const double *v[P7_VECTOR_BATCH];
  int count;
} p7_batch_dot_args;

P7_SUM_KERNEL(p7_batch_dot, P7_VECTOR_BATCH) {
  const double w = a->weight ? a->w[i] * a->weight[i] * a->weight[i] : a->w[i];
  for (int k = 0; k < P7_VECTOR_BATCH; k++)
    if (k < a->count)
      sum[k] += w * a->v[k][i];
}

typedef struct {
  double *to;
  void *rounded; /* gets the sum, in the precision of v, if `to` is NULL */
  const double *from;
  double keep;
  const void *v[P7_TERM_BATCH];
  double weight[P7_TERM_BATCH];
  int count;
  int64_t rows;
} p7_batch_add_args;

/* to = keep * from + sum of weight[k] v[k]; from is not read if keep is 0. */
P7_REAL_KERNEL(p7_batch_add) {
  const int64_t first = i * P7_STRIP;
  const int rows = p7_strip_rows(a->rows, i);
  double total[P7_STRIP] = P7_ZEROED;
  for (int k = 0; k < a->count; k++) {
    const p7_real *v = (const p7_real *)a->v[k] + first;
    P7_STRIP_SIMD()
    for (int j = 0; j < rows; j++)
      total[j] += a->weight[k] * (double)v[j];
  }
  if (a->keep != 0)
    for (int j = 0; j < rows; j++)
      total[j] += a->keep * a->from[first + j];
  if (a->to)
    for (int j = 0; j < rows; j++)
      a->to[first + j] = total[j];
  else
    for (int j = 0; j < rows; j++)
      ((p7_real *)a->rounded)[first + j] = (p7_real)total[j];
}
