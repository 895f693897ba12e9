/* GMRES's passes over its basis, which has the preconditioner's precision. */
#include "solver/backend/kernel.h"

enum { P7_GRAM_BATCH = P7_MAX_SUMS / 2 };

typedef struct {
  const double *w, *weight; /* the second may be NULL */
  double scale;             /* of w */
  const void *newest;
  const void *v[P7_GRAM_BATCH]; /* NULL stands for w */
} p7_gram_args;

/* v[k] . w and v[k] . newest: 28 bytes per row in single precision. */
P7_REAL_SUM_KERNEL(p7_gram, P7_MAX_SUMS) {
  const double weight = a->weight ? a->weight[i] : 1.0;
  const double w = a->scale * a->w[i];
  const double newest = (double)((const p7_real *)a->newest)[i];
  for (int k = 0; k < P7_GRAM_BATCH; k++) {
    const double v = weight * (a->v[k] ? (double)((const p7_real *)a->v[k])[i] : w);
    sum[k] += v * (weight * w);
    sum[P7_GRAM_BATCH + k] += v * (weight * newest);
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
