/* Operations on a rank's part of a device vector. All are local unless marked. */
#ifndef P7_LINALG_VECTOR_H
#define P7_LINALG_VECTOR_H

#include "solver/backend/backend.h"
#include "solver/linalg/operator.h"

void *p7_vector_new(p7_context *ctx, p7_use use, p7_precision precision, int64_t n);

/* y = alpha x + beta y. y is not read if beta is 0, and may be x. */
void p7_vector_combine(p7_context *ctx, p7_precision precision, int64_t n, void *y, double alpha,
                       const void *x, double beta);
/* y_i = alpha w_i x_i */
void p7_vector_weigh(p7_context *ctx, p7_precision precision, int64_t n, void *y, double alpha,
                     const void *w, const void *x);
/* to = scale * from */
void p7_vector_convert(p7_context *ctx, int64_t n, p7_precision to_precision, void *to,
                       double scale, p7_precision from_precision, const void *from);
/* Accumulator `slot` += x . y, summed in double precision. */
void p7_vector_dot(p7_context *ctx, p7_precision precision, int64_t n, const void *x, const void *y,
                   int slot);
/* This rank's sum of (scale x_i)^2. The accumulators must be clear. */
double p7_vector_squares(p7_context *ctx, p7_precision precision, int64_t n, double scale,
                         const void *x);
/* Collective. The 2-norm of scale * x. */
double p7_vector_norm(p7_context *ctx, int64_t n, double scale, const double *x);
/* v_i = 0 where key_i equals `value`. Returns how many those are; v may be NULL. */
int64_t p7_vector_clear_where(p7_context *ctx, int64_t n, double *v, const double *key,
                              double value);
/* to[k] = from[index[k]], for elements of 1 or 4 bytes, or a multiple of 8. Of 4 bytes, `to` may be
 * `index`. */
void p7_vector_gather(p7_context *ctx, int64_t n, size_t size, void *to, const void *from,
                      const int32_t *index);

/* All ranks together. z approximates the inverse of A times v, whose norm is within some decades of
 * `size`. In single precision z = M (s v) / s through the two `narrow` vectors, where the power of
 * two s brings v into their range. */
void p7_precondition(p7_context *ctx, p7_preconditioner *m, int64_t n, void *const narrow[2],
                     const double *v, double size, double *z);

/* The power of two that brings a positive, finite magnitude into [1, 2); else 1. */
double p7_unit_scale(double magnitude);

#endif
