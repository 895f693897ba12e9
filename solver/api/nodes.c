/* What a caller says of a matrix's nodes: their size, and coordinates or near-null vectors. */
#include "solver/amg/nodes/modes.h"
#include "solver/api/state.h"
#include "solver/backend/backend.h"

#include <inttypes.h>

static int64_t own_rows(const p7_team *team) {
  return team->count[team->rank][P7_PER_ROW];
}

/* Agrees. True if there is a matrix, and all ranks give the same number within its range. */
static bool accepts(p7_solver *solver, const char *name, int number, int least, int most) {
  p7_context *ctx = &solver->ctx;
  int first = number;
  MPI_Bcast(&first, 1, MPI_INT, 0, solver->team.comm);
  if (solver->is_stencil || solver->stage < P7_STAGE_GIVEN)
    p7_fail(ctx, P7_BAD_INPUT, "give the solver a matrix before %s", name);
  if (number < least || number > most)
    p7_fail(ctx, P7_BAD_INPUT, "%s must be from %d to %d, not %d", name, least, most, number);
  if (number != first)
    p7_fail(ctx, P7_BAD_INPUT, "%s is %d on rank 0 and %d on rank %d", name, first, number,
            solver->team.rank);
  return p7_team_agree(&solver->team);
}

static void check_division(p7_solver *solver, int block_size, bool needs_whole_nodes) {
  const p7_team *team = &solver->team;
  const int64_t total = team->caller_first[team->ranks];
  if (total % block_size)
    p7_fail(&solver->ctx, P7_BAD_INPUT,
            "the matrix has %" PRId64 " rows, which is not a multiple of the block size %d", total,
            block_size);
  if (needs_whole_nodes && own_rows(team) % block_size)
    p7_fail(&solver->ctx, P7_BAD_INPUT,
            "rank %d has %" PRId64 " rows, but must hold whole nodes of %d rows", team->rank,
            own_rows(team), block_size);
}

/* Agrees. Takes over nodes.mode; after a failure the description stays as it was. */
static void describe(p7_solver *solver, p7_nodes nodes) {
  p7_engine *engine = &solver->engine;
  p7_synchronize(&solver->ctx);
  if (!p7_team_agree(&solver->team))
    return;
  if (nodes.mode != engine->nodes.mode)
    p7_free(&solver->ctx, engine->nodes.mode);
  p7_keep(&solver->ctx, nodes.mode, P7_USE_TRANSFER);
  engine->nodes = nodes;
  p7_engine_drop_preconditioner(engine);
  p7_engine_drop_operator(engine);
  p7_spmv_plan_destroy(&solver->ctx, &solver->system.spmv);
}

p7_status p7_solver_set_block_size(p7_solver *solver, int block_size) {
  if (!p7_call_begin(solver, P7_PHASE_INPUT))
    return solver->failure.status;
  p7_nodes nodes = solver->engine.nodes;
  if (accepts(solver, "the block size", block_size, 0, P7_MAX_MODES) &&
      block_size != nodes.block_size) {
    check_division(solver, P7_MAX(block_size, 1), solver->team.has_idle_ranks);
    nodes.block_size = block_size;
    describe(solver, nodes);
  }
  return p7_call_end(solver);
}

/* Scratch for the modes of the rows that this rank computes, which the caller gives in `array`. */
static double *new_modes(p7_solver *solver, int modes, const double *array) {
  if (!array && own_rows(&solver->team) > 0)
    p7_fail(&solver->ctx, P7_BAD_INPUT, "rank %d gave a null array for its nodes",
            solver->team.rank);
  return solver->placement.computes
             ? P7_ZEROS(&solver->ctx, P7_USE_SCRATCH, modes * solver->rows, double)
             : NULL;
}

static void check_modes(p7_solver *solver, const p7_nodes *nodes, const char *name) {
  for (int k = 0; k < nodes->modes && nodes->mode; k++)
    p7_check_values(solver, nodes->mode + k * solver->rows, false, name);
}

static void take_coordinates(p7_solver *solver, p7_memory memory, int dimension,
                             const double *given) {
  p7_context *ctx = &solver->ctx;
  const int size = solver->engine.nodes.block_size ? solver->engine.nodes.block_size : dimension;
  const int rotations = size < dimension ? 0 : dimension * (dimension - 1) / 2;
  check_division(solver, size, true);
  if (size + rotations > P7_MAX_MODES)
    p7_fail(ctx, P7_BAD_INPUT, "nodes of %d rows have %d modes, and the most is %d", size,
            size + rotations, P7_MAX_MODES);
  if (rotations == 0) {
    describe(solver, (p7_nodes){.block_size = size});
    return;
  }
  const p7_nodes nodes = {size, size + rotations, new_modes(solver, size + rotations, given)};
  double *coordinates =
      nodes.mode ? P7_SCRATCH(ctx, solver->rows / size * dimension, double) : NULL;
  if (!p7_team_agree(&solver->team))
    return;
  p7_team_gather_nodes(&solver->team, size, dimension, memory, given, coordinates);
  if (nodes.mode)
    p7_modes_set_rigid(ctx, &nodes, (p7_range){.count = (int32_t)solver->rows}, dimension,
                       coordinates);
  p7_free(ctx, coordinates);
  check_modes(solver, &nodes, "the rigid-body modes that the coordinates give");
  describe(solver, nodes);
}

p7_status p7_solver_set_coordinates(p7_solver *solver, p7_memory memory, int dimension,
                                    const double *coordinates) {
  if (!p7_call_begin(solver, P7_PHASE_INPUT))
    return solver->failure.status;
  if (accepts(solver, "the dimension of the coordinates", dimension, 1, 3))
    take_coordinates(solver, memory, dimension, coordinates);
  return p7_call_end(solver);
}

p7_status p7_solver_set_near_null(p7_solver *solver, p7_memory memory, int count,
                                  const double *vectors) {
  if (!p7_call_begin(solver, P7_PHASE_INPUT))
    return solver->failure.status;
  p7_team *team = &solver->team;
  if (!accepts(solver, "the number of near-null vectors", count, 0, P7_MAX_MODES))
    return p7_call_end(solver);
  const p7_nodes nodes = {solver->engine.nodes.block_size, count,
                          count ? new_modes(solver, count, vectors) : NULL};
  for (int k = 0; k < count && p7_team_agree(team); k++)
    p7_team_gather(team, P7_PER_ROW, memory, vectors ? vectors + k * own_rows(team) : NULL,
                   nodes.mode ? nodes.mode + k * solver->rows : NULL);
  check_modes(solver, &nodes, "a near-null vector");
  describe(solver, nodes);
  return p7_call_end(solver);
}
