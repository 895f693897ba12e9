#include "solver/driver/analysis.h"

#include "solver/amg/amg.h"
#include "solver/amg/nodes.h"
#include "solver/amg/nodes/levels.h"
#include "solver/base/faces.h"
#include "solver/driver/null_vectors.h"
#include "solver/indefinite/split.h"
#include "solver/indefinite/waves.h"
#include "solver/linalg/row_sums.h"
#include "solver/linalg/symmetry.h"
#include "solver/structured/structured.h"

/* Of the skew part against the symmetric one: what a file with twelve digits can leave. */
static const double ASYMMETRY_ALLOWED = 1e-11;
/* The weakest links are sought below this fraction of the lightest row's magnitude, of which each
 * coupling of a 27-point stencil has 1/52, and then in steps of this factor. */
static const double FIRST_THRESHOLD = 1e-2, THRESHOLD_STEP = 1e-3;
/* Stored entries cannot express a larger contrast than about 1e16: anything far above that comes
 * from the scaling of rows, and hides no error. */
static const double LARGEST_CONTRAST = 1e20;

/* A grid is one part. Each line of cells along a Dirichlet axis is held by its own ends; without
 * such an axis, the weakest one decides. */
static void check_grid(p7_engine *engine, p7_operator *op, const p7_grid *grid, double lightest) {
  double all = 0, weakest = INFINITY, anchored = 0;
  for (int d = 0; d < 3; d++) {
    const bool dirichlet = p7_axis_hold(grid->boundary[d]) > 0;
    const bool couples = dirichlet || grid->cells[d] > 1;
    all += couples ? 2 * grid->weight[d] : 0;
    weakest = couples ? fmin(weakest, grid->weight[d]) : weakest;
    anchored = dirichlet ? fmax(anchored, grid->weight[d]) : anchored;
  }
  op->definite = anchored > 0;
  op->singular &= !op->definite;
  op->stiffness = all > 0 ? lightest / all * (op->definite ? anchored : weakest) : 0;
  engine->lightest_row = lightest;
  engine->contrast = op->magnitude / op->stiffness;
  if (op->singular) {
    engine->null_space.parts = p7_parts_whole(op->rows);
    p7_null_space_prepare(engine->ctx, &engine->null_space);
  }
}

static void take(p7_engine *engine, p7_operator *op) {
  if (!p7_agree(engine->ctx)) {
    p7_null_space_destroy(engine->ctx, &engine->null_space);
    return;
  }
  engine->op = op;
  op->null_space = engine->null_space.parts.total > 0 ? &engine->null_space : NULL;
  engine->outcome.symmetric = engine->traits.symmetric;
  engine->outcome.singular = op->null_space != NULL;
}

void p7_engine_take_stencil(p7_engine *engine, p7_operator *stencil, const p7_grid *grid,
                            int64_t nonzeros) {
  engine->traits = (p7_traits){.stencil = true,
                               .can_assemble = p7_stencil_has_matrix(stencil),
                               .on_grid = true,
                               .symmetric = true,
                               .one_sign = true,
                               .rows = stencil->total_rows,
                               .nonzeros = nonzeros};
  engine->outcome.block_size = 1;
  if (p7_stencil_is_flow(stencil)) {
    p7_stencil_find_null_space(engine->ctx, stencil, &engine->null_space);
    engine->lightest_row = p7_stencil_least_diagonal(stencil);
    engine->contrast = stencil->magnitude / stencil->stiffness;
  } else {
    check_grid(engine, stencil, grid, p7_stencil_least_diagonal(stencil));
  }
  take(engine, stencil);
}

/* Is all of x held in place by the entries above the threshold? Then the weaker ones hide no error.
 * The strong entries must tie each row to one whose sum is large too, but in the closed parts. Only
 * a diagonally dominant matrix may fall apart on the way: elsewhere a large sum proves too little.
 */
static bool is_held_by_strong_entries(p7_engine *engine, p7_system *system, double threshold,
                                      int64_t parts, bool dominant) {
  p7_context *ctx = engine->ctx;
  p7_parts clusters = p7_parts_find(ctx, &system->matrix, threshold);
  const bool held = (dominant || clusters.total == parts) &&
                    p7_count_floating_parts(ctx, &system->matrix, &clusters, threshold) ==
                        engine->null_space.dimension;
  p7_parts_destroy(ctx, &clusters);
  return held;
}

/* Most matrices with weak entries pass that test at once. They then have no null space either,
 * which spares the search for their parts. */
static bool is_grounded_throughout(p7_engine *engine, p7_system *system,
                                   const p7_couplings *couplings, bool dominant) {
  const p7_traits *traits = &engine->traits;
  const double threshold = FIRST_THRESHOLD * couplings->lightest_row;
  return traits->symmetric && !traits->saddle && !traits->zero_diagonal && !system->op.singular &&
         threshold > fmin(couplings->least_coupling, couplings->least_sum) &&
         threshold > couplings->largest_coupling / LARGEST_CONTRAST &&
         is_held_by_strong_entries(engine, system, threshold, 1, dominant);
}

/* The least coupling is a safe stiffness, but finite elements have many small entries that matter
 * to nothing. Without a diagonal, the Schur complement is what holds the unknown. */
