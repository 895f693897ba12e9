/* The report's `per_rank`: one entry for each computing rank. */
#ifndef P7_APP_ACCEPTANCE_PER_RANK_H
#define P7_APP_ACCEPTANCE_PER_RANK_H

#include "app/run.h"

/* Collective over the computing ranks. Takes over each rank's object of `facts`, and merges it into
 * that rank's entry on rank 0. */
void p7_per_rank_gather(p7_run *run, json_t *facts);

/* Local. This rank's row of the binding table. */
static inline const p7_rank_binding *p7_own_binding(const p7_run *run) {
  const p7_placement *placement = p7_solver_placement(run->solver);
  return &placement->bindings[placement->rank];
}

#endif
