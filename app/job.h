/* The work of the computing ranks. Calls are collective over them. */
#ifndef P7_APP_JOB_H
#define P7_APP_JOB_H

#include "app/run.h"

/* The `job` of p7_solver_run, whose `user` is a p7_run. */
p7_status p7_job_run(p7_solver *solver, void *user);
/* Builds and solves one problem, the grid or else the matrix file, and frees it again. */
void p7_job_solve(p7_run *run, const p7_grid *grid);

/* The other kinds of work. */
void p7_dry_run(p7_run *run);
void p7_find_max(p7_run *run);
void p7_triad_measure(p7_run *run);

#endif
