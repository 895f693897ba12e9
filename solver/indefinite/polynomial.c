/* Absolute value preconditioning (Vecharynski and Knyazev, SIAM J. Sci. Comput. 35, 2013):
 *
 *   M = p(W A) W,   W = diag(A)^-1,   p(t) near 1 / |t|,
 *
 * moves the spectrum towards -1 and 1. p is the Chebyshev series on Gershgorin's interval, damped
 * by Jackson's kernel, which keeps it positive there (Weisse, Wellein, Alvermann and Fehske, Rev.
 * Mod. Phys. 78, 2006). So M is definite whatever the matrix. Clenshaw's recurrence applies it. */
#include "solver/indefinite/waves.h"
#include "solver/indefinite/waves_kernels.h"
#include "solver/linalg/vector.h"

/* The iterations fall in proportion to the degree, and the products in all stay about the same.
 * From this degree on, they outweigh the vector updates and sums of MINRES. */
enum { DEGREE = 32, SAMPLES = 16 * DEGREE };

typedef struct {
  p7_preconditioner base;
  p7_system *system;
  double radius; /* of the interval, whose centre is 1 */
  double coefficient[DEGREE + 1];
  double *weight, *spare;
} polynomial;

/* 1 / |t| is rounded off over the distance that the degree can resolve at t = 0. */
static void expand(polynomial *p) {
  const double width = sqrt(fmax(p->radius * p->radius - 1, 1.0 / (DEGREE * DEGREE))) / DEGREE;
  const double step = M_PI / (DEGREE + 2);
  for (int k = 0; k <= DEGREE; k++) {
    double sum = 0;
    for (int j = 0; j < SAMPLES; j++) {
      const double angle = M_PI * (j + 0.5) / SAMPLES;
      sum += cos(k * angle) / hypot(1 + p->radius * cos(angle), width);
    }
    const double jackson = (DEGREE + 2 - k) * cos(k * step) + sin(k * step) / tan(step);
    p->coefficient[k] = (k ? 2 : 1) * sum / SAMPLES * jackson / (DEGREE + 2);
  }
}

/* b_k = c_k W r + 2 T b_(k+1) - b_(k+2) with T = (W A - 1) / radius; the last step has T for 2 T.
 */
static void apply(p7_context *ctx, p7_preconditioner *self, const void *r, void *z, bool dot) {
  polynomial *p = (polynomial *)self;
  const int64_t n = p->system->op.rows;
  double *const b[2] = {z, p->spare};
  p7_vector_weigh(ctx, P7_DOUBLE, n, b[DEGREE % 2], p->coefficient[DEGREE], p->weight, r);
  for (int k = DEGREE - 1; k >= 0; k--) {
    const double factor = (k ? 2 : 1) / p->radius;
    P7_LAUNCH(ctx, p7_clenshaw, n, r, p->weight, p->coefficient[k], k < DEGREE - 1, b[k % 2]);
    p7_spmv_apply(ctx, &p->system->spmv,
                  (p7_fused_spmv){.x = b[1 - k % 2],
                                  .y = b[k % 2],
                                  .b = b[k % 2],
                                  .weight = p->weight,
                                  .alpha = -factor,
                                  .gamma = 1,
                                  .delta = factor});
  }
  if (dot)
    p7_vector_dot(ctx, P7_DOUBLE, n, r, z, 0);
}

static void destroy(p7_context *ctx, p7_preconditioner *self) {
  p7_free(ctx, ((polynomial *)self)->weight);
  p7_free(ctx, ((polynomial *)self)->spare);
  p7_free(ctx, self);
}

p7_preconditioner *p7_polynomial_create(p7_context *ctx, const p7_settings *settings,
                                        p7_operator *op) {
  (void)settings;
  p7_system *system = (p7_system *)op;
  if (system->facts.zero_diagonal_row >= 0)
    p7_matrix_refuse_row(ctx, &system->matrix, system->facts.zero_diagonal_row,
                         "has no diagonal entry, which this preconditioner divides by");
  polynomial *p = P7_NEW_HOST(ctx, P7_USE_SMOOTHER, 1, polynomial);
  if (!p)
    return NULL;
  *p =
      (polynomial){.base = {.precision = P7_DOUBLE, .scale = 1, .apply = apply, .destroy = destroy},
                   .system = system,
                   .radius = fmax(system->facts.gershgorin - 1, 1),
                   .weight = P7_NEW(ctx, P7_USE_SMOOTHER, op->rows, double),
                   .spare = P7_NEW(ctx, P7_USE_VECTORS, op->rows, double)};
  expand(p);
  P7_LAUNCH(ctx, p7_invert_diagonal, op->rows, system->matrix.local, p->weight);
  if (p7_agree(ctx))
    return &p->base;
  destroy(ctx, &p->base);
  return NULL;
}
