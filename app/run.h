/* What the parts of the program share during one launch. */
#ifndef P7_APP_RUN_H
#define P7_APP_RUN_H

#include "app/options.h"
#include "solver/poisson7_extended.h"

#include <jansson.h>

typedef struct {
  p7_options options;
  p7_amgx_config amgx;
  p7_context *world; /* all ranks, on the host; its failure is the outcome of the run */
  p7_solver *solver;
  json_t *report;   /* complete on rank 0 */
  bool muted;       /* by --quiet, or during the tries of --find-max */
  bool reportable;  /* --json names a file that may be written */
  bool solved;      /* a solve has ended, so a run without a failure has converged */
  bool progressed;  /* a checkpoint lies beyond the point from which the run began */
  json_t *warnings; /* that this rank has printed */
} p7_run;

/* Local. Makes the status of a call to the solver the outcome, unless there is one. */
static inline p7_status p7_run_note(p7_run *run, p7_status status) {
  if (status)
    p7_fail(run->world, status, "%s", p7_solver_message(run->solver));
  return status;
}

#endif
