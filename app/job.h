/* The work of the computing ranks. */
#ifndef P7_APP_JOB_H
#define P7_APP_JOB_H

#include "solver/poisson7.h"

/* The `job` of p7_solver_run, whose `user` is a p7_run. */
p7_status p7_job_run(p7_solver *solver, void *user);

#endif
