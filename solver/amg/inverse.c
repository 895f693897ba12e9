/* The last level's inverse, by Gauss-Jordan elimination with diagonal pivots. If only the pivots I
 * are usable, A_II^-1 with zeros elsewhere is a generalised inverse of a singular A. Goodnight, "A
 * tutorial on the SWEEP operator", The American Statistician 33, 1979. */
#include "solver/amg/inverse.h"

#include "solver/amg/inverse_kernels.h"
#include "solver/amg/smoother.h"
#include "solver/linalg/vector.h"

/* Relative to the diagonal. Rounding in the Galerkin products leaves a pivot that should be zero
 * well above the unit roundoff. The higher bound holds where a zero is expected, or where the
 * inverse would magnify the rounding of single-precision vectors. */
static const double LEAST_PIVOT = 1e-13, LEAST_SAFE_PIVOT = 1e-9;
/* An inverse whose diagonal is at most this many times the reciprocal of the matrix's keeps four
 * digits in single precision, which spares the cycle two conversions. */
static const double MOST_ROUNDED_GAIN = 1e3;

double p7_least_pivot(p7_precision precision, bool singular) {
  return singular || precision == P7_SINGLE ? LEAST_SAFE_PIVOT : LEAST_PIVOT;
}

/* The whole matrix, row by row, on every rank's host. `device` is zeroed room for its own rows. */
static double *gather_dense(p7_context *ctx, const p7_matrix *m, double *device) {
  const int64_t n = m->rows.total;
  P7_LAUNCH(ctx, p7_dense_scatter, m->rows.count, m->local, m->rows.first, m->halo.ghost_id, device,
            n);
  double *dense = P7_SCRATCH_HOST(ctx, n * n, double);
  if (p7_ok(ctx)) {
    memset(dense, 0, (size_t)(n * n) * sizeof *dense);
    p7_download(ctx, dense + m->rows.first * n, device,
                (size_t)(m->rows.count * n) * sizeof *dense);
  }
  p7_all_reduce(ctx, dense, (int)(n * n), MPI_DOUBLE, MPI_SUM);
  return dense;
}

/* Exchanges the roles of unknown p and equation p: a step of Gauss-Jordan inversion in place. */
P7_VECTORISED static void eliminate(double *a, size_t n, size_t p) {
  double *restrict pivot_row = a + p * n;
  const double inverse = 1 / pivot_row[p];
  pivot_row[p] = 1;
  for (size_t j = 0; j < n; j++)
    pivot_row[j] *= inverse;
  for (size_t i = 0; i < n; i++) {
    const double factor = a[i * n + p];
    if (i == p || factor == 0)
      continue;
    double *restrict row = a + i * n;
    row[p] = 0;
#pragma omp simd
    for (size_t j = 0; j < n; j++)
      row[j] -= factor * pivot_row[j];
  }
}

/* Takes the largest diagonal pivot left, which keeps a symmetric matrix symmetric. The unknowns of
 * the pivots not taken are held at zero if the matrix is known to be singular, else just scaled.
 * Returns the largest product of a diagonal entry with the inverse's. */
static double invert(double *a, size_t n, double least_pivot, bool singular) {
  double unit[P7_MAX_DIRECT_ROWS];
  bool taken[P7_MAX_DIRECT_ROWS] = {false};
  for (size_t i = 0; i < n; i++)
    unit[i] = fabs(a[i * n + i]);
  for (size_t step = singular ? 1 : 0; step < n; step++) {
    size_t best = n;
    double largest = least_pivot;
    for (size_t i = 0; i < n; i++)
      if (!taken[i] && unit[i] > 0 && fabs(a[i * n + i]) > largest * unit[i]) {
        largest = fabs(a[i * n + i]) / unit[i];
        best = i;
      }
    if (best == n)
      break;
    eliminate(a, n, best);
    taken[best] = true;
  }
  for (size_t i = 0; i < n; i++)
    for (size_t j = 0; j < n; j++)
      if (!taken[i] || !taken[j])
        a[i * n + j] = !singular && i == j && unit[i] > 0 ? 1 / unit[i] : 0;
  double gain = 0;
  for (size_t i = 0; i < n; i++)
    gain = fmax(gain, unit[i] * fabs(a[i * n + i]));
  return gain;
}

void p7_inverse_adopt(p7_context *ctx, p7_inverse *direct, p7_range rows, double *value,
                      p7_precision values) {
  p7_csr csr = {.rows = rows.count, .entries = rows.count * rows.total, .value = {.exact = value}};
  csr.start = P7_ZEROS(ctx, P7_USE_SCRATCH, rows.count + 1, int64_t);
  csr.column = P7_SCRATCH(ctx, csr.entries, int32_t);
  const int32_t ghosts = rows.count > 0 ? (int32_t)(rows.total - rows.count) : 0;
  int64_t *id = P7_SCRATCH(ctx, ghosts, int64_t);
  P7_LAUNCH(ctx, p7_dense_index, csr.entries, csr, id, rows.first, rows.total);
  p7_matrix_assemble_ordered(ctx, &direct->inverse.matrix, P7_USE_SMOOTHER, &csr, rows, id, ghosts);
  p7_transfer_prepare(ctx, &direct->inverse, values, false);
}

void p7_inverse_create(p7_context *ctx, p7_inverse *direct, const p7_matrix *m, double scale,
                       p7_precision precision, bool singular) {
  const int64_t mark = p7_scratch_mark(ctx);
  const int64_t n = m->rows.total;
  double *mine = P7_ZEROS(ctx, P7_USE_SCRATCH, m->rows.count * n, double);
  double *dense = gather_dense(ctx, m, mine);
  double gain = 0;
  if (p7_ok(ctx) && m->rows.count > 0) {
    for (int64_t k = 0; k < n * n; k++)
      dense[k] *= scale;
    gain = invert(dense, (size_t)n, p7_least_pivot(precision, singular), singular);
    p7_upload(ctx, mine, dense + m->rows.first * n, (size_t)(m->rows.count * n) * sizeof *dense);
  }
  p7_free(ctx, dense);
  const p7_precision values = p7_all_max(ctx, gain) <= MOST_ROUNDED_GAIN ? precision : P7_DOUBLE;
  p7_inverse_adopt(ctx, direct, m->rows, mine, values);
  if (values != precision) {
    direct->b = P7_NEW(ctx, P7_USE_VECTORS, m->rows.count, double);
    direct->x = P7_NEW(ctx, P7_USE_VECTORS, m->rows.count, double);
  }
  p7_scratch_rewind(ctx, mark);
}

void p7_inverse_destroy(p7_context *ctx, p7_inverse *direct) {
  p7_transfer_destroy(ctx, &direct->inverse);
  p7_free(ctx, direct->b);
  p7_free(ctx, direct->x);
  *direct = (p7_inverse){0};
}

void p7_inverse_solve(p7_context *ctx, p7_inverse *direct, p7_precision precision, const void *b,
                      void *x) {
  p7_spmv_plan *spmv = &direct->inverse.spmv;
  if (spmv->values == precision) {
    p7_spmv_axpby(ctx, spmv, x, 0, NULL, 1, b);
    return;
  }
  p7_vector_convert(ctx, spmv->view.rows, P7_DOUBLE, direct->b, 1, precision, b);
  p7_spmv_axpby(ctx, spmv, direct->x, 0, NULL, 1, direct->b);
  p7_vector_convert(ctx, spmv->view.rows, precision, x, 1, P7_DOUBLE, direct->x);
}
