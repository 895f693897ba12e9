/* A matrix with the diagonals 0, +-1, +-m and +-m n couples rows that lie in lines of m and planes
 * of m n. Boxes of such rows make better aggregates than any that a search finds, and their
 * Galerkin product has the same diagonals again.
 *
 * Whether they serve is read from the entries. Two levels converge at a rate that is bounded by the
 * aggregates' largest 1 / lambda, over the nonzero eigenvalues of L v = lambda D v. Here L has the
 * couplings within an aggregate and D the diagonal. Napov and Notay, "An algebraic multigrid method
 * with guaranteed convergence rate", SIAM J. Sci. Comput. 34, 2012. */
#include "solver/amg/boxes.h"

#include "solver/amg/boxes_kernels.h"
#include "solver/linalg/pack_guess.h"
#include "solver/linalg/vector.h"

enum { PLANE_STAR = 5, SPACE_STAR = 7 };
/* A box's looseness is the sum of its 1 / lambda. It has these values for equal couplings. */
static const double PLANE_LOOSENESS = 5, SPACE_LOOSENESS = 14.5;
/* As a multiple of those. Up to here, which is an anisotropy of about 4, boxes beat other
 * aggregates. The mean is taken of eighth powers: a few loose boxes cost few iterations, but a
 * whole layer of them costs many. */
static const double LOOSEST = 1.4;
/* With fewer planes, one that lacks rows could make boxes by itself, and leave some empty. */
enum { FEWEST_RAGGED_PLANES = 4 };

static p7_dia_guess diagonals_of(p7_context *ctx, const p7_sparse *m) {
  if (m->form == P7_FORM_CSR)
    return p7_dia_guess_create(ctx, &m->rest, m->columns);
  p7_dia_guess known = {.diagonals = m->diagonals};
  memcpy(known.offset, m->offset, sizeof known.offset);
  return known;
}

/* A rank has whole planes, or else a run of the global rows, of which row 0 begins a plane. */
static bool find_own_raster(p7_context *ctx, const p7_matrix *a, p7_raster *raster) {
  const p7_dia_guess found = diagonals_of(ctx, &a->local);
  const int count = found.diagonals;
  if ((count != PLANE_STAR && count != SPACE_STAR) || found.offset[count / 2] != 0 ||
      found.offset[count / 2 + 1] != 1)
    return false;
  const int32_t rows = a->rows.count;
  const int32_t line = found.offset[count - 2], plane = found.offset[count - 1];
  const int32_t lead = rows % plane ? (int32_t)(a->rows.first % plane) : 0;
  const int32_t planes = (int32_t)p7_divide_up((int64_t)lead + rows, plane);
  *raster = (p7_raster){rows, lead, {line, plane / line, planes}};
  return plane % line == 0 && (rows % plane == 0 || planes >= FEWEST_RAGGED_PLANES);
}

bool p7_raster_find(p7_context *ctx, const p7_matrix *a, p7_raster *raster) {
  *raster = (p7_raster){0};
  return a->nonzeros <= SPACE_STAR * a->rows.total &&
         p7_all_true(ctx, a->rows.count == 0 || find_own_raster(ctx, a, raster));
}

bool p7_boxes_hold_together(p7_context *ctx, const p7_matrix *a, p7_raster raster,
                            double diagonal) {
  const double unit = copysign(p7_unit_scale(fabs(diagonal)), diagonal);
  P7_LAUNCH(ctx, p7_boxes_measure, p7_raster_boxes(&raster), raster, a->local, unit);
  const double even = raster.side[0] == 1 ? PLANE_LOOSENESS : SPACE_LOOSENESS;
  double sums[2] = {p7_sum_take(ctx) / pow(even, 8), p7_raster_boxes(&raster)};
  p7_all_reduce(ctx, sums, 2, MPI_DOUBLE, MPI_SUM);
  return p7_ok(ctx) && sums[0] <= pow(LOOSEST, 8) * sums[1];
}

void p7_boxes_coarsen(p7_context *ctx, const p7_matrix *a, p7_raster raster, p7_matrix *p,
                      p7_matrix *r) {
  const int32_t boxes = p7_raster_boxes(&raster);
  p7_csr csr = {.start = P7_SCRATCH(ctx, (int64_t)boxes + 1, int64_t)};
  P7_LAUNCH(ctx, p7_boxes_restrict, boxes, raster, csr);
  csr = p7_csr_from_counts(ctx, csr.start, boxes, false);
  P7_LAUNCH(ctx, p7_boxes_restrict, boxes, raster, csr);
  p7_matrix_assemble(ctx, r, P7_USE_TRANSFER, &csr, a->rows, NULL, 0);

  csr = (p7_csr){.rows = raster.rows, .entries = raster.rows};
  csr.start = P7_SCRATCH(ctx, csr.entries + 1, int64_t);
  csr.column = P7_SCRATCH(ctx, csr.entries, int32_t);
  P7_LAUNCH(ctx, p7_boxes_prolong, csr.entries + 1, raster, csr);
  p7_matrix_assemble(ctx, p, P7_USE_TRANSFER, &csr, r->rows, NULL, 0);
}
