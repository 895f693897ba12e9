/* The shifted Laplacian with a real shift (Laird and Giles, Oxford report NA-02/12, 2002):
 * multigrid for K + k^2 M puts the spectrum of K - k^2 M into [-1, 1]. Since K maps constants to
 * zero, the rows' sums tell k^2 M, lumped. */
#include "solver/backend/backend.h"
#include "solver/indefinite/block.h"
#include "solver/indefinite/waves.h"
#include "solver/indefinite/waves_kernels.h"

/* Of the diagonal: the rounding of values with six digits. */
static const double CERTAIN_DEFICIT = 1e-6;
/* The mean of k^2 M over the diagonal at some 25 points per wavelength. The first coarse level then
 * has eight, and misplaces the eigenvalues next to zero. */
static const double SHORT_WAVES = 1e-2;

typedef struct {
  p7_preconditioner base;
  p7_block_solver copy;
} shifted;

p7_waves p7_waves_survey(p7_context *ctx, const p7_system *system) {
  double sums[3];
  P7_LAUNCH(ctx, p7_wave_sums, system->op.rows, system->matrix.local);
  p7_sums_take(ctx, sums, 3);
  p7_all_reduce(ctx, sums, 3, MPI_DOUBLE, MPI_SUM);
  return (p7_waves){.indefinite = sums[1] /
                                  sums[0]<-CERTAIN_DEFICIT, .are_short = sums[2]> SHORT_WAVES *
                                  (double)system->op.total_rows};
}

static void apply(p7_context *ctx, p7_preconditioner *self, const void *r, void *z, bool dot) {
  p7_preconditioner *inverse = ((shifted *)self)->copy.inverse;
  inverse->apply(ctx, inverse, r, z, dot);
}

static void destroy(p7_context *ctx, p7_preconditioner *self) {
  p7_block_destroy(ctx, &((shifted *)self)->copy);
  p7_free(ctx, self);
}

p7_preconditioner *p7_shifted_create(p7_context *ctx, const p7_settings *settings,
                                     const p7_system *system) {
  const p7_matrix *m = &system->matrix;
  shifted *self = P7_NEW_HOST(ctx, P7_USE_SMOOTHER, 1, shifted);
  if (!self)
    return NULL;
  *self = (shifted){0};
  p7_csr csr = p7_sparse_to_csr(ctx, &m->local);
  P7_LAUNCH(ctx, p7_reverse_shift, m->rows.count, m->local, csr);
  p7_matrix_assemble(ctx, &self->copy.system.matrix, P7_USE_MATRIX, &csr, m->columns,
                     m->halo.ghost_id, m->halo.ghosts);
  p7_block_prepare(ctx, &self->copy, system->symmetric);
  self->copy.system.nodes = system->nodes;
  p7_block_coarsen(ctx, &self->copy, settings);
  if (!self->copy.inverse) {
    destroy(ctx, &self->base);
    return NULL;
  }
  self->base = *self->copy.inverse;
  self->base.apply = apply;
  self->base.drop_values = self->base.refresh = NULL;
  self->base.destroy = destroy;
  return &self->base;
}
