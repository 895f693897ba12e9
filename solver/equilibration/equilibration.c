/* Equilibration to a unit diagonal, with D = diag(A):
 *
 *   symmetric A:  R = |D|^(-1/2), L = (D R)^-1      otherwise:  R = I, L = D^-1
 *
 * Multigrid M is built for L A R, and R M L approximates the inverse of A. For a definite matrix
 * this scaling is close to the best diagonal one (van der Sluis, Numer. Math. 14, 1969). */
#include "solver/equilibration/equilibration.h"

#include "solver/amg/amg.h"
#include "solver/equilibration/equilibration_kernels.h"
#include "solver/linalg/vector.h"

typedef struct {
  p7_preconditioner base;
  p7_system copy;
  p7_preconditioner *inner;
  double *left, *right, *work;
} equilibration;

static void apply(p7_context *ctx, p7_preconditioner *self, const void *r, void *z, bool dot) {
  equilibration *b = (equilibration *)self;
  const int64_t n = b->copy.op.rows;
  p7_vector_weigh(ctx, P7_DOUBLE, n, b->work, 1, b->left, r);
  b->inner->apply(ctx, b->inner, b->work, z, false);
  p7_vector_weigh(ctx, P7_DOUBLE, n, z, b->inner->scale, b->right, z);
  if (dot)
    p7_vector_dot(ctx, P7_DOUBLE, n, r, z, 0);
}

static void destroy(p7_context *ctx, p7_preconditioner *self) {
  equilibration *b = (equilibration *)self;
  if (b->inner)
    b->inner->destroy(ctx, b->inner);
  p7_system_destroy(ctx, &b->copy);
  p7_free(ctx, b->left);
  p7_free(ctx, b->right);
  p7_free(ctx, b->work);
  p7_free(ctx, b);
}

static void copy_scaled(p7_context *ctx, equilibration *b, const p7_matrix *m, bool both_sides) {
  const int32_t n = m->rows.count;
  b->left = P7_NEW(ctx, P7_USE_SMOOTHER, n, double);
  b->right = P7_NEW(ctx, P7_USE_SMOOTHER, (int64_t)n + m->halo.ghosts, double);
  b->work = P7_NEW(ctx, P7_USE_VECTORS, n, double);
  P7_LAUNCH(ctx, p7_equilibrate_factors, n, .m = m->local, .both_sides = both_sides,
            .left = b->left, .right = b->right);
  p7_halo_extend(ctx, &m->halo, b->right, n, sizeof(double));
  p7_csr csr = p7_sparse_to_csr(ctx, &m->local);
  P7_LAUNCH(ctx, p7_equilibrate_row, n, .csr = csr, .left = b->left, .right = b->right);
  p7_matrix_assemble(ctx, &b->copy.matrix, P7_USE_MATRIX, &csr, m->columns, m->halo.ghost_id,
                     m->halo.ghosts);
  p7_system_prepare(ctx, &b->copy, false);
}

p7_preconditioner *p7_equilibration_create(p7_context *ctx, const p7_settings *settings,
                                           p7_operator *op) {
  const p7_system *system = (p7_system *)op;
  equilibration *b = P7_NEW_HOST(ctx, P7_USE_SMOOTHER, 1, equilibration);
  if (!b)
    return NULL;
  *b = (equilibration){0};
  copy_scaled(ctx, b, &system->matrix, system->symmetric);
  if (p7_agree(ctx))
    b->inner = p7_amg_create(ctx, settings, &b->copy);
  if (!b->inner) {
    destroy(ctx, &b->base);
    return NULL;
  }
  b->base = *b->inner;
  b->base.scale = 1;
  b->base.apply = apply;
  b->base.drop_values = b->base.refresh = NULL;
  b->base.destroy = destroy;
  return &b->base;
}
