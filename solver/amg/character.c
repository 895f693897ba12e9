/* What the entries of a system say about the multigrid that suits it. */
#include "solver/amg/amg.h"

#include "solver/amg/boxes.h"
#include "solver/amg/character_kernels.h"
#include "solver/backend/backend.h"
#include "solver/linalg/symmetry.h"

/* Of the skew part against the symmetric one, which is about the cell Peclet number. Coarsening
 * multiplies it by the number of cells across the domain, so a small one can matter. */
static const double LEAST_CONVECTION = 1e-4;
/* A row's l1 norm is at most twice its diagonal unless it has entries of the diagonal's sign. A
 * mean above these shows anisotropy across the mesh, in short rows and in longer ones. The latter
 * have such entries without it too, and pay more for a smoothed first prolongator. */
static const double MOST_ALIGNED_NORM = 2.2, MOST_ALIGNED_LONGER_NORM = 3;
enum { SHORT_ROW = 12 };
/* From here on a product with the system costs more than all the rest of an iteration. */
enum { LONG_ROW = 32 };
/* Above this mean, as beyond cubic elements, one step scaled by the l1 norm smooths too little. */
static const double MOST_HIGH_ORDER_NORM = 3.2;
/* Of the diagonal. A matrix stored as diagonals is left out: its products are so cheap that the
 * larger coarse levels would cost more than they save. */
static const double LEAST_CONTRAST = 100;
/* Of a diagonally dominant matrix, from a file with few digits. */
static const double MOST_DOMINANT_NORM = 2.0001;

/* Of the rows' l1 norms over their diagonals. A system whose rows all stay below the least bound
 * above is spared the pass, and gets its largest. */
static double mean_norm(p7_context *ctx, const p7_system *system) {
  const p7_matrix *m = &system->matrix;
  if (system->facts.gershgorin <= MOST_ALIGNED_NORM)
    return system->facts.gershgorin;
  P7_LAUNCH(ctx, p7_relative_norms, m->rows.count, .m = m->local);
  double norms = p7_sum_take(ctx);
  p7_all_reduce(ctx, &norms, 1, MPI_DOUBLE, MPI_SUM);
  return norms / (double)m->rows.total;
}

static bool suits_boxes(p7_context *ctx, const p7_system *system) {
  p7_raster raster;
  return system->facts.gershgorin <= MOST_DOMINANT_NORM &&
         p7_raster_find(ctx, &system->matrix, &raster) &&
         p7_boxes_hold_together(ctx, &system->matrix, raster, system->facts.diagonal_max);
}

p7_character p7_amg_classify(p7_context *ctx, const p7_system *system) {
  if (system->nodes.modes)
    return P7_CHARACTER_DIFFUSIVE;
  if (!system->symmetric &&
      !p7_is_symmetric_among_coupled_rows(ctx, &system->matrix, LEAST_CONVECTION))
    return P7_CHARACTER_CONVECTIVE;
  const double length = (double)system->matrix.nonzeros / (double)system->matrix.rows.total;
  const bool longer = length > SHORT_ROW && length < LONG_ROW;
  const double norm = mean_norm(ctx, system);
  if (norm > (longer ? MOST_ALIGNED_LONGER_NORM : MOST_ALIGNED_NORM)) {
    if (length < LONG_ROW)
      return P7_CHARACTER_MISALIGNED;
    if (norm <= MOST_HIGH_ORDER_NORM)
      return P7_CHARACTER_HIGH_ORDER;
  }
  if (suits_boxes(ctx, system))
    return P7_CHARACTER_REGULAR;
  const p7_matrix_facts *facts = &system->facts;
  const bool contrasted =
      length <= SHORT_ROW && facts->magnitude_max > LEAST_CONTRAST * facts->magnitude_min;
  return contrasted && p7_all_true(ctx, system->matrix.local.diagonals == 0)
             ? P7_CHARACTER_CONTRASTED
             : P7_CHARACTER_DIFFUSIVE;
}
