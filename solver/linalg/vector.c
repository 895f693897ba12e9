#include "solver/linalg/vector.h"

#include "solver/linalg/vector_kernels.h"

#include <float.h>

static void count_traffic(p7_context *ctx, int64_t n, int passes, p7_precision precision) {
  ctx->timers.next_bytes += (double)n * passes * (double)p7_precision_size(precision);
}

void *p7_vector_new(p7_context *ctx, p7_use use, p7_precision precision, int64_t n) {
  return p7_alloc(ctx, P7_SPACE_DEVICE, use, n, p7_precision_size(precision));
}

void p7_vector_combine(p7_context *ctx, p7_precision precision, int64_t n, void *y, double alpha,
                       const void *x, double beta) {
  count_traffic(ctx, n, beta == 0 ? 2 : 3, precision);
  P7_LAUNCH_REAL(ctx, precision, p7_combine, n, .y = y, .x = x, .alpha = alpha, .beta = beta);
}

void p7_vector_weigh(p7_context *ctx, p7_precision precision, int64_t n, void *y, double alpha,
                     const void *w, const void *x) {
  count_traffic(ctx, n, 3, precision);
  P7_LAUNCH_REAL(ctx, precision, p7_weigh, n, .y = y, .w = w, .x = x, .alpha = alpha);
}

void p7_vector_convert(p7_context *ctx, int64_t n, p7_precision to_precision, void *to,
                       double scale, p7_precision from_precision, const void *from) {
  count_traffic(ctx, n, 1, to_precision);
  count_traffic(ctx, n, 1, from_precision);
  P7_LAUNCH_REAL(ctx, to_precision, p7_convert, n, .to = to, .from = from,
                 .from_precision = from_precision, .scale = scale);
}

void p7_vector_dot(p7_context *ctx, p7_precision precision, int64_t n, const void *x, const void *y,
                   int slot) {
  count_traffic(ctx, n, x == y ? 1 : 2, precision);
  P7_LAUNCH_REAL(ctx, precision, p7_dot, n, .x = x, .y = y, .slot = slot);
}

double p7_vector_squares(p7_context *ctx, p7_precision precision, int64_t n, double scale,
                         const void *x) {
  ctx->timers.next_bytes += (double)n * (double)p7_precision_size(precision);
  P7_LAUNCH_REAL(ctx, precision, p7_squares, n, .x = x, .scale = scale);
  return p7_sum_take(ctx);
}

void p7_vector_gather(p7_context *ctx, int64_t n, size_t size, void *to, const void *from,
                      const int32_t *index) {
  P7_LAUNCH(ctx, p7_gather, n, .to = to, .from = from, .index = index, .size = size);
}

double p7_unit_scale(double magnitude) {
  return magnitude >= DBL_MIN && isfinite(magnitude) ? ldexp(1, -ilogb(magnitude)) : 1;
}

double p7_vector_norm(p7_context *ctx, int64_t n, double scale, const double *x) {
  double squares = p7_vector_squares(ctx, P7_DOUBLE, n, scale, x);
  p7_all_reduce(ctx, &squares, 1, MPI_DOUBLE, MPI_SUM);
  return sqrt(squares);
}

void p7_precondition(p7_context *ctx, p7_preconditioner *m, int64_t n, void *const narrow[2],
                     const double *v, double size, double *z) {
  if (m->precision == P7_DOUBLE) {
    m->apply(ctx, m, v, z, false);
    if (m->scale != 1)
      p7_vector_combine(ctx, P7_DOUBLE, n, z, m->scale, z, 0);
    return;
  }
  const double scale = p7_unit_scale(size);
  p7_vector_convert(ctx, n, P7_SINGLE, narrow[0], scale, P7_DOUBLE, v);
  m->apply(ctx, m, narrow[0], narrow[1], false);
  p7_vector_convert(ctx, n, P7_DOUBLE, z, m->scale / scale, P7_SINGLE, narrow[1]);
}

int64_t p7_vector_clear_where(p7_context *ctx, int64_t n, double *v, const double *key,
                              double value) {
  P7_LAUNCH(ctx, p7_clear_where, n, .v = v, .key = key, .value = value);
  return (int64_t)p7_sum_take(ctx);
}
