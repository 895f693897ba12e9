#include "solver/krylov/run.h"

#include "solver/krylov/krylov_kernels.h"
#include "solver/linalg/null_space.h"

static void count_traffic(p7_krylov_run *run, size_t bytes_per_row) {
  run->ctx->timers.next_bytes += (double)run->n * (double)bytes_per_row;
}

void *p7_krylov_vector(p7_krylov_run *run, p7_precision precision) {
  return p7_vector_new(run->ctx, P7_USE_KRYLOV, precision, run->n);
}

bool p7_krylov_sum(p7_krylov_run *run, double *values, int count) {
  double none = 0;
  if (count == 0)
    return p7_all_sum_fused(run->ctx, &none, 0);
  for (int first = 0; first < count; first += P7_MAX_FUSED_SUMS)
    p7_all_sum_fused(run->ctx, values + first, P7_MIN(count - first, P7_MAX_FUSED_SUMS));
  return !run->ctx->agreed;
}

void p7_krylov_dots(p7_krylov_run *run, double *const *v, int count, const double *w,
                    double *dots) {
  for (int first = 0; first < count; first += P7_VECTOR_BATCH) {
    p7_batch_dot_args args = {
        .w = w, .weight = run->task->weight, .count = P7_MIN(count - first, P7_VECTOR_BATCH)};
    for (int k = 0; k < args.count; k++)
      args.v[k] = v[first + k];
    count_traffic(run, (size_t)(args.count + 1) * sizeof *w);
    p7_launch(run->ctx, &p7_batch_dot_kernel, run->n, &args);
    p7_sums_take(run->ctx, dots + first, args.count);
  }
}

void p7_krylov_strips(p7_krylov_run *run, p7_kernel kernel, const void *args) {
  enum { STRIPS_OF_A_TASK = 16 };
  kernel.grain = STRIPS_OF_A_TASK;
  p7_launch(run->ctx, &kernel, run->ctx->device ? run->n : p7_divide_up(run->n, P7_STRIP), args);
}

static void add(p7_krylov_run *run, p7_batch_add_args args, p7_precision precision, void *const *v,
                const double *weight, int count) {
  const p7_kernel *kernel =
      precision == P7_SINGLE ? &p7_batch_add_kernel_single : &p7_batch_add_kernel_double;
  args.rows = run->n;
  int first = 0;
  do {
    args.count = P7_MIN(count - first, P7_TERM_BATCH);
    for (int k = 0; k < args.count; k++) {
      args.v[k] = v[first + k];
      args.weight[k] = weight[first + k];
    }
    first += P7_TERM_BATCH;
    if (args.rounded && first >= count)
      args.to = NULL;
    count_traffic(run, (size_t)(args.count + !args.to) * p7_precision_size(precision) +
                           (size_t)(1 + !!args.to) * sizeof *args.to);
    p7_krylov_strips(run, *kernel, &args);
    args.from = args.to;
    args.keep = 1;
  } while (first < count);
}

void p7_krylov_add(p7_krylov_run *run, double *to, double keep, const double *from,
                   p7_precision precision, void *const *v, const double *weight, int count) {
  add(run, (p7_batch_add_args){.to = to, .from = from, .keep = keep}, precision, v, weight, count);
}

void p7_krylov_add_rounded(p7_krylov_run *run, void *to, double keep, p7_precision precision,
                           void *const *v, const double *weight, int count) {
  add(run, (p7_batch_add_args){.to = run->r, .rounded = to, .from = run->r, .keep = keep},
      precision, v, weight, count);
}

void p7_krylov_axpy(p7_krylov_run *run, double *y, double alpha, const double *x) {
  p7_vector_combine(run->ctx, P7_DOUBLE, run->n, y, alpha, x, 1);
}

void p7_krylov_rescale(p7_krylov_run *run, double *x, double factor) {
  if (factor != 1)
    p7_vector_combine(run->ctx, P7_DOUBLE, run->n, x, factor, x, 0);
}

void p7_krylov_noise(p7_krylov_run *run, double *v, int seed) {
  P7_LAUNCH_REAL(run->ctx, P7_DOUBLE, p7_noise, run->n, .v = v, .first_row = run->op->first_row,
                 .seed = (uint64_t)seed);
}

