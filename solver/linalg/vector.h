/* Operations on a rank's part of a device vector. All are local. */
#ifndef P7_LINALG_VECTOR_H
#define P7_LINALG_VECTOR_H

#include "solver/backend/backend.h"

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
/* to[k] = from[index[k]], for elements of 1, 4 or 8 bytes. */
void p7_vector_gather(p7_context *ctx, int64_t n, size_t size, void *to, const void *from,
                      const int32_t *index);

/* The power of two that brings a positive, finite magnitude into [1, 2); else 1. */
double p7_unit_scale(double magnitude);

#endif
