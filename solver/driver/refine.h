/* Iterative refinement of an x whose residual does not vouch for its error. */
#ifndef P7_DRIVER_REFINE_H
#define P7_DRIVER_REFINE_H

#include "solver/driver/engine.h"

typedef struct {
  double error;     /* the estimate for the x that is left */
  bool measured;    /* it is the size of corrections that no longer shrink, and not a bound */
  p7_ending ending; /* CONVERGED unless something else ended it short of the aim */
} p7_refinement;

/* Collective. Corrects the task's x until its error is below `aim`. The iterations count in the
 * record, obey the task's limit and hooks, and may fall back. */
p7_refinement p7_engine_refine(p7_engine *engine, const p7_krylov_task *task,
                               p7_krylov_record *record, double aim);

#endif
