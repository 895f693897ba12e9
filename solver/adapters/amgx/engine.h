/* A poisson7 solver with its own copy of a matrix. Calls are collective over the engine's ranks,
 * begin in agreement, and end in it. */
#ifndef P7_ADAPTERS_AMGX_ENGINE_H
#define P7_ADAPTERS_AMGX_ENGINE_H

#include "solver/adapters/amgx/resources.h"

/* Stamps that change with a matrix. */
typedef struct {
  uintptr_t pattern, values;
} p7x_version;

typedef struct {
  p7_solver *solver; /* NULL while it is closed */
  MPI_Comm comm;
  p7x_version version; /* of the copy; zeros if there is none */
} p7x_engine;

/* Does nothing if it is open on these ranks. Adds the member's device and precision to the
 * settings. */
bool p7x_engine_open(p7x_call *call, p7x_engine *engine, const p7x_member *member, MPI_Comm comm,
                     p7_settings *settings);
/* Local. Accepts a closed engine. */
void p7x_engine_close(p7x_engine *engine);
/* Takes the status of a call of the solver. After a lack of memory, the engine gives all back. */
bool p7x_engine_check(p7x_call *call, p7x_engine *engine, p7_status status);

/* Whether the copy is this version on every rank. */
bool p7x_engine_holds(const p7x_engine *engine, p7x_version version);
/* Copies the matrix. If `reuse` and only values have changed, the next set-up keeps structure. */
bool p7x_engine_load(p7x_call *call, p7x_engine *engine, const p7_block_csr *csr,
                     p7x_version version, bool reuse);

#endif
