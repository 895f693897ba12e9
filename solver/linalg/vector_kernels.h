#include "solver/backend/kernel.h"

typedef struct {
  void *y;
  const void *x;
  double alpha, beta;
} p7_combine_args;

P7_REAL_KERNEL(p7_combine) {
  p7_real *y = (p7_real *)a->y;
  const p7_real term = (p7_real)a->alpha * ((const p7_real *)a->x)[i];
  y[i] = a->beta == 0 ? term : term + (p7_real)a->beta * y[i];
}

typedef struct {
  void *y;
  const void *w, *x;
  double alpha;
} p7_weigh_args;

P7_REAL_KERNEL(p7_weigh) {
  ((p7_real *)a->y)[i] =
      (p7_real)a->alpha * ((const p7_real *)a->w)[i] * ((const p7_real *)a->x)[i];
}

typedef struct {
  void *to;
  const void *from;
  p7_precision from_precision;
  double scale;
} p7_convert_args;

P7_REAL_KERNEL(p7_convert) {
  const double value = a->from_precision == P7_SINGLE ? (double)((const float *)a->from)[i]
                                                      : ((const double *)a->from)[i];
  ((p7_real *)a->to)[i] = (p7_real)(a->scale * value);
}

typedef struct {
  const void *x, *y;
  int slot;
} p7_dot_args;

P7_REAL_SUM_KERNEL(p7_dot, 8) {
  const double product = (double)((const p7_real *)a->x)[i] * (double)((const p7_real *)a->y)[i];
  for (int k = 0; k < 8; k++)
    sum[k] += k == a->slot ? product : 0;
}

typedef struct {
  const void *x;
  double scale;
} p7_squares_args;

P7_REAL_SUM_KERNEL(p7_squares, 1) {
  const double scaled = a->scale * (double)((const p7_real *)a->x)[i];
  sum[0] += scaled * scaled;
}

typedef struct {
  void *to;
  const void *from;
  const int32_t *index;
  size_t size;
} p7_gather_args;

P7_KERNEL(p7_gather) {
  const int32_t at = a->index[i];
  const int64_t words = (int64_t)(a->size / 8);
  if (words > 0)
    for (int64_t k = 0; k < words; k++)
      ((uint64_t *)a->to)[i * words + k] = ((const uint64_t *)a->from)[at * words + k];
  else if (a->size == 4)
    ((uint32_t *)a->to)[i] = ((const uint32_t *)a->from)[at];
  else
    ((uint8_t *)a->to)[i] = ((const uint8_t *)a->from)[at];
}

typedef struct {
  double *v;
  const double *key;
  double value;
} p7_clear_where_args;

P7_SUM_KERNEL(p7_clear_where, 1) {
  const bool found = a->key[i] == a->value;
  if (found && a->v)
    a->v[i] = 0;
  sum[0] += found;
}
