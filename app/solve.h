/* One problem, from its files to its solution. */
#ifndef P7_APP_SOLVE_H
#define P7_APP_SOLVE_H

#include "app/run.h"

/* Collective over the computing ranks. Builds and solves the grid, or else the matrix file, and
 * frees it again. */
void p7_solve_problem(p7_run *run, const p7_grid *grid);

#endif