void p7_krylov_difference(p7_krylov_run *run, double *to, double scale, const double *from,
                          const double *minus, double sums[3]) {
  const p7_difference_args args = {from, minus, run->task->weight, scale, to, run->peak};
  if (run->peak) {
    p7_fill_bytes(run->ctx, run->peak, 0, sizeof *run->peak);
    p7_launch(run->ctx, &p7_difference_peak_kernel, run->n, &args);
  }
  count_traffic(run, (1 + (size_t)(to != NULL) + (size_t)(minus != NULL)) * sizeof *from);
  p7_launch(run->ctx, &p7_difference_kernel, run->n, &args);
  p7_sums_take(run->ctx, sums, 3);
}

p7_norms p7_krylov_norms(p7_krylov_run *run, const double sums[3]) {
  p7_norms norms = {.l2 = sqrt(sums[0]), .l1 = sums[1], .sum = sums[2]};
  norms.tested = run->settings->norm == P7_NORM_L2 ? norms.l2 : norms.l1;
  /* A maximum drops NaN, so a sum that is not finite stands for the maximum. */
  if (run->settings->norm == P7_NORM_MAX && isfinite(norms.l1))
    norms.tested = p7_all_max(run->ctx, p7_read_double(run->ctx, run->peak, 0));
  return norms;
}

p7_norms p7_krylov_measure(p7_krylov_run *run, double *to, double scale, const double *from,
                           const double *minus) {
  double sums[3];
  p7_krylov_difference(run, to, scale, from, minus, sums);
  p7_krylov_sum(run, sums, 3);
  return p7_krylov_norms(run, sums);
}

void p7_krylov_centre(p7_krylov_run *run, double *v, double sum) {
  count_traffic(run, 2 * sizeof *v);
  P7_LAUNCH(run->ctx, p7_shift, run->n, .v = v, .shift = -sum / (double)run->op->total_rows);
}

void p7_krylov_project(p7_krylov_run *run, double sum) {
  if (run->deflated)
    p7_krylov_centre(run, run->r, sum);
  else if (run->op->null_space)
    p7_null_space_project(run->ctx, run->op->null_space, run->r);
}

void p7_krylov_step(p7_krylov_run *run, double factor, const double *v) {
  p7_krylov_axpy(run, run->x, factor, v);
  run->step = (p7_step){.vector = v, .precision = P7_DOUBLE, .factor = factor};
}

void p7_krylov_multiply(p7_krylov_run *run, const double *x, double *y) {
  run->op->multiply(run->ctx, run->op, P7_DOUBLE, x, y, false);
}

p7_norms p7_krylov_residual(p7_krylov_run *run) {
  if (run->deflated)
    p7_krylov_centre(run, run->x, p7_krylov_measure(run, NULL, 1, run->x, NULL).sum);
  else if (run->op->null_space)
    p7_null_space_centre(run->ctx, run->op->null_space, run->x);
  if (run->settings->single_vectors)
    p7_round_values(run->ctx, run->n, run->x);
  /* A solution that over- or underflows without the gain must not pass. */
  p7_krylov_rescale(run, run->x, 1 / run->gain);
  p7_krylov_rescale(run, run->x, run->gain);
  p7_krylov_multiply(run, run->x, run->r);
  const p7_norms norms = p7_krylov_measure(run, run->r, run->gain, run->b, run->r);
  p7_krylov_project(run, norms.sum);
  return norms;
}

int64_t p7_krylov_row_bytes(const p7_krylov_run *run, int64_t vectors) {
  const int64_t conversions = run->preconditioner->precision == P7_SINGLE ? 2 : 0;
  return vectors * (int64_t)sizeof(double) + conversions * (int64_t)sizeof(float);
}

void p7_krylov_prepare_preconditioner(p7_krylov_run *run) {
  for (int k = 0; k < 2 && run->preconditioner->precision == P7_SINGLE; k++)
    run->narrow[k] = p7_krylov_vector(run, P7_SINGLE);
}

void p7_krylov_precondition(p7_krylov_run *run, const double *v, double size, double *z) {
  p7_precondition(run->ctx, run->preconditioner, run->n, run->narrow, v, size, z);
}
