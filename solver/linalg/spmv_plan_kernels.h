#include "solver/backend/spmv.h"

typedef struct {
  p7_fused_spmv fused;
  const void *product;
} p7_spmv_finish_args;

/* The formula of p7_fused_spmv, given A x. */
P7_REAL_SUM_KERNEL(p7_spmv_finish, 1) {
  const p7_fused_spmv *s = &a->fused;
  p7_real y = (p7_real)s->delta * ((const p7_real *)a->product)[i];
  if (s->b)
    y += (p7_real)s->gamma * ((const p7_real *)s->b)[i];
  if (s->weight)
    y *= ((const p7_real *)s->weight)[i];
  const bool mixed = s->precision == P7_SPMV_MIXED;
  if (s->alpha != 0)
    y += (p7_real)s->alpha * (mixed ? ((const float *)s->x)[i] : ((const p7_real *)s->x)[i]);
  ((p7_real *)s->y)[i] = y;
  if (s->dot_with)
    sum[0] +=
        (double)y * (mixed ? ((const float *)s->dot_with)[i] : ((const p7_real *)s->dot_with)[i]);
}
