/* GMRES's passes over its basis, which has the preconditioner's precision. */
#include "solver/krylov/strip.h"

enum { P7_GRAM_BATCH = P7_MAX_SUMS / 2 };

typedef struct {
  const double *w, *weight; /* the second may be NULL */
  double scale;             /* of w */
  const void *newest;
  const void *v[P7_GRAM_BATCH]; /* NULL stands for w, which needs no product with the newest */
  int64_t rows;
} p7_gram_args;

/* v[k] . w and v[k] . newest: 28 bytes per row in single precision. */
P7_REAL_SUM_KERNEL(p7_gram, P7_MAX_SUMS) {
  const int64_t first = i * P7_STRIP;
  const int rows = p7_strip_rows(a->rows, i);
  double w[P7_STRIP], newest[P7_STRIP];
  for (int j = 0; j < rows; j++) {
    const double weight = a->weight ? a->weight[first + j] : 1.0;
    w[j] = a->scale * a->w[first + j] * weight * weight;
    newest[j] = (double)((const p7_real *)a->newest)[first + j] * weight * weight;
  }
  for (int k = 0; k < P7_GRAM_BATCH; k++) {
    const p7_real *v = (const p7_real *)a->v[k];
    double with_w = 0, with_newest = 0;
    if (v) {
      P7_STRIP_SIMD(reduction(+ : with_w, with_newest))
      for (int j = 0; j < rows; j++) {
        with_w += (double)v[first + j] * w[j];
        with_newest += (double)v[first + j] * newest[j];
      }
    } else {
      P7_STRIP_SIMD(reduction(+ : with_w))
      for (int j = 0; j < rows; j++)
        with_w += a->scale * a->w[first + j] * w[j];
    }
    sum[k] += with_w;
    sum[P7_GRAM_BATCH + k] += with_newest;
  }
}

typedef struct {
  double *accumulators, *pairs;
} p7_gram_keep_args;

/* Clears the accumulators for the next batch, so that the host need not wait for this one. */
P7_KERNEL(p7_gram_keep) {
  a->pairs[2 * (i % P7_GRAM_BATCH) + i / P7_GRAM_BATCH] = a->accumulators[i];
  a->accumulators[i] = 0;
}
