/* The Galerkin product of boxes doubles the energy that the couplings give a smooth error, and the
 * cycle makes up for that with a longer step. Two kinds of term are doubled less or not at all, and
 * on them the steps of all levels would multiply. They are enlarged to match:
 *
 * - a row's excess over its couplings, from a time step or a Dirichlet boundary;
 * - a coupling to a thin box, whose centre is nearer.
 *
 * Nothing is taken away, so the matrix stays definite, and rows that sum to zero still do. */
#include "solver/amg/level.h"
#include "solver/amg/stiffen_kernels.h"
#include "solver/backend/backend.h"

void p7_level_stiffen_next(p7_context *ctx, const p7_hierarchy *h, p7_level *level) {
  const p7_matrix *coarse = level->next->matrix;
  const int32_t boxes = coarse->rows.count;
  const p7_stiffen_args args = {.restriction = level->restriction.matrix.local,
                                .fine = level->matrix->local,
                                .coarse = coarse->local.rest,
                                .members =
                                    P7_SCRATCH(ctx, (int64_t)boxes + coarse->halo.ghosts, uint8_t),
                                .step = level->step,
                                .sign = copysign(1, h->system->facts.diagonal_max)};
  p7_launch(ctx, &p7_count_members_kernel, boxes, &args);
  p7_halo_extend(ctx, &coarse->halo, args.members, boxes, sizeof *args.members);
  p7_launch(ctx, &p7_stiffen_kernel, boxes, &args);
  p7_free(ctx, args.members);
}
