#include "solver/adapters/amgx/engine.h"

static void set(p7x_call *call, p7_settings *settings, const char *name, const char *value) {
  p7x_take_status(call, p7_settings_set(settings, name, value), p7_settings_message(settings));
}

/* As in AMGX, every rank computes on the device that it named, even if another named it too. */
bool p7x_engine_open(p7x_call *call, p7x_engine *engine, const p7x_member *member, MPI_Comm comm,
                     p7_settings *settings) {
  if (engine->solver && engine->comm == comm)
    return true;
  p7x_engine_close(engine);
  const p7x_resources *resources = member->resources;
  const bool on_gpu = member->ctx == resources->gpu;
  char device[16];
  snprintf(device, sizeof device, "%d", resources->device);
  set(call, settings, "backend", on_gpu ? "cuda" : "cpu");
  if (on_gpu) {
    set(call, settings, "share-gpu", "yes");
    set(call, settings, "gpu-map", comm == resources->comm ? resources->gpu_map : device);
  }
  if (p7x_vector_type(member->mode) == P7_REAL32 && member->object.kind == P7X_SOLVER)
    set(call, settings, "single-vectors", "yes");
  if (!p7x_agree(call))
    return false;
  static char title[] = "poisson7: ";
  const p7_log_function log = member->object.kind == P7X_SOLVER ? p7x_print : NULL;
  const p7_status status = p7_solver_create(comm, settings, log, title, &engine->solver);
  engine->comm = comm;
  if (!p7x_engine_check(call, engine, status))
    p7x_engine_close(engine);
  return p7x_ok(call);
}

/* After MPI_Finalize a solver cannot be freed, and is left to the end of the process. */
void p7x_engine_close(p7x_engine *engine) {
  if (p7x_mpi_runs())
    p7_solver_destroy(engine->solver);
  *engine = (p7x_engine){0};
}

bool p7x_engine_check(p7x_call *call, p7x_engine *engine, p7_status status) {
  p7x_take_status(call, status, p7_solver_message(engine->solver));
  if (status == P7_OUT_OF_MEMORY)
    p7x_engine_close(engine);
  return status == P7_OK;
}

static bool everywhere(const p7x_engine *engine, int holds) {
  MPI_Allreduce(MPI_IN_PLACE, &holds, 1, MPI_INT, MPI_LAND, engine->comm);
  return holds;
}

bool p7x_engine_holds(const p7x_engine *engine, p7x_version version) {
  return everywhere(engine, engine->version.values == version.values);
}

bool p7x_engine_load(p7x_call *call, p7x_engine *engine, const p7_block_csr *csr,
                     p7x_version version, bool reuse) {
  p7_solver *solver = engine->solver;
  reuse = everywhere(engine, reuse && engine->version.pattern == version.pattern);
  engine->version = (p7x_version){0};
  if (!reuse)
    p7_solver_drop(solver);
  p7_csr_arrays arrays;
  p7_status status = p7_solver_begin_csr(solver, csr->rows * csr->block, p7_block_csr_scalars(csr),
                                         csr->ghosts * csr->block, &arrays);
  if (!status) {
    p7_block_csr_expand(p7_solver_context(solver), csr, &arrays);
    status = p7_solver_end_csr(solver, reuse);
  }
  if (!status && csr->block > 1 && csr->block <= P7_MAX_MODES)
    status = p7_solver_set_block_size(solver, csr->block);
  if (!status)
    engine->version = version;
  return p7x_engine_check(call, engine, status);
}