static double find_stiffness(p7_engine *engine, p7_system *system, const p7_couplings *couplings,
                             int64_t parts, bool dominant) {
  const double least = fmin(couplings->least_coupling, couplings->least_sum);
  if (isinf(least))
    return system->op.magnitude;
  if (engine->traits.saddle)
    return p7_constrained_stiffness(engine->ctx, &system->matrix);
  if (engine->traits.zero_diagonal)
    return least * (least / system->op.magnitude);
  double threshold = FIRST_THRESHOLD * couplings->lightest_row;
  if (!engine->traits.symmetric || threshold <= least)
    return least;
  if (parts == 0) {
    p7_parts found = p7_parts_find(engine->ctx, &system->matrix, 0);
    parts = found.total;
    p7_parts_destroy(engine->ctx, &found);
  }
  const double lowest = fmax(least, couplings->largest_coupling / LARGEST_CONTRAST);
  while (threshold > lowest && p7_ok(engine->ctx) &&
         !is_held_by_strong_entries(engine, system, threshold, parts, dominant))
    threshold *= THRESHOLD_STEP;
  return threshold > lowest ? threshold : least;
}

/* A hierarchy that waits for a refresh was made for a definite matrix. */
static void check_definiteness(p7_engine *engine, const p7_system *system) {
  p7_traits *traits = &engine->traits;
  traits->saddle = p7_has_constraints(engine->ctx, system);
  traits->may_be_indefinite = traits->symmetric && traits->one_sign && !traits->saddle &&
                              system->facts.gershgorin > 2 + ASYMMETRY_ALLOWED;
  if (traits->may_be_indefinite) {
    const p7_waves waves = p7_waves_survey(engine->ctx, system);
    traits->indefinite = waves.indefinite;
    traits->short_waves = waves.are_short;
  }
  if (traits->saddle || traits->indefinite)
    p7_engine_drop_preconditioner(engine);
}

static void check_matrix(p7_engine *engine, p7_system *system) {
  p7_operator *op = &system->op;
  const p7_traits *traits = &engine->traits;
  const p7_couplings couplings = p7_couplings_survey(engine->ctx, &system->matrix);
  const bool dominant = system->facts.gershgorin <= 2 + FIRST_THRESHOLD;
  op->magnitude = fmax(op->magnitude, couplings.largest_coupling);
  check_definiteness(engine, system);
  const bool grounded = is_grounded_throughout(engine, system, &couplings, dominant);
  op->singular &= !grounded;
  const int64_t parts = grounded ? 0 : p7_engine_find_null_space(engine, system, &couplings);
  op->definite = traits->symmetric && traits->one_sign && system->facts.gershgorin <= 2 &&
                 engine->null_space.dimension == 0;
  op->stiffness = grounded ? FIRST_THRESHOLD * couplings.lightest_row
                           : find_stiffness(engine, system, &couplings, parts, dominant);
  engine->lightest_row = system->facts.magnitude_min;
  engine->contrast = fmin(couplings.largest_coupling / op->stiffness, LARGEST_CONTRAST);
}

void p7_engine_find_blocks(p7_engine *engine, p7_system *system, bool on_grid) {
  p7_settings settings = engine->asked;
  settings.precond = settings.precond == P7_PRECOND_AUTO ? P7_PRECOND_AMG : settings.precond;
  const int given = engine->nodes.block_size;
  const bool asks = !on_grid && (given == 0 || (given > 1 && given <= 3 && !engine->nodes.modes));
  const int recognised = asks ? p7_block_size_recognise(engine->ctx, &system->matrix) : 1;
  const int size = given ? given : recognised;
  system->elastic = size == recognised && size > 1 && size <= 3;
  system->nodes.block_size = size;
  if (p7_amg_coarsens_nodes(&settings))
    p7_nodes_pack(engine->ctx, &settings, &system->matrix, size, size);
}

/* Completes what the caller has said of the nodes. */
static void find_nodes(p7_engine *engine, p7_system *system) {
  const p7_traits *traits = &engine->traits;
  p7_nodes nodes = engine->nodes;
  if (nodes.block_size == 0)
    nodes.block_size =
        traits->symmetric && traits->one_sign ? P7_MAX(system->nodes.block_size, 1) : 1;
  if (nodes.modes == 0 && nodes.block_size > 1)
    nodes.modes = nodes.block_size;
  if (nodes.block_size != engine->outcome.block_size)
    p7_engine_drop_preconditioner(engine);
  system->nodes = nodes;
  engine->traits.has_modes = nodes.modes > 0;
  engine->outcome.block_size = nodes.block_size;
}

void p7_engine_take_matrix(p7_engine *engine, p7_system *system, const p7_grid *grid,
                           p7_grid_extras extras) {
  p7_context *ctx = engine->ctx;
  const p7_matrix_facts *facts = &system->facts;
  const p7_character former = engine->traits.character;
  const int64_t mark = p7_scratch_mark(ctx);
  engine->traits = (p7_traits){
      .on_grid = grid != NULL,
      .stretched = grid && extras.stretched,
      .symmetric = grid || p7_symmetry_probe(ctx, &system->matrix, ASYMMETRY_ALLOWED).symmetric,
      .one_sign = facts->diagonal_min > 0 || facts->diagonal_max < 0,
      .zero_diagonal = facts->zero_diagonal_row >= 0,
      .rows = system->op.total_rows,
      .nonzeros = system->matrix.nonzeros};
  p7_scratch_rewind(ctx, mark);
  system->conserves = grid != NULL;
  system->symmetric = engine->traits.symmetric;
  find_nodes(engine, system);
  system->character = engine->traits.character = p7_amg_classify(ctx, system);
  if (p7_amg_heeded_character(&engine->asked, system->character) !=
      p7_amg_heeded_character(&engine->asked, former))
    p7_engine_drop_preconditioner(engine);
  if (grid && ctx->self_halos)
    p7_system_wrap(ctx, system, grid, engine->asked.vendor_spmv);
  if (grid && !extras.irregular)
    check_grid(engine, &system->op, grid, facts->magnitude_min);
  else if (p7_agree(ctx))
    check_matrix(engine, system);
  p7_scratch_rewind(ctx, mark);
  take(engine, &system->op);
}
